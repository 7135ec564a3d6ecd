// Learns from a task's builds which edits it reacts to, and which files it writes.

import { join } from "node:path";
import { mayBeAgents } from "../blame/authors.ts";
import type { Ledger } from "../blame/model.ts";
import { type Edit, keepLatest } from "../blame/model.ts";
import { type Build, GENERAL, type Reader, type Tracker } from "../builds/index.ts";
import { isMarkdown, stat } from "../edits/files.ts";
import type { FollowedTask } from "./followed-task.ts";

/** What a command has shown of its ways, over all its runs. */
export interface Triggers {
  /** It has begun a build for an edit. */
  reacts?: boolean;
  /** It has for these files. */
  reactsTo: string[];
  endsByItself?: boolean;
}

/** What is remembered of the watchers, and of the edits that they answer. */
export interface WatcherMemory {
  ledger: Ledger;
  triggers: Map<string, Triggers>;
}

const MAX_COMMANDS = 500;
const MAX_FILES = 500;
// A build is an edit's if it begins this soon after it.
const CAUSE_MS = 5000;
const CAUSE_WITHOUT_START_MS = 30_000;
// A tool may write its last file just after its end line.
const WRITES_MS = 250;

export const triggersOf = ({ triggers }: WatcherMemory, { key }: FollowedTask): Triggers =>
  triggers.get(key) ?? { reactsTo: [] };

/** It builds again after an edit, and is not meant to end. */
export function isWatcher({ cutter, wholeRun }: Tracker, triggers: Triggers): boolean {
  const isKnown = cutter.readers.some(({ rules }) => rules !== GENERAL && !rules.alsoOnce);
  return !wholeRun && (isKnown || (triggers.reacts === true && !triggers.endsByItself));
}

/** For each build that an edit set off, the files that may have done so. */
function causesOf({ builds, rules }: Reader, edits: Edit[]): string[][] {
  return builds.flatMap(({ start, startedAt, said, isLogged }, index) => {
    const before = builds[index - 1];
    const isReaction = start === "output" ? said !== null : start !== "run" && (before || rules.startless === "first");
    if (!isReaction || isLogged || rules.onRequest) return [];
    const from = Math.max(before?.startedAt ?? 0, startedAt - (start === "output" ? CAUSE_WITHOUT_START_MS : CAUSE_MS));
    const causes = edits.filter(({ time, duringBuild }) => time > from && time <= startedAt && !duringBuild);
    return causes.length > 0 ? [[...new Set(causes.map(({ path }) => path))]] : [];
  });
}

/** The finished build that may have written a file at this time. No build takes a write of the one after it. */
function writerAt({ cutter, wholeRun }: Tracker, time: number): Build | undefined {
  // A command that has exited writes no more.
  if (wholeRun) return time > wholeRun.startedAt && time <= wholeRun.completedAt ? wholeRun : undefined;
  return cutter.readers
    .filter(({ rules }) => rules.kind !== "server")
    .map(({ builds }) => builds.findLast(({ startedAt }) => startedAt < time))
    .find((build) => build?.ended && time <= build.completedAt + WRITES_MS);
}

/** What a run's first build makes is its output at once, unless an agent may have made it. */
function markWrites(tracker: Tracker, edits: Edit[], { ledger }: WatcherMemory, home: string): void {
  const { cutter, wholeRun, runTime } = tracker;
  const first = wholeRun ?? cutter.readers.find(({ rules }) => rules.kind !== "server")?.builds[0];
  for (const edit of edits.filter(({ isUntracked, duringBuild }) => isUntracked && !duringBuild)) {
    const build = writerAt(tracker, edit.time);
    if (!build) continue;
    edit.duringBuild = build.startedAt;
    const isFirst = !ledger.edits.some(({ time, isUntracked }) => !isUntracked && time > runTime && time <= edit.time);
    const isMade = (stat(join(home, edit.path))?.birthtimeMs ?? 0) > build.startedAt && edit.time <= build.completedAt;
    if (build === first && isFirst && isMade && !mayBeAgents(ledger, edit, build.startedAt)) edit.isOutput = true;
  }
}

export function learnTriggers(followed: FollowedTask, stored: WatcherMemory, home: string): void {
  const { tracker, key } = followed;
  const edits = stored.ledger.edits.filter(({ time }) => time > tracker.runTime);
  markWrites(tracker, edits, stored, home);
  const triggers = triggersOf(stored, followed);
  if (tracker.wholeRun) triggers.endsByItself = true;
  for (const reader of tracker.wholeRun ? [] : tracker.cutter.readers) {
    // An error in a server's log follows a request, whatever was edited before it.
    const isLog = reader.rules === GENERAL && Boolean(tracker.tree?.ports.length);
    for (const files of causesOf(reader, edits)) {
      const code = files.filter((file) => !isMarkdown(file));
      const [only, other] = code.length > 0 ? code : files;
      triggers.reacts = true;
      if (only && !other && !isLog) triggers.reactsTo = [...new Set([...triggers.reactsTo, only])].slice(-MAX_FILES);
    }
  }
  keepLatest(stored.triggers, key, triggers, MAX_COMMANDS);
}
