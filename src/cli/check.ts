import process from "node:process";
import { check } from "../checker/check.ts";
import {
  checkJson,
  diagnosticLine,
  noteOn,
  type Report,
  type Row,
  reportNote,
  type Spelling,
} from "../checker/report.ts";
import type { Diagnostic } from "../diagnostics/diagnostics.ts";
import { optionalUrl } from "../tasks/http.ts";
import { label } from "../tasks/select.ts";
import { checkerFor, usersHost } from "./hosts.ts";
import { type ShellFlags, signal } from "./options.ts";
import { EXIT, oneLine, print, tell } from "./terminal.ts";

const SHELL_CALL: Spelling = (verb, id) => `overseer-mcp ${verb} ${id}`;

const indented = (text = ""): string[] => (text === "" ? [] : text.split("\n").map((line) => `    ${oneLine(line)}`));

function linesOf(diagnostic: Diagnostic): string[] {
  const { test, detail } = diagnostic;
  return [oneLine(diagnosticLine(diagnostic)), ...indented(test && `in test ${test}`), ...indented(detail)];
}

function verdictOn({ id = 0, name, ok, state, exitCode }: Row): string {
  const untold = state === "exited" ? `had exited with code ${exitCode}` : "has no verdict";
  return `Task ${label({ id, name })} ${ok === null ? untold : ok ? "passes" : "fails"}.`;
}

async function show(report: Report): Promise<void> {
  for (const row of report.rows) {
    await tell(
      oneLine([verdictOn(row), noteOn(row, SHELL_CALL)].filter(Boolean).join(" ")),
      ...indented(row.lastLines),
    );
    await print(row.diagnostics.flatMap(([, diagnostic]) => linesOf(diagnostic)));
  }
  const note = reportNote(report);
  if (note) await tell(oneLine(note));
}

export async function checkCommand(
  changed: string[],
  flags: ShellFlags & { url?: string; timeout: number },
): Promise<number> {
  const url = optionalUrl(flags.url, "--url");
  const host = await usersHost(flags);
  const wanted = { cwd: process.cwd(), changed, url, timeoutMs: flags.timeout * 1000 };
  const report = await check(host, checkerFor(host, flags), wanted, signal);
  await (flags.json ? print([JSON.stringify(checkJson(report))]) : show(report));
  return report.ok === null ? EXIT.untold : report.ok ? EXIT.ok : EXIT.failed;
}
