// What one task or check has to say, and what all of them say together.

import type { Diagnostic } from "../diagnostics/diagnostics.ts";
import type { Reported } from "./reported.ts";

/** Why a task that has spoken for the checkout does so no longer. */
export type Gap =
  | { kind: "died" }
  /** A command failed with a diagnostic, and has not run since the edit. */
  | { kind: "failed" }
  | { kind: "missed"; file: string }
  /** A check has no current result. */
  | { kind: "unchecked" };

export interface Finding {
  /** Its task's. A check whose pass is reused may have none. */
  id?: number;
  name: string;
  /** The name of the check, if it is one. */
  check?: string;
  /** `fresh` speaks of the latest edit, `standing` of what came before, and `exited` of a run that ended before it. */
  state: "fresh" | "standing" | "building" | "exited";
  ok: boolean | null;
  exitCode?: number;
  /** With paths from the top of the checkout. */
  diagnostics: Diagnostic[];
  note?: string;
  /** Of a failure with no place. */
  lastLines?: string;
  /** Its latest pass has read the edits up to then. */
  passedAt?: number;
  /** It is a check that has passed on the present content, whenever that was edited, or is running on it. */
  isOnContent?: boolean;
  /** Whether it is a check that looks at this file, whatever its result. */
  reads?(path: string): boolean;
  gap?: Gap;
  reused?: boolean;
  /** These are a check's. With `isPartial`, only some likely parts have a result. */
  tests?: { passed: number; failed: number; skipped: number };
  isPartial?: boolean;
  /** What the parts that have passed are called. */
  passedParts?: string[];
  /** The tests that have both failed and passed on this content. */
  flaky?: string[];
  /** More of it is running, or about to. */
  isRunning?: boolean;
  /** Its failure has kept some of it from running. */
  hasGap?: boolean;
  /** It is running, and before the edits a failure kept some of it from running. */
  hadGap?: boolean;
  /** Sentences on what confinement has refused a check, where that may explain its errors or its skipped tests. */
  refusal?: string;
  /** What an agent can do so that it gets a result. */
  cure?: string;
  /** A check that was to be turned on, and is not. */
  isRefused?: boolean;
  /** Those that an agent may be told of, as the ledger has them now. */
  errors(): Reported[];
}

export interface Overall {
  ok: boolean | null;
  /** The edited files that no pass speaks of. */
  unchecked: string[];
}

export interface Counted {
  path: string;
  time: number;
  /** Any later pass ends the doubt about it, or one edit outside the checks' paths would stand for ever. */
  isCommitted?: boolean;
}

const latestPass = (findings: Finding[]): number => Math.max(0, ...findings.map(({ passedAt }) => passedAt ?? 0));

/** A pass has to cover everything that is known. `isBlind` is for when edits may have gone unseen. */
export function overall(findings: Finding[], edits: Counted[], isBlind: boolean): Overall {
  // A check says nothing of a file outside its paths, however late it has passed.
  const [ofAny, ofTasks] = [latestPass(findings), latestPass(findings.filter(({ isOnContent }) => !isOnContent))];
  const later = edits.filter(({ time, isCommitted }) => time > (isCommitted ? ofAny : ofTasks));
  const edited = [...new Set(later.map(({ path }) => path))];
  const failing = findings.filter(({ ok }) => ok === false);
  if (failing.length > 0) {
    // Nothing tells which files a failing watcher has read.
    const isUnread = (path: string): boolean => !findings.some(({ reads }) => reads?.(path));
    return { ok: false, unchecked: failing.every(({ reads }) => reads) ? edited.filter(isUnread) : [] };
  }
  const unchecked = edited.filter((path) => !findings.some(({ isOnContent, reads }) => isOnContent && reads?.(path)));
  const hasGap = isBlind || unchecked.length > 0 || findings.some(({ state, gap }) => state === "building" || gap);
  return { ok: findings.some(({ ok }) => ok) && !hasGap ? true : null, unchecked };
}
