import { lstatSync, type Stats, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { checkoutOf, repositoryOf } from "../checkout.ts";
import { UserError } from "../errors.ts";
import { quote } from "../output/budget.ts";

function stat(path: string, read: (path: string) => Stats = statSync): Stats | undefined {
  try {
    return read(path);
  } catch {
    return undefined;
  }
}

/** A deletion changes the nearest directory that is left. */
function deletedAt(path: string): number {
  return stat(dirname(path))?.ctimeMs ?? (dirname(path) === path ? 0 : deletedAt(dirname(path)));
}

/** Renaming a directory changes only its own change time, and leaves its modification time as it was. */
function movedAt(path: string, top: string): number {
  const folder = dirname(path);
  if (!folder.startsWith(`${top}/`)) return 0;
  const { ctimeMs = 0, mtimeMs = 0 } = stat(folder, lstatSync) ?? {};
  return Math.max(ctimeMs > mtimeMs ? ctimeMs : 0, movedAt(folder, top));
}

/** A watcher in one worktree never sees an edit in another, and its verdict would be on other code. */
function checkWorktree(given: string, path: string, cwd: string): void {
  const [theirs, ours] = [checkoutOf(dirname(path)), checkoutOf(cwd)];
  if (!theirs || !ours || theirs === ours || repositoryOf(theirs) !== repositoryOf(ours)) return;
  throw new UserError(
    `changed: ${quote(given)} is in the worktree ${quote(theirs)}, but the task runs in ${quote(ours)}. Start a watcher in your own worktree.`,
  );
}

/** The files that a caller has just written or deleted. */
export class NamedFiles {
  readonly #present: { given: string; path: string }[] = [];
  readonly #top: string;
  #time = 0;
  /** The full path that each most likely stands for. */
  readonly paths: string[] = [];
  /** The path that changed last, as it was given. */
  last = "";
  /** The paths that do not exist, and so count as deleted. */
  readonly deleted: string[] = [];

  /** A relative path counts from the watcher's directory and from this process's. */
  constructor(paths: string[], cwd: string) {
    this.#top = checkoutOf(cwd) ?? cwd;
    for (const given of paths) {
      const own = resolve(cwd, given);
      const present = [own, resolve(given)].filter((path) => stat(path));
      if (present.some((path) => stat(path)?.isDirectory())) {
        throw new UserError(
          `changed: ${quote(given)} is a directory, whose time says nothing of its files. List those.`,
        );
      }
      const [meant = own] = present.toSorted((a, b) => (stat(b)?.ctimeMs ?? 0) - (stat(a)?.ctimeMs ?? 0));
      checkWorktree(given, meant, cwd);
      this.paths.push(meant);
      this.#present.push(...present.map((path) => ({ given, path })));
      if (present.length === 0) this.deleted.push(given);
      // Either reading of the path may be the one that was meant, so the later counts.
      const emptied = [own, ...(present.length === 0 ? [resolve(given)] : [])].find((path) => stat(dirname(path)));
      if (!present.includes(own) && (emptied || present.length === 0)) this.#saw(given, deletedAt(emptied ?? own));
    }
  }

  /** When the last of them changed. That is the inode's time, as `mv` and `cp -p` keep an old modification time. */
  time(): number {
    for (const { given, path } of this.#present) {
      this.#saw(
        given,
        Math.max(stat(path)?.ctimeMs ?? 0, stat(path, lstatSync)?.ctimeMs ?? 0, movedAt(path, this.#top)),
      );
    }
    return Math.floor(this.#time);
  }

  #saw(given: string, time: number): void {
    if (time > this.#time) [this.last, this.#time] = [given, time];
  }
}
