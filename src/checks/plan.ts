// Decides which run of a check comes next. It has no clock and does no I/O.

import { digest } from "../digest.ts";
import type { Check } from "./config.ts";
import type { Part } from "./likely/part.ts";
import { hasResult, type RunRecord, type RunRequest } from "./record.ts";
import type { Selection } from "./runners/runner.ts";
import { type Failing, standingOf } from "./standing.ts";
import { QUICK_MS } from "./usual-time.ts";

const MAX_VOIDS = 2;
const MAX_RETRIED_FILES = 3;
const WHOLE: RunRequest = { kind: "whole" };

export type When = NonNullable<Check["when"]>;

/** What a caller wants to know of a check. */
export interface Wish {
  /** `likely` stops before the whole command. */
  depth: "likely" | "whole";
  askedAt: number;
  /** A run that did not pass may have its cause outside the checkout. Once received, it counts only if it ended after this. */
  retriesBefore: number;
  /** No earlier result is reused. */
  isRerun?: boolean;
}

export interface Situation {
  /** The check's runs on the present fingerprint, and those on others. Both begin with the oldest. */
  runs: RunRecord[];
  earlier: RunRecord[];
  /** Its likely parts, in their order. */
  parts: Part[];
  /** For a retry after a whole run. */
  check: Pick<Check, "cmd" | "dir">;
}

export const idOf = (part: Part): string => digest(JSON.stringify(part));

export function whenOf({ when }: Pick<Check, "when">, usualMs: number | undefined): When {
  return when ?? (usualMs !== undefined && usualMs <= QUICK_MS ? "edit" : "finish");
}

/** How far a check is run on an occasion. Being slow never keeps it from running: only the user's `when` does. */
export function depthOn(
  occasion: When,
  check: Pick<Check, "when">,
  usualMs: number | undefined,
): Wish["depth"] | undefined {
  const when = whenOf(check, usualMs);
  if (occasion === "ask" || when === "edit") return "whole";
  if (occasion === "finish") return when === "finish" ? "whole" : undefined;
  return check.when === undefined ? "likely" : undefined;
}

export function stillCounts(
  { end, at, endedAt, output }: RunRecord,
  { askedAt, retriesBefore, isRerun }: Wish,
): boolean {
  if (isRerun && at < askedAt) return false;
  if (end === "passed" || endedAt >= askedAt) return true;
  return output !== undefined && !(output.isReceived && endedAt < retriesBefore);
}

function retryOf(failing: Failing[], { cmd, dir }: Situation["check"]): RunRequest {
  const { run } = failing[0] as Failing;
  const names = new Map<string, string[]>();
  for (const { fault, test } of failing.filter((one) => one.run === run))
    names.set(fault.file, [...(names.get(fault.file) ?? []), test ?? ""]);
  const only: Selection = [...names].slice(0, MAX_RETRIED_FILES).map(([file, some]) => ({ file, names: some }));
  const own = { only, covers: only.map(({ file }) => file), label: "the tests that failed" };
  return { kind: "retry", part: { cmd, dir, ...run.output?.request.part, ...own } };
}

/** Undefined once the wish is met, or cannot be. */
export function plan({ runs, earlier, parts, check }: Situation, wish: Wish): RunRequest | undefined {
  const since = [...earlier, ...runs].filter(({ endedAt }) => endedAt >= wish.askedAt);
  const isHopeless = since.some(({ kind, end }) => kind === "whole" && (end === "unfit" || end === "killed"));
  if (isHopeless || since.filter(({ end }) => end === "void").length >= MAX_VOIDS) return undefined;
  const tried = runs.filter((run) => run.end !== "void" && run.end !== "cancelled" && stillCounts(run, wish));
  const isTried = (run: RunRecord): boolean => tried.includes(run);
  const lastWhole = tried.findLast(({ kind }) => kind === "whole");
  if (lastWhole && !hasResult(lastWhole)) return undefined;

  const { whole, toRetry, toRepeat } = standingOf(runs, earlier);
  const doubtful = toRetry.filter(({ run }) => isTried(run));
  if (doubtful.length > 0) return retryOf(doubtful, check);
  const repeat = toRepeat.find(({ run }) => isTried(run))?.run.output?.request;
  if (repeat && (repeat.kind === "part" || wish.depth === "whole")) return repeat;
  if (whole && isTried(whole))
    return whole.output?.rest?.cmd && wish.depth === "whole" ? { kind: "whole", after: whole } : undefined;

  const part = parts.find((one) => !tried.some((run) => run.part === idOf(one)));
  if (part && !wish.isRerun) return { kind: "part", part };
  return wish.depth === "whole" ? WHOLE : undefined;
}
