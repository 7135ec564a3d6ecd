import { SIGN } from "../parse/build.ts";
import type { Reader } from "../parse/reader.ts";
import type { Tracker } from "../tracker.ts";
import type { ProcessTree } from "./processes.ts";

// A server that compiles on request has noticed the edit by then. Before, it may answer from its cache.
export const NOTICE_MS = 600;
// A program that has opened its port may still crash.
export const LISTENING_MS = 600;

/** Whether a watcher ends its program at an edit and starts it anew, so that no run of it is meant to end. */
export function restartsProgram({ keepsRunning, rules }: Reader, tree: ProcessTree | undefined): boolean {
  return keepsRunning || (tree?.members ?? []).some(({ command = "" }) => rules.restartsWith?.test(command));
}

/** A program that its watcher started before `before`, and that now listens, is up whether or not it has said so. */
export async function noteListeners({ cutter, tree, exit }: Tracker, before: number): Promise<void> {
  const untold = cutter.readers.filter(
    ({ open, rules }) =>
      (rules.restarts || rules.restartsWith) &&
      open?.mayComeUp &&
      open.startedAt < Math.min(before, Date.now() - LISTENING_MS),
  );
  if (exit || untold.length === 0 || !(await tree?.look())) return;
  for (const reader of untold) {
    const { open } = reader;
    if (!open?.mayComeUp || !restartsProgram(reader, tree)) continue;
    if (tree?.portSince(open.startedAt - NOTICE_MS) === undefined) continue;
    open.note(open.lastOutputAt, SIGN.ready);
    cutter.complete(open);
  }
}
