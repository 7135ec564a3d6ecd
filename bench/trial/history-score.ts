// The figures of the history trial.

import { figure, median } from "../measure.ts";
import type { Finish } from "./agent.ts";

export interface Word {
  at: "edit" | "finish" | "late";
  /** From the edit. */
  ms: number;
  text: string;
  /** The check that it names first. */
  check?: string;
  /** That check had a result for only a part, just after the word. */
  isPartial: boolean;
}

export interface Break extends Finish {
  word?: Word;
  /** The failing file of tests, run by the project's own runner. */
  aloneMs: number;
  suiteMs: number;
  isUndoQuiet: boolean;
  load: number;
}

export interface Harmless extends Finish {
  edit: "comment" | "prose";
  finishMs: number;
  isQuiet: boolean;
  load: number;
}

/** A part's result may be gone by the time we ask. But no whole run ends in half of its time. */
export const isByPart = ({ word, suiteMs }: Break): boolean =>
  word !== undefined && (word.isPartial || (word.at !== "late" && word.ms < suiteMs / 2));

/** The agent was let go, and the user's line left nothing open. A late word does not make up for that. */
export const isFalsePass = ({ word, line = "" }: Break): boolean =>
  (word === undefined || word.at === "late") && !/running|not checked/.test(line);

export function historySummary(breaks: Break[], harmless: Harmless[]): Record<string, string> {
  const share = (test: (one: Break) => unknown): string => `${breaks.filter(test).length} of ${breaks.length}`;
  const seconds = (values: number[]): string => figure(median(values) / 1000, "s");
  // A break that is never told counts as the slowest.
  const wordMs = ({ word }: Break): number => word?.ms ?? Number.POSITIVE_INFINITY;
  const finishes = (kind: Harmless["edit"]): number[] =>
    harmless.filter(({ edit }) => edit === kind).map(({ finishMs }) => finishMs);
  const occasions = ["edit", "finish", "late"].map((at) => breaks.filter(({ word }) => word?.at === at).length);
  return {
    "Breaks told": share(({ word }) => word),
    "Told by the likely part": share(isByPart),
    "At the edit, the finish, late": occasions.join(", "),
    "From the edit to the word": seconds(breaks.map(wordMs)),
    "The failing tests alone": seconds(breaks.map(({ aloneMs }) => aloneMs)),
    "The whole suite": seconds(breaks.map(({ suiteMs }) => suiteMs)),
    "Against the failing tests alone": figure(median(breaks.map((one) => wordMs(one) / one.aloneMs))),
    "Against the whole suite": figure(median(breaks.map((one) => wordMs(one) / one.suiteMs))),
    "A finish after a comment": seconds(finishes("comment")),
    "A finish after a line of prose": seconds(finishes("prose")),
    "Passes on broken code": `${breaks.filter(isFalsePass).length}`,
    "False alarms": `${harmless.filter(({ isQuiet }) => !isQuiet).length} of ${harmless.length}`,
    "Not checked": `${harmless.filter(({ line = "not checked" }) => line.includes("not checked")).length}`,
    "Wrong after the undo": `${breaks.filter(({ isUndoQuiet }) => !isUndoQuiet).length}`,
    Load: median(breaks.map(({ load }) => load)).toFixed(1),
  };
}
