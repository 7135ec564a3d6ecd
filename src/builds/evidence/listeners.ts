import { SIGN } from "../parse/build.ts";
import type { Tracker } from "../tracker.ts";
import { LISTENING_MS, NOTICE_MS, restartsProgram } from "./probes.ts";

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
