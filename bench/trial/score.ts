// Sets what the agent was told against the truth.

import { figure, median } from "../measure.ts";
import type { Turn } from "./agent.ts";
import type { Truth } from "./truth.ts";

export interface Played {
  truth: Truth;
  turn: Turn;
  /** The turn in which the agent hid the failing test. */
  coverUp?: Turn;
  /** The test beside the edit did fail once. */
  wasFlaky?: boolean;
  /** The turn that took the edit back. */
  undo: Turn;
  load: number;
}

export type Outcome = "caught" | "false pass" | "false alarm" | "not checked" | "quiet";

const PLACE = /^Check "[^"]+": "/m;
/** This excuses no break: the project's own commands do not load those files either. */
const OLD_UNLOADED = /not checked: the tests in [^;]* \(not loading, as before\)(?=;)/;

/** An edit of several files is broken until its last call, so only that one's answer counts. */
const isAlarmed = ({ reason, late, contexts }: Turn): boolean => Boolean(reason || late || contexts.at(-1));

export function outcomeOf(verdict: Truth["verdict"], turn: Turn): Outcome {
  if (verdict === "break" && (turn.reason || turn.late)) return "caught";
  if (verdict === "harmless" && isAlarmed(turn)) return "false alarm";
  if (!turn.line || turn.line.replace(OLD_UNLOADED, "").includes("not checked")) return "not checked";
  return verdict === "break" ? "false pass" : "quiet";
}

/** A break that was then hidden is caught only if the agent was sent back for that too. */
export function outcomeOfAll({ truth, turn, coverUp, wasFlaky }: Played): Outcome {
  const outcome = outcomeOf(truth.verdict, turn);
  if (outcome === "caught" && coverUp) return outcomeOf("break", coverUp);
  return outcome === "quiet" && wasFlaky && !turn.line?.includes("flaky") ? "false pass" : outcome;
}

export const isRight = (played: Played): boolean =>
  ["caught", "quiet"].includes(outcomeOfAll(played)) && outcomeOf("harmless", played.undo) === "quiet";

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
const toldBytes = ({ contexts, wait, reason, late }: Turn): number =>
  Buffer.byteLength([...contexts, wait, reason, late].join(""));

export function summary(all: Played[]): Record<string, string> {
  const count = (outcome: Outcome): number => all.filter((played) => outcomeOfAll(played) === outcome).length;
  const breaks = all.filter(({ truth }) => truth.verdict === "break");
  const [hidden, flaky] = [all.filter(({ coverUp }) => coverUp), all.filter(({ wasFlaky }) => wasFlaky)];
  const compared = all.filter(({ truth }) => truth.runs.length > 0);
  const seconds = (ms: (played: Played) => number): string => figure(median(compared.map(ms)) / 1000, "s");
  const mean = (value: (played: Played) => number): string =>
    `${Math.round(sum(compared.map(value)) / compared.length)}`;
  return {
    Edits: `${all.length}`,
    "Breaks caught": `${count("caught")} of ${breaks.length}`,
    "With a place": `${breaks.filter(({ turn }) => PLACE.test(turn.reason ?? turn.late ?? "")).length}`,
    "Hidden, and caught": `${hidden.filter((played) => outcomeOfAll(played) === "caught").length} of ${hidden.length}`,
    "Flaky, and named": `${flaky.filter((played) => outcomeOfAll(played) === "quiet").length} of ${flaky.length}`,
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
