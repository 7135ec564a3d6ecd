// What a task's processes say of a build.

import { linesOf } from "../parse/assess.ts";
import type { Build } from "../parse/build.ts";
import { GENERAL } from "../parse/rules.ts";
import type { Tracker } from "../tracker.ts";
import type { TreeFacts } from "../verdict/judge.ts";
import { SETTLE_MS } from "../verdict/timing.ts";
import type { ProcessTree } from "./processes.ts";

/** Whether a run was due when the edit came: the watcher's first, or that of an earlier edit. */
function owedRun({ cutter, edits }: Tracker, build: Build, editAt: number): boolean {
  const told = cutter.readers
    .filter(({ builds }) => builds.includes(build))
    .flatMap(({ builds }) => builds.filter((other) => other !== build && other.said !== null));
  const toldAt = told.at(-1)?.lastOutputAt;
  return toldAt === undefined || edits.some(({ time }) => time > toldAt && time < editAt - SETTLE_MS);
}

function mayBeEarlierRun(tracker: Tracker, tree: ProcessTree, build: Build, editAt: number): boolean {
  if (build.rules !== GENERAL || build.start !== "output") return false;
  const workers = tracker.edits.find(({ time }) => time === editAt)?.workers;
  if (workers) return workers.some(({ pid }) => !tree.members.some((member) => member.pid === pid));
  // Nobody looked in time. A pass from a process that has come and gone does not show when that began.
  return !tree.hasPrinterFrom(editAt) && owedRun(tracker, build, editAt);
}

/** Whether a further step of a script has followed the build's pass, and still runs. */
function hasLaterStep({ task }: Tracker, tree: ProcessTree, build: Build, passedAt: number, editAt: number): boolean {
  const mayBeStep = build.rules === GENERAL || (build.rules.alsoOnce && !tree.runs(build.rules.program));
  if (!mayBeStep) return false;
  const banners = linesOf(build).filter((line) => /^[>$] /.test(line));
  return tree.hasStepSince(passedAt) || tree.mayBeAtLastStep([[task?.cmd ?? []].flat().join(" "), ...banners], editAt);
}

/** Looks at a task's processes for one wait. */
export class TreeWatch {
  readonly #tracker: Tracker;
  #sawStep = false;
  #stepEndedAt: number | undefined;

  constructor(tracker: Tracker) {
    this.#tracker = tracker;
  }

  async look(build: Build | undefined, editAt: number | undefined, signal: AbortSignal): Promise<TreeFacts> {
    const tracker = this.#tracker;
    const { tree } = tracker;
    const isIdle = !tree || (await tree.isIdle(signal));
    if (!tree || !build || editAt === undefined || !isIdle) return { isIdle };
    const { rules, passedAt, startedAt, ended } = build;
    const isAlive = tree.members.length > 0;
    const hasStep = isAlive && passedAt !== undefined && hasLaterStep(tracker, tree, build, passedAt, editAt);
    if (this.#sawStep && !hasStep) this.#stepEndedAt = Date.now();
    this.#sawStep = hasStep;
    return {
      isIdle,
      programExited:
        rules.restarts && !ended && tree.runs(rules.program) && tree.startedSince(startedAt - 1000).length === 0,
      mayBeEarlierRun: isAlive && mayBeEarlierRun(tracker, tree, build, editAt),
      stepSince: hasStep ? passedAt : undefined,
      stepEndedAt: this.#stepEndedAt,
    };
  }
}
