// How each check stands, for a list or a live display. Nothing is run for it.

import * as v from "valibot";
import type { Checker } from "../checker.ts";

export type CheckState = v.InferOutput<typeof CheckState>;
export const CheckState = v.object({
  name: v.string(),
  state: v.picklist(["waiting", "running", "passes", "fails", "stale"]),
  when: v.string(),
  /** That of its latest run; while it runs, the time so far. */
  durationMs: v.optional(v.number()),
});

export function statesOf({ checks }: Checker): CheckState[] {
  return checks.all.map((check) => {
    const own = { name: check.name, when: checks.whenOf(check), durationMs: checks.durationOf(check) };
    const running = checks.runOf(check);
    if (running?.run.task) return { ...own, state: "running", durationMs: Date.now() - running.run.task.startedAt };
    if (running || checks.trials.includes(check)) return { ...own, state: "waiting", durationMs: undefined };
    if (checks.passedAt(check) !== undefined) return { ...own, state: "passes" };
    return { ...own, state: checks.hasFailed(check) ? "fails" : "stale" };
  });
}
