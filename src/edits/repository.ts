// One look at one repository, and what has changed in it since the look before.

import { lstatSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as breathe } from "node:timers/promises";
import { ABSENT, type FileState, readState, stampOf, stat } from "./files.ts";
import { type Git, GitError, gitAt } from "./git.ts";
import { isMerging, logSize, type Move, movesFrom } from "./reflog.ts";
import { filesBetween, type Hidden, type Listed, NO_COMMIT, readHidden, readStatus } from "./status.ts";

const MAX_LISTED = 50_000;
const MAX_COMMITS = 50;

export interface Snapshot {
  head: string;
  logSize: number;
  isMerging: boolean;
  /** Those that may differ from HEAD. */
  files: Map<string, Listed & FileState>;
  unseen: string[];
  hidden: Hidden;
}

export interface Change {
  path: string;
  before: string;
  after: string;
  /** A switch, pull, reset, merge, rebase or cherry-pick made it. */
  isByGit?: boolean;
  isUntracked?: boolean;
}

async function takeSnapshot(git: Git, top: string, last: Snapshot | undefined): Promise<Snapshot> {
  // Read first, so that a move during the look is in the next one's part of the log too.
  const own = { logSize: logSize(top), isMerging: isMerging(top) };
  const [{ head, listed, unseen }, hidden] = await Promise.all([readStatus(git), readHidden(git, top, last?.hidden)]);
  if (listed.size > MAX_LISTED)
    throw new GitError(`${listed.size} files are changed or untracked, and the limit is ${MAX_LISTED}`);
  const files: Snapshot["files"] = new Map();
  for (const [path, file] of [...hidden.listed, ...listed]) {
    files.set(path, {
      ...file,
      ...readState(join(top, path), last?.files.get(path), head.length === 64 ? "sha256" : "sha1"),
    });
    if (files.size % 200 === 0) await breathe();
  }
  return { ...own, head, files, unseen, hidden };
}

/** The files of the commits among some moves. */
async function committedIn(git: Git, moves: Move[]): Promise<Set<string>> {
  const paths = new Set<string>();
  for (const { from, to } of moves.filter(({ isCommit }) => isCommit).slice(-MAX_COMMITS)) {
    for (const path of (await filesBetween(git, from, to)).keys()) paths.add(path);
  }
  return paths;
}

async function changesBetween(
  git: Git,
  top: string,
  last: Pick<Snapshot, "head" | "files" | "isMerging">,
  now: Snapshot,
  moves: Move[],
): Promise<Change[]> {
  // The old HEAD may have been pruned, or the repository made anew.
  const moved = await filesBetween(git, last.head, now.head).catch(() => new Map<string, [string, string]>());
  const hasMoved = moves.some(({ isCommit }) => !isCommit);
  const hasBegunMerging = now.isMerging && !last.isMerging;
  const committed = hasMoved ? await committedIn(git, moves) : undefined;
  return [...new Set([...last.files.keys(), ...now.files.keys(), ...moved.keys()])].flatMap((path): Change[] => {
    const [was, is] = [last.files.get(path), now.files.get(path)];
    const before = was?.content ?? moved.get(path)?.[0] ?? is?.base ?? ABSENT;
    const after = is?.content ?? moved.get(path)?.[1] ?? was?.base ?? ABSENT;
    // A file can leave the list untouched: git now ignores it, or has committed it through a filter.
    if (before === after || (was && !is && was.stamp === stampOf(stat(join(top, path), lstatSync)))) return [];
    // A move leaves a file as the new HEAD has it, and a merge that has stopped leaves it staged.
    const isAsGitLeftIt = is ? hasBegunMerging && is.isStaged : hasMoved && !committed?.has(path);
    const isResolved = was?.isInConflict && after !== was.base;
    const isByGit = isAsGitLeftIt && !isResolved;
    return [{ path, before, after, isByGit: isByGit || undefined, isUntracked: is?.isUntracked }];
  });
}

/** Without a `last` look, the changes are what differs from the HEAD that the repository had at `since`. */
export async function lookAt(
  top: string,
  last: Snapshot | undefined,
  since: number,
): Promise<{ snapshot: Snapshot; changes: Change[] }> {
  const git = await gitAt(top);
  const snapshot = await takeSnapshot(git, top, last);
  const moves = last ? movesFrom(top, last.logSize) : movesFrom(top, 0).filter(({ time }) => time + 1000 > since);
  if (last) return { snapshot, changes: await changesBetween(git, top, last, snapshot, moves) };
  const clean = (head: string) => ({ head, files: new Map(), isMerging: false });
  // A worktree or a clone begins with the files of its commit, whose results other worktrees may have.
  const [first] = moves;
  const began = first && !first.isCommit && first.from === NO_COMMIT ? first.to : first?.from;
  const sinceThen = await changesBetween(git, top, clean(began ?? snapshot.head), snapshot, moves);
  // An edit may have undone one of those moves, and then shows only against the HEAD of now.
  const found = new Set(sinceThen.map(({ path }) => path));
  const sinceHead = await changesBetween(git, top, clean(snapshot.head), snapshot, []);
  return { snapshot, changes: [...sinceThen, ...sinceHead.filter(({ path }) => !found.has(path))] };
}
