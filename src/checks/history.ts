// The runs of one worktree's checks. It is a stored format, with digests, paths and times and no output.
// It may be deleted at any time, so a file that cannot be read is taken for an empty one.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { digest } from "../digest.ts";
import type { Check } from "./config.ts";
import { ResultsV1 } from "./history-v1.ts";
import { isWholeResult, type RunRecord, StoredRun } from "./record.ts";
import { folderOf, writeJson } from "./state-folder.ts";

const VERSION = 2;
const MAX_COMMANDS = 100;
const MAX_PASSES = 50;
/** Of whole failures, and of all other runs. */
const MAX_OTHERS = 20;
const MAX_COMMITS = 5;
/** Older failures go sooner where they are large. */
const MAX_FAULTS = 20_000;
export const MAX_PATHS = 5000;

const texts = v.array(v.string());

export type History = Omit<v.InferOutput<typeof History>, "runs"> & { runs: RunRecord[] };
const History = v.object({
  /** Tells the command, its directory and its paths from any other. */
  command: v.string(),
  /** Oldest first. */
  runs: v.array(StoredRun),
  /** Each test file of its whole runs, with its time in ms. */
  testMs: v.array(v.tuple([v.string(), v.number()])),
  /** The untracked files that its latest run wrote. */
  wrote: texts,
  /** The tracked files that its first run wrote and left as they were. */
  touches: texts,
});

export type Results = Omit<v.InferOutput<typeof Results>, "histories"> & { histories: History[] };
const Results = v.object({
  version: v.literal(VERSION),
  histories: v.array(History),
  /** The checks' outputs, each with its stamp at the end of the run that wrote it. */
  outputs: v.array(v.tuple([v.string(), v.string()])),
  /** Files that git does not show, and that count since a tool has named them. */
  named: texts,
});

export const resultsFileOf = (checkout: string): string => join(folderOf(checkout), `results-${digest(checkout)}.json`);

export const commandOf = ({ cmd, dir, paths }: Check): string => digest(JSON.stringify([cmd, dir, paths ?? []]));

export const noResults = (): Results => ({ version: VERSION, histories: [], outputs: [], named: [] });

export function readResults(file: string): Results {
  try {
    const json = JSON.parse(readFileSync(file, "utf8"));
    return json.version === 1 ? { ...v.parse(ResultsV1, json), version: VERSION } : v.parse(Results, json);
  } catch {
    return noResults();
  }
}

export function writeResults(file: string, results: Results): void {
  const histories = results.histories
    .slice(-MAX_COMMANDS)
    .map((history) => ({ ...history, runs: history.runs.map(({ output: _, ...stored }) => stored) }));
  writeJson(file, { ...results, histories });
}

/** The files of the repository's other worktrees, also of those that are gone. */
export function otherResultsFiles(checkout: string): string[] {
  const folder = folderOf(checkout);
  const files = existsSync(folder) ? readdirSync(folder).filter((name) => /^results-\w+\.json$/.test(name)) : [];
  return files.map((name) => join(folder, name)).filter((file) => file !== resultsFileOf(checkout));
}

/** A check's part of the results, which is added if it has none. */
export function historyOf({ histories }: Results, check: Check): History {
  const command = commandOf(check);
  const known = histories.find((history) => history.command === command);
  const history = known ?? { command, runs: [], testMs: [], wrote: [], touches: [] };
  if (!known) histories.push(history);
  return history;
}

/** The runs with a further one, and without the oldest of each sort. */
export function withRun(runs: RunRecord[], run: RunRecord): RunRecord[] {
  const all = [...runs, run];
  const wholes = all.filter(isWholeResult);
  const kept = new Set([
    ...wholes.slice(-1),
    ...wholes.filter(({ end }) => end === "passed").slice(-MAX_PASSES),
    ...wholes.filter(({ isCommitted }) => isCommitted).slice(-MAX_COMMITS),
  ]);
  const others = new Set([
    ...wholes.filter(({ end }) => end === "failed").slice(-MAX_OTHERS),
    ...all.filter((one) => !isWholeResult(one)).slice(-MAX_OTHERS),
  ]);
  let room = MAX_FAULTS;
  for (const one of all.toReversed().filter((other) => others.has(other))) {
    if (room > 0 || one.fingerprint.content === run.fingerprint.content) kept.add(one);
    room -= one.faults.length;
  }
  return all.filter((one) => kept.has(one));
}
