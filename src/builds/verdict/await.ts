import { rememberProof } from "../evidence/recall.ts";
import type { Tracker } from "../tracker.ts";
import type { Answer } from "./answer.ts";
import { exitedError, timeoutError, type Wording } from "./failures.ts";
import { DOUBT_MS, NEVER } from "./timing.ts";
import { Wait, type Wanted } from "./wait.ts";

export class NoReaction extends Error {}

const CATCH_UP_MS = 2500;

/** Resolves once the tracker's view of the task is current, or the editor has been given its time. */
export async function catchUp(tracker: Tracker, signal: AbortSignal): Promise<void> {
  for (const deadline = Date.now() + CATCH_UP_MS; !tracker.caughtUp && Date.now() < deadline; ) {
    await tracker.bell.next(signal, deadline - Date.now());
  }
  tracker.settle();
}

/** The first build after a version; or, with `changed`, the verdict of the builds that began after those files were written. */
export async function awaitBuild(
  tracker: Tracker,
  wanted: Wanted,
  wording: Wording,
  signal: AbortSignal,
): Promise<Answer> {
  const askedAt = Date.now();
  const deadline = askedAt + wanted.timeoutMs;
  await catchUp(tracker, signal);
  await tracker.meetProcesses();
  const wait = new Wait(tracker, wanted, askedAt, signal);
  try {
    await wait.begin();
    for (;;) {
      const last = Date.now() >= deadline;
      const { revision } = tracker;
      const answer = await wait.look(last, signal);
      if (answer) await rememberProof(tracker, answer);
      if (answer) return answer;
      if (!tracker.exit && (await wait.isUnmoved(signal))) throw new NoReaction();
      if (revision !== tracker.revision && !last) continue;
      // overseer starts such a task again half a second after a save.
      const restartBy = tracker.task?.restartsOnSave
        ? Math.max(askedAt, tracker.latest?.completedAt ?? 0) + DOUBT_MS
        : 0;
      if (tracker.exit && (last || Date.now() >= restartBy)) throw exitedError(tracker);
      const refused =
        wait.proof.unanswered && !tracker.cutter.open
          ? "The url gave no answer. Check it against the task's ports."
          : undefined;
      if (last) throw await timeoutError(tracker, wanted.timeoutMs, wording, wait.edits, refused);
      const wakeAt = Math.min(deadline, wait.wakeAt, tracker.exit ? restartBy : NEVER);
      await tracker.bell.next(signal, wakeAt - Date.now());
      await tracker.meetProcesses();
    }
  } finally {
    wait.proof.close();
  }
}
