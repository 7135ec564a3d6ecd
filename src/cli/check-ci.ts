// `check --ci`. Nobody can read a run's task afterwards, so the output of one that has not passed goes into the log.

import process from "node:process";
import { checkJson, type Row } from "../checker/report.ts";
import { type CiRun, runInPipeline } from "../checks/ci.ts";
import { SAVED_FILE } from "../checks/saved/format.ts";
import { suggestChecks } from "../checks/suggestions.ts";
import { checkoutFor } from "../daemon/requests.ts";
import { onePerCause } from "../diagnostics/causes.ts";
import { failureExcerpt } from "../diagnostics/excerpt.ts";
import { rebased } from "../diagnostics/rebase.ts";
import { UserError } from "../errors.ts";
import { LocalHost } from "../hosts/local/host.ts";
import { shellLine } from "../output/shell.ts";
import { Scope } from "../scope.ts";
import { checkTitle } from "../tasks/check-task.ts";
import { variablesOf } from "../tasks/environment.ts";
import { indented, linesOf } from "./check.ts";
import { duration } from "./live-rows.ts";
import type { ShellFlags } from "./options.ts";
import { complain, EXIT, oneLine, print, tell } from "./terminal.ts";

const MAX_LINES = 1000;

function rowOf({ check: { name }, conclusion, exit }: CiRun, home: string): Row {
  const { end, errors = [], note, cure, lastLines, tests } = conclusion;
  const placed = rebased(onePerCause(errors.flatMap(({ diagnostic }) => diagnostic ?? [])), home, process.cwd());
  const placeless = errors.flatMap(({ diagnostic, test, message }) =>
    diagnostic || !message ? [] : [test, message].filter(Boolean).join(": "),
  );
  return {
    name: checkTitle(name),
    check: name,
    state: "fresh",
    ok: end === "passed" ? true : end === "failed" ? false : null,
    exitCode: exit?.code,
    diagnostics: placed.map((diagnostic) => [0, diagnostic]),
    note: [note, cure].filter(Boolean).join(" ") || undefined,
    lastLines: placeless.length > 0 ? failureExcerpt(placeless) : lastLines,
    tests,
  };
}

async function show({ exit }: CiRun, { check, ok, note, tests, diagnostics }: Row): Promise<void> {
  const lines = ok ? [] : (exit?.lines ?? []);
  const cut = lines.length > MAX_LINES ? [`    [${lines.length - MAX_LINES} earlier lines left out]`] : [];
  const counts = Object.entries(tests ?? {}).flatMap(([status, count]) => (count > 0 ? `${count} ${status}` : []));
  const figures = exit ? ` (${[duration(exit.ms), ...counts].join(", ")})` : "";
  const verdict = ok === null ? "has no verdict" : ok ? "passes" : "fails";
  await tell(...cut, ...indented(lines.slice(-MAX_LINES).join("\n")));
  await print([
    oneLine(`${check}: ${verdict}${figures}. ${note ?? ""}`.trim()),
    ...diagnostics.flatMap(([, diagnostic]) => linesOf(diagnostic)),
  ]);
}

function summaryOf(rows: Row[]): string {
  const part = (label: string, wanted: Row["ok"]): string[] => {
    const names = rows.filter(({ ok }) => ok === wanted).map(({ check }) => check);
    return names.length > 0 ? [`${label}: ${names.join(", ")}.`] : [];
  };
  return [...part("Fails", false), ...part("Not checked", null), ...part("Passes", true)].join(" ");
}

export async function checkCiCommand(
  files: string[],
  { json, timeout, url }: ShellFlags & { timeout?: number; url?: string },
): Promise<number> {
  if (files.length > 0 || url !== undefined)
    throw new UserError("--ci runs every check whole and follows no task, so it takes no file and no --url.");
  const home = checkoutFor(process.cwd());
  const { suggestions, problems, isSaved } = await suggestChecks(home);
  // A file that cannot be read may hold a check, which would then pass unseen.
  if (problems.length > 0) throw new UserError(oneLine(problems.join(" ")));
  if (suggestions.length === 0) {
    const cause = isSaved ? `${SAVED_FILE} has no check` : `there is no ${SAVED_FILE}, and no check is suggested`;
    await complain(`${cause}. Turn some on with \`overseer-mcp checks add\`, and commit what \`checks save\` writes.`);
  }

  const scope = new Scope();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, scope.close);
  let stop = "It was interrupted.";
  if (timeout !== undefined) {
    scope.after(timeout * 1000, () => {
      stop = `It had not ended within --timeout ${timeout}, which is for all checks together.`;
      scope.close();
    });
  }
  const pipeline = { home, host: new LocalHost(), env: variablesOf(process.env) };
  const rows: Row[] = [];
  for (const check of suggestions) {
    await tell(oneLine(`$ ${shellLine(check.cmd)}${check.dir === "." ? "" : `  (in ${check.dir})`}`));
    const ended = scope.signal.aborted ? undefined : await runInPipeline(pipeline, check, scope.signal);
    const isStopped = !ended || (scope.signal.aborted && ended.exit?.code === undefined);
    const run: CiRun = isStopped ? { check, conclusion: { end: "cancelled", note: stop } } : ended;
    const row = rowOf(run, home);
    rows.push(row);
    if (!json) await show(run, row);
  }
  await pipeline.host.close();
  const ok = rows.length > 0 && rows.every((row) => row.ok);
  const worstFirst = rows.toSorted((a, b) => Number(a.ok ?? 0.5) - Number(b.ok ?? 0.5));
  if (json) await print([JSON.stringify({ ...checkJson({ ok, rows: worstFirst, unchecked: [] }), note: undefined })]);
  else if (rows.length > 1) await print(["", summaryOf(rows)]);
  return ok ? EXIT.ok : EXIT.failed;
}
