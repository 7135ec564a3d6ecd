// Reads the files that runners leave behind. Whatever is wrong with one becomes the report's gap.

import { closeSync, existsSync, fstatSync, openSync, readdirSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../errors.ts";
import { clip } from "../../output/budget.ts";
import type { TestReport, TestResult } from "./runner.ts";

export const MAX_REPORT_MB = 64;
const CHUNK_BYTES = 64 * 1024;
const MAX_CAUSE = 200;

/** Its message is the whole sentence for a report's gap. */
export class ReportGap extends Error {}

/** The full paths of a folder's files that end so, in the order of their names. None if there is no such folder. */
export function filesIn(folder: string, ending: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names
    .filter((name) => name.endsWith(ending))
    .sort()
    .map((name) => join(folder, name));
}

/** A report's text in pieces, so that it is never in memory at once. Throws if it is missing or too large. */
export function* chunksOf(path: string): Generator<string> {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) throw new ReportGap("The runner ended without a report.");
  const descriptor = openSync(path, "r");
  try {
    if (fstatSync(descriptor).size > MAX_REPORT_MB * 1024 * 1024)
      throw new ReportGap(`The runner's report is over ${MAX_REPORT_MB} MB, which is the limit.`);
    const buffer = new Uint8Array(CHUNK_BYTES);
    const decoder = new TextDecoder();
    for (let size = readSync(descriptor, buffer); size > 0; size = readSync(descriptor, buffer))
      yield decoder.decode(buffer.subarray(0, size), { stream: true });
  } finally {
    closeSync(descriptor);
  }
}

/** A report's lines. Throws as `chunksOf` does, and after the last whole line if more follows it. */
export function* linesOf(path: string): Generator<string> {
  let unfinished = "";
  for (const chunk of chunksOf(path)) {
    const lines = chunk.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    yield* lines;
  }
  if (unfinished !== "") throw new ReportGap("The runner's report is cut short.");
}

/** Numbers the second and later tests of a name in a file, so that none hides another. */
export function numberRepeats(tests: TestResult[]): void {
  const counts = new Map<string, number>();
  for (const test of tests) {
    const key = `${test.file}\n${test.name}`;
    const count = (counts.get(key) ?? 0) + 1;
    counts.set(key, count);
    if (count > 1) test.name += ` (#${count})`;
  }
}

/** The name as the runner knows it. */
export const withoutNumber = (name: string): string => name.replace(/ \(#\d+\)$/, "");

/**
 * One report for all of a runner's starts, or undefined if there were none.
 * `add` may throw: what it has added by then stays, and the report has a gap.
 */
export function mergedReport<Start>(
  starts: Start[],
  add: (start: Start, report: TestReport) => void,
): TestReport | undefined {
  if (starts.length === 0) return undefined;
  const report: TestReport = { tests: [], loadFailures: [] };
  for (const start of starts) {
    try {
      add(start, report);
    } catch (error) {
      const damage = `The runner's report is damaged or cut short: ${clip(messageOf(error), MAX_CAUSE)}`;
      report.gap ??= error instanceof ReportGap ? error.message : damage;
    }
  }
  numberRepeats(report.tests);
  return report;
}
