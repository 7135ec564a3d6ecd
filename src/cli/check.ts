import process from "node:process";
import { QUIET_MS } from "../builds/timing.ts";
import { Trackers } from "../builds/trackers.ts";
import { Check, overall, tasksOf } from "../check/check.ts";
import { checkJson, diagnosticLine, worthTelling } from "../check/report.ts";
import { optionalUrl } from "../tasks/http.ts";
import { label } from "../tasks/select.ts";
import { usersHost } from "./hosts.ts";
import { type ShellFlags, signal } from "./options.ts";
import { EXIT, oneLine, print, tell } from "./terminal.ts";

export async function checkCommand(
  changed: string[],
  flags: ShellFlags & { url?: string; timeout: number },
): Promise<number> {
  const cwd = process.cwd();
  const url = optionalUrl(flags.url, "--url");
  const host = await usersHost(flags);
  const request = { cwd, changed, url, timeoutMs: flags.timeout * 1000, patienceMs: QUIET_MS, heedsStrangers: true };
  const findings = await new Check(host, new Trackers(host), request, signal).run(await tasksOf(host, cwd));
  if (flags.json) await print([JSON.stringify(checkJson(findings))]);
  for (const { task, ok, state, diagnostics } of flags.json ? [] : worthTelling(findings)) {
    const untold = {
      building: "is still building",
      exited: `had exited with code ${task.exitCode}`,
      fresh: "does not tell",
      standing: "",
    };
    await tell(`Task ${oneLine(label(task))} ${ok === null ? untold[state] : ok ? "passes" : "fails"}.`);
    await print(diagnostics.map((diagnostic) => oneLine(diagnosticLine(diagnostic))));
  }
  const ok = overall(findings);
  return ok === null ? EXIT.untold : ok ? EXIT.ok : EXIT.failed;
}
