import { basename } from "node:path";
import type { Folder, Tree } from "../folder.ts";
import { isIgnored } from "../ignored.ts";

export const MAX_DEPTH = 4;

/** What such folders hold is someone else's, generated, or only there to be looked at. */
const FOREIGN =
  /^(?:[._].*|node_modules|bower_components|vendor(?:ed)?|third[-_]?party|extern(?:al)?|deps|venv|site-packages|dist|build|target|(?:.*[-_])?(?:examples?|fixtures?|tests)|samples?|demos?|templates?|playgrounds?|test[-_]?data|test|e2e|bench(?:es|marks?)?|fuzz|ci|docs?)$/i;

/** The folders in which a project of the checkout's own may lie, the shallowest first. */
export function searchedFolders({ top }: Tree, members: (folder: Folder) => Folder[]): Folder[] {
  const isForeign = (folder: Folder): boolean => FOREIGN.test(basename(folder.path));
  const isOwn = (folder: Folder): boolean => !isIgnored(folder, "./") && !folder.has(".git");
  const found = new Set([top]);
  // A Set's loop also visits what is added during it.
  for (const folder of found) {
    // A member may have any name, such as `apps/docs`, unless it lies among examples or the like.
    const named = members(folder).filter((member) =>
      member.ancestors.every((above) => found.has(above) || !isForeign(above)),
    );
    const children = folder.ancestors.length < MAX_DEPTH ? folder.children.filter((child) => !isForeign(child)) : [];
    for (const next of [...named, ...children].filter(isOwn)) found.add(next);
  }
  return [...found];
}
