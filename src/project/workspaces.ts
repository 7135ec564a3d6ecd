import { posix } from "node:path";
import picomatch from "picomatch";
import type { Folder } from "./folder.ts";

const MAX_DEPTH = 8;

function matching(folder: Folder, segments: string[], depth = 0): Folder[] {
  const [segment, ...rest] = segments;
  if (segment === undefined) return [folder];
  if (depth === MAX_DEPTH) return [];
  const children = folder.children.filter(({ path }) => !/\/(?:node_modules|\.git)$/.test(path));
  const fits = picomatch(segment);
  const next = children.filter(({ path }) => fits(posix.basename(path)));
  if (segment !== "**") return next.flatMap((child) => matching(child, rest, depth + 1));
  return [...matching(folder, rest, depth), ...next.flatMap((child) => matching(child, segments, depth + 1))];
}

/** The folders under `root` that a workspace's globs name. One that starts with `!` takes folders away. */
export function foldersMatching(root: Folder, globs: string[]): Folder[] {
  const expand = (glob: string): Folder[] => {
    const segments = posix.normalize(glob).split("/");
    return matching(
      root,
      segments.filter((segment) => segment !== "" && segment !== "."),
    );
  };
  const unwanted = new Set(globs.filter((glob) => glob.startsWith("!")).flatMap((glob) => expand(glob.slice(1))));
  const wanted = new Set(globs.filter((glob) => !glob.startsWith("!")).flatMap(expand));
  return [...wanted].filter((folder) => folder !== root && !unwanted.has(folder));
}
