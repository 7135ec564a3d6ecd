// Some errors keep a tool from looking further. While one stands, a new error behind it cannot be seen.

import { anyOf } from "../diagnostics/patterns.ts";
import type { Anatomy } from "./anatomy.ts";
import type { RunError } from "./record.ts";
import type { TestReport } from "./runners/runner.ts";

const STOPPED = anyOf("", /errors prevented further checking/, /^error: could not compile /, /^vet: /);
/** With an error of syntax or of its options, TypeScript checks no types. */
const BEFORE_TYPES = /^TS(?:[156]\d{3}|17\d{3}|18003)$/;

/** A file that does not load hides only its own tests, unless it is a part of a build or nothing else has run. */
const stopsOtherFiles = ({ loadFailures, tests }: TestReport): boolean =>
  loadFailures.some(({ isBuildError }) => isBuildError || tests.length === 0);

export function hidesOthers(errors: RunError[], { steps }: Anatomy, lines: string[], report?: TestReport): boolean {
  const codes = errors.flatMap(({ diagnostic }) => diagnostic?.code ?? []).filter((code) => code.startsWith("TS"));
  return (
    (report !== undefined && stopsOtherFiles(report)) ||
    (codes.length > 0 && codes.every((code) => BEFORE_TYPES.test(code))) ||
    // Go compiles no package that imports a broken one.
    steps.some(({ words }) => words[0] === "go" && words[1] === "build") ||
    lines.some((line) => STOPPED.test(line))
  );
}
