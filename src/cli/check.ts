import { resolve } from "node:path";
import process from "node:process";
import { checkJson, noteOn, type Report, type Row, reportNote, type Spelling } from "../checker/report.ts";
import { checkoutOf } from "../checkout.ts";
import { hasChecks } from "../checks/config.ts";
import { check, checkStates } from "../daemon/requests.ts";
import type { Diagnostic } from "../diagnostics/diagnostics.ts";
import { diagnosticLine } from "../diagnostics/line.ts";
import { shellLine } from "../output/shell.ts";
import { optionalUrl } from "../tasks/http.ts";
import { label } from "../tasks/select.ts";
import { checkerFor, forChecks, usersHost } from "./hosts.ts";
import { stateRow, widthOf, withLiveRows } from "./live-rows.ts";
import { MAX_SECONDS, type ShellFlags, signal } from "./options.ts";
import { EXIT, oneLine, print, tell } from "./terminal.ts";

export const WAIT_SECONDS = 30;
const SHELL_CALL: Spelling = (verb, id) => `overseer-mcp ${verb} ${id}`;

export const indented = (text = ""): string[] =>
  text === "" ? [] : text.split("\n").map((line) => `    ${oneLine(line)}`);

export function linesOf(diagnostic: Diagnostic): string[] {
  const { test, detail, more_tests } = diagnostic;
  return [
    oneLine(diagnosticLine(diagnostic)),
    ...indented(test && `in test ${test}${more_tests ? ` and ${more_tests} more` : ""}`),
    ...indented(detail),
  ];
}

function verdictOn({ id = 0, name, check, ok, state, exitCode, reused }: Row): string {
  const untold = state === "exited" ? `had exited with code ${exitCode}` : "has no verdict";
  const subject = check === undefined ? `Task ${label({ id, name })}` : `Check ${check}`;
  return `${subject} ${ok === null ? untold : ok ? "passes" : "fails"}${reused ? ", as nothing has changed" : ""}.`;
}

async function showSuggested({ suggested }: Report): Promise<void> {
  if (!suggested) return;
  const rows = suggested.map(
    ({ name, cmd, cwd }) =>
      `  ${name.padEnd(widthOf(suggested))}  ${shellLine(cmd)}${cwd === "." ? "" : `  (in ${cwd})`}`,
  );
  await tell("No check is on. `overseer-mcp checks on` turns these on:", ...rows.map(oneLine));
}

/** `rows` has the checks' states, which a terminal gets in place of a sentence for each that passes. */
async function show(report: Report, rows: string[]): Promise<void> {
  await tell(...rows);
  for (const row of report.rows) {
    const sentence = oneLine([verdictOn(row), noteOn(row, SHELL_CALL)].filter(Boolean).join(" "));
    if (!(rows.length > 0 && row.check && row.ok)) await tell(sentence, ...indented(row.lastLines));
    await print([...row.diagnostics.map(([, diagnostic]) => diagnostic), ...(row.oldWarnings ?? [])].flatMap(linesOf));
  }
  const note = reportNote(report, "");
  if (note) await tell(oneLine(note.trim()));
  await showSuggested(report);
}

/** git gives the hooks of a commit its index, by a path from the top of the checkout. */
function commitsIndex(cwd: string): string | undefined {
  const [given, top] = [process.env.GIT_INDEX_FILE, checkoutOf(cwd)];
  return given && top ? resolve(top, given) : undefined;
}

export async function checkCommand(
  changed: string[],
  given: ShellFlags & { url?: string; timeout?: number; rerun?: boolean },
): Promise<number> {
  const cwd = process.cwd();
  const url = optionalUrl(given.url, "--url");
  const areChecksOn = hasChecks(cwd);
  const flags = forChecks(given);
  const host = await usersHost(flags);
  const { timeout, rerun, json } = given;
  const limits = { timeoutMs: (timeout ?? WAIT_SECONDS) * 1000, checksTimeoutMs: (timeout ?? MAX_SECONDS) * 1000 };
  const link = checkerFor(host, flags);
  const asked = check(host, link, { cwd, changed, url, rerun, index: commitsIndex(cwd), ...limits }, signal);
  const isLive = areChecksOn && !json && process.stderr.isTTY;
  const report = await (areChecksOn && !json ? withLiveRows(link, asked, true) : asked);
  const states = isLive ? await checkStates(link, false, signal) : [];
  await (json
    ? print([JSON.stringify(checkJson(report))])
    : show(
        report,
        states.map((one) => stateRow(one, widthOf(states))),
      ));
  return report.ok === null ? EXIT.untold : report.ok ? EXIT.ok : EXIT.failed;
}
