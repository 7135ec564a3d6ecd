import type { Processes, Task, TaskHost } from "./host.ts";

/** What a reply says of a task's processes. */
export interface Presence {
  ports: number[];
  /** Pids that live on after its command exited. */
  background: number[];
}

function family(task: Task, all: Task[]): number[] {
  const under = all.filter(({ id }) => task.children.includes(id) || id === task.duplicateOf);
  return [task.id, ...under.flatMap((child) => family(child, all))];
}

/** The processes of a task and of the tasks under it. */
export async function processesUnder(host: TaskHost, task: Task): Promise<Processes> {
  // A compound task gets its children as it goes.
  const all = task.cmd === undefined || task.children.length > 0 ? await host.list() : [];
  const found = [...(await host.processes(family(all.find(({ id }) => id === task.id) ?? task, all))).values()];
  return { members: found.flatMap(({ members }) => members), ports: found.flatMap(({ ports }) => ports) };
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
