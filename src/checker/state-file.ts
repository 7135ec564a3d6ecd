// All that a checker has to remember, and the file in which that outlives it.

import { readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";
import { emptyLedger, type Ledger } from "../blame/model.ts";
import type { TreeState } from "../edits/working-tree.ts";
import type { Habits } from "../watchers/triggers.ts";
import type { Cursor } from "./event-log.ts";
import { fromJson, toJson } from "./state-json.ts";

// Raise it with any change of the shape. Books of another version are made again from the notes and the tasks' output.
const VERSION = 4;
const KEPT_MS = 7 * 24 * 3_600_000;

/** They hold paths, times and digests, and none of any task's output. */
export interface Books {
  version: number;
  /** Tells the directory from one that is made anew at its path. */
  home: string;
  ledger: Ledger;
  tree?: TreeState;
  cursor?: Cursor;
  habits: Map<string, Habits>;
}

function readBooks(path: string): Books | undefined {
  try {
    return fromJson(readFileSync(path, "utf8"));
  } catch {
    return undefined;
  }
}

/** Without a path, or without usable books there, it gives empty ones. */
export function openBooks(directory: string, path: string | undefined): Books {
  const { ino, birthtimeMs } = statSync(directory);
  const home = `${ino} ${birthtimeMs}`;
  const books = path === undefined ? undefined : readBooks(path);
  if (books?.version === VERSION && books.home === home) return books;
  return { version: VERSION, home, ledger: emptyLedger(), habits: new Map() };
}

/** A kill at any moment leaves the old books or the new ones. */
export function saveBooks(books: Books, path: string): void {
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, toJson(books), { mode: 0o600 });
  renameSync(draft, path);
}

/** Removes the books beside these that nobody has written for a week. */
export function sweepBooks(path: string): void {
  for (const name of readdirSync(dirname(path))) {
    const other = join(dirname(path), name);
    const writtenAt = statSync(other, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - writtenAt > KEPT_MS) rmSync(other, { force: true });
  }
}
