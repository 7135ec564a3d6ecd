import type { Diagnostic } from "../diagnostics/diagnostics.ts";
import { clip } from "../output/budget.ts";
import { type Finding, overall } from "./check.ts";

const MAX_TASKS = 20;
const MAX_DIAGNOSTICS = 20;
export const NO_VERDICT = "No task of this checkout has a verdict on that. Start a watcher, or run the check yourself.";

const rank = ({ ok, state }: Finding): number =>
  ok === false ? 0 : state === "building" ? 1 : state === "exited" ? 4 : ok ? 2 : 3;

/** Those with something to say, failing ones first. */
export function worthTelling(findings: Finding[]): Finding[] {
  return findings.filter(({ ok, state }) => ok !== null || state !== "standing").sort((a, b) => rank(a) - rank(b));
}

/** `readCall` is how the caller reads a task. */
export function noteOn({ ok, state, task, diagnostics, note }: Finding, readCall: string): string | undefined {
  if (state === "building") return note ?? "It is still building. Check again.";
  if (state === "exited" && task.exitCode) return "It had exited before the edit. Restart it for a verdict.";
  if (ok === false && !diagnostics.some(({ severity }) => severity === "error")) return `Read it with ${readCall}.`;
  return state === "fresh" && ok === null ? (note ?? "Its output does not tell. For a dev server, pass url.") : note;
}

export function checkJson(findings: Finding[]): Record<string, unknown> {
  const told = worthTelling(findings);
  let room = MAX_DIAGNOSTICS;
  const tasks = told.slice(0, MAX_TASKS).map((found) => {
    const { task, ok, diagnostics } = found;
    const shown = diagnostics.slice(0, room);
    room -= shown.length;
    const more = diagnostics.length - shown.length || undefined;
    return {
      id: task.id,
      name: clip(task.name, 100),
      ok,
      diagnostics: shown,
      more_diagnostics: more,
      exit_code: task.exitCode,
      note: noteOn(found, `overseer_tail {"task": ${task.id}}`),
    };
  });
  const isCut = tasks.some(({ more_diagnostics }) => more_diagnostics) || told.length > MAX_TASKS;
  const nothing = told.length === 0 ? NO_VERDICT : undefined;
  return {
    ok: overall(findings),
    tasks,
    more_tasks: Math.max(0, told.length - MAX_TASKS) || undefined,
    note: isCut ? "overseer_await_build has the rest of a task's diagnostics." : nothing,
  };
}

export function diagnosticLine({ file, line, column, severity, message }: Diagnostic): string {
  return `${file}:${line}:${column ?? 1}: ${severity}: ${message}`;
}
