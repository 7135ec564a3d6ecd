// What git itself has done to a working tree.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gitDirectoryOf } from "../checkout.ts";
import { stat } from "./files.ts";
import { NO_COMMIT } from "./status.ts";

/** One move of HEAD. */
export interface Move {
  from: string;
  to: string;
  /** In ms, to the second. */
  time: number;
  /** It records what somebody wrote, as against a switch, pull, reset, merge, rebase or cherry-pick. */
  isCommit: boolean;
}

const ENTRY = /^(\w+) (\w+) [^\t]* (\d+) [+-]\d{4}(?:\t(.*))?$/;
const COMMIT = /^(?:commit(?: \((?:initial|amend)\))?|revert|am):/;
// What an operation leaves while it has not moved HEAD yet, as at a conflict.
const UNDER_WAY = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD", "SQUASH_MSG"];

const logOf = (top: string): string => join(gitDirectoryOf(top), "logs/HEAD");

export const logSize = (top: string): number => stat(logOf(top))?.size ?? 0;

export const isMerging = (top: string): boolean =>
  UNDER_WAY.some((name) => existsSync(join(gitDirectoryOf(top), name)));

/** The moves in the log from this byte on, oldest first. */
export function movesFrom(top: string, offset: number): Move[] {
  if (logSize(top) <= offset) return [];
  const lines = readFileSync(logOf(top)).subarray(offset).toString().split("\n");
  return lines.flatMap((line) => {
    const [, from, to = "", seconds, message = ""] = ENTRY.exec(line) ?? [];
    if (!from) return [];
    return {
      from: /^0+$/.test(from) ? NO_COMMIT : from,
      to,
      time: Number(seconds) * 1000,
      isCommit: COMMIT.test(message),
    };
  });
}
