// What to show of a failure that has no place.

import { clip } from "../output/budget.ts";
import { lastDrawn, showsFailure } from "./failure-lines.ts";

const MAX_LINES = 10;
const MAX_CHARS = 500;

/** The lines of a failed run's clean output that say the cause. */
export function failureExcerpt(lines: string[]): string {
  const shown = lines.filter((line) => line !== "" && !/^\s+(?:at |\d+: )/.test(line));
  const first = shown.findIndex((line) => showsFailure(lastDrawn(line), false));
  const isEarly = first >= 0 && first < shown.length - MAX_LINES;
  const kept = isEarly ? [...shown.slice(first, first + 5), "…", ...shown.slice(-4)] : shown.slice(-MAX_LINES);
  return clip(kept.join("\n"), MAX_CHARS);
}
