// Decides a task's verdict. It is a pure function of the evidence and the time, and nothing after it changes `ok`.

import { type Facts, type Reading, type ResultWait, readOutput, type Strand } from "./output.ts";
import { NEVER, PAUSE_MS, restartDue } from "./timing.ts";

/** All that is known of a task. */
export interface Evidence<B extends Facts = Facts> {
  /** Its watchers, and any probe of ours. */
  strands: Strand<B>[];
  /** The one build of a command that has run to its end. */
  wholeRun?: B;
  exit?: { code?: number; time: number };
  /** overseer starts it again when a file is saved. */
  restartsOnSave?: boolean;
  /** Output from before the question has yet to be read. */
  isBehind?: boolean;
  /** A build has begun, and has not had its say. */
  isBuilding?: boolean;
  /** `pending` while a request of ours is under way, `unanswered` until the caller's URL has answered. */
  probe?: "pending" | "unanswered";
  /** Until then its output suggests that it is reacting to the edit. */
  stirsUntil?: number;
  /** Only from a look that was just taken. */
  tree?: TreeFacts;
}

/** What the task's processes say of a build. */
export interface TreeFacts {
  isIdle: boolean;
  /** A watcher's program said that it was ready, and is gone. */
  programExited?: boolean;
  /** The build may be the end of a run that began before the edit. */
  mayBeEarlierRun?: boolean;
  /** A further step of a script has been running since this pass. */
  stepSince?: number;
  /** When such a step was first seen to be gone. */
  stepEndedAt?: number;
}

export interface Inquiry extends ResultWait {
  deadline: number;
  /** Without it, a task that does not react is waited for until the deadline. */
  patienceMs?: number;
}

export interface Verdict<B extends Facts = Facts> {
  ok: boolean | null;
  /** Absent where the task has not reacted, and need not. */
  build?: B;
  /** Every build whose failure stands. */
  failing: B[];
  notes: string[];
}

export type Ruling<B extends Facts = Facts> =
  | ({ state: "verdict" } & Verdict<B>)
  /** Ask again at that time, or at the next news. */
  | { state: "wait"; until: number }
  /** Ask again with `tree`. */
  | { state: "look"; build?: B }
  | { state: "exited" | "unmoved" | "timeout" };

// A further step that neither ends nor listens in this time may well be meant to run on.
const STEP_MS = 10_000;
// The task's exit, or its next line, reaches us a moment after a step has left the tree.
const AFTER_STEP_MS = 500;

const DOUBTS: Record<NonNullable<Reading["doubt"]>, string | undefined> = {
  buffered: undefined,
  simultaneous:
    "The build began within milliseconds of the edit, and no other followed. To be sure, write the file again.",
  "no start": "The watcher was already printing when the edit came, and does not say when a build begins.",
};
const PROGRAM_EXITED = "The program said that it was ready, and has exited since. Read lastLines.";
const EARLIER_RUN =
  "This may be the end of a run that began before the edit, so the pass may be of the old files. Write the file again.";
const LATER_STEP = "A step passed, and a later one is still running. Wait again.";

const wait = (until = NEVER): Ruling<never> => ({ state: "wait", until });

/** A build's own note holds only while the task's verdict is that build's. */
export const notesOf = (build: Facts | undefined, ok: boolean | null): string[] =>
  build?.note && build.ok === ok ? [build.note] : [];

function verdict<B extends Facts>(reading: Reading<B>, ok = reading.ok, caveat?: string): Ruling<B> {
  const { build, failing, doubt } = reading;
  const notes = [caveat, doubt && DOUBTS[doubt], ...notesOf(build, ok)].filter((note) => note !== undefined);
  return { state: "verdict", ok, build, failing, notes };
}

function onWholeRun<B extends Facts>(
  build: B,
  evidence: Evidence<B>,
  { editAt = 0, afterVersion }: Inquiry,
): Ruling<B> {
  if (build.version <= afterVersion || build.completedAt < editAt) return wait();
  if (build.startedAt >= editAt)
    return { state: "verdict", ok: build.ok, build, failing: [], notes: notesOf(build, build.ok) };
  if (evidence.restartsOnSave) return wait();
  const notes = ["This run began before the edit. Restart the task for a verdict on it."];
  return { state: "verdict", ok: build.ok === false ? false : null, build, failing: [], notes };
}

/** No further line will come. */
function afterExit<B extends Facts>(reading: Reading<B>, code: number | undefined): Ruling<B> {
  if (reading.ok === false) return verdict(reading);
  if (!reading.build?.ended) return wait();
  return code ? verdict(reading, false, `The task exited with code ${code} after this build.`) : verdict(reading);
}

/** What speaks against a pass that the output alone would give. */
function secondLook<B extends Facts>(reading: Reading<B>, tree: TreeFacts, now: number): Ruling<B> {
  const { programExited, mayBeEarlierRun, stepSince, stepEndedAt = -NEVER } = tree;
  if (programExited) return verdict(reading, null, PROGRAM_EXITED);
  if (mayBeEarlierRun) return verdict(reading, null, EARLIER_RUN);
  if (stepSince !== undefined && now >= stepSince + STEP_MS) return verdict(reading, null, LATER_STEP);
  const isStepToCome = stepSince !== undefined || now < stepEndedAt + AFTER_STEP_MS;
  return isStepToCome ? wait(now + PAUSE_MS) : verdict(reading);
}

/** The verdict, once its time has come and the process tree has nothing more to wait for. */
function confirm<B extends Facts>(reading: Reading<B>, tree: TreeFacts | undefined, now: number): Ruling<B> {
  if (now < reading.at) return wait(reading.at);
  if (!reading.needsIdle) return verdict(reading);
  if (!tree) return { state: "look", build: reading.build };
  if (!tree.isIdle) return wait(now + PAUSE_MS);
  return reading.ok ? secondLook(reading, tree, now) : verdict(reading);
}

/** The time is up. A build that has ended is the best that there is, and one that has not is still open. */
function unconfirmed<B extends Facts>(reading: Reading<B>, awaitsProbe: boolean, now: number): Ruling<B> {
  const { ok, build, at, doubt } = reading;
  if (!build || !(build.ended || ok === false)) return wait();
  if (ok !== true) return verdict(reading);
  const passedBut = (cause: string): string => `The time ran out: the build passed, but ${cause}. Wait again.`;
  if (awaitsProbe) return verdict(reading, null, passedBut("the server has not answered"));
  if (at <= now) return verdict(reading, null, passedBut("the task is still at work"));
  return verdict(reading, true, doubt && passedBut("a later build may still follow"));
}

function onEvidence<B extends Facts>(evidence: Evidence<B>, inquiry: Inquiry, now: number): Ruling<B> {
  const { strands, wholeRun, exit, probe, tree } = evidence;
  if (wholeRun) return onWholeRun(wholeRun, evidence, inquiry);
  const reading = evidence.isBehind ? undefined : readOutput(strands, inquiry);
  if (!reading) return wait();
  if (exit) return afterExit(reading, exit.code);
  const isOnRequest = strands.some(
    ({ rules, builds }) => rules.onRequest && builds.some((one) => one === reading.build),
  );
  // A request that is left behind would have its failure logged after the next edit.
  const awaitsProbe = reading.ok === false ? probe === "pending" && isOnRequest : probe !== undefined;
  const ruling = awaitsProbe ? wait() : confirm(reading, tree, now);
  return ruling.state === "wait" && now >= inquiry.deadline ? unconfirmed(reading, awaitsProbe, now) : ruling;
}

/** Whether the task has let the edit pass: no output, nothing to request, and no work in its tree. */
function onSilence(evidence: Evidence, { editAt, patienceMs }: Inquiry, now: number): Ruling<never> {
  const { strands, probe, stirsUntil = 0, tree } = evidence;
  const isProbed = probe !== undefined || strands.some(({ proof }) => proof);
  if (patienceMs === undefined || editAt === undefined || isProbed || evidence.isBehind) return wait();
  const givenUntil = Math.max(editAt + patienceMs, stirsUntil);
  if (now < givenUntil) return wait(givenUntil);
  // Only a watcher with no start line can be building in silence.
  const maySilentlyBuild = strands.some(({ rules }) => rules.startless === "any" && !rules.onRequest);
  if (!maySilentlyBuild || tree?.isIdle) return { state: "unmoved" };
  return tree ? wait(now + PAUSE_MS) : { state: "look" };
}

/** What the evidence says of an edit, or without `editAt` of the builds after a version. */
export function judge<B extends Facts>(evidence: Evidence<B>, inquiry: Inquiry, now: number): Ruling<B> {
  const ruling = onEvidence(evidence, inquiry, now);
  if (ruling.state !== "wait") return ruling;
  const { exit, restartsOnSave } = evidence;
  const { askedAt, deadline } = inquiry;
  if (exit) {
    const restartBy = Math.min(deadline, restartDue(restartsOnSave, askedAt, exit.time));
    return now >= restartBy ? { state: "exited" } : wait(restartBy);
  }
  const silence = onSilence(evidence, inquiry, now);
  if (silence.state !== "wait") return silence;
  return now >= deadline ? { state: "timeout" } : wait(Math.min(deadline, ruling.until, silence.until));
}
