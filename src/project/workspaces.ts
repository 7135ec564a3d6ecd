import { posix } from "node:path";
import picomatch from "picomatch";
import { quote } from "../output/budget.ts";
import type { Folder } from "./folder.ts";

const MAX_DEPTH = 8;
const MAX_WILDCARDS = 4;

/** A glob becomes a regular expression, whose time grows by a power with each wildcard. */
export function matcher(glob: string): (name: string) => boolean {
  if ((glob.match(/\*+/g) ?? []).length > MAX_WILDCARDS) {
    throw new Error(`the glob ${quote(glob)} has over ${MAX_WILDCARDS} wildcards, which is the limit`);
  }
  return glob === "" ? () => false : picomatch(glob);
}

const inside = (folder: Folder): Folder[] =>
  folder.children.filter(({ path }) => !/\/(?:node_modules|\.[^/]*)$/.test(path));

function withDescendants(folders: Folder[], depth = MAX_DEPTH): Folder[] {
  return depth === 0 || folders.length === 0
    ? folders
    : folders.concat(withDescendants(folders.flatMap(inside), depth - 1));
}

function matching(root: Folder, glob: string): Folder[] {
  let folders = [root];
  for (const segment of posix.normalize(glob).split("/")) {
    if (segment === "**") folders = [...new Set(withDescendants(folders))];
    else if (segment !== "" && segment !== ".") {
      const fits = matcher(segment);
      folders = folders.flatMap(({ children }) => children).filter(({ path }) => fits(posix.basename(path)));
    }
  }
  return folders.filter(({ dir }) => !dir.split("/").includes("node_modules"));
}

/** The folders under `root` that a workspace's globs name. One that starts with `!` takes folders away. */
export function foldersMatching(root: Folder, globs: string[]): Folder[] {
  const expand = (glob: string): Folder[] => root.attempt(".", () => matching(root, glob)) ?? [];
  const unwanted = new Set(globs.filter((glob) => glob.startsWith("!")).flatMap((glob) => expand(glob.slice(1))));
  const wanted = new Set(globs.filter((glob) => !glob.startsWith("!")).flatMap(expand));
  return [...wanted].filter((folder) => folder !== root && !unwanted.has(folder));
}
