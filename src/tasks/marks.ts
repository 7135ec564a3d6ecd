// What clients leave word of in the host, for a checker that may be another process or start later.

import { unlessBusy } from "../errors.ts";
import type { Markers, Stopped, Task, TaskHost } from "./host.ts";
import { secretsIn } from "./secrets.ts";

// Secrets are no field of a task, which is sent with every page of its output. Each member begins with a task's id.
const SECRETS = "secrets";

/** From now on, every verdict on the task goes by these. */
export async function shareMarkers(host: TaskHost, { id }: Task, markers: Markers): Promise<void> {
  const given = Object.entries(markers).filter(([, value]) => value);
  if (given.length > 0) await unlessBusy(host.mark(id, { markers: Object.fromEntries(given) }));
}

/** Stops a task. Its failure then no longer counts against the checkout. */
export async function stopAndDismiss(host: TaskHost, task: Task, graceMs: number): Promise<Stopped> {
  const stopped = await host.stop(task.id, "stopped", graceMs);
  if (stopped.status !== "CANCELED") await unlessBusy(host.mark(task.id, { dismissedRun: task.run }));
  return stopped;
}

/** The values of a task's variables that the hook has to mask, though its own environment may lack them. */
export async function shareSecrets(host: TaskHost, { id }: Task, env: Record<string, string> = {}): Promise<void> {
  const secrets = secretsIn(env).map((secret) => `${id} ${secret}`);
  if (secrets.length > 0) await unlessBusy(host.remember(SECRETS, secrets));
}

export async function sharedSecrets(host: TaskHost): Promise<string[]> {
  const members = await host.remember(SECRETS);
  return [...new Set(members.map((member) => member.slice(member.indexOf(" ") + 1)))];
}
