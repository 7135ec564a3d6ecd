// A server may print no word of its recovery. The wait that saw it has a proof, but the next hook or shell command is a
// new process, and would take the last failure in the log for the state of things. This finds the evidence again.

import { unlessBusy } from "../../errors.ts";
import { SIGN } from "../parse/build.ts";
import type { Reader } from "../parse/reader.ts";
import type { Tracker } from "../tracker.ts";
import type { Answer } from "../verdict/answer.ts";
import { LISTENING_MS, NOTICE_MS, restartsProgram } from "./probes.ts";

/** The name of the host's list of good responses, each as a task's id and a time. */
const SERVED = "served";

function hasFailedOnRequest({ rules, builds }: Reader): boolean {
  return rules.onRequest === true && builds.some(({ said, mended }) => said === false && !mended);
}

/** Leaves word for other processes that a good response has cleared a server's failures. */
export async function rememberProof({ host, task, cutter }: Tracker, { ok, isProof, build }: Answer): Promise<void> {
  if (!ok || !isProof || !task || !cutter.readers.some(hasFailedOnRequest)) return;
  await unlessBusy(host.remember(SERVED, [`${task.id} ${build.startedAt}`]));
}

async function recallResponses({ host, task, cutter }: Tracker): Promise<void> {
  const servers = cutter.readers.filter(hasFailedOnRequest);
  const entries = servers.length > 0 ? await unlessBusy(host.remember(SERVED)) : undefined;
  const time = entries?.findLast((entry) => entry.startsWith(`${task?.id} `))?.split(" ")[1];
  for (const reader of time ? servers : []) reader.mendBefore(Number(time));
}

/** A program that was restarted and now listens is up, whether or not it has said so. */
async function recallListeners({ cutter, tree }: Tracker, before: number): Promise<void> {
  const untold = cutter.readers.filter(
    ({ open, rules }) =>
      (rules.restarts || rules.restartsWith) &&
      open?.said === null &&
      open.startedAt < Math.min(before, Date.now() - LISTENING_MS),
  );
  if (untold.length === 0 || !(await tree?.look())) return;
  for (const reader of untold) {
    const { open } = reader;
    if (open?.said !== null || !restartsProgram(reader, tree)) continue;
    if (tree?.portSince(open.startedAt - NOTICE_MS) === undefined) continue;
    open.note(open.lastOutputAt, SIGN.ready);
    cutter.complete(open);
  }
}

/** Brings the builds from before `editAt` up to date. Later ones are for the wait's own proof. */
export async function recall(tracker: Tracker, editAt: number): Promise<void> {
  if (!tracker.exit) await Promise.all([recallResponses(tracker), recallListeners(tracker, editAt)]);
}
