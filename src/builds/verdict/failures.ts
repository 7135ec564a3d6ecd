// The errors of a wait for a build.

import type { NamedFiles } from "../../edits/named-files.ts";
import { BuildError, EditorBusy, explain, UserError } from "../../errors.ts";
import { clip, quote } from "../../output/budget.ts";
import type { Tracker } from "../tracker.ts";

/** How the server in question spells its options, for the advice in errors. */
export interface Wording {
  afterVersion: string;
  unrecognised: string;
}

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
  const finalOutput = lastLines(tracker.recentLines, 40, 4000);
  const advice = exitCode === 0 ? "It may need a flag such as --watch." : "It has to be started again.";
  const message = error ?? `The watcher ${how}, so no build will follow. ${advice}`;
  return new BuildError(message, "EXITED", { ...versions(tracker), ...exitFields(tracker), finalOutput });
}

function timeoutReason(tracker: Tracker, wording: Wording, edits: NamedFiles | undefined): string {
  const { cutter, latest } = tracker;
  if (cutter.open) {
    const early = edits && cutter.open.startedAt < edits.time() ? ", and it started before the edit" : "";
    return `Build ${cutter.open.version} is still open${early}. Wait again, or check that its end line is matched.`;
  }
  if (!cutter.rules && (!edits || cutter.time >= edits.time())) {
    return edits ? `The task is still at work. Wait again. ${wording.unrecognised}` : wording.unrecognised;
  }
  if (!latest && cutter.rules)
    return "No build is open, and none has finished. Check the preset or the markers against the output.";
  const read = `${wording.afterVersion}: ${(latest?.version ?? 1) - 1}`;
  if (!edits)
    return `No build is open. For build ${latest?.version}, which has already finished, pass changed, or ${read}.`;
  if (latest?.completedAt === tracker.runTime) {
    return `No build is open. When build ${latest.version} started is not known, as it was printed before any client connected. Write the file again, or read that build with ${read}.`;
  }
  if (edits.deleted.includes(edits.last)) {
    return `No build is open, and none followed the last change in the directory of ${quote(edits.last)}, which does not exist. If it was deleted before that change, read the latest build with ${read}.`;
  }
  const unknown = cutter.rules ? "" : ` ${wording.unrecognised}`;
  return `No build followed the edit of ${quote(edits.last)}, and none is open. Leave that file out if the watcher does not cover it; or its content may be unchanged.${unknown}`;
}

/** An editor that is suspended or stands at a prompt passes no output on, which is no fault of the file. */
async function editorsSilence({ host, task }: Tracker): Promise<string | undefined> {
  const error =
    task &&
    (await host.get(task.id).then(
      () => undefined,
      (thrown: unknown) => thrown,
    ));
  return error instanceof EditorBusy ? `No output can be read. ${error.message}` : undefined;
}

export async function timeoutError(
  tracker: Tracker,
  timeoutMs: number,
  wording: Wording,
  edits?: NamedFiles,
  cause?: string,
): Promise<UserError> {
  const reason = cause ?? timeoutReason(tracker, wording, edits);
  const details = {
    ...versions(tracker),
    activeVersion: tracker.cutter.open?.version,
    missedBytes: tracker.missedBytes || undefined,
    lastLines: lastLines(tracker.recentLines, 10, 1000),
  };
  return new BuildError(
    `Timed out after ${timeoutMs} ms. ${(await editorsSilence(tracker)) ?? reason}`,
    "TIMEOUT",
    details,
  );
}

/** A wait has three error codes. Whatever else goes wrong, the watcher is out of reach. */
export function errorJson(error: unknown): string {
  const code = error instanceof UserError ? error.code : undefined;
  const details = error instanceof BuildError ? error.details : {};
  const known = code === "TIMEOUT" || code === "INVALID_ARGUMENT";
  return JSON.stringify({ error: clip(explain(error), 4000), code: known ? code : "EXITED", ...details });
}
