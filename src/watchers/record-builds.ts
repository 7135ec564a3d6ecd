// Enters a task's builds in the ledger, one lane for each of its watchers.

import { type Result, seedLane } from "../blame/compare.ts";
import type { Ledger } from "../blame/model.ts";
import { enter } from "../blame/reported.ts";
import { type Answer, type Build, diagnosticsOf, GENERAL, NEVER, type Reader } from "../builds/index.ts";
import { rebased } from "../diagnostics/rebase.ts";
import { CTIME_LAG_MS } from "../edits/files.ts";
import type { FollowedTask } from "./followed-task.ts";

// A watcher that dies this soon after an edit may have died of it.
const FATAL_MS = 5000;

/** A build that tells how its watcher stands. */
interface Told extends Omit<Result, "faults"> {
  build: Build;
  /** Itself if it failed, and the earlier builds whose failure it has left standing. */
  failing: Build[];
}

export function laneOf({ key, tracker }: FollowedTask, reader: Reader): string {
  const siblings = tracker.cutter.readers.filter(({ channel }) => channel === reader.channel);
  return `${key} ${siblings.indexOf(reader)} ${reader.channel.source ?? ""}`;
}

export const probeLane = ({ key }: FollowedTask): string => `${key} probe`;

function timesOf({ start, rules, startedAt, completedAt, lastOutputAt, output }: Build): Omit<Result, "faults"> {
  const endedAt = Math.max(completedAt, lastOutputAt);
  // A program that stays up reads files at any time.
  const readsOn = start === "output" || rules.kind === "server" || rules.restarts;
  return { startedAt, endedAt, readUntil: readsOn ? endedAt : startedAt + CTIME_LAG_MS, isPartial: output.dropped > 0 };
}

/** Neither a restart nor a page that loads shows that an error is gone which one request, or the browser, has had. */
function followsThrow({ builds }: Reader, build: Build): boolean {
  const earlier = builds.slice(0, builds.indexOf(build));
  return earlier.some((one) => one.hasThrown) && (build.said !== false || build.hasThrown);
}

function toldBuilds({ tracker }: FollowedTask, reader: Reader, ledger: Ledger, since: number | undefined): Told[] {
  const strand = tracker.strands(NEVER)[tracker.cutter.readers.indexOf(reader)];
  const firstEditAt = ledger.edits.find(({ time }) => time > tracker.runTime)?.time ?? NEVER;
  const byStart = new Map<number, Told>();
  for (const build of reader.builds) {
    // Until there is an edit, the bursts of an unknown program are all about the files that it began on.
    const startedAt = build.rules === GENERAL && build.startedAt < firstEditAt ? tracker.runTime : build.startedAt;
    const isOver = build.ended || build.version > 0;
    // A server that compiles on request begins with no errors, and keeps each until a response shows that it is gone.
    const isBlankStart = build.rules.onRequest && since === undefined && byStart.size === 0 && build.said !== false;
    if (build.superseded || startedAt < (since ?? 0) || !(isOver || isBlankStart)) continue;
    const isLast = build === reader.builds.at(-1);
    const isPast = build.isLogged && isLast && !strand?.standing?.some((one) => one.build === build);
    const ok = build.mended || isPast ? true : tracker.assess(build).ok;
    const isRestart = build.rules.kind === "server" && build.start === "line";
    if (ok === null && !isRestart && !isBlankStart) continue;
    const standing = isLast ? (strand?.standing ?? []).map((one) => one.build) : build.standing;
    const failing = [...new Set([...(ok === false ? [build] : []), ...standing])];
    const isSample = !build.mended && !isPast && followsThrow(reader, build);
    byStart.set(startedAt, { ...timesOf(build), isSample, startedAt, build, failing });
  }
  return [...byStart.values()];
}

function enterBuild(followed: FollowedTask, home: string, ledger: Ledger, lane: string, told: Told): void {
  const { tracker, lanes } = followed;
  const { build, failing, ...result } = told;
  const state = [
    result.startedAt,
    result.isSample,
    ...failing.map((one) => `${one.output.size} ${one.findings?.diagnostics.length}`),
  ].join();
  if (lanes.get(lane)?.state === state) return;
  const diagnostics = failing[0] && diagnosticsOf(tracker, { build: build.mended ? undefined : build, failing });
  const errors = enter(ledger, lane, result, diagnostics && rebased(diagnostics, tracker.cwd, home));
  lanes.set(lane, { state, startedAt: result.startedAt, errors });
}

/** A watcher's death is a failure of its own, with no place. */
function enterDeath({ tracker, key, lanes }: FollowedTask, ledger: Ledger): void {
  const lane = `${key} exit`;
  const { time = 0, exitCode } = tracker.exit ?? {};
  const isExplained = [...lanes].some(([other, { errors }]) => other !== lane && errors.length > 0);
  const since = Math.min(time - FATAL_MS, (tracker.cutter.open?.startedAt ?? NEVER) - FATAL_MS);
  const followsEdit = ledger.edits.some((edit) => edit.time > since && edit.time <= time);
  if (!exitCode || isExplained || !followsEdit) return void lanes.delete(lane);
  if (lanes.get(lane)?.startedAt === time) return;
  if (ledger.lanes.get(lane)?.now.startedAt !== time) seedLane(ledger, lane, since);
  const errors = enter(ledger, lane, { startedAt: time, readUntil: time, endedAt: time }, []);
  lanes.set(lane, { state: "", startedAt: time, errors });
}

function enterWholeRun(followed: FollowedTask, home: string, ledger: Ledger, build: Build): void {
  const { tracker, key, lanes } = followed;
  // That of a first watcher, so that what the run printed before its end is replaced.
  const lane = `${key} 0 `;
  const { ok } = tracker.assess(build);
  for (const other of lanes.keys()) if (other !== lane || ok === null) lanes.delete(other);
  const hasLaterRun = (ledger.lanes.get(lane)?.now.startedAt ?? 0) > build.completedAt;
  if (ok === null || hasLaterRun) return;
  const told = { ...timesOf(build), readUntil: build.startedAt + CTIME_LAG_MS, build, failing: ok ? [] : [build] };
  enterBuild(followed, home, ledger, lane, told);
}

function enterWatchers(followed: FollowedTask, home: string, ledger: Ledger): void {
  for (const reader of followed.tracker.cutter.readers) {
    const lane = laneOf(followed, reader);
    const since = ledger.lanes.get(lane)?.now.startedAt;
    for (const told of toldBuilds(followed, reader, ledger, since)) enterBuild(followed, home, ledger, lane, told);
  }
  enterDeath(followed, ledger);
}

/** Enters the builds that the ledger does not have yet, and reads the latest again if it has grown. */
export function enterBuilds(followed: FollowedTask, home: string, ledger: Ledger): void {
  const { tracker, lanes } = followed;
  if (!tracker.caughtUp) return;
  for (const [lane, { startedAt }] of lanes) if (startedAt < tracker.runTime) lanes.delete(lane);
  if (tracker.wholeRun) enterWholeRun(followed, home, ledger, tracker.wholeRun);
  else enterWatchers(followed, home, ledger);
}

/** What a request of ours has shown is in no watcher's builds. */
export function enterProbe(
  followed: FollowedTask,
  home: string,
  ledger: Ledger,
  { probe, failing }: Pick<Answer, "probe" | "failing">,
): void {
  const lane = probeLane(followed);
  if (!probe || probe.said === null) return void followed.lanes.delete(lane);
  // The server's own words say more of the same failure.
  const isOnlySign =
    probe.said === false && (probe.findings !== undefined || failing.every((build) => build === probe));
  const told = { ...timesOf(probe), build: probe, failing: isOnlySign ? [probe] : [] };
  enterBuild(followed, home, ledger, lane, told);
}

/** Gives a server's probes a verdict from before any edit, unless one about an edit has come first. */
export async function enterFirstProbe(followed: FollowedTask, home: string, ledger: Ledger): Promise<void> {
  const probe = await followed.probeOnce();
  const enteredAt = ledger.lanes.get(probeLane(followed))?.now.startedAt ?? 0;
  if (probe && enteredAt < followed.tracker.runTime) enterProbe(followed, home, ledger, { probe, failing: [] });
}
