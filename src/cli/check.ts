import process from "node:process";
import { Trackers } from "../builds/trackers.ts";
import { QUIET_MS } from "../builds/verdict/timing.ts";
import { Check, type Finding, overall, tasksOf } from "../checker/check.ts";
import { checkJson, diagnosticLine, NO_VERDICT, noteOn, worthTelling } from "../checker/report.ts";
import { optionalUrl } from "../tasks/http.ts";
import { label } from "../tasks/select.ts";
import { usersHost } from "./hosts.ts";
import { type ShellFlags, signal } from "./options.ts";
import { EXIT, oneLine, print, tell } from "./terminal.ts";

async function show(findings: Finding[]): Promise<void> {
  if (findings.length === 0) await tell(NO_VERDICT);
  for (const found of findings) {
    const { task, ok, state, diagnostics } = found;
    const untold = state === "exited" ? `had exited with code ${task.exitCode}` : "has no verdict";
    const verdict = `Task ${label(task)} ${ok === null ? untold : ok ? "passes" : "fails"}.`;
    const note = noteOn(found, `overseer-mcp tail ${task.id}`);
    await tell(oneLine(note ? `${verdict} ${note}` : verdict));
    await print(diagnostics.map((diagnostic) => oneLine(diagnosticLine(diagnostic))));
  }
}

export async function checkCommand(
  changed: string[],
  flags: ShellFlags & { url?: string; timeout: number },
): Promise<number> {
  const cwd = process.cwd();
  const url = optionalUrl(flags.url, "--url");
  const host = await usersHost(flags);
  const request = { cwd, changed, url, timeoutMs: flags.timeout * 1000, patienceMs: QUIET_MS, heedsStrangers: true };
  const findings = await new Check(host, new Trackers(host), request, signal).run(await tasksOf(host, cwd));
  await (flags.json ? print([JSON.stringify(checkJson(findings))]) : show(worthTelling(findings)));
  const ok = overall(findings);
  return ok === null ? EXIT.untold : ok ? EXIT.ok : EXIT.failed;
}
