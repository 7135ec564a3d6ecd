// One look at one repository.

import { join } from "node:path";
import { setImmediate as breathe } from "node:timers/promises";
import { type FileState, readState } from "./files.ts";
import { type Git, GitError } from "./git.ts";
import { type Hidden, readHidden, settleFiltered, within } from "./index-file.ts";
import { isMerging, type LogMark } from "./moves.ts";
import { readStashes, type Stashes } from "./stashes.ts";
import { type Listed, readStatus } from "./status.ts";

const MAX_LISTED = 50_000;

export interface Snapshot {
  head: string;
  log: LogMark;
  isMerging: boolean;
  /** Those that may differ from HEAD. */
  files: Map<string, Listed & FileState>;
  unseen: string[];
  hidden: Hidden;
  stashes: Stashes;
}

export async function takeSnapshot(git: Git, top: string, log: LogMark, last: Snapshot | undefined): Promise<Snapshot> {
  const [merging, { head, listed, unseen }, hidden, stashes] = await Promise.all([
    isMerging(git, top),
    readStatus(git),
    readHidden(git, top, last?.hidden),
    readStashes(git, top, last?.stashes),
  ]);
  if (listed.size > MAX_LISTED)
    throw new GitError(`${listed.size} files are changed or untracked, and the limit is ${MAX_LISTED}`);
  await settleFiltered(git, top, listed);
  const isLeftOut = within(hidden.leftOut);
  const files: Snapshot["files"] = new Map();
  for (const [path, file] of [...hidden.listed, ...listed].filter(([path]) => !isLeftOut(path))) {
    files.set(path, {
      ...file,
      ...readState(join(top, path), last?.files.get(path), head.length === 64 ? "sha256" : "sha1"),
    });
    if (files.size % 200 === 0) await breathe();
  }
  return { head, log, isMerging: merging, files, unseen, hidden, stashes };
}
