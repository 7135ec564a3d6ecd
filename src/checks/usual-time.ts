// How long a whole run of a check takes, which no single run tells: it may be cached, cold, or cut short by a failure.

import { isWholeResult, keysIn, type RunRecord } from "./record.ts";

const SAMPLES = 3;
/** A check that takes no longer is run whole after each edit. */
export const QUICK_MS = 3000;

/** Whether a failure has done all the work that a pass would have. One with the errors of the run before it has. */
function isComplete(run: RunRecord, before: RunRecord | undefined): boolean {
  if (run.hasGap) return false;
  if (run.end === "passed" || !before) return true;
  if (run.tests) return !run.faults.some(({ kind }) => kind === "load");
  return before.end === "failed" && [...keysIn(run)].every((key) => keysIn(before).has(key));
}

/** Undefined where no whole run has ended. `cores` is how many tests can run at once. */
export function usualMs(runs: RunRecord[], cores: number): number | undefined {
  const wholes = runs.filter(isWholeResult);
  const complete = wholes.filter((run, index) => isComplete(run, wholes[index - 1]));
  const warm = complete.filter(({ isFirst }) => !isFirst);
  const samples = ([warm, complete].find((some) => some.length > 0) ?? wholes).slice(-SAMPLES);
  const times = samples.map(({ ms, testsMs = 0 }) => Math.max(ms, testsMs / cores)).sort((a, b) => a - b);
  return times[Math.floor(times.length / 2)];
}

/** Only its first run has shown it to be slow, and that may have been a cold build. */
export function mayBeQuick(runs: RunRecord[]): boolean {
  const wholes = runs.filter(({ kind }) => kind === "whole");
  return wholes.some(({ isFirst }) => isFirst) && wholes.every(({ isFirst, ms }) => isFirst || ms <= QUICK_MS);
}
