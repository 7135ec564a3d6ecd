// Which files use a package's build, such as `../dist/index.js`, and not its source.

import { basename, dirname, resolve } from "node:path";
import { isWithin } from "../../checkout.ts";
import { remembered } from "../../remembered.ts";
import { type Folder, perFolder } from "../folder.ts";
import { packageAround } from "../formats/package.ts";
import { type Build, isInBuild } from "./builds.ts";
import { entriesOf, isRedirected, packageNamed, type Use } from "./entries.ts";
import { codeOf, fileAt, importsIn, programsIn, withoutTypes } from "./scripts.ts";

const ASSET = /\.(?:s?css|less|svg|png|woff2?)$/;

/** The full paths, perhaps without their endings, of what a file imports or starts. */
function usedBy(from: Folder, name: string, use: Use, leadsToSource: (project: Folder) => boolean): string[] {
  const own = packageAround(from) ?? from;
  const code = codeOf(from, name);
  const imported = importsIn(use === "types" ? code : withoutTypes(code)).flatMap((path) => {
    if (path.startsWith(".")) return from.at(path) === own ? entriesOf(own, ".", use) : resolve(from.path, path);
    const named = packageNamed(own, path);
    return named && !leadsToSource(named.project) ? entriesOf(named.project, named.subpath, use) : [];
  });
  const started = (use === "run" ? programsIn(code) : []).flatMap(
    (path) => fileAt(from, path) ?? fileAt(own, path) ?? [],
  );
  return [...imported, ...started].filter((path) => !ASSET.test(path));
}

/** Those of these files that use one of the builds, by themselves or through other files. Paths are full ones. */
export function importersOf(builds: Build[], files: string[], use: Use): Map<string, Build> {
  const folderOf = (file: string): Folder | undefined => builds[0]?.project.at(dirname(file));
  const tested = [...new Set(files.flatMap((file) => folderOf(file) ?? []).flatMap((one) => packageAround(one) ?? []))];
  const leadsToSource = perFolder((project) => tested.some((one) => isRedirected(one, project)));
  const asked = new Set(files);
  // A server or a program loads its own build only in production.
  const isOwn = ({ source }: Build, file: string): boolean =>
    isWithin(source.path, file) && (use === "types" || !asked.has(file));
  const resolved = new Map<string, string | undefined>();
  const found = new Map<string, Build>();
  const usersOf = new Map<string, string[]>(files.map((file) => [file, []]));
  // Both loops also go through what they add.
  for (const file of usersOf.keys()) {
    const from = folderOf(file);
    if (!from) continue;
    const used = usedBy(from, basename(file), use, leadsToSource);
    const build = builds.find(
      (one) => !isOwn(one, file) && [file, ...used].some((path) => isWithin(one.output.path, path)),
    );
    if (build) found.set(file, build);
    for (const path of build ? [] : used) {
      const next = isInBuild(builds, path) ? undefined : remembered(resolved, path, () => fileAt(from, path));
      if (next) remembered(usersOf, next, () => []).push(file);
    }
  }
  for (const [file, build] of found)
    for (const user of usersOf.get(file) ?? []) found.set(user, found.get(user) ?? build);
  return new Map([...found].filter(([file]) => asked.has(file)));
}
