import { existsSync, readFileSync, realpathSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import process from "node:process";
import * as v from "valibot";

const NAME = "overseer-mcp";
const Manifest = v.pipe(v.string(), v.parseJson(), v.object({ dependencies: v.object({ [NAME]: v.string() }) }));

const foldersOnPath = (): string[] => (process.env.PATH ?? "").split(delimiter);

export const hasProgram = (name: string): boolean =>
  foldersOnPath().some((folder) => existsSync(resolve(folder, name)));

/** Where our name leads for a client too, which has no package runner's folders on its PATH. */
export function onPath(): string | undefined {
  const folders = foldersOnPath().filter((folder) => !folder.endsWith("node_modules/.bin"));
  return folders.map((folder) => resolve(folder, NAME)).find(existsSync);
}

export function isOnPath(file: string): boolean {
  const found = onPath();
  return found !== undefined && realpathSync(found) === realpathSync(file);
}

/** The binary or the script that is running. */
export function ownFile(): { file: string; standalone: boolean } {
  const entry = process.argv[1] ?? "";
  const standalone = entry.startsWith("/$bunfs/");
  return { file: realpathSync(standalone ? process.execPath : entry), standalone };
}

/** What npx or bunx was asked to run, from the manifest of the folder that it made for that. */
function runnerArguments(folder: string): string[] {
  const spec = v.parse(Manifest, readFileSync(join(folder, "package.json"), "utf8")).dependencies[NAME];
  if (!/[/:]/.test(spec)) return [NAME];
  return ["--package", /^(?:file:|\.|\/)/.test(spec) ? resolve(folder, spec.replace(/^file:/, "")) : spec, NAME];
}

/** The command that starts this program again, installed the way it is now. */
export function ownCommand(): string[] {
  const { file, standalone } = ownFile();
  if (process.versions.deno) return ["deno", "run", "-A", file.includes("/npm/") ? `npm:${NAME}` : file];
  const [, folder, npx] = /^(.*\/(?:(_npx)\/[^/]+|\.?bunx-.+?))\/node_modules\//.exec(file) ?? [];
  if (folder) return [...(npx ? ["npx", "-y"] : ["bunx"]), ...runnerArguments(folder)];
  if (isOnPath(file)) return [NAME];
  return standalone ? [file] : [process.execPath, file];
}
