import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import { changesOf, SHOWN, troubleBetween } from "../alerts/trouble.ts";
import { belongsTo } from "../checkout.ts";
import { Scope } from "../scope.ts";
import type { Task, TaskHost } from "../tasks/host.ts";
import { usersHost } from "./hosts.ts";
import type { ShellFlags } from "./options.ts";
import { EXIT, print } from "./terminal.ts";

const RETRY_MS = 2000;

async function report(host: TaskHost, before: Task | undefined, now: Task): Promise<void> {
  const trouble = now.owner === "user" ? undefined : await troubleBetween(host, before, now);
  // An agent that was waiting on the task has seen it in its reply.
  if (!trouble || (await host.remember(SHOWN)).includes(trouble.key)) return;
  await print([`overseer-mcp: ${trouble.text}. Read it with overseer_tail {"task": ${now.id}}.`]);
}

/** Follows the agents' tasks of this checkout until the host goes away. What went wrong before `since` is old news. */
async function watch(host: TaskHost, since: number): Promise<void> {
  const scope = new Scope();
  const followed = new Set<number>();
  const follow = async (task: Task): Promise<void> => {
    if ((task.timeStart ?? 0) * 1000 > since) await sleep(RETRY_MS / 2).then(() => report(host, undefined, task));
    for await (const [before, now] of changesOf(host, task, scope.signal)) await report(host, before, now);
  };
  try {
    for (let revision = -1; ; ) {
      revision = await host.nextList(revision, scope.signal);
      for (const task of await host.list()) {
        if (followed.has(task.id) || task.owner === "user" || !belongsTo(process.cwd(), task.cwd)) continue;
        followed.add(task.id);
        follow(task).catch(() => followed.delete(task.id));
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
  for (let since = Date.now(); ; await sleep(RETRY_MS)) {
    const host = await usersHost(flags, { visits: true, quiet: true }).catch(() => undefined);
    if (!host || host.kind === "local") continue;
    await watch(host, since).catch(() => host.close());
    since = Date.now();
  }
}
