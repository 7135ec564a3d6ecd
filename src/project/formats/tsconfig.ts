import { dirname, join, normalize } from "node:path";
import picomatch from "picomatch";
import * as v from "valibot";
import type { Folder } from "../folder.ts";
import { Table, Texts } from "./manifest.ts";

const MAX_REFERENCES = 500;
const MAX_EXTENDED = 10;
const PATH_OPTION = /^(?:outDir|rootDir|declarationDir|tsBuildInfoFile)$/;

const Fields = v.object({
  extends: v.optional(v.union([v.string(), v.array(v.string())])),
  files: Texts,
  include: Texts,
  exclude: Texts,
  references: v.optional(v.array(v.object({ path: v.string() }))),
  compilerOptions: v.fallback(Table, undefined),
});

/** A tsconfig, with what it inherits from files of the checkout. Its paths count from its folder. */
export interface Tsconfig extends v.InferOutput<typeof Fields> {
  folder: Folder;
  file: string;
}

/** `path` names the file or its folder, as after `tsc -p`. */
export function tsconfigAt(from: Folder, path: string, depth = 0): Tsconfig | undefined {
  const full = path.endsWith(".json") ? path : join(path, "tsconfig.json");
  const [folder, file] = [from.at(dirname(full)), full.replace(/.*\//, "")];
  const own = depth < MAX_EXTENDED ? folder?.manifest(file, "jsonc", Fields) : undefined;
  if (!folder || !own) return undefined;
  const config: Tsconfig = { ...own, folder, file };
  for (const name of [own.extends ?? []].flat().toReversed()) {
    const base = name.startsWith(".")
      ? tsconfigAt(folder, name.replace(/(?:\.json)?$/, ".json"), depth + 1)
      : undefined;
    for (const key of ["files", "include", "exclude"] as const) {
      config[key] ??= base?.[key]?.map((one) => join(dirname(name), one));
    }
    const inherited = Object.entries(base?.compilerOptions ?? {}).map(([key, value]) => {
      const isRelative = PATH_OPTION.test(key) && typeof value === "string" && !value.startsWith("$");
      return [key, isRelative ? join(dirname(name), value) : value];
    });
    config.compilerOptions = { ...Object.fromEntries(inherited), ...config.compilerOptions };
  }
  return config;
}

export function hasSources({ files, include }: Tsconfig): boolean {
  return !(files || include) || Boolean(files?.length || include?.length);
}

/** `path` counts from its folder. The compiler also reads what the listed files import. */
export function listsFile({ files, include = files ? [] : ["."], exclude = [] }: Tsconfig, path: string): boolean {
  const matches = (pattern: string): boolean => {
    const glob = normalize(pattern.replace(/^\$\{configDir\}/, ".")).replace(/\/$/, "");
    return glob === "." || picomatch([glob, `${glob}/**`], { dot: true })(path);
  };
  return Boolean(files?.some(matches)) || (include.some(matches) && !exclude.some(matches));
}

export function referencesOf({ folder, references = [] }: Tsconfig): Tsconfig[] {
  return references.flatMap(({ path }) => tsconfigAt(folder, path) ?? []);
}

export const pathOf = ({ folder, file }: Tsconfig): string => join(folder.path, file);

/** A tsconfig, and all that it refers to at any depth. */
export function closureOf(config: Tsconfig): Tsconfig[] {
  const found = new Map([[pathOf(config), config]]);
  for (const one of found.values()) {
    if (found.size > MAX_REFERENCES)
      throw new Error(`${config.file} has over ${MAX_REFERENCES} references, which is the limit`);
    for (const next of referencesOf(one)) if (!found.has(pathOf(next))) found.set(pathOf(next), next);
  }
  return [...found.values()];
}

/** An option that is a text, such as a path from the folder of the tsconfig. */
export const option = ({ compilerOptions }: Tsconfig, name: string): string | undefined =>
  typeof compilerOptions?.[name] === "string" ? compilerOptions[name].replace(/^\$\{configDir\}/, ".") : undefined;
