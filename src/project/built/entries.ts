// Where the name of a workspace's package leads.

import { resolve } from "node:path";
import * as v from "valibot";
import { type Folder, perFolder } from "../folder.ts";
import { membersByName, packageOf, rootOf } from "../formats/package.ts";
import { fileAt, importsOf } from "./scripts.ts";

const CONFIG = /^(?:vite|vitest|jest|tsconfig|babel|\.mocharc)\b/;
const ALIASES = /\balias\b|moduleNameMapper|"paths"/;
/** These may lead any name to a source, without naming it. */
const FOR_ANY_NAME = /conditions|\breaddir|\bglob(?:Sync)?\(/i;

/** A type checker follows other imports than a program does, and to other files. */
export type Use = "run" | "types";

const Manifest = v.object({
  main: v.fallback(v.optional(v.string()), undefined),
  types: v.fallback(v.optional(v.string()), undefined),
  typings: v.fallback(v.optional(v.string()), undefined),
  exports: v.optional(v.unknown()),
  jest: v.optional(v.unknown()),
  mocha: v.optional(v.unknown()),
});
const manifestOf = perFolder((project) => project.manifest("package.json", "json", Manifest) ?? {});

/** The package of the workspace around `folder` that an import names, and what follows the name, as `.` or `./a`. */
export function packageNamed(folder: Folder, path: string): { project: Folder; subpath: string } | undefined {
  const [, name, rest = ""] = /^((?:@[^/]+\/)?[^./][^/]*)(.*)/.exec(path) ?? [];
  if (!name) return undefined;
  const project = name === packageOf(folder)?.name ? folder : membersByName(rootOf(folder)).get(name);
  return project && { project, subpath: `.${rest}` };
}

/** The paths under the conditions of `exports` that may hold. */
function targetsIn(exported: unknown, subpath: string, use: Use): string[] {
  if (typeof exported === "string") return subpath === "." ? [exported] : [];
  const all = Object.entries(exported ?? {});
  const preferred = all.filter(([key]) => key === (use === "types" ? "types" : "development"));
  const entries = preferred.length > 0 ? preferred : all.filter(([key]) => !/^(?:types|source)$/.test(key));
  return entries.flatMap(([key, value]) => {
    if (!key.startsWith(".")) return targetsIn(value, subpath, use);
    const [before = "", after] = key.split("*");
    const fits = after === undefined ? key === subpath : subpath.startsWith(before) && subpath.endsWith(after);
    const middle = subpath.slice(before.length, subpath.length - (after?.length ?? 0));
    return fits ? targetsIn(value, ".", use).map((target) => target.replaceAll("*", middle)) : [];
  });
}

/** The full paths that an import of a package may load. */
export function entriesOf(project: Folder, subpath: string, use: Use): string[] {
  const { main = ".", typings = main, types = typings, exports } = manifestOf(project);
  const entry = use === "types" ? types : main;
  const targets = exports ? targetsIn(exports, subpath, use) : [subpath === "." ? entry : subpath];
  return targets.map((target) => resolve(project.path, target));
}

/** The texts that configure the tools of a package. One that is shared through another package stands as undefined. */
const configsOf = perFolder((project): (string | undefined)[] =>
  project.lineage.flatMap((folder) => {
    const { jest, mocha } = folder.has("package.json") ? manifestOf(folder) : {};
    const texts = folder.names
      .filter((name) => CONFIG.test(name))
      .flatMap((name) => {
        const paths = importsOf(folder, name);
        const shared = paths.flatMap((path) => (path.startsWith(".") && fileAt(folder, path)) || []);
        const isUnseen = paths.some((path) => packageNamed(folder, path));
        return isUnseen ? undefined : [name, ...shared].map((file) => folder.text(file)).join("\n");
      });
    return [...texts, JSON.stringify([jest, mocha, Object.values(packageOf(folder)?.scripts ?? {})])];
  }),
);

/** Whether the tools of `tested` may lead the name of `project` to its source, whatever its package.json says. */
export function isRedirected(tested: Folder, project: Folder): boolean {
  const [scope = ""] = (packageOf(project)?.name ?? "").split("/");
  return configsOf(tested).some(
    (text) => text === undefined || FOR_ANY_NAME.test(text) || (ALIASES.test(text) && text.includes(scope)),
  );
}
