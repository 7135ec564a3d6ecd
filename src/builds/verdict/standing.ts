// The judge's rulings on how things stand, for which nothing is waited for. They are pure functions too.

import { type Evidence, notesOf, type Verdict } from "./judge.ts";
import { type Facts, standingFailures } from "./output.ts";

export interface Standing<B extends Facts = Facts> extends Verdict<B> {
  /** `exited` is a run that ended before the edit. */
  state: "settled" | "building" | "exited";
}

/** The newest build of a task as things stand: the task fails while any of its watchers does. */
export function judgeNewest<B extends Facts>(build: B, { strands }: Evidence<B>): Verdict<B> {
  const failing = strands.flatMap(standingFailures);
  const ok = failing.length > 0 ? false : build.ok;
  return { ok, build, failing, notes: notesOf(build, ok) };
}

function latestVerdict<B extends Facts>({ strands, wholeRun }: Evidence<B>): Verdict<B> {
  if (wholeRun) return { ok: wholeRun.ok, build: wholeRun, failing: [], notes: notesOf(wholeRun, wholeRun.ok) };
  const failing = strands.flatMap(standingFailures);
  if (failing[0]) return { ok: false, build: failing[0], failing, notes: [] };
  const newestFirst = strands
    .flatMap(({ builds }) => builds.findLast(({ version, superseded }) => version > 0 && !superseded) ?? [])
    .sort((a, b) => b.startedAt - a.startedAt);
  const build = newestFirst.find(({ ok }) => ok) ?? newestFirst.find(({ note }) => note);
  const ok = build?.ok ?? null;
  return { ok, build, failing, notes: notesOf(build, ok) };
}

/** A failure stands until a later build clears it, but a pass says nothing of an edit that came after its start. */
export function judgeStanding<B extends Facts>(evidence: Evidence<B>, editAt = 0): Standing<B> {
  const { exit, isBuilding, isBehind } = evidence;
  const latest = latestVerdict(evidence);
  if (exit && exit.time < editAt) return { ...latest, state: "exited", ok: null, notes: [] };
  const state = !exit && (isBuilding || isBehind) ? "building" : "settled";
  // The verdict of a whole run has taken its exit code in.
  if ((exit?.code && !evidence.wholeRun) || latest.ok === false) return { ...latest, state, ok: false, notes: [] };
  const isCurrent = state === "settled" && (latest.build?.startedAt ?? 0) >= editAt;
  return isCurrent ? { ...latest, state } : { ...latest, state, ok: null, notes: [] };
}
