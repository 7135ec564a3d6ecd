// What one check has to say to a caller, from its runs on the files as they are.

import type { Reported } from "../blame/reported.ts";
import type { Finding } from "../blame/result.ts";
import { checkTitle } from "../tasks/check-task.ts";
import type { Environment } from "../tasks/environment.ts";
import { enterErrors } from "./baseline.ts";
import type { CheckSet } from "./check-set.ts";
import type { Check } from "./config.ts";
import type { Goal } from "./goal.ts";
import { labelsOf } from "./likely/part.ts";
import { stillCounts } from "./plan.ts";
import { isWholeResult, type RunRecord } from "./record.ts";
import { sumOfCounts } from "./reports.ts";
import type { Scheduler } from "./scheduler.ts";
import { type Failing, standingOf } from "./standing.ts";

const NO_RESULT = "It has no result for the files as they are. Check again.";
const OVERTAKEN = "It was not run, as a quicker check has new errors.";
const ONLY_FLAKY = "Only flaky tests have failed. Check again.";

export interface Asker {
  /** Without it, the setting is that of the check's latest run. */
  env?: Environment;
  askedAt: number;
  /** Its own goal for the check, if it has made one. */
  goal?: Goal;
  /** It wants to hear of a likely part's failure before the test has run again by itself. */
  isEager?: boolean;
}

export function findingOf(checks: CheckSet, scheduler: Scheduler, check: Check, asker: Asker): Finding {
  const { env, askedAt, isEager } = asker;
  const { runs, earlier } = checks.runsOf(check, env);
  const standing = standingOf(runs, earlier);
  const goal = asker.goal && scheduler.needOf(asker.goal) ? asker.goal : scheduler.openGoalOf(check);
  const counts = (run: RunRecord): boolean => !goal || stillCounts(run, goal);
  const eager = isEager ? standing.toRetry.filter(({ run }) => run.kind === "part") : [];
  const failing = [...standing.errors, ...eager].filter(({ run }) => counts(run));
  const whole = standing.whole && counts(standing.whole) ? standing.whole : undefined;
  const partRuns = standing.runs.filter((run) => run !== standing.whole && counts(run));
  // A part that has run twice has its tests once.
  const parts = [...new Map(partRuns.map((run) => [run.part, run])).values()];
  const running = scheduler.runOf(check);
  const flaky = standing.flaky.flatMap(({ test }) => test ?? []);
  const common = {
    id: running?.task?.id ?? runs.at(-1)?.output?.taskId ?? checks.place.taskOf(check.name),
    name: checkTitle(check.name),
    check: check.name,
    tests: whole?.tests ?? sumOfCounts(parts.map(({ tests }) => tests)),
    isPartial: (!whole && parts.length > 0) || undefined,
    refusal: standing.runs.findLast((run) => counts(run) && run.output?.mayBeRefused)?.output?.note,
    flaky: flaky.length > 0 ? flaky : undefined,
    diagnostics: [],
    errors: () => [],
  };
  const untold = { ...common, ok: null, gap: { kind: "unchecked" } } as const;
  const rewrite = checks.rewrites.findLast((one) => one.check === check.name && one.at >= askedAt && !one.isSlight);
  if (rewrite) return { ...untold, state: "standing", note: `${rewrite.note} ${rewrite.cure}` };
  if (failing.length > 0) {
    const { run } = failing.at(-1) as Failing;
    const {
      exitCode,
      lastLines,
      note,
      cure,
      warnings = [],
    } = run.output ?? { note: "Its output is gone. Check again." };
    const diagnostics = [...failing.flatMap(({ diagnostic }) => diagnostic ?? []), ...warnings];
    const errors = (): Reported[] => enterErrors(checks, check, standing, failing);
    const progress = goal && (!whole || whole.output?.rest?.cmd) ? { isRunning: true } : {};
    return {
      ...common,
      ...progress,
      state: "fresh",
      ok: false,
      exitCode,
      diagnostics,
      lastLines,
      note,
      cure,
      hasGap: (whole ?? run).hasGap || (whole ?? run).output?.mayHideOthers,
      errors,
    };
  }
  if (whole?.end === "passed" && !goal?.isFirst) {
    // The task's row may be that of a later run, on other content.
    const isLatest = checks.store.historyOf(check).runs.findLast((run) => run.check === check.name) === whole;
    const id = isLatest ? whole.output?.taskId : undefined;
    const reused = whole.endedAt < askedAt || undefined;
    const diagnostics = whole.output?.warnings ?? [];
    return {
      ...common,
      id,
      state: "fresh",
      ok: true,
      note: common.refusal,
      diagnostics,
      passedAt: whole.at,
      isOnContent: true,
      reused,
    };
  }
  if (goal || running || (checks.trials.includes(check) && !asker.goal)) {
    const note = running?.task ? "It is still running. Check again." : "It has yet to run. Check again.";
    const passed = labelsOf(parts.flatMap(({ end, output }) => (end === "passed" && output?.request.part) || []));
    const before = earlier.findLast((run) => isWholeResult(run) && run.endedAt < (goal?.editedSince ?? 0));
    const progress = { isRunning: true, passedParts: passed, hadGap: before?.end === "failed" && before.hasGap };
    return { ...untold, ...progress, state: "building", note, isOnContent: true };
  }
  const ending = asker.goal && scheduler.endingOf(asker.goal);
  if (ending) return { ...untold, state: "standing", note: ending.kind === "broken" ? ending.note : OVERTAKEN };
  const isRecent = (run: RunRecord): boolean => run.endedAt >= askedAt && run.output?.note !== undefined;
  const last = runs.findLast((run) => run.kind === "whole" && run.end !== "cancelled" && run.end !== "void");
  const { note, cure, lastLines, exitCode } = (last ?? [...earlier, ...runs].findLast(isRecent))?.output ?? {};
  return { ...untold, state: "standing", note: whole ? ONLY_FLAKY : (note ?? NO_RESULT), cure, lastLines, exitCode };
}
