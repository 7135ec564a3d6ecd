// A failure that confinement caused is nobody's error.

import { failureExcerpt } from "../../diagnostics/excerpt.ts";
import { listSome } from "../../output/budget.ts";
import { shellLine } from "../../output/shell.ts";
import type { Conclusion } from "../conclude.ts";
import type { Exit } from "../execute.ts";
import type { RunError } from "../record.ts";
import type { Aftermath } from "./confine.ts";
import type { Refusal } from "./refusals.ts";

const MAX_NAMED = 3;
// Each takes a look at the machine. A suite that lacks its database fails in the same few ways all over.
const MAX_TEXTS = 200;

export function allowing(name: string, words: string[]): string {
  const command = shellLine(["overseer-mcp", "checks", "allow", name, ...[...new Set(words)].slice(0, MAX_NAMED)]);
  return `the user can allow that with \`${command}\``;
}

function wordsOn(name: string, refusals: Refusal[]): { note: string; cure: string } {
  const what = listSome([...new Set(refusals.map((refusal) => refusal.what))], MAX_NAMED);
  const words = refusals.map(({ allow }) => allow);
  return { note: `It is confined, and was not allowed to ${what}.`, cure: `If it needs to, ${allowing(name, words)}.` };
}

/** Names some refusals that may or may not be the cause of what a run has shown. */
function withDoubt(name: string, conclusion: Conclusion, refusals: Refusal[]): Conclusion {
  if (refusals.length === 0) return conclusion;
  const { note, cure } = wordsOn(name, refusals);
  return { ...conclusion, note: [conclusion.note, note, cure].filter(Boolean).join(" "), mayBeRefused: true };
}

const textOf = ({ diagnostic, message }: RunError): string =>
  [message, diagnostic?.message, diagnostic?.detail].filter(Boolean).join("\n");

/** The conclusion without the errors that a refusal explains. */
export function despiteRefusals(name: string, conclusion: Conclusion, exit: Exit, aftermath: Aftermath): Conclusion {
  if (exit.code === undefined) return conclusion;
  if (!aftermath.hasStarted) {
    const note = "Its confinement could not be set up, so it has not run. `overseer-mcp doctor` tries the means.";
    return { end: "unfit", note, lastLines: failureExcerpt(exit.lines) };
  }
  if (conclusion.end === "passed") {
    // Many suites skip the tests that need a database if they cannot reach it.
    const seen = conclusion.tests?.skipped ? aftermath.refusalsSeen() : [];
    return withDoubt(
      name,
      conclusion,
      seen.filter(({ allow }) => allow === "network"),
    );
  }
  if (conclusion.end === "unfit" && exit.code === 0) return conclusion;
  const { errors = [] } = conclusion;
  const texts = [...new Set(errors.map(textOf))].filter(Boolean);
  const inOutput = aftermath.refusalsIn([...exit.lines, ...texts].join("\n"));
  if (inOutput.length === 0) return withDoubt(name, conclusion, aftermath.refusalsSeen());
  const byText = new Map(texts.slice(0, MAX_TEXTS).map((text) => [text, aftermath.refusalsIn(text)]));
  const explained = [...byText.values()].flat();
  const others = errors.filter((error) => textOf(error) !== "" && byText.get(textOf(error))?.length === 0);
  const { note, cure } = wordsOn(name, explained.length > 0 ? explained : inOutput);
  if (others.length === 0) return { end: "unfit", note, cure, isConfinedOut: true };
  // Only the output speaks of the refusal, so these may be errors all the same.
  if (explained.length === 0) return withDoubt(name, conclusion, inOutput);
  return { ...conclusion, errors: others, hasGap: true, note, cure };
}
