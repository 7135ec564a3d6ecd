// Gathers evidence for the judge until it has a ruling. Nothing is decided here.

import type { LocalUrl } from "../../tasks/http.ts";
import { noteListeners } from "../evidence/listeners.ts";
import { Probes } from "../evidence/probes.ts";
import { stirsUntil } from "../evidence/reaction.ts";
import { TreeWatch } from "../evidence/tree-facts.ts";
import type { Tracker } from "../tracker.ts";
import { type Answer, answerOf, evidenceOf } from "./answer.ts";
import { type Inquiry, judge, type TreeFacts } from "./judge.ts";
import { DOUBT_MS, NEVER } from "./timing.ts";

/** The files that a verdict is asked for. */
export interface Edit {
  /** Full paths. */
  paths: string[];
  /** When the last of them changed, which may move on during the wait. */
  time(): number;
}

export interface Wait extends Omit<Inquiry, "editAt"> {
  edit?: Edit;
  url?: LocalUrl;
  /** Ends the wait as if its time were up. */
  isOver?(): boolean;
}

export type BuildWaitEnd =
  | { state: "verdict"; answer: Answer }
  | { state: "exited" | "unmoved" }
  | { state: "timeout"; isUrlSilent: boolean; isAsking: boolean };

const CATCH_UP_MS = 2500;

/** Resolves once the tracker's view of the task is current, or the editor has been given its time. */
export async function catchUp(tracker: Tracker, signal: AbortSignal): Promise<void> {
  for (const deadline = Date.now() + CATCH_UP_MS; !tracker.caughtUp && Date.now() < deadline; ) {
    await tracker.bell.next(signal, deadline - Date.now());
  }
  tracker.settle();
}

/** How far back a restart may have begun that a request has to wait for. What a server logged before that is past. */
const restartMs = ({ cutter }: Tracker): number => (cutter.readers.some(({ rules }) => rules.onRequest) ? 0 : DOUBT_MS);

/** The judge's last word on an edit, a URL, or with neither on the builds after a version. */
export async function waitForRuling(tracker: Tracker, wait: Wait, signal: AbortSignal): Promise<BuildWaitEnd> {
  const { edit, url } = wait;
  await tracker.meetProcesses();
  if (edit) await Promise.all([tracker.noteEdit(edit.time(), edit.paths), noteListeners(tracker, edit.time())]);
  const probes = new Probes(tracker, url, edit?.paths ?? [], signal);
  const watch = new TreeWatch(tracker);
  try {
    for (let tree: TreeFacts | undefined; ; ) {
      signal.throwIfAborted();
      const now = Date.now();
      // With a URL and no files, the question is how things stand from the call on.
      const editAt = edit?.time() ?? (url ? wait.askedAt - restartMs(tracker) : undefined);
      tracker.settle(editAt);
      const probeAt = editAt === undefined || tracker.exit || !tracker.caughtUp ? NEVER : probes.advance(editAt, now);
      const evidence = { ...evidenceOf(tracker, editAt), probe: probes.state, tree };
      evidence.strands.push(...probes.strands);
      evidence.stirsUntil = editAt === undefined ? undefined : stirsUntil(tracker, editAt);
      const ruling = judge(evidence, { ...wait, editAt, deadline: wait.isOver?.() ? now : wait.deadline }, now);
      tree = undefined;

      if (ruling.state === "look") tree = await watch.look(ruling.build?.build, editAt, signal);
      else if (ruling.state === "wait") {
        await tracker.bell.next(signal, Math.min(ruling.until, probeAt, tracker.undecidedUntil) - Date.now());
        await tracker.meetProcesses();
      } else if (ruling.state === "timeout")
        return { state: "timeout", isUrlSilent: probes.isUrlSilent, isAsking: probes.isAsking };
      else if (ruling.state !== "verdict") return { state: ruling.state };
      // What a problem matcher has found is evidence too, and calls for another ruling.
      else if (!ruling.build || !(await tracker.readFindings(ruling.build.build))) {
        const answer = answerOf(ruling);
        // A build without an end line is complete once it has been answered with.
        if (answer.build) tracker.cutter.complete(answer.build);
        return {
          state: "verdict",
          answer: { ...answer, probe: probes.build, notes: [...new Set([...answer.notes, ...probes.notes])] },
        };
      }
    }
  } finally {
    probes.close();
  }
}
