// One caller's wish for one check, and what it needs next.

import type { Environment } from "../tasks/environment.ts";
import type { CheckSet } from "./check-set.ts";
import { type Choices, NO_PARTS } from "./clues.ts";
import type { Check } from "./config.ts";
import type { Part } from "./likely/part.ts";
import { plan, type Wish } from "./plan.ts";
import { isWholeResult, type RunRequest } from "./record.ts";
import type { Run } from "./run.ts";
import { isRebuiltSince } from "./shared-builds.ts";
import { mayBeQuick } from "./usual-time.ts";

// A run may take a little longer than usual.
const MARGIN = 1.1;

export interface Goal extends Wish {
  check: Check;
  env: Environment;
  /** It is the run of `checks on` or `checks add`. */
  isFirst?: boolean;
  /** It is met by one run of this, which fills the state that later parts start from. */
  warming?: Part;
  /** The hook's wishes give way to an agent's own run. A caller who asks may be a part of that very run. */
  isUnasked?: boolean;
  /** While its caller waits: until when, and whether also for a whole run that will not have ended by then. */
  wait?: { until: number; isForAll: boolean };
  /** When the edits began that its caller answers for. */
  editedSince?: number;
  /** Whether the caller has news already, which makes a slow run pointless. */
  isOvertaken?(): boolean;
  /** The check's content when the wish was made. */
  content?: string;
}

export interface Need {
  /** Absent while the likely parts are being chosen, or while it waits for the build of a slow check. */
  request?: RunRequest;
  /** It is a wide part, or a whole run of more than a few seconds. Those go one at a time. */
  isSlow: boolean;
  isAwaited: boolean;
  /** A likely part has run before it, or will. */
  hasParts: boolean;
}

/** Undefined once the goal is met. `running` is the check's run that is under way. */
export function needOf(goal: Goal, checks: CheckSet, choices: Choices, running: Run | undefined): Need | undefined {
  const { check, env, wait } = goal;
  const { runs, earlier } = checks.runsOf(check, env);
  const situation = { runs: runs.filter((run) => !isRebuiltSince(checks, check, run)), earlier, check };
  if (goal.warming) {
    const isDone = checks.store.historyOf(check).runs.some(({ endedAt }) => endedAt >= goal.askedAt);
    return isDone
      ? undefined
      : { request: { kind: "part", part: goal.warming }, isSlow: true, isAwaited: false, hasParts: true };
  }
  const isQuick = checks.isQuick(check);
  // These very files failed before the edits, so a further run can tell only whether something else has mended that.
  const hasFailedBefore = situation.runs.some(
    (run) => run.end === "failed" && isWholeResult(run) && run.endedAt < (goal.editedSince ?? 0),
  );
  const retriesBefore = hasFailedBefore && !isQuick && goal.isUnasked ? 0 : goal.retriesBefore;
  const withoutParts = plan({ ...situation, parts: [] }, { ...goal, retriesBefore, depth: "whole" });
  if (!withoutParts) return undefined;
  const choice = isQuick || goal.isRerun || withoutParts.kind !== "whole" ? NO_PARTS : choices.of(check, env);
  if (!choice) return { isSlow: false, isAwaited: wait !== undefined, hasParts: false };
  const current = running?.signal.aborted ? undefined : running;
  const usual = checks.usualMs(check);
  const endsAt = (current?.task?.startedAt ?? Date.now()) + MARGIN * (usual ?? 0);
  const isWorthWaiting =
    choice.isConcerned && !hasFailedBefore && (usual === undefined || endsAt <= (wait?.until ?? 0));
  const awaitsWhole = wait !== undefined && (wait.isForAll || isWorthWaiting);
  const parts = choice.parts.filter(({ isWide }) => !isWide || (goal.depth === "whole" && !awaitsWhole));
  const hasParts = parts.some(({ isWide }) => !isWide);
  // A run at an edit costs little to try, since the next edit stops it.
  const isWorthTrying = !hasParts && choice.isConcerned && mayBeQuick(checks.guideOf(check).runs);
  const planned = plan({ ...situation, parts }, isWorthTrying ? { ...goal, depth: "whole" } : goal);
  if (!planned) return undefined;

  const request = current?.basis ? current.order.request : planned;
  const isTry = isWorthTrying && goal.depth === "likely";
  const isWide = request.kind === "part" && request.part.isWide === true;
  const isSlow = isWide || (request.kind === "whole" && !isQuick && check.when !== "edit" && !isTry);
  const isAwaited = awaitsWhole || (wait !== undefined && !isSlow);
  return { request, isSlow, isAwaited, hasParts };
}
