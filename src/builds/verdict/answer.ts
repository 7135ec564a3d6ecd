// Hands a tracker's evidence to the judge, and turns its verdict back into builds.

import { type Diagnostic, tidy } from "../../diagnostics/diagnostics.ts";
import type { Build } from "../parse/build.ts";
import type { Tracker } from "../tracker.ts";
import type { Evidence, Verdict } from "./judge.ts";
import { judgeNewest, judgeStanding, type Standing } from "./standing.ts";
import { buildsAll, factsOf, type Judged } from "./strands.ts";
import { NEVER } from "./timing.ts";

// In the editor's quickfix list.
export const MAX_LISTED = 1000;

export interface Answer {
  /** The verdict on the whole task. */
  ok: boolean | null;
  build?: Build;
  /** Every build whose failure stands. */
  failing: Build[];
  notes: string[];
  /** What a request of ours, or the like, has shown. It is no part of the output. */
  probe?: Build;
  skipped?: number;
  deleted?: string[];
}

export function answerOf({ ok, build, failing, notes }: Verdict<Judged>): Answer {
  return { ok, build: build?.build, failing: failing.map((one) => one.build), notes };
}

/** What the task's output and state say. Builds that ended before `since` are taken at their word. */
export function evidenceOf(tracker: Tracker, since = NEVER): Evidence<Judged> {
  const { wholeRun, exit, cutter } = tracker;
  // A server that has failed has had its say, though more lines may follow.
  const hasFailed = cutter.readers.some(({ isUp, open }) => isUp && open?.said === false);
  return {
    strands: tracker.strands(since),
    wholeRun: wholeRun && factsOf(wholeRun, tracker.assess(wholeRun)),
    exit: exit && { code: exit.exitCode, time: exit.time ?? 0 },
    restartsOnSave: tracker.task?.restartsOnSave,
    isBehind: !tracker.caughtUp,
    isBuilding: cutter.open !== undefined && !hasFailed,
  };
}

/** The verdict of one build. That of the newest takes in the failures that still stand. */
export async function answerFor(tracker: Tracker, build: Build): Promise<Answer & { build: Build }> {
  await tracker.readFindings(build);
  const facts = factsOf(
    build,
    tracker.assess(build),
    tracker.cutter.readers.some((one) => buildsAll(one, tracker.commands)),
  );
  const isNewest = build === tracker.latest && build !== tracker.wholeRun;
  return { ...answerOf(judgeNewest(facts, isNewest ? evidenceOf(tracker) : { strands: [] })), build };
}

/** How the task stands, for an edit at `editAt` if there has been one. */
export function standing(tracker: Tracker, editAt?: number): Answer & Pick<Standing, "state"> {
  const ruling = judgeStanding(evidenceOf(tracker), editAt);
  return { ...answerOf(ruling), state: ruling.state };
}

/** Those of the answer's build, and of every other failure that stands. */
export function diagnosticsOf(tracker: Tracker, { build, failing }: Pick<Answer, "build" | "failing">): Diagnostic[] {
  const builds = [...new Set([...(build ? [build] : []), ...failing])];
  const probe = builds.find((one) => one === tracker.failedProbe);
  // A server's log has the same errors in other words, once something has requested that file.
  const probed = new Set(probe?.findings?.diagnostics.map(({ file }) => file));
  const all = builds.flatMap((one) =>
    tracker.assess(one).diagnostics.filter(({ file }) => one === probe || !probed.has(file)),
  );
  return builds.length > 1 || probe ? tidy(all) : all;
}

/** Gives the editor a verdict that is the task's latest, for its notice and its list of errors. */
export async function tellEditor(tracker: Tracker, answer: Answer): Promise<void> {
  const { host, task, latest, cutter } = tracker;
  const { ok, build } = answer;
  const isCurrent =
    build === latest || cutter.readers.some(({ builds, standing }) => [builds.at(-1), ...standing].includes(build));
  if (!host.editor || !task || !build || !isCurrent) return;
  const state = ok === null ? "untold" : ok ? "well" : "failing";
  await host.editor.report(task.id, state, diagnosticsOf(tracker, answer).slice(0, MAX_LISTED)).catch(() => {});
}
