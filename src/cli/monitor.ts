import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import { claimForMonitor } from "../alerts/told.ts";
import { changesOf, troubleBetween } from "../alerts/trouble.ts";
import { belongsTo } from "../checkout.ts";
import { usersProcesses } from "../hosts/ps.ts";
import { Scope } from "../scope.ts";
import type { Task, TaskHost } from "../tasks/host.ts";
import { usersHost } from "./hosts.ts";
import type { ShellFlags } from "./options.ts";
import { EXIT, print } from "./terminal.ts";

const RETRY_MS = 2000;
// A client starts its monitor through a shell or two.
const MAX_ANCESTORS = 4;

interface Monitor {
  /** What went wrong before this time is old news. */
  since: number;
  ancestors: number[];
}

async function ancestors(): Promise<number[]> {
  const parents = new Map((await usersProcesses()).map(({ pid, ppid }) => [pid, ppid]));
  const found: number[] = [];
  for (let pid = process.ppid; pid > 0 && found.length < MAX_ANCESTORS; pid = parents.get(pid) ?? 0) found.push(pid);
  return found;
}

async function follow(host: TaskHost, { id, run, end }: Task, monitor: Monitor, signal: AbortSignal): Promise<void> {
  const report = async (before: Task | undefined, now: Task): Promise<void> => {
    const trouble = await troubleBetween(host, before, now);
    if (trouble && (await claimForMonitor(host, trouble.key, monitor.ancestors)))
      await print([`overseer-mcp: ${trouble.text}. Read it with overseer_tail {"task": ${id}}.`]);
  };
  // A task's own times are whole seconds.
  const { task, runTime, ending } = await host.next(id, { run, from: { offset: end.offset }, revision: -1 }, signal);
  if ((ending?.time ?? runTime) >= monitor.since) {
    // An agent that was waiting on the task sees it in its reply first.
    await sleep(RETRY_MS / 2, undefined, { signal });
    await report(undefined, task);
  }
  for await (const [before, now] of changesOf(host, task, signal)) await report(before, now);
}

/** Follows the agents' tasks of this checkout until the host goes away. */
async function watch(host: TaskHost, monitor: Monitor): Promise<void> {
  const scope = new Scope();
  const followed = new Set<number>();
  try {
    for (let revision = -1; ; ) {
      revision = await host.nextList(revision, scope.signal);
      for (const task of await host.list()) {
        if (followed.has(task.id) || task.owner === "user" || !belongsTo(process.cwd(), task.cwd)) continue;
        followed.add(task.id);
        follow(host, task, monitor, scope.signal).catch(() => followed.delete(task.id));
      }
    }
  } finally {
    scope.close();
  }
}

/** Prints a line for each crash, for a client that wakes its agent on every line. It never starts a supervisor. */
export async function monitorCommand(flags: ShellFlags): Promise<number> {
  const { ppid } = process;
  // It has nothing to print for hours, so a broken pipe would not tell it that the client has gone.
  setInterval(() => process.ppid !== ppid && process.exit(EXIT.ok), RETRY_MS);
  const monitor = { since: performance.timeOrigin, ancestors: await ancestors() };
  for (; ; await sleep(RETRY_MS)) {
    const host = await usersHost(flags, { visits: true, quiet: true }).catch(() => undefined);
    if (!host || host.kind === "local") continue;
    await watch(host, monitor).catch(() => host.close());
  }
}
