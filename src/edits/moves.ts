// How HEAD has got to where it is: by commits, which record what somebody wrote, and by git's own moves.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { gitDirectoryOf, repositoryOf } from "../checkout.ts";
import { digest } from "../digest.ts";
import { CTIME_LAG_MS, stampOf, stat } from "./files.ts";
import type { Git } from "./git.ts";
import { NO_COMMIT } from "./status.ts";

const MAX_ENTRIES = 200;
const MAX_COMMITS = 50;
/** Enough entries to know the place in the log again, after `git gc` has rewritten it too. */
const MARK_ENTRIES = 5;
const COMMIT = /^(?:commit(?: \((?:initial|amend)\))?|revert|am):/;
const BY_GIT = /^(?:commit \(|checkout|reset|merge|pull|rebase|cherry-pick|clone|Branch: )/;
// What an operation leaves while it has not moved HEAD yet, as at a conflict.
const UNDER_WAY = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD", "SQUASH_MSG"];

export interface Move {
  from: string;
  to: string;
  time: number;
  /** It records what somebody wrote, as against a switch, pull, reset, merge, rebase or cherry-pick. */
  isCommit: boolean;
}

export interface Entry {
  id: string;
  parents: string[];
  /** In ms, to the second. */
  time: number;
  message: string;
}

/** Where a look has left HEAD's log. */
export interface LogMark {
  stamp: string;
  /** Its latest entries, newest first. */
  keys: string[];
}

/** In a reftable, those that are references have no file. */
export const isMerging = async (git: Git, top: string): Promise<boolean> =>
  UNDER_WAY.some((name) => existsSync(join(gitDirectoryOf(top), name))) ||
  (existsSync(join(gitDirectoryOf(top), "reftable")) &&
    (
      await git(
        "log",
        "-1",
        "-z",
        "--format=%H",
        "--no-show-signature",
        "--ignore-missing",
        ...UNDER_WAY.slice(1, 3),
        "--",
      )
    ).length > 0);

/** It changes with a log, in either of git's formats. */
export const logStamp = (directory: string, name: string): string =>
  [join("logs", name), "reftable/tables.list"].map((file) => stampOf(stat(join(directory, file)))).join();

/** Newest first. There are none for a name that does not exist, or has no log. */
async function log(git: Git, time: string, ...args: string[]): Promise<Entry[]> {
  const flags = ["-z", "--no-show-signature", "--date=unix", `--format=%H%n%P%n${time}%n%gs`];
  const records = await git("log", ...flags, ...args, "--").catch(() => []);
  return records.map((record) => {
    const [id = "", parents = "", date = "", message = ""] = record.split("\n");
    return {
      id,
      parents: parents.split(" ").filter(Boolean),
      time: Number(/(\d+)\}?$/.exec(date)?.[1]) * 1000,
      message,
    };
  });
}

export const reflogOf = (git: Git, name: string, count: number): Promise<Entry[]> =>
  log(git, "%gd", "-g", `-${count}`, name);

/** git's own times are whole seconds, in which a user may commit and an agent begin. The commit's file has the rest. */
export function writtenAt(top: string, { id, time }: Entry): number {
  return Math.floor(stat(join(repositoryOf(top), "objects", id.slice(0, 2), id.slice(2)))?.mtimeMs ?? time + 999);
}

const keyOf = ({ id, time, message }: Entry): string => `${id} ${time} ${digest(message)}`;

export interface Log {
  mark: LogMark;
  /** Those since the last look, oldest first. */
  entries: Entry[];
  /** Where HEAD was before them, if the log says. */
  from?: string;
}

export async function readLog(git: Git, top: string, last: LogMark | undefined, since: number): Promise<Log> {
  const stamp = logStamp(gitDirectoryOf(top), "HEAD");
  if (last?.stamp === stamp) return { mark: last, entries: [] };
  const all = await reflogOf(git, "HEAD", MAX_ENTRIES);
  const keys = all.map(keyOf);
  const isMarked = (index: number): boolean =>
    keys.slice(index, index + MARK_ENTRIES).every((key, at) => key === last?.keys[at]);
  const isEarlier = (entry: Entry): boolean =>
    (COMMIT.test(entry.message) ? writtenAt(top, entry) + CTIME_LAG_MS : entry.time + 1000) <= since;
  const marked = keys.findIndex((_, index) => isMarked(index));
  const known = marked >= 0 ? marked : last?.keys.length === 0 ? -1 : all.findIndex(isEarlier);
  const entries = (known < 0 ? all : all.slice(0, known)).reverse();
  return { mark: { stamp, keys: keys.slice(0, MARK_ENTRIES) }, entries, from: all[known]?.id };
}

/** A move that no log explains, as under jj or with the log turned off. What was committed since then was written since. */
async function inferred(git: Git, top: string, from: string | undefined, to: string, since: number): Promise<Move[]> {
  if (from === to) return [];
  const known = from === undefined || from === NO_COMMIT ? [] : [`^${from}`];
  const range = [
    "--no-merges",
    "--topo-order",
    "--ignore-missing",
    `--since=@${Math.floor(since / 1000) - 1} +0000`,
    to,
    ...known,
  ];
  const commits = (await log(git, "%ct", `-${MAX_COMMITS}`, ...range)).reverse();
  const moves: Move[] = [];
  const moveTo = (id: string): void => {
    const [at, time = since] = [moves.at(-1)?.to ?? from, moves.at(-1)?.time];
    if (at !== undefined && at !== id) moves.push({ from: at, to: id, time, isCommit: false });
  };
  for (const commit of commits) {
    // A fetch writes the file of a commit that was made before.
    const time = Math.min(writtenAt(top, commit), commit.time + 1999);
    const [parent = NO_COMMIT] = commit.parents;
    if (time + CTIME_LAG_MS <= since) continue;
    moveTo(parent);
    moves.push({ from: parent, to: commit.id, time, isCommit: true });
  }
  moveTo(to);
  return moves;
}

/** Oldest first. `from` is the HEAD of `since`, where that is known. */
export async function movesOf(
  git: Git,
  top: string,
  { entries, from }: Omit<Log, "mark">,
  head: string,
  since: number,
): Promise<Move[]> {
  const moves: Move[] = [];
  let at = from;
  for (const entry of entries) {
    const { id: to, time, message, parents } = entry;
    if (COMMIT.test(message))
      moves.push({ from: at ?? parents[0] ?? NO_COMMIT, to, time: writtenAt(top, entry), isCommit: true });
    // A worktree or a clone begins with the files of its commit, whose results other worktrees may have.
    else if (BY_GIT.test(message) || (at === undefined && message === ""))
      moves.push({ from: at ?? to, to, time, isCommit: false });
    else moves.push(...(await inferred(git, top, at, to, since)));
    at = to;
  }
  return [...moves, ...(await inferred(git, top, at, head, since))];
}
