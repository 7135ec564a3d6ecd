import type { Processes, Task, TaskHost } from "./host.ts";

/** What a reply says of a task's processes. */
export interface Presence {
  ports: number[];
  /** Pids that live on after its command exited. */
  background: number[];
}

function family(task: Task, all: Task[]): Task[] {
  return [task, ...all.filter(({ id }) => task.children.includes(id)).flatMap((child) => family(child, all))];
}

/** The processes of a task and of the tasks under it. */
export async function processesUnder(host: TaskHost, task: Task): Promise<Processes> {
  // A compound task gets its children as it goes.
  const all = task.cmd === undefined || task.children.length > 0 ? await host.list() : [];
  const own = family(all.find(({ id }) => id === task.id) ?? task, all);
  // A task that stands in for a dependency serves its ports, and its processes stay its own.
  const found = await host.processes(own.flatMap(({ id, duplicateOf }) => (duplicateOf ? [id, duplicateOf] : [id])));
  return {
    members: own.flatMap(({ id }) => found.get(id)?.members ?? []),
    ports: [...found.values()].flatMap(({ ports }) => ports),
  };
}

/** The tasks that have succeeded, and whose processes still listen on a port. */
export async function lingeringServers(host: TaskHost): Promise<number[]> {
  const ids = (await host.list()).flatMap(({ id, status }) => (status === "SUCCESS" ? id : []));
  const found = ids.length > 0 ? await host.processes(ids) : [];
  return [...found].flatMap(([id, { ports }]) => (ports.length > 0 ? id : []));
}

export function presence(task: Task, processes: Processes | undefined): Presence {
  const exited = task.status === "SUCCESS" || task.status === "FAILURE";
  const left = exited && !task.active ? (processes?.members ?? []) : [];
  return { ports: processes?.ports ?? [], background: left.map(({ pid }) => pid) };
}

export async function withPresence(host: TaskHost, tasks: Task[]): Promise<(Task & Presence)[]> {
  const found = await host.processes(tasks.map(({ id }) => id));
  return tasks.map((task) => ({ ...task, ...presence(task, found.get(task.id)) }));
}
