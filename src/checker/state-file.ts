// All that a checker has to remember, and the file in which that outlives it.

import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { writeAtomically } from "../atomic-write.ts";
import { emptyLedger, type Ledger } from "../blame/model.ts";
import type { TreeState } from "../edits/working-tree.ts";
import type { Triggers } from "../watchers/triggers.ts";
import type { Cursor } from "./event-log.ts";
import { fromJson, toJson } from "./state-json.ts";

// Raise it with any change of the shape. Books of another version are made again from the notes and the tasks' output.
const VERSION = 5;
const KEPT_MS = 7 * 24 * 3_600_000;

/** They hold paths, times and digests, and none of any task's output. */
export interface CheckerState {
  version: number;
  /** Tells the directory from one that is made anew at its path. */
  home: string;
  ledger: Ledger;
  tree?: TreeState;
  cursor?: Cursor;
  triggers: Map<string, Triggers>;
}

function readState(path: string): CheckerState | undefined {
  try {
    return fromJson(readFileSync(path, "utf8"));
  } catch {
    return undefined;
  }
}

/** Without a path, or without a usable state there, it gives an empty one. */
export function openState(directory: string, path: string | undefined): CheckerState {
  const { ino, birthtimeMs } = statSync(directory);
  const home = `${ino} ${birthtimeMs}`;
  const stored = path === undefined ? undefined : readState(path);
  if (stored?.version === VERSION && stored.home === home) return stored;
  return { version: VERSION, home, ledger: emptyLedger(), triggers: new Map() };
}

export function saveState(stored: CheckerState, path: string): void {
  writeAtomically(path, toJson(stored), 0o600);
}

/** Removes the states beside this one that nobody has written for a week. */
export function sweepState(path: string): void {
  for (const name of readdirSync(dirname(path))) {
    const other = join(dirname(path), name);
    const writtenAt = statSync(other, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - writtenAt > KEPT_MS) rmSync(other, { force: true });
  }
}
