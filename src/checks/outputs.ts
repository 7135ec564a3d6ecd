// Tells what a check writes from what somebody edits while it runs.

import { lstatSync } from "node:fs";
import { join } from "node:path";
import { isAimedAt, mayBeAgents } from "../blame/authors.ts";
import type { Edit, Ledger } from "../blame/model.ts";
import { changedBy } from "../blame/timeline.ts";
import { allFiles, differencesIn, writtenSince } from "../edits/content.ts";
import { ABSENT, stampOf, stat } from "../edits/files.ts";
import type { TreeState } from "../edits/working-tree.ts";
import type { History } from "./history.ts";
import { MAX_PATHS, type Results } from "./history.ts";
import type { Workplace } from "./workplace.ts";

/** A run that has begun, and has yet to be recorded. */
export interface UnderWay {
  /** The check's name. */
  check: string;
  at: number;
  /** What it began on, once that is known. */
  content?: string;
  /** Aborted if it is given up. */
  signal: AbortSignal;
  /** Tells of any file whether confinement has seen it write that so far. */
  writesSoFar(): (path: string) => boolean;
}

/** What happened to the files between the looks before and after a run. */
export interface Writes {
  /** Untracked files that were written, and that no tool or command has named. */
  untracked: string[];
  /** Those of them that confinement has seen the run write. */
  own: string[];
  /** Untracked files that a run has made and removed again. Whether a look saw them is chance. */
  temporary: string[];
  /** All other files that were written or deleted. */
  others: string[];
  /** The files that somebody else may have written. */
  doubtful: string[];
  /** The files whose content is another now. */
  changed: string[];
}

const stampAt = (home: string, path: string): string => stampOf(stat(join(home, path), lstatSync));

/** `wrote` says whether it was the run that wrote a file, where that can be told. */
export async function writesBetween(
  { home, ledger }: Workplace,
  before: TreeState,
  after: TreeState,
  wrote: (path: string) => boolean | undefined,
): Promise<Writes> {
  const during = ledger.edits.filter(({ time }) => time > before.lookedAt);
  const pathsOf = (edits: { path: string }[]): Set<string> => new Set(edits.map(({ path }) => path));
  const named = pathsOf(during.filter((edit) => isAimedAt(ledger, edit)));
  const agents = pathsOf(during.filter((edit) => mayBeAgents(ledger, edit, before.lookedAt)));
  const isNameless = (file: Pick<Edit, "path" | "isUntracked">): boolean => !!file.isUntracked && !named.has(file.path);
  const listed = [...differencesIn(before), ...differencesIn(after)];
  const isUntracked = pathsOf(listed.filter(isNameless));
  const changed = changedBy(during);
  const lasting = new Set([...pathsOf(listed), ...changed]);
  const isOfRun = ({ path, isOutput }: Edit): boolean => isOutput ?? wrote(path) ?? !agents.has(path);
  const temporary = pathsOf(during.filter((edit) => isNameless(edit) && !lasting.has(edit.path) && isOfRun(edit)));
  const touched = await writtenSince(home, await allFiles(home, after), before.lookedAt);
  const written = [...new Set([...pathsOf(during), ...touched])].filter((path) => !temporary.has(path));
  const untracked = written.filter((path) => isUntracked.has(path));
  return {
    untracked,
    own: untracked.filter(wrote),
    temporary: [...temporary],
    others: written.filter((path) => !isUntracked.has(path)),
    doubtful: written.filter((path) => agents.has(path) || wrote(path) === false),
    changed,
  };
}

/** What a run since `since` did to these files is no edit. */
function markOutputs({ edits }: Ledger, paths: string[], since: number): void {
  const own = new Set(paths);
  for (const edit of edits) if (edit.time > since && own.has(edit.path)) edit.isOutput = true;
}

function addOutputs(home: string, results: Results, paths: string[]): void {
  const outputs = new Map(results.outputs);
  for (const path of paths) outputs.set(path, stampAt(home, path));
  results.outputs = [...outputs].slice(-MAX_PATHS);
}

/**
 * Learns which files are a check's outputs, and returns the others that were written under its run. The user may have
 * saved a file meanwhile. So an output is what the run was seen to write, or else what two runs in a row have written.
 * A first run that has come to its end also `showsTouches`: the source files that the check writes anew as they were.
 */
export function noteWrites(
  { home, ledger }: Workplace,
  results: Results,
  history: History,
  writes: Writes,
  { since, showsTouches }: { since: number; showsTouches: boolean },
): string[] {
  const doubtful = new Set(writes.doubtful);
  const known = new Set([
    ...results.outputs.map(([path]) => path),
    ...[...history.wrote, ...writes.own].filter((path) => !doubtful.has(path)),
  ]);
  const outputs = writes.untracked.filter((path) => known.has(path));
  addOutputs(home, results, outputs);
  markOutputs(ledger, [...outputs, ...writes.temporary], since);
  history.wrote = writes.untracked.filter((path) => !doubtful.has(path)).slice(-MAX_PATHS);
  const changed = new Set(writes.changed);
  if (showsTouches)
    history.touches = writes.others.filter((path) => !changed.has(path) && !doubtful.has(path)).slice(-MAX_PATHS);
  const touches = new Set(history.touches);
  return [
    ...writes.untracked.filter((path) => !known.has(path)),
    ...writes.others.filter((path) => !touches.has(path)),
  ];
}

/** A file that a run is seen to make is an output at once, so that it disturbs no other check. True if there was any. */
export function adoptMade({ home, ledger }: Workplace, results: Results, runs: UnderWay[]): boolean {
  const made = runs.flatMap(({ at, writesSoFar }) => {
    const isNew = ({ time, before, isUntracked, isOutput }: Edit): boolean =>
      time > at && before === ABSENT && isUntracked === true && !isOutput;
    const paths = ledger.edits.flatMap((edit) => (isNew(edit) && !isAimedAt(ledger, edit) ? edit.path : []));
    const own = paths.length > 0 ? paths.filter(writesSoFar()) : [];
    markOutputs(ledger, own, at);
    return own;
  });
  if (made.length > 0) addOutputs(home, results, made);
  return made.length > 0;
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
