// The wait of the tools that number builds.

import { relative } from "node:path";
import { NamedFiles } from "../../edits/named-files.ts";
import { listSome, quote } from "../../output/budget.ts";
import type { LocalUrl } from "../../tasks/http.ts";
import type { Build } from "../parse/build.ts";
import type { Tracker } from "../tracker.ts";
import { type Answer, answerFor } from "./answer.ts";
import { exitedError, timeoutError, type Wording } from "./failures.ts";
import { isRunnersOwn } from "./strands.ts";
import { NEVER, QUIET_MS, restartDue, SETTLE_MS } from "./timing.ts";
import { catchUp, type Wait, waitForRuling } from "./wait.ts";

export interface Wanted {
  afterVersion?: number;
  changed?: string[];
  url?: LocalUrl;
  timeoutMs: number;
}

export type Numbered = Answer & { build: Build };

const URL_SILENT = "The url gave no answer. Check it against the task's ports.";
const STILL_COMPILING = "The server has been asked about the edit, and is still compiling. Wait again.";

/** The version that the answer must be later than. */
export function baseline(tracker: Tracker, { afterVersion, changed, url }: Wanted): number {
  // No build will follow a command that has run to its end.
  return afterVersion ?? (changed?.length || url || tracker.wholeRun ? 0 : (tracker.latest?.version ?? 0));
}

/** A pass covers only the files that the watcher reads. One whose own save set off no build may not be among them. */
function coverageNotes({ cutter, cwd }: Tracker, paths: string[]): string[] {
  const watchers = cutter.readers.filter((reader) => !isRunnersOwn(reader, cutter.readers));
  const wasIgnored = (time: number): boolean =>
    watchers.every(
      ({ builds }) =>
        builds.some(({ completedAt }) => completedAt < time) &&
        builds.every(({ startedAt, completedAt }) => completedAt < time - SETTLE_MS || startedAt > time + QUIET_MS),
    );
  if (watchers.length === 0 || watchers.some(({ rules }) => rules.startless === "any")) return [];
  const ignored = paths.filter((path) => wasIgnored(new NamedFiles([path], cwd).time()));
  const names = listSome(
    ignored.map((path) => quote(relative(cwd, path))),
    3,
  );
  return names ? [`No build followed the save of ${names} itself, so this pass may not cover it.`] : [];
}

/** The first build after a version. Undefined if none comes. */
async function nextBuild(tracker: Tracker, wait: Wait, signal: AbortSignal): Promise<Numbered | undefined> {
  const { afterVersion, askedAt, deadline } = wait;
  for (;;) {
    tracker.settle();
    const { builds, wholeRun, exit, task, cutter } = tracker;
    const build = (wholeRun ? [wholeRun] : builds).find(
      ({ version, superseded }) => version > afterVersion && !superseded,
    );
    if (build) {
      const skipped = Math.max(0, (builds[0]?.version ?? 0) - afterVersion - 1) || undefined;
      // An error may still follow the end line of the newest.
      const mayChange = build === tracker.latest && build.said !== false && !exit && !cutter.open;
      if (mayChange) await settleBuild(tracker, build, wait, signal);
      return { ...(await answerFor(tracker, build)), skipped: wholeRun ? undefined : skipped };
    }
    const giveUpAt = Math.min(deadline, exit ? restartDue(task?.restartsOnSave, askedAt, exit.time ?? 0) : NEVER);
    if (Date.now() >= giveUpAt) return undefined;
    await tracker.bell.next(signal, Math.min(giveUpAt, tracker.undecidedUntil) - Date.now());
    await tracker.meetProcesses();
  }
}

/** Resolves when the judge has no more to wait for in the newest build, or another has begun. */
async function settleBuild(tracker: Tracker, build: Build, wait: Wait, signal: AbortSignal): Promise<void> {
  const isOver = (): boolean => build !== tracker.latest || build.said === false || tracker.cutter.open !== undefined;
  await waitForRuling(tracker, { ...wait, afterVersion: build.version - 1, isOver }, signal);
}

/** The first build after a version; or, with `changed`, the verdict of the builds that began after those files were written. */
export async function awaitBuild(
  tracker: Tracker,
  wanted: Wanted,
  wording: Wording,
  signal: AbortSignal,
): Promise<Numbered> {
  const { changed, url, timeoutMs } = wanted;
  const askedAt = Date.now();
  await catchUp(tracker, signal);
  await tracker.meetProcesses();
  const edit = changed?.length ? new NamedFiles(changed, tracker.cwd) : undefined;
  const wait = { edit, url, askedAt, deadline: askedAt + timeoutMs, afterVersion: baseline(tracker, wanted) };
  if (!edit && !url) {
    const answer = await nextBuild(tracker, wait, signal);
    if (answer) return answer;
    throw tracker.exit ? exitedError(tracker) : await timeoutError(tracker, timeoutMs, wording);
  }

  const outcome = await waitForRuling(tracker, { ...wait, misspelt: Boolean(edit?.deleted.length) }, signal);
  if (outcome.state === "exited") throw exitedError(tracker);
  if (outcome.state !== "verdict") {
    const isRefused = outcome.state === "timeout" && outcome.isUrlSilent && !tracker.cutter.open;
    const isSlow = outcome.state === "timeout" && outcome.isAsking;
    const cause = isSlow ? STILL_COMPILING : isRefused ? URL_SILENT : undefined;
    throw await timeoutError(tracker, timeoutMs, wording, edit, cause);
  }
  const { answer } = outcome;
  const build = answer.build ?? tracker.cutter.draft(askedAt);
  tracker.cutter.complete(build);
  const coverage = answer.ok && !tracker.wholeRun ? coverageNotes(tracker, edit?.paths ?? []) : [];
  return { ...answer, build, notes: [...answer.notes, ...coverage], deleted: edit?.deleted };
}
