import { MAX_LISTED } from "../builds/index.ts";
import { rebased } from "../diagnostics/rebase.ts";
import { hasResult, type RunRecord } from "./record.ts";
import type { Workplace } from "./workplace.ts";

/** Gives Neovim a run's errors, for its notice and its quickfix list. `cwd` is the task's directory. */
export async function tellEditor(place: Workplace, run: RunRecord, cwd: string): Promise<void> {
  const { taskId, errors = [], warnings = [] } = run.output ?? {};
  if (taskId === undefined || run.end === "cancelled") return;
  const { editor } = await place.host();
  const diagnostics = [...errors.flatMap(({ diagnostic }) => diagnostic ?? []), ...warnings].slice(0, MAX_LISTED);
  const isWell = run.end === "passed" && run.kind === "whole";
  const state = isWell ? "well" : hasResult(run) && errors.length > 0 ? "failing" : "untold";
  await editor?.report(taskId, state, rebased(diagnostics, place.home, cwd)).catch(() => {});
}
