// Turns what one package's test binary has done into results.

import { SHAPES } from "../../../diagnostics/formats.ts";
import { readGoLog } from "../../../diagnostics/notations.ts";
import type { Place } from "../../../diagnostics/place.ts";
import type { Places } from "../../../diagnostics/places.ts";
import type { Report } from "../../../diagnostics/report.ts";
import { readShapes } from "../../../diagnostics/shapes.ts";
import type { TestReport, TestResult } from "../runner.ts";
import { endedMessage, failureOf } from "../wording.ts";
import { definitionsIn, type GoPackage } from "./go-packages.ts";

export interface Test {
  name: string;
  state: "running" | "paused" | TestResult["status"];
  ms: number;
  output: string;
}

/** What one package's test binary has done. */
export interface PackageRun {
  tests: Test[];
  /** By name. With -count, a name runs several times. */
  latest: Map<string, Test>;
  output: string;
  /** Its closing line has been printed. */
  hasClosed?: boolean;
}

interface Start {
  home: string;
  places: Places;
  report: TestReport;
}

const FRAMING = /^\s*--- FAIL: |^(?:FAIL|PASS)(?:\t|$)|^exit status \d|^coverage: |^$/;
const LAST_LINES = 6;

const parentOf = (name: string): string => name.slice(0, Math.max(0, name.lastIndexOf("/")));

/** A panic is the cause if there is one, and otherwise what the test complained of. */
function causeIn(lines: string[], folder: string, places: Places): Report | undefined {
  const crash = readShapes(lines, SHAPES, places, true).find(
    ({ logged, conclusive }) => logged === false && !conclusive,
  );
  const [first, ...others] = readGoLog(lines, folder, places);
  if (crash || !first) return crash;
  return { ...first, notes: [...first.notes, ...others.flatMap(({ message }) => message ?? [])] };
}

export function addPackage(run: PackageRun, hasFailed: boolean, { folder, testFiles }: GoPackage, start: Start): void {
  const { report, places } = start;
  const defined = definitionsIn(start.home, testFiles);
  const closing = run.output.split("\n");
  const words = (output: string): string[] => output.split("\n").filter((line) => !FRAMING.test(line));
  const ended = (during: "this test" | "the tests", lines: string[], place?: Place): Report => ({
    place,
    message: endedMessage(during, [...lines, ...closing]),
    notes: lines.slice(-LAST_LINES),
  });
  // A benchmark that passes has no last event.
  const tests = run.tests.filter(
    ({ name, state }) => state !== "paused" && !(state === "running" && /^Benchmark/.test(name)),
  );
  const isCutOff = tests.some(({ state }) => state === "running") || (hasFailed && !closing.includes("FAIL"));
  const subtestMs = new Map<string, number>();
  const subtestCause = new Map<string, Report>();
  const results: TestResult[] = [];
  // Subtests come first, since a test fails with its subtest, and its time includes theirs.
  for (const { name, state, ms, output } of tests.toReversed()) {
    const place = defined.get(name.split("/", 1)[0] ?? "");
    const parent = parentOf(name);
    const status = state === "passed" || state === "skipped" ? state : "failed";
    const inSubtests = subtestMs.get(name) ?? 0;
    if (parent) subtestMs.set(parent, (subtestMs.get(parent) ?? 0) + Math.max(ms, inSubtests));
    const result: TestResult = { file: place?.file ?? testFiles[0], name, status, ms: Math.max(0, ms - inSubtests) };
    results.push(result);
    if (status !== "failed") continue;
    const lines = words(output);
    const told = causeIn(lines, folder, places);
    const isDeath = state === "running" && !lines.some((line) => /^(?:panic|fatal error): /.test(line));
    const plain = state === "running" ? ended("this test", lines) : { message: lines[0], notes: lines.slice(1) };
    const cause = (isDeath ? undefined : told) ?? subtestCause.get(name) ?? plain;
    subtestCause.set(parent, cause);
    result.failure = failureOf({ ...cause, place: ("place" in cause && cause.place) || place }, places);
  }
  for (const result of results.reverse()) report.tests.push(result);
  if (hasFailed && !results.some(({ status }) => status === "failed")) {
    const lines = words(run.output);
    report.loadFailures.push({
      file: folder,
      ...failureOf(causeIn(lines, folder, places) ?? ended("the tests", lines), places),
    });
  }
  if (isCutOff) report.gap ??= `The tests of ${folder} ended before all of them had run.`;
}
