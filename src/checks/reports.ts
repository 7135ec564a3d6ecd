// Has the known runners of a command leave their reports, and puts those together.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Anatomy } from "./anatomy.ts";
import type { Invocation } from "./invocation.ts";
import type { TestCounts } from "./record.ts";
import type { RunSetting, TestReport } from "./runners/runner.ts";

export interface Reporting {
  invocation: Invocation;
  /** Undefined if no known runner has started. */
  read(lines: string[]): TestReport | undefined;
}

export function withReports(
  invocation: Invocation,
  { steps, runners, kin }: Anatomy,
  common: Omit<RunSetting, "steps" | "cwd">,
): Reporting {
  const settings = [...runners, ...kin].map((runner, index) => {
    const scratch = join(common.scratch, String(index));
    mkdirSync(scratch);
    const own = steps.filter((step) => runner.isStartedBy(step));
    return { runner, setting: { ...common, cwd: invocation.cwd, scratch, steps: own } };
  });
  const env = settings.reduce((rest, { runner, setting }) => runner.prepare(setting, rest), invocation.env);
  return {
    invocation: { ...invocation, env },
    read(lines) {
      const reports = settings.flatMap(({ runner, setting }) => runner.read(setting, lines) ?? []);
      if (reports.length <= 1) return reports[0];
      return {
        tests: reports.flatMap(({ tests }) => tests),
        loadFailures: reports.flatMap(({ loadFailures }) => loadFailures),
        fileMs: new Map(reports.flatMap(({ fileMs }) => [...(fileMs ?? [])])),
        unlisted: reports.find(({ unlisted }) => unlisted)?.unlisted,
        gap: reports.find(({ gap }) => gap)?.gap,
        unfit: reports.find(({ unfit }) => unfit)?.unfit,
        ranOtherCode: reports.some(({ ranOtherCode }) => ranOtherCode),
      };
    },
  };
}

export function countsIn({ tests, unlisted }: TestReport): TestCounts {
  const counts = { passed: 0, failed: 0, skipped: 0, ...unlisted };
  for (const { status } of tests) counts[status]++;
  return counts;
}

/** Each test file's time, in whole ms. */
export function timesIn({ tests, fileMs }: TestReport): Map<string, number> {
  const sums = new Map<string, number>();
  for (const { file, ms = 0 } of tests) if (file) sums.set(file, (sums.get(file) ?? 0) + ms);
  return new Map([...sums].map(([file, ms]) => [file, Math.round(Math.max(ms, fileMs?.get(file) ?? 0))]));
}

/** Undefined if none of the runs has had a report. */
export function sumOfCounts(some: (TestCounts | undefined)[]): TestCounts | undefined {
  const all = some.filter((counts) => counts !== undefined);
  const sum = (key: keyof TestCounts): number => all.reduce((total, counts) => total + counts[key], 0);
  return all.length > 0 ? { passed: sum("passed"), failed: sum("failed"), skipped: sum("skipped") } : undefined;
}
