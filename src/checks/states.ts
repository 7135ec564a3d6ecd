// How each check stands, for a list or a live display. Nothing is run for it.

import * as v from "valibot";
import { onePerCause } from "../diagnostics/causes.ts";
import { isError } from "../diagnostics/diagnostics.ts";
import { diagnosticLine } from "../diagnostics/line.ts";
import type { Environment } from "../tasks/environment.ts";
import type { CheckSet } from "./check-set.ts";
import { Check } from "./config.ts";
import { whenOf } from "./plan.ts";
import { isWholeResult, TestCounts } from "./record.ts";
import { findingOf } from "./result.ts";
import type { Scheduler } from "./scheduler.ts";

const MAX_ERRORS = 5;

export type CheckState = v.InferOutput<typeof CheckState>;
export const CheckState = v.object({
  name: v.string(),
  state: v.picklist(["waiting", "running", "passes", "fails", "stale"]),
  when: v.string(),
  /** That of its latest whole run; while it runs, the time so far. */
  durationMs: v.optional(v.number()),
  ok: v.optional(v.nullable(v.boolean())),
  isPartial: v.optional(v.boolean()),
  tests: v.optional(TestCounts),
  /** Its runner can run some tests alone. */
  hasTestFiles: v.optional(v.boolean()),
  /** The first ones, with paths from the top of the checkout. */
  errors: v.optional(v.array(v.string())),
  /** Its terms, while it is in its first run and not on yet. */
  trial: v.optional(Check),
});

export function statesOf(checks: CheckSet, scheduler: Scheduler, env: Environment | undefined): CheckState[] {
  return checks.all.map((check) => {
    const { ok, isPartial, tests, isRunning, diagnostics } = findingOf(checks, scheduler, check, {
      env,
      askedAt: Date.now(),
    });
    const { runs, testMs } = checks.guideOf(check);
    const known = {
      ...{ name: check.name, when: whenOf(check, checks.usualMs(check)), ok, isPartial, tests },
      hasTestFiles: testMs.length > 0,
      errors: onePerCause(diagnostics.filter(isError)).slice(0, MAX_ERRORS).map(diagnosticLine),
      trial: checks.trials.includes(check) ? check : undefined,
    };
    const task = scheduler.runOf(check)?.task;
    if (task) return { ...known, state: "running", durationMs: Date.now() - task.startedAt };
    if (isRunning) return { ...known, state: "waiting" };
    const state = ok === null ? "stale" : ok ? "passes" : "fails";
    return { ...known, state, durationMs: runs.findLast(isWholeResult)?.ms };
  });
}
