import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";

/** The path without symbolic links, as far as it exists. */
export function realPath(path: string): string {
  const parent = dirname(path);
  if (existsSync(path)) return realpathSync(path);
  return parent === path ? path : join(realPath(parent), path.slice(parent.length));
}

/** The path itself, and then each folder above it. */
export function ancestorsOf(path: string): string[] {
  return dirname(path) === path ? [path] : [path, ...ancestorsOf(dirname(path))];
}

/** While a command runs, Codex's sandbox puts an empty `.git` in its directory and in /tmp. Git ignores that too. */
function holdsGit(folder: string): boolean {
  const dotGit = join(folder, ".git");
  const stats = existsSync(dotGit) ? statSync(dotGit, { throwIfNoEntry: false }) : undefined;
  return stats?.isFile() ? stats.size > 0 : existsSync(join(dotGit, "HEAD"));
}

/** The top level of the git checkout that a path is in. */
export function checkoutOf(path: string): string | undefined {
  return ancestorsOf(realPath(resolve(path))).find(holdsGit);
}

/** Where git keeps a checkout's HEAD and index. */
export function gitDirectoryOf(checkout: string): string {
  const dotGit = join(checkout, ".git");
  if (statSync(dotGit).isDirectory()) return dotGit;
  return resolve(checkout, readFileSync(dotGit, "utf8").replace("gitdir:", "").trim());
}

/** The git directory that all worktrees of a checkout's repository share. */
export function repositoryOf(checkout: string): string {
  const own = gitDirectoryOf(checkout);
  const pointer = join(own, "commondir");
  return realPath(existsSync(pointer) ? resolve(own, readFileSync(pointer, "utf8").trim()) : own);
}

/** The folder that a repository was cloned into. A submodule's is named in its configuration, and a bare one has none. */
function mainWorktreeOf(repository: string): string[] {
  if (basename(repository) === ".git") return [dirname(repository)];
  const named = /^[ \t]*worktree = (.+)$/m.exec(readFileSync(join(repository, "config"), "utf8"))?.[1];
  return named ? [resolve(repository, named)] : [];
}

/** The top of each worktree of a checkout's repository, its own too. None for a directory that is no checkout. */
export function worktreesOf(checkout: string): string[] {
  const orNone = (find: () => string[]): string[] => {
    try {
      return find();
    } catch {
      // Git may be adding or removing one just now.
      return [];
    }
  };
  return orNone(() => {
    const repository = repositoryOf(checkout);
    const folder = join(repository, "worktrees");
    const topOf = (name: string): string[] => [
      dirname(resolve(folder, name, readFileSync(join(folder, name, "gitdir"), "utf8").trim())),
    ];
    const linked = orNone(() => readdirSync(folder)).flatMap((name) => orNone(() => topOf(name)));
    return [...new Set([checkout, ...orNone(() => mainWorktreeOf(repository)), ...linked].map(realPath))];
  });
}

export function isWithin(folder: string, path: string): boolean {
  const from = relative(folder, path);
  return from !== ".." && !from.startsWith("../") && !isAbsolute(from);
}

/** The checkouts that a path counts for, the innermost first. A worktree's files count for none around it. */
export function checkoutsAround(path: string): string[] {
  const own = checkoutOf(path);
  if (own === undefined) return [];
  const isOutermost = own === "/" || existsSync(join(gitDirectoryOf(own), "commondir"));
  return [own, ...(isOutermost ? [] : checkoutsAround(dirname(own)))];
}

/** The paths of a checkout's submodules that are checked out, each before its own submodules. */
export function submodulesOf(checkout: string): string[] {
  const file = join(checkout, ".gitmodules");
  const text = statSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file, "utf8") : "";
  return [...text.matchAll(/^[ \t]*path[ \t]*=[ \t]*"?([^"\r\n]*[^"\s/])/gm)].flatMap(([, path = ""]) => {
    const folder = join(checkout, path);
    const isInside = folder !== checkout && isWithin(checkout, folder) && realPath(folder) === folder;
    if (!isInside || !holdsGit(folder)) return [];
    return [path, ...submodulesOf(folder).map((inner) => `${path}/${inner}`)];
  });
}

/** Whether a path counts for a checkout, or outside git lies under a directory. */
export function isPartOf(home: string, path: string): boolean {
  return checkoutOf(home) ? checkoutsAround(path).includes(home) : isWithin(home, realPath(path));
}

/** Whether a directory is in the caller's checkout or a submodule of that, or outside git under the caller's own. */
export function belongsTo(cwd: string, directory: string): boolean {
  const [ours, theirs] = [checkoutOf(cwd), checkoutOf(directory)];
  if (!ours) return isWithin(realPath(cwd), realPath(directory));
  return theirs === ours || (theirs !== undefined && submodulesOf(ours).includes(relative(ours, theirs)));
}
