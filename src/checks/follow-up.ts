// The runs that follow a failed whole run: its failing tests alone, and the steps that it did not reach.

import { keysOf } from "../blame/error-id.ts";
import type { Environment } from "../tasks/environment.ts";
import { anatomyOf } from "./anatomy.ts";
import { type Conclusion, conclude, type Evidence } from "./conclude.ts";
import type { Check } from "./config.ts";
import type { Part } from "./likely/part.ts";
import { keysIn, REST_CODES, type RunRecord, type RunRequest } from "./record.ts";
import { sumOfCounts } from "./reports.ts";

// A runner of workspaces knows only some of a task's inputs, and what it takes from its cache leaves no report.
export const WITHOUT_CACHE = { TURBO_FORCE: "true", NX_SKIP_NX_CACHE: "true" };

export type Work = Pick<Part, "cmd" | "dir" | "env" | "only">;

/** What to run for a request. Undefined for tests that cannot be run alone, in a check that is too slow to repeat. */
export async function workFor(
  home: string,
  { check, request: { kind, part, after }, env }: { check: Check; request: RunRequest; env: Environment },
  isQuick: boolean,
): Promise<Work | undefined> {
  const rest = after?.output?.rest?.cmd;
  const whole = { cmd: rest ?? check.cmd, dir: rest ? "." : check.dir, env: WITHOUT_CACHE };
  if (!part) return whole;
  if (kind !== "retry" || part.cmd !== check.cmd) return part;
  // The check's own command may fail before its tests, or store their pass as that of all.
  const [{ steps, runners }, { commandsOf }, { partsFor }] = await Promise.all([
    anatomyOf(home, check),
    import("./likely/commands.ts"),
    import("./likely/test-parts.ts"),
  ]);
  const [narrowed] = partsFor({ check, steps, runners }, commandsOf({ home, check, env }), part.covers);
  return narrowed ? { ...narrowed, only: part.only } : isQuick ? whole : undefined;
}

/** Adds the errors of a rest to those of the run before it. */
function joined({ output, tests, faults }: RunRecord, rest: Conclusion, isComplete: boolean): Conclusion {
  const known = keysIn({ faults });
  const found = rest.errors ?? [];
  const keys = keysOf(found.map(({ fault }) => fault));
  const further = found.filter((_, index) => !known.has(keys[index] ?? ""));
  return {
    end: "failed",
    errors: [...(output?.errors ?? []), ...further],
    warnings: output?.warnings,
    lastLines: (further.length > 0 ? rest.lastLines : undefined) ?? output?.lastLines,
    tests: sumOfCounts([tests, rest.tests]),
    hasGap: !isComplete || rest.hasGap,
    note: rest.note,
  };
}

/** A run's conclusion, which for a whole run has what its failure has kept from running. */
export async function concludeWithRest(evidence: Evidence, check: Check): Promise<Conclusion> {
  const { home, request, anatomy, exit, report } = evidence;
  const hasRestPassed = request.after !== undefined && exit.code === REST_CODES.passed;
  const passed = { ...exit, code: 0, scrape: () => [] };
  const conclusion = conclude(hasRestPassed ? { ...evidence, exit: passed } : evidence);
  const { end, errors = [] } = conclusion;
  if (request.after && end !== "killed") {
    const isComplete =
      end !== "unfit" && exit.code !== REST_CODES.stopped && request.after.output?.rest?.isAll === true;
    return joined(request.after, conclusion, isComplete);
  }
  if (request.kind !== "whole" || end !== "failed" || exit.code === 0 || anatomy.steps.length < 2) return conclusion;
  const { restOf } = await import("./rest.ts");
  const rest = restOf({ home, check, runners: anatomy.runners, report, errors });
  return rest ? { ...conclusion, rest, hasGap: true } : conclusion;
}
