import { BuildError, explain, UserError } from "../errors.ts";
import { clip, quote } from "../output/budget.ts";
import { screenLines } from "../output/clean.ts";
import type { Build } from "./cutter.ts";
import { Edits } from "./edits.ts";
import type { Tracker } from "./tracker.ts";

export interface Wanted {
  afterVersion?: number;
  changed?: string[];
  timeoutMs: number;
}

/** How the server in question spells its options, for the advice in errors. */
export interface Wording {
  afterVersion: string;
  unrecognised: string;
}

export interface Answer {
  build: Build;
  skipped?: number;
  deleted?: string[];
}

// One save may build twice: tsc 7 starts again after 50 ms.
const SETTLE_MS = 250;
// A watcher that never stops building still gets an answer.
const CHASE_MS = 2000;
// A path that does not exist may be a misspelling of the file that was edited, whose build has yet to start.
const DOUBT_MS = 2000;
const CATCH_UP_MS = 2500;

export function lastLines(lines: string[], count: number, maxChars: number): string {
  return clip(lines.filter(Boolean).slice(-count).join("\n"), maxChars);
}

export function versions(tracker: Tracker): Record<string, unknown> {
  return {
    state: tracker.state,
    latestCompletedVersion: tracker.latest?.version ?? 0,
    oldestAvailableVersion: tracker.builds[0]?.version,
  };
}

export function exitFields({ exit }: Tracker): Record<string, unknown> {
  return exit ? { exitCode: exit.signal ? null : (exit.exitCode ?? null), signal: exit.signal ?? null } : {};
}

export function exitedError(tracker: Tracker): UserError {
  const { error, outcome, signal, exitCode } = tracker.exit ?? {};
  const how =
    outcome === "exited" ? (signal ? `was ended by ${signal}` : `exited with code ${exitCode}`) : `was ${outcome}`;
  const finalOutput = lastLines(screenLines(tracker.recent.last(8192)), 40, 4000);
  const advice = exitCode === 0 ? "It may need a flag such as --watch." : "It has to be started again.";
  const message = error ?? `The watcher ${how}, so no build will follow. ${advice}`;
  return new BuildError(message, "EXITED", { ...versions(tracker), ...exitFields(tracker), finalOutput });
}

function timeoutReason(tracker: Tracker, wording: Wording, edits: Edits | undefined): string {
  const { cutter, latest } = tracker;
  if (!cutter.rules) return wording.unrecognised;
  if (cutter.open) {
    const early = edits && cutter.open.startedAt < edits.time() ? ", and it started before the edit" : "";
    return `Build ${cutter.open.version} is still open${early}. Wait again, or check that its end line is matched.`;
  }
  if (!latest)
    return "No build is open, and none has finished. Check the preset or the markers against the output; a dev server prints no builds.";
  const read = `${wording.afterVersion}: ${latest.version - 1}`;
  if (!edits)
    return `No build is open. For build ${latest.version}, which has already finished, pass changed, or ${read}.`;
  const seeded = latest.completedAt === tracker.runTime;
  if (seeded || (latest.startUnknown && latest.completedAt >= edits.time())) {
    const cause = seeded ? "it was printed before any client connected" : "the watcher does not say";
    return `No build is open. When build ${latest.version} started is not known, as ${cause}. Write the file again, or read that build with ${read}.`;
  }
  if (edits.deleted.includes(edits.last)) {
    return `No build is open, and none followed the last change in the directory of ${quote(edits.last)}, which does not exist. If it was deleted before that change, read the latest build with ${read}.`;
  }
  return `No build followed the edit of ${quote(edits.last)}, and none is open. Leave that file out if the watcher does not cover it; or its content may be unchanged.`;
}

function timeoutError(tracker: Tracker, wanted: Wanted, wording: Wording, edits: Edits | undefined): UserError {
  return new BuildError(
    `Timed out after ${wanted.timeoutMs} ms. ${timeoutReason(tracker, wording, edits)}`,
    "TIMEOUT",
    {
      ...versions(tracker),
      activeVersion: tracker.cutter.open?.version,
      missedBytes: tracker.missedBytes || undefined,
      lastLines: lastLines(screenLines(tracker.recent.last(8192)), 10, 1000),
    },
  );
}

/** Resolves once the tracker's view of the task is current, or the editor has been given its time. */
export async function catchUp(tracker: Tracker, signal: AbortSignal): Promise<void> {
  for (const deadline = Date.now() + CATCH_UP_MS; !tracker.caughtUp && Date.now() < deadline; ) {
    await tracker.bell.next(signal, deadline - Date.now());
  }
}

/** The version that the answer must be later than. */
export function baseline(tracker: Tracker, { afterVersion, changed }: Wanted): number {
  return afterVersion ?? (changed?.length ? 0 : (tracker.latest?.version ?? 0));
}

/** The first build after a version; or, with `changed`, the newest that started after those files were written. */
export async function awaitBuild(
  tracker: Tracker,
  wanted: Wanted,
  wording: Wording,
  signal: AbortSignal,
): Promise<Answer> {
  const began = Date.now();
  const deadline = began + wanted.timeoutMs;
  await catchUp(tracker, signal);
  const edits = wanted.changed?.length ? new Edits(wanted.changed, tracker.task?.cwd ?? ".") : undefined;
  const after = baseline(tracker, wanted);
  let chasedSince: number | undefined;
  for (;;) {
    const now = Date.now();
    const { latest, builds, cutter, exit } = tracker;
    let wakeAt = deadline;
    if (!edits) {
      const build = builds.find(({ version, superseded }) => version > after && !superseded);
      if (build) return { build, skipped: Math.max(0, (builds[0]?.version ?? 0) - after - 1) || undefined };
    } else if (latest && latest.version > after && latest.startedAt >= edits.time() && tracker.caughtUp) {
      chasedSince ??= now;
      const chased = latest.completedAt > chasedSince + CHASE_MS;
      const doubtUntil = edits.deleted.length > 0 && latest.startedAt < began ? began + DOUBT_MS : 0;
      const quietAt = Math.max(doubtUntil, Math.min(latest.completedAt + SETTLE_MS, chasedSince + CHASE_MS));
      if (!cutter.open) wakeAt = Math.min(deadline, quietAt);
      if (exit || chased || (!cutter.open && now >= wakeAt)) return { build: latest, deleted: edits.deleted };
    }
    if (exit) throw exitedError(tracker);
    if (now >= deadline) throw timeoutError(tracker, wanted, wording, edits);
    await tracker.bell.next(signal, wakeAt - now);
  }
}

/** A wait has three error codes. Whatever else goes wrong, the watcher is out of reach. */
export function errorJson(error: unknown): string {
  const code = error instanceof UserError ? error.code : undefined;
  const details = error instanceof BuildError ? error.details : {};
  const known = code === "TIMEOUT" || code === "INVALID_ARGUMENT";
  return JSON.stringify({ error: clip(explain(error), 4000), code: known ? code : "EXITED", ...details });
}
