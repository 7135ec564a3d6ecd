// What to show of a failure that has no place.

import { clip } from "../output/budget.ts";
import { lastDrawn, showsFailure } from "./failure-lines.ts";
import { isFrame } from "./frames.ts";
import { anyOf } from "./patterns.ts";

const MAX_LINES = 10;
const MAX_CHARS = 500;
const MAX_LINE_CHARS = 250;
const LAST_LINES = 3;
const MAX_SEARCHED = 1000;
const GAP = "…";

/** What a wrapper says when its command has failed, which is the same for every cause. */
const EPILOGUE = anyOf(
  "",
  /make(?:\[\d+\])?: (?:\*\*\* \[.*\] Error \d|(?:Leaving|Entering) directory)|collect2: error: ld returned/,
  /npm (?:error|ERR!)(?:$| (?:code|path|command|workspace|location|Lifecycle script|A complete log)\b)|npm (?:warn|notice) /,
  /\bELIFECYCLE\b|ERR_PNPM_RECURSIVE|^error Command failed with exit|^error: script ".*" exited|^info Visit https/,
  /command finished with error|run failed: command +exited|^\s*(?:Tasks|Cached|Time|Failed): {2,}/,
  /^\[ERROR\](?:$| (?:-> )?\[Help \d| To see the full stack| Re-run Maven| For more information| Please refer to)/,
  /^\[Command exited with|^Node\.js v\d|^\* (?:Try:|Get more help)|^Run with --|^> Run with --/,
);
const PROGRESS = /^\[INFO\]|^> \S+@\S+ |^\s*(?:Compiling|Checking|Downloading|Downloaded) \S+ v\d|^[\s=_⎯─-]*$/;

export const isEpilogue = (line: string): boolean => EPILOGUE.test(line);

/** As many of the first lines as fit. */
function fitting(lines: string[], count: number, chars: number): string[] {
  let used = 0;
  return lines.slice(0, count).filter((line) => {
    used += line.length + 1;
    return used <= chars + 1;
  });
}

const lastFitting = (lines: string[], count: number, chars: number): string[] =>
  fitting(lines.slice(-count).reverse(), count, chars).reverse();

/** The lines of a failed run's clean output that say the cause: from the first that shows a failure, and the last. */
export function failureExcerpt(output: string[]): string {
  const isLong = output.length > 2 * MAX_SEARCHED;
  const searched = isLong ? [...output.slice(0, MAX_SEARCHED), ...output.slice(-MAX_SEARCHED)] : output;
  const all = searched.map(lastDrawn).filter((line) => line !== "");
  const telling = all.filter((line) => !isEpilogue(line) && !PROGRESS.test(line) && !isFrame(line));
  const whole = telling.length > 0 ? telling : all;
  const shown = whole.map((line) => clip(line, MAX_LINE_CHARS));
  const ending = lastFitting(shown, MAX_LINES, MAX_CHARS);
  const stated = whole.findIndex((line) => showsFailure(line, false));
  const cause = stated >= 0 ? stated : whole.findIndex((line) => showsFailure(line, true));
  if (cause < 0 || cause >= shown.length - ending.length) return ending.join("\n");
  // Room is kept for the last line, since what showed a failure first may only have been logged.
  const reserved = Math.min(shown.at(-1)?.length ?? 0, MAX_CHARS - MAX_LINE_CHARS - 3) + 3;
  const start = fitting(shown.slice(cause), MAX_LINES - LAST_LINES - 1, MAX_CHARS - reserved);
  const end = lastFitting(shown.slice(cause + start.length), LAST_LINES, MAX_CHARS - start.join("\n").length - 3);
  return [...start, GAP, ...end].join("\n");
}
