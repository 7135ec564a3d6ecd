// Runs a command once, as a check's task, and gives what it printed and how it ended.

import { existsSync } from "node:fs";
import { GENERAL, Tracker } from "../builds/index.ts";
import { belongsTo } from "../checkout.ts";
import type { Diagnostic } from "../diagnostics/diagnostics.ts";
import { rebased } from "../diagnostics/rebase.ts";
import { withoutLocalGit } from "../edits/git.ts";
import { UserError } from "../errors.ts";
import { findProgram } from "../hosts/local/program.ts";
import { quote } from "../output/budget.ts";
import { shellLine } from "../output/shell.ts";
import { Scope } from "../scope.ts";
import { checkTitle } from "../tasks/check-task.ts";
import { AGENT_DEFAULTS, callersEnvironment, type Environment } from "../tasks/environment.ts";
import { GRACE_MS, type Task, type TaskHost } from "../tasks/host.ts";
import type { Invocation } from "./invocation.ts";
import type { Workplace } from "./workplace.ts";

const LIMIT_MS = 60 * 60_000;
// A run that is given up has nothing to save, and the next one is waiting.
const CANCEL_GRACE_MS = 500;
// A program may read a pipe on its stdin in place of its files, even one that is closed.
const WITHOUT_INPUT = 'exec "$@" </dev/null';
// Linux shares the processor between sessions first, and a task is a session of its own.
const AT_LOW_PRIORITY = '{ echo 10 >/proc/self/autogroup; } 2>/dev/null; exec nice -n 10 "$@" </dev/null';

export interface Job {
  /** The check's, and the command that its task shows. */
  name: string;
  cmd: string[];
  invocation: Invocation;
  isLowPriority: boolean;
}

export interface Exit {
  taskId: number;
  ms: number;
  /** Absent if it was stopped, and `note` then says how. */
  code?: number;
  note?: string;
  /** Its clean output. */
  lines: string[];
  /** Some of that was lost. */
  isLossy: boolean;
  /** The errors and warnings in it, with paths from the top of the checkout. */
  scrape(): Diagnostic[];
  /** The errors that it has printed though it exited with 0, which `scrape` leaves out. */
  logged(): Diagnostic[];
}

/** What a check gets of its caller's environment. */
export function environmentFor(callers: Environment): Environment {
  return { ...withoutLocalGit(callersEnvironment({ kind: "shared" }, callers)), ...AGENT_DEFAULTS, CI: "1" };
}

type Place = Pick<Workplace, "home" | "host">;

/** Without a shell, what follows `&&` would be arguments of the first program, and never run. */
function refuseShellList(cmd: string[]): void {
  const isFind = cmd.some((word) => word.startsWith("-exec"));
  const joint = cmd.find((word) => word === "&&" || word === "||" || (word === ";" && !isFind));
  if (joint === undefined) return;
  const shell = JSON.stringify(["sh", "-c", cmd.map((word) => (word === joint ? word : shellLine([word]))).join(" ")]);
  throw new UserError(`No shell reads its command, so nothing after "${joint}" would run. Use a shell: ${shell}.`);
}

async function start(place: Place, job: Job, signal: AbortSignal): Promise<[TaskHost, Task]> {
  const { name, cmd, invocation } = job;
  const { cwd, env } = invocation;
  refuseShellList(cmd);
  if (!existsSync(cwd)) throw new UserError(`Its directory, ${quote(cwd)}, does not exist.`);
  findProgram(cmd[0] ?? "", cwd, env.PATH ?? "", "the caller's PATH");
  const host = await place.host();
  const earlier = (await host.list()).filter((task) => task.check?.name === name && belongsTo(place.home, task.cwd));
  await Promise.allSettled(earlier.map(({ id }) => host.stop(id, "disposed", GRACE_MS)));
  // The check may have been turned off while it waited for its turn.
  signal.throwIfAborted();
  const { started } = await host.start({
    source: { cmd: ["/bin/sh", "-c", job.isLowPriority ? AT_LOW_PRIORITY : WITHOUT_INPUT, "sh", ...invocation.cmd] },
    check: { name, cmd },
    name: checkTitle(name),
    cwd,
    inherited: env,
    duplicate: "start",
    // So it never outlives the checker, which alone holds it to its time.
    attached: true,
  });
  if (!started) throw new Error("the host started nothing");
  return [host, started];
}

/** It throws if the command cannot be started. An abort of `signal` stops the task. */
export async function execute(
  place: Place,
  job: Job,
  signal: AbortSignal,
  onStart: (taskId: number) => void,
): Promise<Exit> {
  const [host, task] = await start(place, job, signal);
  const [taskId, startedAt] = [task.id, Date.now()];
  onStart(taskId);
  const stopped = (note: string): Exit => ({
    taskId,
    ms: Date.now() - startedAt,
    note,
    lines: [],
    isLossy: false,
    scrape: () => [],
    logged: () => [],
  });
  // Only its end is its verdict, so no watcher is looked for in its output.
  const tracker = new Tracker(host, { rules: GENERAL, wholeRuns: true, allErrors: true, isPatient: true });
  const scope = new Scope(signal);
  scope.after(LIMIT_MS, scope.close);
  void tracker.attach(task);
  try {
    while (!tracker.exit && tracker.task?.run !== task.run + 1) await tracker.bell.next(scope.signal);
    const { wholeRun: build, exit, cwd } = tracker;
    if (!build) return stopped(exit?.error ?? "It was stopped before it had ended.");
    return {
      taskId,
      ms: build.completedAt - build.startedAt,
      code: build.exitCode,
      lines: tracker.linesOf(build),
      isLossy: build.output.dropped > 0 || tracker.missedBytes > 0,
      scrape: () => rebased(tracker.assess(build).diagnostics, cwd, place.home),
      logged: () => rebased(tracker.assess(build).logged ?? [], cwd, place.home),
    };
  } catch (error) {
    if (!scope.signal.aborted) throw error;
    await host.stop(taskId, "stopped", signal.aborted ? CANCEL_GRACE_MS : GRACE_MS).catch(() => {});
    return stopped(signal.aborted ? "It was stopped." : `It was stopped after ${LIMIT_MS / 60_000} minutes.`);
  } finally {
    scope.close();
    tracker.close();
  }
}
