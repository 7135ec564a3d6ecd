// What speaks against a pass that the output alone would give.

import { relative } from "node:path";
import { NamedFiles } from "../../edits/named-files.ts";
import { listSome, quote } from "../../output/budget.ts";
import type { Member } from "../../tasks/host.ts";
import { linesOf } from "../parse/assess.ts";
import type { Build } from "../parse/build.ts";
import { GENERAL } from "../parse/rules.ts";
import type { Tracker } from "../tracker.ts";
import { isRunnersOwn } from "./strands.ts";
import { QUIET_MS, SETTLE_MS } from "./timing.ts";

// A further step that neither ends nor listens in this time may well be meant to run on.
const STEP_MS = 10_000;

/** Of a watcher that does not say when it begins: the processes that were silently at work when the edit came. */
export function workersAt({ tree, cutter }: Tracker, editAt: number): Member[] {
  const general = cutter.readers.filter(({ rules }) => rules === GENERAL);
  const spokeAt = Math.max(
    ...general.flatMap(({ builds }) => builds.map(({ lastOutputAt }) => lastOutputAt).filter((time) => time < editAt)),
  );
  if (!tree || !Number.isFinite(spokeAt)) return [];
  const [sinceOutput, sinceEdit] = [tree.startedSince(spokeAt), tree.startedSince(editAt - 20)];
  return tree.workers.filter((member) => sinceOutput.includes(member) && !sinceEdit.includes(member));
}

/** A pass covers only the files that the watcher reads. One whose own save set off no build may not be among them. */
export function coverageNote({ cutter, cwd }: Tracker, paths: string[]): string | undefined {
  const watchers = cutter.readers.filter((reader) => !isRunnersOwn(reader, cutter.readers));
  const wasIgnored = (time: number): boolean =>
    watchers.every(
      ({ builds }) =>
        builds.some(({ completedAt }) => completedAt < time) &&
        builds.every(({ startedAt, completedAt }) => completedAt < time - SETTLE_MS || startedAt > time + QUIET_MS),
    );
  if (watchers.length === 0 || watchers.some(({ rules }) => rules.startless === "any")) return undefined;
  const ignored = paths.filter((path) => wasIgnored(new NamedFiles([path], cwd).time()));
  const names = listSome(
    ignored.map((path) => quote(relative(cwd, path))),
    3,
  );
  return names ? `No build followed the save of ${names} itself, so this pass may not cover it.` : undefined;
}

/** "wait" while a later step runs, or the reason why the pass cannot be given. The tree has just been looked at. */
export function objection(tracker: Tracker, build: Build, editAt: number, earlyWorkers: Member[]): string | undefined {
  const { tree, task } = tracker;
  const { rules, passedAt, startedAt } = build;
  if (!tree || tree.members.length === 0) return undefined;
  const isInTree = tree.members.some(({ command = "" }) => rules.program?.test(command));
  if (rules.restarts && isInTree && !build.ended && tree.startedSince(startedAt - 1000).length === 0) {
    return "The program said that it was ready, and has exited since. Read lastLines.";
  }
  const isGone = ({ pid }: Member): boolean => !tree.members.some((member) => member.pid === pid);
  if (rules === GENERAL && build.start === "output" && earlyWorkers.some(isGone)) {
    return "A run that began before the edit has ended since, so this pass may be of the old files. Write the file again.";
  }
  const mayBeStep = rules === GENERAL || (rules.alsoOnce && !isInTree);
  if (!mayBeStep || passedAt === undefined) return undefined;
  const banners = linesOf(build).filter((line) => /^[>$] /.test(line));
  const scripts = [[task?.cmd ?? []].flat().join(" "), ...banners];
  if (!tree.hasStepSince(passedAt) && !tree.mayBeAtLastStep(scripts, editAt)) return undefined;
  return Date.now() < passedAt + STEP_MS ? "wait" : "A step passed, and a later one is still running. Wait again.";
}
