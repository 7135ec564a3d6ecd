// Reads the counts with which a runner closes its output.

import type { SuiteSize } from "../runner.ts";

export interface ClosingLines {
  /** Its first group is the number of tests that one start passed. */
  passed: RegExp;
  /** Any sign that a start did not pass. */
  failed: RegExp;
}

/** A workspace runner puts the package's name before each line, as `web:test: ` or `packages/web test: `. */
const PREFIX = /^(?:[^\s:]+:[\w:-]+|\S+ test[\w:-]*): /;

export function closesWithPass({ passed, failed }: ClosingLines, output: string[], before: SuiteSize): boolean {
  const lines = output.map((line) => line.replace(PREFIX, "").trim());
  const count = lines.reduce((sum, line) => sum + Number(passed.exec(line)?.[1] ?? 0), 0);
  return count >= Math.max(1, before.tests) && !lines.some((line) => failed.test(line));
}
