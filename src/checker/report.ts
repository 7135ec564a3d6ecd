// The answer to `overseer_check` and `check`.

import * as v from "valibot";
import { TestCounts } from "../checks/record.ts";
import type { Diagnostic } from "../diagnostics/diagnostics.ts";
import { clip, listSome, quote } from "../output/budget.ts";

const MAX_TASKS = 20;
const MAX_DIAGNOSTICS = 20;
const MAX_FLAKY = 10;
const MAX_UNCHECKED = 10;
const NO_VERDICT = "No task of this checkout has a verdict on that.";
const OFFER =
  "If the user agrees that the suggested commands may run after every edit, pass them to overseer_enable_checks.";

const maybeText = v.optional(v.string());
const maybeNumber = v.optional(v.number());
const AnyDiagnostic = v.custom<Diagnostic>((value) => typeof value === "object");

export type Row = v.InferOutput<typeof Row>;
/** A finding, with its paths from the caller's directory. */
const Row = v.object({
  id: maybeNumber,
  name: v.string(),
  check: maybeText,
  state: v.picklist(["fresh", "standing", "building", "exited"]),
  ok: v.nullable(v.boolean()),
  exitCode: maybeNumber,
  /** Errors first, and of those the newest, each with the time at which it was first seen. */
  diagnostics: v.array(v.tuple([v.number(), AnyDiagnostic])),
  /** A shell lists them, and a model gets their count. */
  oldWarnings: v.optional(v.array(AnyDiagnostic)),
  note: maybeText,
  lastLines: maybeText,
  gap: v.optional(v.object({ kind: v.picklist(["died", "failed", "missed", "unchecked"]), file: maybeText })),
  reused: v.optional(v.boolean()),
  isRefused: v.optional(v.boolean()),
  tests: v.optional(TestCounts),
  isPartial: v.optional(v.boolean()),
  flaky: v.optional(v.array(v.string())),
});

export type Report = v.InferOutput<typeof Report> & {
  /** While no check is on. Each `cwd` counts from the caller's directory. */
  suggested?: { name: string; cmd: string[]; cwd: string }[];
};
export const Report = v.object({
  ok: v.nullable(v.boolean()),
  /** Those with something to say, failing ones first. */
  rows: v.array(Row),
  unchecked: v.array(v.string()),
  /** For a commit: the files that were checked otherwise than they are staged. */
  unstaged: v.optional(v.array(v.string())),
  /** Why edits may have gone unseen. */
  blindness: maybeText,
});

/** How a front end spells a call on a task. */
export type Spelling = (verb: "tail" | "restart" | "stop", id: number | undefined) => string;

export const TOOL_CALL: Spelling = (verb, id) => `overseer_${verb} {"task": ${id}}`;

export function noteOn({ id, ok, state, exitCode, diagnostics, note, gap }: Row, call: Spelling): string | undefined {
  const remedy = `Restart it with ${call("restart", id)}, or leave it out with ${call("stop", id)}.`;
  if (state === "building") return note ?? "It is still building. Check again.";
  if (gap?.kind === "missed") {
    return `No build has begun since the edit of ${quote(gap.file ?? "")}. The watcher may have missed it: write the file again, or ${call("restart", id)}.`;
  }
  if (gap?.kind === "died" && ok !== false) return `This watcher has exited. ${remedy}`;
  if (gap?.kind === "failed") return `It failed before the edit, and has not run since. ${remedy}`;
  if (state === "exited" && exitCode) return "It had exited before the edit. Restart it for a verdict.";
  const hasPlace = diagnostics.some(([, { severity }]) => severity === "error");
  if (ok === false && !hasPlace && id !== undefined)
    return [note, `Read it with ${call("tail", id)}.`].filter(Boolean).join(" ");
  return state === "fresh" && ok === null ? (note ?? "Its output does not tell. For a dev server, pass url.") : note;
}

/** What the rows leave unsaid. */
export function reportNote(report: Report, offer: string): string | undefined {
  const { ok, rows, unchecked, unstaged = [], blindness, suggested } = report;
  if (blindness && ok === null) return `Not checked: the edits cannot be found, as ${blindness}.`;
  if (rows.length === 0)
    return suggested
      ? `${NO_VERDICT} ${offer}`
      : `${NO_VERDICT} Start a watcher, or run the check yourself. The user can add one with \`overseer-mcp checks add\`.`;
  if (unstaged.length > 0) {
    return `The commit is not checked: what is staged differs from the working tree in ${listSome(unstaged.map(quote), MAX_UNCHECKED)}. Stage that with \`git add\`, or put it aside with \`git stash --keep-index --include-untracked\`.`;
  }
  if (ok && unchecked.length > 0) return `No check covers ${listSome(unchecked.map(quote), 3)}.`;
  if (unchecked.length === 0 || rows.some(({ state }) => state === "building")) return undefined;
  return `No pass covers the edit of ${listSome(unchecked.map(quote), 3)}. Run what checks it, and ask again.`;
}

export function checkJson(report: Report): Record<string, unknown> {
  const { ok, rows, unchecked } = report;
  const listed = rows.slice(0, MAX_TASKS);
  const newestFirst = listed.flatMap(({ diagnostics }) => diagnostics).sort(([a], [b]) => b - a);
  const chosen = new Set(newestFirst.slice(0, MAX_DIAGNOSTICS));
  const tasks = listed.map((row) => {
    const shown = row.diagnostics.filter((one) => chosen.has(one)).map(([, diagnostic]) => diagnostic);
    return {
      id: row.id,
      name: clip(row.name, 100),
      ok: row.ok,
      diagnostics: shown,
      more_diagnostics: row.diagnostics.length - shown.length || undefined,
      exit_code: row.exitCode,
      note: noteOn(row, TOOL_CALL),
      check: row.check,
      reused: row.reused,
      lastLines: row.lastLines || undefined,
      tests: row.tests,
      partial: row.isPartial,
      flaky: row.flaky?.slice(0, MAX_FLAKY).map((name) => clip(name, 300)),
      more_flaky: Math.max(0, (row.flaky?.length ?? 0) - MAX_FLAKY) || undefined,
      old_warnings: row.oldWarnings?.length,
    };
  });
  const isCut = newestFirst.length > MAX_DIAGNOSTICS || rows.length > MAX_TASKS;
  return {
    ok,
    tasks,
    more_tasks: Math.max(0, rows.length - MAX_TASKS) || undefined,
    note: isCut ? "overseer_await_build has the rest of a task's diagnostics." : reportNote(report, OFFER),
    unchecked: unchecked.length > 0 ? unchecked.slice(0, MAX_UNCHECKED).map((path) => clip(path, 300)) : undefined,
    more_unchecked: Math.max(0, unchecked.length - MAX_UNCHECKED) || undefined,
    suggested: report.suggested,
  };
}
