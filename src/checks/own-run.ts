// Takes an agent's own run of a check's command for the check's pass, so that the work is not done twice.

import { resolve } from "node:path";
import * as v from "valibot";
import { editsIn } from "../blame/timeline.ts";
import { showsFailure } from "../diagnostics/failure-lines.ts";
import { foundNoTests } from "../diagnostics/no-tests.ts";
import { digest } from "../digest.ts";
import { CTIME_LAG_MS } from "../edits/files.ts";
import { canonical } from "../hosts/same-command.ts";
import type { Environment } from "../tasks/environment.ts";
import { anatomyOf } from "./anatomy.ts";
import type { CheckSet } from "./check-set.ts";
import type { Check } from "./config.ts";
import { type Fingerprint, hasResult, isWholeResult } from "./record.ts";

export type ShellResult = v.InferOutput<typeof ShellResult>;
/** How an agent's shell command has ended. */
export const ShellResult = v.object({
  /** The end of its clean output. */
  lines: v.array(v.string()),
  /** The command itself is known to have exited with 0. Behind a pipe, and in some clients, nothing tells. */
  isSuccess: v.boolean(),
});

/** The same for a check and for a shell command, if they do the same. */
export const ownCommandOf = (from: string, { cmd, dir }: Pick<Check, "cmd" | "dir">): string =>
  digest(JSON.stringify([canonical(cmd), resolve(from, dir)]));

/** No output says whose code the tests have imported, so a run of ours must have seen that, with the same packages. */
function runsOwnCode(checks: CheckSet, check: Check, { dependencies }: Fingerprint): boolean {
  const seen = checks.store.historyOf(check).runs.findLast((run) => hasResult(run) || run.ranOtherCode);
  return seen !== undefined && !seen.ranOtherCode && seen.fingerprint.dependencies === dependencies;
}

async function showsPass(checks: CheckSet, check: Check, { lines, isSuccess }: ShellResult): Promise<boolean> {
  const { steps, runners, makes } = await anatomyOf(checks.place.home, check);
  const { runs, testMs } = checks.guideOf(check);
  if (!runs.some(isWholeResult) || steps.some(({ counts }) => !counts) || foundNoTests(lines)) return false;
  const files = testMs.map(([file]) => file);
  const counts = runs.findLast((run) => isWholeResult(run) && run.tests && !run.hasGap)?.tests;
  const size = counts && { tests: counts.passed + counts.failed, files };
  // The runner's closing line says nothing of another step, nor of a threshold that fails after it.
  const hasEndedWell = isSuccess || (steps.length === 1 && !showsFailure(lines.findLast(Boolean) ?? "", true));
  const hasTested = hasEndedWell && size !== undefined && runners.every((runner) => runner.showsPass(lines, size));
  if (!(runners.length === 0 ? isSuccess : hasTested)) return false;
  const { OldBuilds } = await import("./old-builds.ts");
  return !new OldBuilds(checks.place, steps, makes).isOneImported(files);
}

/** `agent`'s latest call has just ended with this result. */
export async function adoptOwnRun(
  checks: CheckSet,
  agent: string,
  result: ShellResult,
  env: Environment,
): Promise<void> {
  const { home, ledger } = checks.place;
  const call = ledger.calls.findLast((one) => one.agent === agent);
  const command = call?.runs?.command;
  if (!call || command === undefined) return;
  for (const check of checks.on.filter((one) => ownCommandOf(home, one) === command)) {
    const fingerprint = checks.fingerprintOf(check, env);
    const isEdited = editsIn(ledger.edits, check.paths).some(({ time }) => time > call.from - CTIME_LAG_MS);
    if (!fingerprint || isEdited || !runsOwnCode(checks, check, fingerprint)) continue;
    if (!(await showsPass(checks, check, result))) continue;
    const times = { at: call.from, endedAt: Date.now(), ms: call.to - call.from };
    const { testsMs } = checks.guideOf(check).runs.findLast(isWholeResult) ?? {};
    checks.store.add(check, {
      check: check.name,
      kind: "whole",
      fingerprint,
      ...times,
      testsMs,
      end: "passed",
      faults: [],
    });
  }
}
