// What the checks of one worktree have given. It is a stored format, with digests, paths and times and no output.
// It may be deleted at any time, so a file that cannot be read is taken for an empty one.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { digest } from "../digest.ts";
import type { Check } from "./config.ts";
import { folderOf, writeJson } from "./state-folder.ts";

const VERSION = 1;
const MAX_COMMANDS = 100;
export const MAX_PASSES = 50;
export const MAX_PATHS = 5000;

const sum = v.pipe(v.string(), v.regex(/^[\da-f]{1,64}$/));
const paths = v.array(v.string());

export type History = v.InferOutput<typeof History>;
const History = v.object({
  /** Tells the command, its directory and its paths from any other. */
  command: v.string(),
  /** The contents on which it has passed, each with the time, oldest first. */
  passes: v.array(v.tuple([sum, v.number()])),
  /** Its latest verdict. Each error is its file, and a digest of the rest. */
  latest: v.optional(v.object({ content: sum, at: v.number(), errors: v.array(v.tuple([v.string(), v.string()])) })),
  /** Those of its last two runs, in ms. */
  durations: v.array(v.number()),
  /** The untracked files that its latest run wrote. */
  wrote: paths,
  /** The tracked files that its first run wrote and left as they were. */
  touches: paths,
});

export type Results = v.InferOutput<typeof Results>;
export const Results = v.object({
  version: v.literal(VERSION),
  histories: v.array(History),
  /** The checks' outputs, each with its stamp at the end of the run that wrote it. */
  outputs: v.array(v.tuple([v.string(), v.string()])),
  /** Files that git does not show, and that count since a tool has named them. */
  named: paths,
});

const fileOf = (checkout: string): string => join(folderOf(checkout), `results-${digest(checkout)}.json`);

export const commandOf = ({ cmd, dir, paths }: Check): string => digest(JSON.stringify([cmd, dir, paths ?? []]));

export const noResults = (): Results => ({ version: VERSION, histories: [], outputs: [], named: [] });

export function readResults(checkout: string): Results {
  try {
    return v.parse(Results, JSON.parse(readFileSync(fileOf(checkout), "utf8")));
  } catch {
    return noResults();
  }
}

export function writeResults(checkout: string, results: Results): void {
  writeJson(fileOf(checkout), { ...results, histories: results.histories.slice(-MAX_COMMANDS) });
}

/** A check's part of the results, which is added if it has none. */
export function historyOf({ histories }: Results, check: Check): History {
  const command = commandOf(check);
  const known = histories.find((history) => history.command === command);
  const history = known ?? { command, passes: [], durations: [], wrote: [], touches: [] };
  if (!known) histories.push(history);
  return history;
}
