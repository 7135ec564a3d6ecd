// What a run has shown, from its exit, its output and its runners' reports.

import { resolve } from "node:path";
import { digestOf, faultOf, PLACELESS } from "../blame/error-id.ts";
import { type Diagnostic, isError } from "../diagnostics/diagnostics.ts";
import { failureExcerpt } from "../diagnostics/excerpt.ts";
import { foundNoTests } from "../diagnostics/no-tests.ts";
import { isFileOf } from "../edits/files.ts";
import type { Anatomy } from "./anatomy.ts";
import type { Exit } from "./execute.ts";
import { doubtOn } from "./idleness.ts";
import { cureForPackage, cureForProgram, endsKilled, hasKilledCode, lacksProgram, saysKilled } from "./mishaps.ts";
import type { RunError, RunOutput, RunRecord, RunRequest } from "./record.ts";
import { countsIn } from "./reports.ts";
import type { Failure, TestReport } from "./runners/runner.ts";
import { WAS_KILLED } from "./runners/wording.ts";

const MAX_SUBTESTS = 1000;
const NO_TESTS = "It found no tests.";
const KILLED = "Something else killed it, as the system does when it runs out of memory. Check again.";

export interface Evidence {
  home: string;
  request: RunRequest;
  anatomy: Anatomy;
  exit: Exit;
  report: TestReport | undefined;
  /** Its tests are not known to have all loaded before. */
  mayLackPackages?: boolean;
}

export type Conclusion = Pick<RunRecord, "end" | "tests" | "hasGap"> &
  Partial<
    Pick<
      RunOutput,
      | "errors"
      | "warnings"
      | "lastLines"
      | "note"
      | "cure"
      | "isUnfit"
      | "isConfinedOut"
      | "mayBeRefused"
      | "hadOldBuild"
      | "rest"
    >
  >;

function diagnosticOf(
  { place, message, detail, code }: Failure & { code?: string },
  file: string | undefined,
  test?: string,
): Diagnostic | undefined {
  const at = place ?? (file === undefined ? undefined : { file, line: 1 });
  return at && { file: at.file, line: at.line, column: place?.column, severity: "error", code, message, test, detail };
}

function reportedErrors({ tests, loadFailures }: TestReport, home: string): RunError[] {
  const unloaded = loadFailures.map((failure): RunError => {
    const { file, message, isBuildError, code } = failure;
    const diagnostic = diagnosticOf(failure, isFileOf(home, resolve(home, file)) ? file : undefined);
    // Of the message, only the exception's class is sure to stay the same from run to run.
    const what = digestOf("load", /\b\w*(?:Error|Exception)\b/.exec(message)?.[0] ?? "");
    const fault = isBuildError ? faultOf(file, { code, message }) : { file, what };
    return { fault: { ...fault, kind: "load" }, diagnostic, message: `${file}: ${message}` };
  });
  const failed = tests.flatMap((test): RunError[] => {
    const { file, name, status, failure = { message: "The test failed" }, failedSubtests = 1 } = test;
    if (status !== "failed") return [];
    const fault = {
      ...faultOf(file ?? "", { test: name, message: "" }),
      kind: "test",
      says: digestOf("", failure.message),
    } as const;
    const error = { fault, diagnostic: diagnosticOf(failure, file, name), test: name, message: failure.message };
    // A subtest's label may differ from run to run, so one more failure is told by the count.
    return Array(Math.min(failedSubtests, MAX_SUBTESTS)).fill(error);
  });
  return [...unloaded, ...failed];
}

const printedError = (diagnostic: Diagnostic): RunError => ({
  fault: faultOf(diagnostic.file, diagnostic),
  diagnostic,
  test: diagnostic.test,
});

/** A failure that no report explains, which is read from the output. */
function failureIn({ home, request, anatomy, exit }: Evidence, diagnostics: Diagnostic[]): Conclusion {
  const errors = diagnostics.filter(isError).map(printedError);
  // The hook shows no error of a file that is gone or outside the checkout, and would have nothing to say.
  const isShown = errors.some(({ fault }) => isFileOf(home, resolve(home, fault.file)));
  const lastLines = isShown ? undefined : failureExcerpt(exit.lines);
  const warnings = diagnostics.filter((one) => !isError(one));
  const failure = { end: "failed", errors, warnings, lastLines, hasGap: exit.isLossy } as const;
  if (isShown) return failure;
  if (endsKilled(exit)) return { end: "killed", note: KILLED };
  if (errors.length === 0 && lacksProgram(exit)) {
    const cure = cureForProgram(anatomy.installation);
    return { end: "unfit", lastLines, note: "A program that it needs is not installed.", cure };
  }
  // A part is our own command, and may have failed for that alone.
  if (request.kind !== "whole") return { end: "unfit" };
  // It had tests when it was turned on. Where its exit code says so, their loss is a failure like any other.
  const loss = errors.length === 0 && foundNoTests(exit.lines) ? { isUnfit: true, note: NO_TESTS } : {};
  return { ...failure, ...loss, errors: errors.length > 0 ? errors : [{ fault: PLACELESS }] };
}

/** The failure that an exit code of 0 may hide. Beside tests, which may log any error, only a tool's own count. */
function lostFailure(evidence: Evidence): Conclusion | undefined {
  const { anatomy, exit } = evidence;
  if (!anatomy.hasMutedTool && !anatomy.cannotFail) return undefined;
  const isSure = ({ code }: Diagnostic): boolean => anatomy.runners.length === 0 || code !== undefined;
  const errors = exit.logged().filter(isSure);
  return errors.length > 0 ? failureIn(evidence, errors) : undefined;
}

function withoutReport(evidence: Evidence): Conclusion {
  const { exit, request, anatomy } = evidence;
  if (exit.code !== 0) return failureIn(evidence, exit.scrape());
  const lost = lostFailure(evidence);
  if (lost) return lost;
  if (foundNoTests(exit.lines)) return { end: "unfit", note: NO_TESTS };
  if (request.part?.only) return { end: "unfit" };
  const sure = anatomy.steps.filter(({ counts, muted }) => counts || muted);
  const due = anatomy.runners.filter((runner) => sure.some((step) => runner.isStartedBy(step)));
  const doubt = doubtOn({ ...anatomy, cannotFail: anatomy.cannotFail && due.length === 0 }, exit.lines);
  if (doubt) return { end: "unfit", ...doubt };
  // A container or a cleared environment keeps our reporter out. The runner's closing lines then have to do.
  if (due.length > 0 && !due.some((runner) => runner.showsPass(exit.lines, { tests: 1, files: [] }))) {
    const note = `It exited with 0, but nothing shows that ${due[0]?.name} has run a test.`;
    return {
      end: "unfit",
      note,
      cure: "See that the check's command runs the tests.",
      lastLines: failureExcerpt(exit.lines),
    };
  }
  return { end: "passed", warnings: exit.scrape() };
}

function withReport(evidence: Evidence, report: TestReport): Conclusion {
  const { home, request, anatomy, exit } = evidence;
  if (report.unfit) return { end: "unfit", ...report.unfit };
  const wasKilled =
    report.loadFailures.some(({ message, isBuildError }) => !isBuildError && saysKilled(message)) ||
    report.tests.some(({ failure }) => failure?.message.startsWith(WAS_KILLED));
  if (wasKilled) return { end: "killed", note: KILLED };
  const [errors, tests, { gap }] = [reportedErrors(report, home), countsIn(report), report];
  if (errors.length > 0) {
    const isOthers = (one: Diagnostic): boolean =>
      isError(one) &&
      !one.test &&
      !errors.some(({ diagnostic }) => diagnostic?.file === one.file && diagnostic.line === one.line);
    const others = anatomy.hasOtherTools ? exit.scrape().filter(isOthers).map(printedError) : [];
    return { end: "failed", errors: [...others, ...errors], tests, hasGap: gap !== undefined, note: gap };
  }
  const hasRun = tests.passed > 0 && gap === undefined;
  // With only some tests, the exit code may be that of a threshold for coverage.
  if (exit.code !== 0 && !(hasRun && request.part?.only)) {
    const failure = failureIn(evidence, exit.scrape());
    const loss =
      tests.passed === 0 && !gap && failure.lastLines ? { isUnfit: true, note: failure.note ?? NO_TESTS } : {};
    return { ...failure, ...loss, tests, hasGap: failure.hasGap || gap !== undefined };
  }
  if (gap !== undefined) {
    const cure = "See whether some code ends the process while the tests run.";
    return { end: "unfit", tests, note: `It exited with 0, but its tests have no whole report. ${gap}`, cure };
  }
  return hasRun ? { end: "passed", ...lostFailure(evidence), tests } : { end: "unfit", tests, note: NO_TESTS };
}

export function conclude(evidence: Evidence): Conclusion {
  const { exit, report } = evidence;
  if (exit.code === undefined) return { end: "killed", note: exit.note };
  // A part that covers nothing only fills a cache.
  if (evidence.request.part?.covers.length === 0) return { end: "unfit" };
  if (hasKilledCode(exit)) return { end: "killed", note: KILLED };
  const { installation } = evidence.anatomy;
  // An optional package that a few tests need must not cost the others their verdict.
  const hasTested = evidence.mayLackPackages && report?.tests.some(({ status }) => status !== "skipped");
  const complaint = exit.code === 0 || hasTested ? undefined : exit.lines.find((line) => installation?.explains(line));
  if (installation && complaint !== undefined) {
    const cure = cureForPackage(installation);
    return {
      end: "unfit",
      lastLines: failureExcerpt([complaint]),
      note: "A package that it needs is not installed.",
      cure,
    };
  }
  return report ? withReport(evidence, report) : withoutReport(evidence);
}
