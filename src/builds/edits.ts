import { type Stats, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { UserError } from "../errors.ts";
import { quote } from "../output/budget.ts";

function stat(path: string): Stats | undefined {
  try {
    return statSync(path);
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

  /** A relative path counts from the watcher's directory, or else from this process's. */
  constructor(paths: string[], cwd: string) {
    for (const given of paths) {
      const candidates = [resolve(cwd, given), resolve(given)];
      const present = candidates.filter(stat);
      if (present.some((path) => stat(path)?.isDirectory())) {
        throw new UserError(
          `changed: ${quote(given)} is a directory, whose time says nothing of its files. List those.`,
        );
      }
      if (present[0]) this.#present.push({ given, path: present[0] });
      else {
        this.deleted.push(given);
        this.#saw(given, deletedAt(candidates.find((path) => stat(dirname(path))) ?? resolve(cwd, given)));
      }
    }
  }

  /** When the last of them changed. That is the inode's time, as `mv` and `cp -p` keep an old modification time. */
  time(): number {
    for (const { given, path } of this.#present) this.#saw(given, stat(path)?.ctimeMs ?? 0);
    return Math.floor(this.#time);
  }

  #saw(given: string, time: number): void {
    if (time > this.#time) [this.last, this.#time] = [given, time];
  }
}
