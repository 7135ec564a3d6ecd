// Which tests run on a package's build, such as `../dist/index.js`, and not on its source.

import { basename, dirname, resolve } from "node:path";
import { isWithin } from "../../checkout.ts";
import { type Folder, perFolder } from "../folder.ts";
import { packageAround } from "../formats/package.ts";
import type { Build } from "./builds.ts";
import { entriesOf, isRedirected, packageNamed } from "./entries.ts";
import { fileAt, importsOf, programsOf } from "./scripts.ts";

/** The full paths, perhaps without their endings, of what a file imports or starts. */
function usedBy(from: Folder, name: string, leadsToSource: (project: Folder) => boolean): string[] {
  const own = packageAround(from) ?? from;
  const imported = importsOf(from, name).flatMap((path) => {
    if (path.startsWith(".")) return from.at(path) === own ? entriesOf(own, ".") : resolve(from.path, path);
    const named = packageNamed(own, path);
    return named && !leadsToSource(named.project) ? entriesOf(named.project, named.subpath) : [];
  });
  const started = programsOf(from, name).flatMap((path) => fileAt(from, path) ?? fileAt(own, path) ?? []);
  return [...imported, ...started];
}

/** Those of these files that use one of the builds, by themselves or through other files. Paths are full ones. */
export function importersOf(builds: Build[], files: string[]): Map<string, Build> {
  const folderOf = (file: string): Folder | undefined => builds[0]?.project.at(dirname(file));
  const tested = [...new Set(files.flatMap((file) => folderOf(file) ?? []).flatMap((one) => packageAround(one) ?? []))];
  const leadsToSource = perFolder((project) => tested.some((one) => isRedirected(one, project)));
  const found = new Map<string, Build>();
  const usersOf = new Map<string, string[]>(files.map((file) => [file, []]));
  // Both loops also go through what they add.
  for (const file of usersOf.keys()) {
    const from = folderOf(file);
    if (!from) continue;
    const used = usedBy(from, basename(file), leadsToSource);
    const build = builds.find(({ output }) => [file, ...used].some((path) => isWithin(output.path, path)));
    if (build) found.set(file, build);
    for (const next of build ? [] : used.flatMap((path) => fileAt(from, path) ?? []))
      usersOf.set(next, [...(usersOf.get(next) ?? []), file]);
  }
  for (const [file, build] of found)
    for (const user of usersOf.get(file) ?? []) found.set(user, found.get(user) ?? build);
  const asked = new Set(files);
  return new Map([...found].filter(([file]) => asked.has(file)));
}
