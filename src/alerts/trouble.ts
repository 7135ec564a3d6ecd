// Tasks that have exited non-zero, or whose app has crashed under their watcher.

import { setTimeout as sleep } from "node:timers/promises";
import { clip } from "../output/budget.ts";
import { lastCrash } from "../tasks/crash.ts";
import type { Task, TaskHost } from "../tasks/host.ts";

// Long enough for a crash to become an exit, and for a flood to be looked at rarely.
const GATHER_MS = 700;

export interface Trouble {
  /** The same for every client. */
  key: string;
  /** An id, a clipped name and an exit code. Nothing of the output: it may hold secrets or a stranger's words. */
  text: string;
}

/** What has gone wrong between two looks at a task. */
export async function troubleBetween(
  host: TaskHost,
  before: Task | undefined,
  now: Task,
): Promise<Trouble | undefined> {
  // A check is meant to fail at times, and whoever asked for it hears of that.
  if (now.check) return undefined;
  const subject = `task ${now.id} (${clip(now.name.replace(/\p{Cc}+/gu, " "), 60)})`;
  if (now.status === "FAILURE" && now.exitCode) {
    const isOld = before?.run === now.run && before.status === "FAILURE";
    return isOld ? undefined : { key: `${now.id} ${now.run}`, text: `${subject} exited with code ${now.exitCode}` };
  }
  const line =
    now.status === "RUNNING" ? await lastCrash(host, now, Math.max(now.runStart, before?.end.line ?? 0)) : undefined;
  return line === undefined
    ? undefined
    : { key: `${now.id} line ${line}`, text: `${subject} crashed under its watcher` };
}

/** Yields a task shortly after each change of it, until it is disposed or `signal` aborts. Idle, it costs nothing. */
export async function* changesOf(
  host: TaskHost,
  first: Task,
  signal: AbortSignal,
): AsyncGenerator<[before: Task, now: Task]> {
  let before = first;
  for (let revision = -1; ; ) {
    const update = await host.next(
      before.id,
      { run: before.run, from: { offset: before.end.offset }, revision },
      signal,
    );
    ({ revision } = update);
    const { status, run, end } = update.task;
    if (status === before.status && run === before.run && end.offset === before.end.offset) continue;
    await sleep(GATHER_MS, undefined, { signal });
    const now = await host.get(before.id);
    yield [before, now];
    before = now;
  }
}
