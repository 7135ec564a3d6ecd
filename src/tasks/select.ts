import { hasCode, UserError } from "../errors.ts";
import { clip, listSome, quote } from "../output/budget.ts";
import type { Task, TaskHost } from "./host.ts";

export function label(task: Pick<Task, "id" | "name">): string {
  return `${task.id} (${clip(task.name, 100)})`;
}

export function nameHas(name: string, part: string): boolean {
  return name.toLowerCase().includes(part.toLowerCase());
}

/** The task as it is now, or undefined once it is gone. */
export async function findTask(host: TaskHost, id: number): Promise<Task | undefined> {
  try {
    return await host.get(id);
  } catch (error) {
    if (hasCode(error, "NOT_FOUND")) return undefined;
    throw error;
  }
}

/** Digits that have been an id mean that task, also when it is gone. Others match only a whole number in a name. */
async function matchPart(host: TaskHost, tasks: Task[], text: string): Promise<Task[]> {
  if (!/^\d+$/.test(text)) return tasks.filter((task) => nameHas(task.name, text));
  if (Number(text) >= 1 && Number(text) <= (await host.lastId())) return [];
  return tasks.filter((task) => task.name.split(/[^\p{L}\d]+/u).includes(text));
}

/** Resolves an id, a whole name or a part of a name, in that order. No selector means the newest task. */
export async function selectTask(host: TaskHost, selector: string | undefined): Promise<Task> {
  const text = selector?.trim();
  const byId = text && /^\d{1,9}$/.test(text) ? await findTask(host, Number(text)) : undefined;
  if (byId) return byId;
  const tasks = await host.list();
  const notFound = (message: string): UserError =>
    new UserError(host.loss ? `${message} ${host.loss}` : message, "NOT_FOUND");
  if (text === undefined) {
    if (!tasks[0]) throw notFound("There are no tasks. Start one first.");
    // A check starts by itself, and must not take the place of the task that the caller has in mind.
    return tasks.find((task) => !task.check) ?? tasks[0];
  }
  if (text === "") throw new UserError("The task is empty. Pass an id or a part of a name.");
  const whole = tasks.filter((task) => task.name.toLowerCase() === text.toLowerCase());
  const matches = whole.length > 0 ? whole : await matchPart(host, tasks, text);
  if (matches.length > 1) {
    const names = listSome(matches.map((task) => `${label(task)} ${task.status} in ${clip(task.cwd, 200)}`));
    throw new UserError(`${quote(text)} matches ${matches.length} tasks: ${names}. Pass an id.`);
  }
  if (matches[0]) return matches[0];
  const known = tasks.length > 0 ? `The tasks are ${listSome(tasks.map(label))}.` : "There are no tasks.";
  throw notFound(`No task matches ${quote(text)}. ${known}`);
}

/** Selects a task in order to change it, and refuses one that someone else is using. */
export async function selectOwnTask(host: TaskHost, selector: string, force: boolean): Promise<Task> {
  const task = await selectTask(host, selector);
  if (force || task.owner === "self" || task.owner === "departed") return task;
  // A server that has put itself in the background is as much in use as one that has not.
  const inUse = task.active || (task.status !== "CANCELED" && (await host.processes([task.id])).size > 0);
  if (!inUse) return task;
  const owner = task.owner === "user" ? "the user" : "another agent that is still connected";
  throw new UserError(
    `Task ${label(task)} was started by ${owner} and has not finished. Ask the user, then pass force: true.`,
  );
}
