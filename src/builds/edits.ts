import { lstatSync, type Stats, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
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

/** The files that a caller has just written or deleted. */
export class Edits {
  readonly #present: { given: string; path: string }[] = [];
  #time = 0;
  /** The path that changed last, as it was given. */
  last = "";
  /** The paths that do not exist, and so count as deleted. */
  readonly deleted: string[] = [];

  /** A relative path counts from the watcher's directory and from this process's. */
  constructor(paths: string[], cwd: string) {
    for (const given of paths) {
      const own = resolve(cwd, given);
      const present = [own, resolve(given)].filter((path) => stat(path));
      if (present.some((path) => stat(path)?.isDirectory())) {
        throw new UserError(
          `changed: ${quote(given)} is a directory, whose time says nothing of its files. List those.`,
        );
      }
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
      this.#saw(given, Math.max(stat(path)?.ctimeMs ?? 0, stat(path, lstatSync)?.ctimeMs ?? 0));
    }
    return Math.floor(this.#time);
  }

  #saw(given: string, time: number): void {
    if (time > this.#time) [this.last, this.#time] = [given, time];
  }
}
