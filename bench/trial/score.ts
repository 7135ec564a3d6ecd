// Sets what the agent was told against the truth.

import { figure, median } from "../measure.ts";
import type { Turn } from "./agent.ts";
import type { Truth } from "./truth.ts";

export interface Played {
  truth: Truth;
  turn: Turn;
  /** The turn that took the edit back. */
  undo: Turn;
  load: number;
}

export type Outcome = "caught" | "false pass" | "false alarm" | "not checked" | "quiet";

const PLACE = /^Check "[^"]+": "/m;

/** An edit of several files is broken until its last call, so only that one's answer counts. */
const isAlarmed = ({ reason, contexts }: Turn): boolean => Boolean(reason || contexts.at(-1));

export function outcomeOf(verdict: Truth["verdict"], turn: Turn): Outcome {
  if (verdict === "break" && turn.reason) return "caught";
  if (verdict === "harmless" && isAlarmed(turn)) return "false alarm";
  if (!turn.line || turn.line.includes("not checked")) return "not checked";
  return verdict === "break" ? "false pass" : "quiet";
}

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
const toldBytes = ({ contexts, wait, reason }: Turn): number => Buffer.byteLength([...contexts, wait, reason].join(""));

export function summary(all: Played[]): Record<string, string> {
  const count = (outcome: Outcome): number =>
    all.filter(({ truth, turn }) => outcomeOf(truth.verdict, turn) === outcome).length;
  const breaks = all.filter(({ truth }) => truth.verdict === "break");
  const seconds = (ms: (played: Played) => number): string => figure(median(all.map(ms)) / 1000, "s");
  const mean = (value: (played: Played) => number): string => `${Math.round(sum(all.map(value)) / all.length)}`;
  return {
    Edits: `${all.length}`,
    "Breaks caught": `${count("caught")} of ${breaks.length}`,
    "With a place": `${breaks.filter(({ turn }) => PLACE.test(turn.reason ?? "")).length}`,
    "False passes": `${count("false pass")}`,
    "False alarms": `${count("false alarm")} of ${all.length - breaks.length}`,
    "Not checked": `${count("not checked")}`,
    "Wrong after the undo": `${all.filter(({ undo }) => outcomeOf("harmless", undo) !== "quiet").length}`,
    "Time, hook": seconds(({ turn }) => turn.ms),
    "Time, every command": seconds(({ truth }) => sum(truth.runs.map(({ ms }) => ms))),
    "Bytes, hook": mean(({ turn }) => toldBytes(turn)),
    "Bytes, every command": mean(({ truth }) => sum(truth.runs.map(({ output }) => Buffer.byteLength(output)))),
    Load: median(all.map(({ load }) => load)).toFixed(1),
  };
}
