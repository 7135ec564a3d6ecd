// Finds the packages of a workspace that a worktree would import from another one.
// Node looks for node_modules in every folder above a file, and the links in there lead to that checkout's source.

import { readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { checkoutsAround, realPath } from "../checkout.ts";
import { otherWorktreesOf } from "./runners/worktrees.ts";

const entriesOf = (folder: string) =>
  statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(folder, { withFileTypes: true }) : [];

/** Whether each is a link, by the package's name. */
function packagesIn(modules: string): [name: string, isLink: boolean][] {
  return entriesOf(modules).flatMap((entry): [string, boolean][] => {
    if (!entry.name.startsWith("@")) return entry.name.startsWith(".") ? [] : [[entry.name, entry.isSymbolicLink()]];
    return entriesOf(join(modules, entry.name)).map((inner) => [`${entry.name}/${inner.name}`, inner.isSymbolicLink()]);
  });
}

function foreignFrom(start: string, others: string[]): string | undefined {
  const isOthers = (path: string): boolean =>
    !path.includes("/node_modules/") && others.includes(checkoutsAround(path).at(-1) ?? "");
  const found = new Set<string>();
  for (let folder = start; folder !== dirname(folder); folder = dirname(folder)) {
    const modules = join(folder, "node_modules");
    for (const [name, isLink] of packagesIn(modules)) {
      const path = isLink && !found.has(name) ? realPath(join(modules, name)) : undefined;
      if (path && isOthers(path)) return path;
      found.add(name);
    }
  }
  return undefined;
}

/** The folder of the first such package that code in one of these folders can import. */
export function foreignPackageFrom(home: string, folders: string[]): string | undefined {
  const others = otherWorktreesOf(home);
  if (others.length === 0) return undefined;
  return [...new Set(folders)].map((folder) => foreignFrom(realPath(folder), others)).find(Boolean);
}
