// Whether a task's output shows that it is reacting to an edit.

import type { Reader } from "../parse/reader.ts";
import { GENERAL } from "../parse/rules.ts";
import type { Tracker } from "../tracker.ts";
import { NEVER, QUIET_MS, REACT_MS } from "../verdict/timing.ts";
import { restartsProgram } from "./listeners.ts";

// Output that has gone on for this long without a build in it is a log.
const CHATTER_MS = 10_000;

function readerStirsUntil(reader: Reader, { tree }: Tracker, editAt: number): number {
  const { rules, builds, newsAt, pending } = reader;
  const since = builds.filter(({ startedAt }) => startedAt >= editAt);
  const hasSpoken = since.some(({ start, said }) => start !== "output" || said !== null);
  if (hasSpoken) return NEVER;
  // A server answers an edit with a restart. Neither its log nor its run that never ends is a reaction.
  const isOldServer = rules === GENERAL && tree?.ports.length && tree.portSince(editAt) === undefined;
  if (reader.isUp || restartsProgram(reader, tree) || isOldServer) return newsAt >= editAt ? editAt + QUIET_MS : 0;
  if (pending) return NEVER;
  if (newsAt < editAt) return 0;
  if (rules === GENERAL) return NEVER;
  // It may have been busy when the edit came, and have the next build yet to begin.
  const chatterUntil = Math.max(editAt + CHATTER_MS, (builds.at(-1)?.completedAt ?? 0) + QUIET_MS);
  return Math.min(newsAt + (rules.startless === "any" ? QUIET_MS : REACT_MS), chatterUntil);
}

/** Until then, the task cannot be said to have let the edit pass. */
export function stirsUntil(tracker: Tracker, editAt: number): number {
  return Math.max(0, ...tracker.cutter.readers.map((reader) => readerStirsUntil(reader, tracker, editAt)));
}
