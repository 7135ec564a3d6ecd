// What clients leave word of in the host, for a checker that may be another process or start later.

import { unlessBusy } from "../errors.ts";
import type { Stopped, Task, TaskHost } from "./host.ts";
import { secretsIn } from "./secrets.ts";

// The names of the host's lists, which it keeps in memory. Each member begins with a task's id.
const MARKERS = "markers";
const DISMISSED = "dismissed";
const SECRETS = "secrets";

/** How a task's output is to be cut into builds. */
export interface Markers {
  preset?: string;
  start?: string;
  end?: string;
  fail?: string;
  regex?: boolean;
}

export interface Marks {
  secrets: string[];
  markersOf(task: Task): Markers;
  /** It was stopped after it had ended, which leaves its status as it was. */
  isDismissed(task: Task): boolean;
}

const runOf = ({ id, run }: Task): string => `${id} ${run}`;

/** From now on, every verdict on the task goes by these. */
export async function shareMarkers(host: TaskHost, { id }: Task, markers: Markers): Promise<void> {
  const members = Object.entries(markers).flatMap(([role, value]) => (value ? `${id} ${role} ${value}` : []));
  if (members.length === 0) return;
  const earlier = (await unlessBusy(host.remember(MARKERS)))?.filter((member) => member.startsWith(`${id} `));
  if (earlier) await unlessBusy(host.remember(MARKERS, members, earlier));
}

/** The values of a task's variables that the hook has to mask, though its own environment may lack them. */
export async function shareSecrets(host: TaskHost, { id }: Task, env: Record<string, string> = {}): Promise<void> {
  const secrets = secretsIn(env).map((secret) => `${id} ${secret}`);
  if (secrets.length > 0) await unlessBusy(host.remember(SECRETS, secrets));
}

/** Stops a task. Its failure then no longer counts against the checkout. */
export async function stopAndDismiss(host: TaskHost, task: Task, graceMs: number): Promise<Stopped> {
  const stopped = await host.stop(task.id, "stopped", graceMs);
  if (stopped.status !== "CANCELED") await unlessBusy(host.remember(DISMISSED, [runOf(task)]));
  return stopped;
}

export async function readMarks(host: TaskHost): Promise<Marks> {
  const [markers = [], dismissed = [], secrets = []] = await Promise.all(
    [MARKERS, DISMISSED, SECRETS].map((name) => host.remember(name)),
  );
  return {
    secrets: [...new Set(secrets.map((member) => member.slice(member.indexOf(" ") + 1)))],
    markersOf({ id }) {
      const given = (role: keyof Markers): string | undefined =>
        markers.find((member) => member.startsWith(`${id} ${role} `))?.slice(`${id} ${role} `.length);
      const regex = given("regex") ? true : undefined;
      return { preset: given("preset"), start: given("start"), end: given("end"), fail: given("fail"), regex };
    },
    isDismissed: (task) => dismissed.includes(runOf(task)),
  };
}
