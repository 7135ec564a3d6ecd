// Reads the events that our scripts have written, in one file for each start of a runner.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Places } from "../../../diagnostics/places.ts";
import { readPython } from "../../../diagnostics/report.ts";
import { listSome } from "../../../output/budget.ts";
import { filesIn, linesOf, mergedReport, ReportGap } from "../report-files.ts";
import type { Failure, RunSetting, TestReport, TestResult } from "../runner.ts";
import { endedMessage, failureOf } from "../wording.ts";
import { foreignNote } from "../worktrees.ts";
import { installedCopy } from "./installed-copy.ts";

const MAX_LABELS = 5;

/** A test, or without a name a file. */
interface Subject {
  file?: string;
  name?: string;
  /** Where the test is defined. */
  line?: number;
  traceback?: string;
  /** What the runner says of a failure that has no traceback. */
  message?: string;
  /** The labels of the subtests that have failed. */
  subtests?: string[];
}

type Event =
  | ({ event: "enter" } & Subject)
  | ({ event: "unloadable" } & Subject)
  | ({ event: "test"; name: string; status: TestResult["status"]; ms?: number } & Subject)
  | { event: "loaded"; file?: string; ms?: number }
  | { event: "end"; gap?: string };

function failureIn({ file, line = 1, traceback, message = "" }: Subject, places: Places): Failure {
  const [first, ...notes] = message.split("\n").filter(Boolean);
  const told = traceback ? readPython(traceback.split("\n"), places) : { message: first, notes };
  const thrown = "place" in told ? told.place : undefined;
  return failureOf({ ...told, place: thrown ?? (file ? { file, line } : undefined) }, places);
}

function addStart(path: string, report: TestReport, places: Places, lines: string[]): void {
  const addMs = (file: string | undefined, ms = 0): void => {
    report.fileMs ??= new Map();
    if (file) report.fileMs.set(file, (report.fileMs.get(file) ?? 0) + ms);
  };
  const addFailure = (subject: Subject, ms?: number): void => {
    const { file, name, subtests = [] } = subject;
    const failure = failureIn(subject, places);
    if (subtests.length > 1) {
      const labels = `Failing subtests: ${listSome(subtests, MAX_LABELS)}`;
      failure.detail = [failure.detail, labels].filter(Boolean).join("\n");
    }
    if (name)
      report.tests.push({ file, name, status: "failed", ms, failure, failedSubtests: subtests.length || undefined });
    else report.loadFailures.push({ file: file ?? ".", ...failure });
  };
  let running: Subject | undefined;
  let end: { gap?: string } | undefined;
  for (const line of linesOf(path)) {
    const told: Event = JSON.parse(line);
    if (told.event === "end") end = told;
    else running = told.event === "enter" ? told : undefined;
    if (told.event === "loaded" || told.event === "test") addMs(told.file, told.ms);
    if (told.event === "unloadable") addFailure({ ...told, name: undefined });
    if (told.event !== "test") continue;
    const { file, name, status, ms } = told;
    if (status === "failed") addFailure(told, ms);
    else report.tests.push({ file, name, status, ms });
  }
  if (running) addFailure({ ...running, message: endedMessage(running.name ? "this test" : "loading", lines) });
  const gap = end ? end.gap : "The runner's process ended before it had run every test.";
  if (gap) throw new ReportGap(gap);
}

export function readEvents(setting: RunSetting, lines: string[]): TestReport | undefined {
  const { scratch, home } = setting;
  const foreign = join(scratch, "foreign");
  if (existsSync(foreign)) {
    const cure =
      "Give this worktree a virtual environment of its own, install the project in it, and run the check with that.";
    const unfit = { note: foreignNote(readFileSync(foreign, "utf8")), cure };
    return { tests: [], loadFailures: [], unfit, ranOtherCode: true };
  }
  const copy = installedCopy(setting);
  if (copy?.unfit) return { tests: [], loadFailures: [], unfit: copy.unfit, ranOtherCode: true };
  const places = new Places(home);
  const merged = mergedReport(filesIn(scratch, ".jsonl"), (path, report) => addStart(path, report, places, lines));
  return merged && copy ? { ...merged, ranOtherCode: true } : merged;
}
