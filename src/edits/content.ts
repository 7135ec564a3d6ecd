// A name for what a checkout's files hold. It is the same whatever is staged or committed, and in any process.

import { lstatSync } from "node:fs";
import { join, resolve } from "node:path";
import { setImmediate as breathe } from "node:timers/promises";
import { digest, mix } from "../digest.ts";
import { ABSENT, changedAt, stat } from "./files.ts";
import { gitAt } from "./git.ts";
import { within } from "./index-file.ts";
import { matcherOf } from "./pathspec.ts";
import { filesIn } from "./status.ts";
import { type FileChange, type TreeState, UNKNOWN } from "./working-tree.ts";

const MAX_SUMS = 500;

/** What a file adds to a sum of contents. */
function shareOf(path: string, content: string): string {
  return content === ABSENT || content === UNKNOWN ? "0" : digest(`${path}\0${content}`, 32);
}

/** What a change adds to such a sum. Adding it again undoes it. */
export function shiftOf({ path, before, after }: Pick<FileChange, "path" | "before" | "after">): string {
  return mix(shareOf(path, before), shareOf(path, after));
}

/** How the files at a look differ from the commits that were checked out. */
export function differencesIn({ repositories, named }: TreeState): Omit<FileChange, "time">[] {
  const listed = [...repositories].flatMap(([prefix, { files }]) =>
    [...files].map(([path, { base, content, isUntracked }]) => ({
      path: prefix + path,
      before: base,
      after: content,
      isUntracked,
    })),
  );
  return [...listed, ...[...named].map(([path, { content }]) => ({ path, before: ABSENT, after: content }))];
}

/** Sums the contents of one checkout. A commit's files are read once for each set of pathspecs. */
export class Contents {
  readonly #top: string;
  readonly #sums = new Map<string, string>();

  constructor(top: string) {
    this.#top = top;
  }

  /** For each set of pathspecs, the sum of the matching files at a look, but for those to leave out. */
  async sums(tree: TreeState, sets: (string[] | undefined)[], isLeftOut: (path: string) => boolean): Promise<string[]> {
    if (this.#sums.size > MAX_SUMS) this.#sums.clear();
    const sums = sets.map(() => "0");
    for (const [prefix, { head, hidden }] of tree.repositories) {
      let files: Map<string, string> | undefined;
      const [isAbsent, shape] = [within(hidden.leftOut), digest(hidden.leftOut.join("\0"))];
      for (const [index, specs] of sets.entries()) {
        const key = JSON.stringify([prefix, head, shape, specs]);
        let sum = this.#sums.get(key);
        if (sum === undefined) {
          files ??= await filesIn(await gitAt(resolve(this.#top, prefix)), head);
          sum = sumOf(
            [...files].flatMap(([path, after]) =>
              isAbsent(path) ? [] : { path: prefix + path, before: ABSENT, after },
            ),
            specs,
          );
          this.#sums.set(key, sum);
        }
        sums[index] = mix(sums[index] ?? "0", sum);
      }
    }
    const differences = differencesIn(tree).filter(({ path, isUntracked }) => !(isUntracked && isLeftOut(path)));
    return sets.map((specs, index) => mix(sums[index] ?? "0", sumOf(differences, specs)));
  }
}

function sumOf(changes: Omit<FileChange, "time">[], specs: string[] | undefined): string {
  const matches = matcherOf(specs);
  return changes.reduce((sum, change) => (matches(change.path) ? mix(sum, shiftOf(change)) : sum), "0");
}

/** The paths of all files that count at a look. */
export async function allFiles(top: string, tree: TreeState): Promise<string[]> {
  const tracked = [...tree.repositories.keys()].map(async (prefix) => {
    const paths = await (await gitAt(resolve(top, prefix)))("ls-files", "-z");
    return paths.map((path) => prefix + path);
  });
  return [...new Set([...(await Promise.all(tracked)).flat(), ...differencesIn(tree).map(({ path }) => path)])];
}

/** Those of some files that were written after a time, also if they hold what they held before. */
export async function writtenSince(top: string, paths: string[], time: number): Promise<string[]> {
  const written: string[] = [];
  for (const [index, path] of paths.entries()) {
    const stats = stat(join(top, path), lstatSync);
    if (stats && !stats.isDirectory() && stats.ctimeMs > time) written.push(path);
    if (index % 1000 === 999) await breathe();
  }
  return written;
}

/** The files that were written after a time and show no change. They may have held something else in between. */
export async function undoneChanges(
  top: string,
  tree: TreeState,
  known: FileChange[],
  time: number,
): Promise<FileChange[]> {
  const changed = new Set(known.map(({ path }) => path));
  const others = (await allFiles(top, tree)).filter((path) => !changed.has(path));
  const written = await writtenSince(top, others, time);
  return written.map((path) => ({ path, before: UNKNOWN, after: UNKNOWN, time: changedAt(join(top, path), top) }));
}
