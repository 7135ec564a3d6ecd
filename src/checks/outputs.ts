// Tells what a check writes from what somebody edits while it runs.

import { lstatSync } from "node:fs";
import { join } from "node:path";
import { isAimedAt, mayBeAgents } from "../blame/authors.ts";
import type { Ledger } from "../blame/model.ts";
import { allFiles, differencesIn, writtenSince } from "../edits/content.ts";
import { stampOf, stat } from "../edits/files.ts";
import type { TreeState } from "../edits/working-tree.ts";
import type { History } from "./history.ts";
import { MAX_PATHS, type Results } from "./history.ts";
import type { Workplace } from "./workplace.ts";

/** What happened to the files between the looks before and after a run. */
export interface Writes {
  /** Untracked files that were written, and that no tool or command has named. */
  untracked: string[];
  /** Those of them that somebody else may have written. */
  doubtful: string[];
  /** Those of them that confinement has seen the run write. */
  own: string[];
  /** All other files that were written or deleted. */
  others: string[];
  /** The files whose content is another now. */
  changed: string[];
}

const stampAt = (home: string, path: string): string => stampOf(stat(join(home, path), lstatSync));

export async function writesBetween(
  home: string,
  before: TreeState,
  after: TreeState,
  ledger: Ledger,
): Promise<Writes> {
  const during = ledger.edits.filter(({ time }) => time > before.lookedAt);
  const named = new Set(during.flatMap((edit) => (isAimedAt(ledger, edit) ? edit.path : [])));
  const [was, is] = [differencesIn(before), differencesIn(after)];
  const isUntracked = new Set(
    [...was, ...is].flatMap((file) => (file.isUntracked && !named.has(file.path) ? file.path : [])),
  );
  const changed = [...new Set(during.map(({ path }) => path))];
  const written = [
    ...new Set([...changed, ...(await writtenSince(home, await allFiles(home, after), before.lookedAt))]),
  ];
  const untracked = written.filter((path) => isUntracked.has(path));
  return {
    untracked,
    doubtful: during.flatMap((edit) => (mayBeAgents(ledger, edit, before.lookedAt) ? edit.path : [])),
    own: [],
    others: written.filter((path) => !isUntracked.has(path)),
    changed,
  };
}

/** These files are outputs, and what a run since `since` did to them is no edit. */
function addOutputs(home: string, results: Results, { edits }: Ledger, paths: string[], since: number): void {
  const outputs = new Map(results.outputs);
  for (const path of paths) outputs.set(path, stampAt(home, path));
  results.outputs = [...outputs].slice(-MAX_PATHS);
  const own = new Set(paths);
  for (const edit of edits) if (edit.time > since && own.has(edit.path)) edit.isOutput = true;
}

/**
 * Learns which files are a check's outputs, and returns the others that were written under its run. The user may have
 * saved a file meanwhile. So an output is what the run was seen to write, or else what two runs in a row have written.
 */
export function noteWrites(
  { home, ledger }: Workplace,
  results: Results,
  history: History,
  writes: Writes,
  { since, isFirst }: { since: number; isFirst: boolean },
): string[] {
  const doubtful = new Set(writes.doubtful);
  const known = new Set([
    ...results.outputs.map(([path]) => path),
    ...[...history.wrote, ...writes.own].filter((path) => !doubtful.has(path)),
  ]);
  addOutputs(
    home,
    results,
    ledger,
    writes.untracked.filter((path) => known.has(path)),
    since,
  );
  history.wrote = writes.untracked.filter((path) => !doubtful.has(path)).slice(-MAX_PATHS);
  if (isFirst) history.touches = writes.others.filter((path) => !writes.changed.includes(path)).slice(-MAX_PATHS);
  const touches = new Set(history.touches);
  return [
    ...writes.untracked.filter((path) => !known.has(path)),
    ...writes.others.filter((path) => !touches.has(path)),
  ];
}

/** A file is an output no longer once a tool names it, or it changes outside a run. True if that ended any. */
export function dropOutputs(
  home: string,
  results: Results,
  { edits }: Ledger,
  runningSince: number | undefined,
): boolean {
  const { outputs } = results;
  const latest = new Map(edits.map((edit) => [edit.path, edit]));
  results.outputs = outputs.filter(([path, stamp]) => {
    if (stampAt(home, path) === stamp) return true;
    const edit = latest.get(path);
    const isOfRun =
      runningSince !== undefined && (!edit || edit.isOutput || (edit.time > runningSince && !edit.namedBy));
    if (isOfRun && edit) edit.isOutput = true;
    return isOfRun;
  });
  return results.outputs.length < outputs.length;
}
