import { resolve } from "node:path";
import { clip } from "../output/budget.ts";
import { type Readiness, type RestartRequest, restart, run, SETTLE_MS, send } from "../tasks/control.ts";
import type { Ended, Task } from "../tasks/host.ts";
import { stopAndDismiss } from "../tasks/marks.ts";
import { type Presence, withPresence } from "../tasks/processes.ts";
import { endedJson, rowText, startedJson, statusFields, statusLine, taskJson } from "../tasks/report.ts";
import type { Started } from "../tasks/results.ts";
import { label, selectTask } from "../tasks/select.ts";
import { taskExitCode, waitExitCode } from "./ending.ts";
import { usersHost } from "./hosts.ts";
import { conditions, type ShellFlags, signal, type WaitFlags } from "./options.ts";
import { type Survey, surveySupervisors } from "./supervisors.ts";
import { type Colour, complain, EXIT, oneLine, paint, print, tell } from "./terminal.ts";

export interface RunFlags extends ShellFlags, WaitFlags {
  template?: string;
  param?: Record<string, string>;
  name?: string;
  cwd?: string;
  terminal?: boolean;
  env?: Record<string, string>;
}

const STATUS_COLOURS: Record<Task["status"], Colour> = {
  PENDING: "yellow",
  RUNNING: "cyan",
  SUCCESS: "green",
  FAILURE: "red",
  CANCELED: "yellow",
};

function table(tasks: (Task & Presence)[]): string[] {
  const row = (id: string, status: string, code: string, origin: string, name: string): string =>
    [id.padStart(4), status, code.padStart(4), origin.padEnd(6), name].join("  ");
  const rows = tasks.map((task) => {
    const status = paint(STATUS_COLOURS[task.status], task.status.padEnd(8));
    const origin = task.check ? "check" : taskJson(task).origin;
    const name = oneLine(clip(task.name, 300)) + (task.background.length > 0 ? "  (runs on in the background)" : "");
    return row(String(task.id), status, String(task.exitCode ?? "-"), String(origin), name);
  });
  return rows.length > 0 ? [row("ID", "STATUS  ", "EXIT", "ORIGIN", "NAME"), ...rows] : [];
}

async function listAll({ json }: ShellFlags): Promise<number> {
  const { surveys, problems } = await surveySupervisors();
  const rows = surveys.flatMap(({ pid, checkout, tasks }) =>
    tasks.map((task) => ({ ...taskJson(task), supervisor_pid: pid, checkout })),
  );
  const heading = ({ checkout, pid, tasks }: Survey): string =>
    `${oneLine(checkout)} (supervisor ${pid})${tasks.length === 0 ? ": no tasks" : ""}`;
  if (json) await print([JSON.stringify(rows)]);
  else if (surveys.length + problems.length === 0) await tell("No supervisor is running.");
  else
    await print(
      surveys.flatMap((survey, index) => [...(index > 0 ? [""] : []), heading(survey), ...table(survey.tasks)]),
    );
  const gaps = [...problems, ...surveys.flatMap(({ problem }) => problem ?? [])];
  for (const gap of gaps) await complain(gap);
  return gaps.length > 0 ? EXIT.error : EXIT.ok;
}

export async function listCommand(flags: ShellFlags & { all?: boolean }): Promise<number> {
  if (flags.all) return listAll(flags);
  const host = await usersHost(flags, { visits: true });
  const tasks = await withPresence(host, await host.list());
  if (flags.json) await print([JSON.stringify(tasks.map(taskJson))]);
  else if (tasks.length === 0) await tell("There are no tasks.");
  else await print(table(tasks));
  return EXIT.ok;
}

function readiness(flags: WaitFlags): Readiness {
  return { ...conditions(flags), settleMs: SETTLE_MS, untilExit: flags.timeout !== undefined };
}

async function reportEnd({ survivors, killed, spared }: Ended): Promise<void> {
  if (killed.length > 0) await complain(`these processes needed SIGKILL: ${killed.join(" ")}`);
  for (const { pid, name } of spared)
    await complain(`left ${oneLine(name)} (pid ${pid}) running, as you may be using it`);
  if (survivors.length > 0) await complain(`these processes could not be ended: ${survivors.join(" ")}`);
}

/** Only the id goes to stdout, so that a script can take it. */
async function reportStart(started: Started, wanted: Readiness, json: boolean | undefined): Promise<number> {
  const { task, wait } = started;
  if (json) await print([JSON.stringify(startedJson(started))]);
  else {
    if (started.alreadyRunning) await complain(`task ${oneLine(label(task))} is already running`);
    if (started.duplicateOf) await complain(`task ${started.duplicateOf} runs the same command`);
    if (started.ended) await reportEnd(started.ended);
    const { ports } = started.presence;
    if (ports.length > 0) await complain(`task ${task.id} listens on ${ports.join(" ")}`);
    await tell(statusLine(started), ...started.block.rows.map(rowText));
    await print([String(task.id)]);
  }
  return wait ? waitExitCode(task, wait, wanted) : taskExitCode(task);
}

export async function runCommand(words: string[], flags: RunFlags): Promise<number> {
  const { template, param: params, name, env, terminal } = flags;
  const request = {
    cmd: words.length > 0 ? words : undefined,
    template,
    params,
    name,
    env,
    terminal,
    cwd: resolve(flags.cwd ?? "."),
  };
  const wanted = readiness(flags);
  return reportStart(await run(await usersHost(flags, { starts: true }), request, wanted, signal), wanted, flags.json);
}

export async function restartCommand(
  selector: string,
  flags: ShellFlags & WaitFlags & RestartRequest,
): Promise<number> {
  const wanted = readiness(flags);
  const host = await usersHost(flags);
  return reportStart(await restart(host, await selectTask(host, selector), flags, wanted, signal), wanted, flags.json);
}

export async function stopCommand(selector: string, flags: ShellFlags & { graceMs: number }): Promise<number> {
  const host = await usersHost(flags);
  const task = await selectTask(host, selector);
  const { status, ...ended } = await stopAndDismiss(host, task, flags.graceMs);
  if (flags.json) await print([JSON.stringify({ id: task.id, status, ...endedJson(ended) })]);
  else await tell(`Task ${oneLine(label(task))}: ${status}`);
  await reportEnd(ended);
  return ended.survivors.length > 0 ? EXIT.failed : EXIT.ok;
}

export async function sendCommand(
  selector: string,
  text: string | undefined,
  flags: ShellFlags & WaitFlags & { enter: boolean },
): Promise<number> {
  const wanted = conditions(flags);
  const host = await usersHost(flags);
  const seen = await send(
    host,
    await selectTask(host, selector),
    { text: text ?? "", enter: flags.enter },
    wanted,
    signal,
  );
  const lines = seen.block.rows.map(rowText);
  await print(flags.json ? [JSON.stringify({ id: seen.task.id, ...statusFields(seen), lines })] : lines);
  return seen.wait ? waitExitCode(seen.task, seen.wait, wanted) : EXIT.ok;
}
