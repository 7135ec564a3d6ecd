// What clients leave word of in the host, for a checker that may be another process or start later.

import { unlessBusy } from "../errors.ts";
import type { Stopped, Task, TaskHost } from "./host.ts";

// The names of the host's lists. Each member begins with a task's id.
const MARKERS = "markers";
const DISMISSED = "dismissed";

/** How a task's output is to be cut into builds. */
export interface Markers {
  preset?: string;
  start?: string;
  end?: string;
  fail?: string;
  regex?: boolean;
}

export interface Marks {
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

/** Stops a task. Its failure then no longer counts against the checkout. */
export async function stopAndDismiss(host: TaskHost, task: Task, graceMs: number): Promise<Stopped> {
  const stopped = await host.stop(task.id, "stopped", graceMs);
  if (stopped.status !== "CANCELED") await unlessBusy(host.remember(DISMISSED, [runOf(task)]));
  return stopped;
}

export async function readMarks(host: TaskHost): Promise<Marks> {
  const [markers, dismissed] = await Promise.all([host.remember(MARKERS), host.remember(DISMISSED)]);
  return {
    markersOf({ id }) {
      const given = (role: keyof Markers): string | undefined =>
        markers.find((member) => member.startsWith(`${id} ${role} `))?.slice(`${id} ${role} `.length);
      const regex = given("regex") ? true : undefined;
      return { preset: given("preset"), start: given("start"), end: given("end"), fail: given("fail"), regex };
    },
    isDismissed: (task) => dismissed.includes(runOf(task)),
  };
}
