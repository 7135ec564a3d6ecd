// Finds the edits in a checkout, by whatever means they were made.

import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { checkoutOf, submodulesOf } from "../checkout.ts";
import { ABSENT, changedAt, type FileState, readState } from "./files.ts";
import { GitError } from "./git.ts";
import { type Change, lookAt } from "./repository.ts";
import type { Snapshot } from "./snapshot.ts";

/** The content of a file before it was first named, where git does not show it. */
export const UNKNOWN = "unknown";
// That of a named file that does not exist, which is not the same as one that never counted.
const GONE = "gone";
const MAX_NAMED = 2000;
// The steps of one save, such as a write, a truncation and a change of mode, are taken to be no further apart.
const SAVE_MS = 2000;
// The same where no look has seen the file before, so that an earlier save of someone else's is not taken for a step.
const UNSEEN_SAVE_MS = 100;

/** All that was seen at one look. Paths count from the top of the checkout. */
export interface TreeState {
  lookedAt: number;
  /** The checkout, under "", and each submodule under its path with a slash. Empty outside git. */
  repositories: Map<string, Snapshot>;
  /** Files that git does not show, and that a tool has named. */
  named: Map<string, FileState>;
}

export interface FileChange extends Change {
  /** Of its last step. */
  time: number;
  /** How early its first step may have been. A watcher may have built between the two. */
  since?: number;
  renamedFrom?: string;
}

/** Whether git would show a change of this file. */
function isSeen({ repositories }: TreeState, path: string): boolean {
  const [prefix, snapshot] = [...repositories].findLast(([one]) => path.startsWith(one)) ?? [];
  if (!snapshot || path.startsWith("../")) return false;
  const own = path.slice(prefix?.length);
  return !snapshot.unseen.some((unseen) => (unseen.endsWith("/") ? own.startsWith(unseen) : own === unseen));
}

/** Whether the file differs from HEAD. */
export function isListed({ repositories }: TreeState, path: string): boolean {
  return [...repositories].some(
    ([prefix, { files }]) => path.startsWith(prefix) && files.has(path.slice(prefix.length)),
  );
}

/** A file that went and one that came are a rename if they have one content or one name, or are the only two. */
function markRenames(changes: FileChange[]): void {
  const gone = changes.filter(({ after }) => after === ABSENT || after === GONE);
  const come = changes.filter(
    ({ before, after }) => [ABSENT, GONE, UNKNOWN].includes(before) && ![ABSENT, GONE].includes(after),
  );
  const byContent = new Map(gone.map(({ before, path }) => [before, path]));
  const byName = new Map(gone.map(({ path }) => [basename(path), path]));
  const only = gone.length === 1 && come.length === 1 ? gone[0]?.path : undefined;
  for (const change of come)
    change.renamedFrom = byContent.get(change.after) ?? byName.get(basename(change.path)) ?? only;
}

async function lookAtRepositories(
  top: string,
  last: TreeState | undefined,
  since: number,
  now: TreeState,
): Promise<Change[]> {
  if (checkoutOf(top) !== top) return [];
  const changes: Change[][] = [];
  for (const prefix of ["", ...submodulesOf(top).map((path) => `${path}/`)]) {
    try {
      const found = await lookAt(resolve(top, prefix), last?.repositories.get(prefix), last?.lookedAt ?? since);
      now.repositories.set(prefix, found.snapshot);
      changes.push(found.changes.map((change) => ({ ...change, path: prefix + change.path })));
    } catch (error) {
      if (!(error instanceof GitError && error.isAbsent)) throw error;
    }
  }
  return changes.flat();
}

/**
 * What has changed since the `last` look, oldest first. A first look gives what differs from the HEAD of `since`.
 * `named` are further files to look at from now on. It throws a `GitError` if git cannot tell.
 */
export async function findChanges(
  top: string,
  last: TreeState | undefined,
  named: string[],
  since: number,
): Promise<{ state: TreeState; changes: FileChange[] }> {
  const state: TreeState = { lookedAt: Date.now(), repositories: new Map(), named: new Map() };
  const found = await lookAtRepositories(top, last, since, state);
  for (const path of [...new Set([...(last?.named.keys() ?? []), ...named])].slice(-MAX_NAMED)) {
    // Git does not say of a missing file whether it would ignore it.
    const isUnaccounted = !existsSync(join(top, path)) && !isListed(state, path) && !(last && isListed(last, path));
    if (isSeen(state, path) && !isUnaccounted) continue;
    const known = last?.named.get(path);
    const read = readState(join(top, path), known);
    const file = { ...read, content: read.content || GONE };
    state.named.set(path, file);
    if (file.content !== known?.content) found.push({ path, before: known?.content ?? UNKNOWN, after: file.content });
  }
  // The changes of one file keep their order.
  const latest = new Map<string, number>();
  const changes = found.map(({ notAfter = Number.POSITIVE_INFINITY, ...change }): FileChange => {
    // What the last look did not see came after that look began, though its file's time may lag behind.
    const seenAt = change.before === UNKNOWN ? undefined : last?.lookedAt;
    const earliest = Math.max((seenAt ?? 0) + 1, latest.get(change.path) ?? 0);
    const time = Math.max(earliest, Math.min(notAfter, changedAt(join(top, change.path), top)));
    latest.set(change.path, time);
    const since = seenAt === undefined ? time - UNSEEN_SAVE_MS : Math.max(seenAt, time - SAVE_MS);
    return { ...change, time, since };
  });
  markRenames(changes);
  return { state, changes: changes.sort((a, b) => a.time - b.time) };
}
