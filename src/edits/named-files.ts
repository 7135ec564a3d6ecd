import { dirname, resolve } from "node:path";
import { checkoutOf, repositoryOf } from "../checkout.ts";
import { UserError } from "../errors.ts";
import { quote } from "../output/budget.ts";
import { changedAt, deletedAt, stat } from "./files.ts";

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

  /** When the last of them changed. */
  time(): number {
    for (const { given, path } of this.#present) this.#saw(given, changedAt(path, this.#top));
    return Math.floor(this.#time);
  }

  #saw(given: string, time: number): void {
    if (time > this.#time) [this.last, this.#time] = [given, time];
  }
}
