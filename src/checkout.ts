import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

/** The path without symbolic links, as far as it exists. */
export function realPath(path: string): string {
  const parent = dirname(path);
  if (existsSync(path)) return realpathSync(path);
  return parent === path ? path : join(realPath(parent), path.slice(parent.length));
}

/** While a command runs, Codex's sandbox puts an empty `.git` in its directory and in /tmp. Git ignores that too. */
function holdsGit(folder: string): boolean {
  const dotGit = join(folder, ".git");
  const stats = existsSync(dotGit) ? statSync(dotGit, { throwIfNoEntry: false }) : undefined;
  return stats?.isFile() ? stats.size > 0 : existsSync(join(dotGit, "HEAD"));
}

/** The top level of the git checkout that a path is in. */
export function checkoutOf(path: string): string | undefined {
  for (let folder = realPath(resolve(path)); ; folder = dirname(folder)) {
    if (holdsGit(folder)) return folder;
    if (dirname(folder) === folder) return undefined;
  }
}

/** The git directory that all worktrees of a checkout's repository share. */
export function repositoryOf(checkout: string): string {
  const dotGit = join(checkout, ".git");
  if (statSync(dotGit).isDirectory()) return realPath(dotGit);
  const own = resolve(checkout, readFileSync(dotGit, "utf8").replace("gitdir:", "").trim());
  const pointer = join(own, "commondir");
  return realPath(existsSync(pointer) ? resolve(own, readFileSync(pointer, "utf8").trim()) : own);
}
