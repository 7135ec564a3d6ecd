import { hasCode, UserError } from "../errors.ts";
import { Pattern } from "../output/pattern.ts";
import type { Task, TaskHost } from "./host.ts";
import { portAccepts } from "./port.ts";
import { type Block, grepLines, type Query, readLines } from "./read.ts";
import { label } from "./select.ts";
import { type Conditions, type Waited, type WaitOptions, wait } from "./wait.ts";

export interface Reading extends Omit<Query, "after"> {
  /** The current run when absent. */
  after?: number;
  grep?: Pattern;
  context?: number;
}

/** What a caller learns about a task: its state, some of its lines, and how a wait ended. */
export interface Observation {
  task: Task;
  disposed: boolean;
  block: Block;
  wait?: Waited;
  note?: string;
}

// After first output: long enough for a program that has printed its error to finish dying.
const EXIT_GRACE_MS = 200;

export function isWaiting({ waitFor, failOn, port }: Conditions): boolean {
  return waitFor !== undefined || failOn !== undefined || port !== undefined;
}

export function portTaken(port: number, consequence: string): UserError {
  return new UserError(`Port ${port} is already in use by another process, ${consequence}. Free it, or use another.`);
}

/** Refuses to wait for a port that something other than the task holds. */
export async function checkPort(host: TaskHost, task: Task, port: number | undefined): Promise<void> {
  if (port !== undefined && (await portAccepts(port)) && !(await host.listens(task.id, port))) {
    throw portTaken(port, `which is not part of task ${label(task)}`);
  }
}

/** Waits for first output or exit, and no longer than `ms`. */
export async function settle(
  host: TaskHost,
  task: Task,
  start: Pick<WaitOptions, "after" | "offset" | "urls">,
  ms: number,
  signal: AbortSignal,
): Promise<void> {
  const deadline = Date.now() + ms;
  const first = await wait(host, task, { ...start, waitFor: new Pattern("\\S", "settle"), timeoutMs: ms }, signal);
  if (first.waited !== "matched") return;
  await wait(host, task, { ...start, timeoutMs: Math.max(0, Math.min(EXIT_GRACE_MS, deadline - Date.now())) }, signal);
}

export function read(host: TaskHost, task: Task, reading: Reading): Promise<Block> {
  const query = { ...reading, after: reading.after ?? task.runStart };
  return reading.grep ? grepLines(host, task, query, reading.grep, reading.context ?? 0) : readLines(host, task, query);
}

/** Reads a task afresh after a wait, during which it may have been disposed. */
export async function observe(host: TaskHost, before: Task, reading: Reading, waited?: Waited): Promise<Observation> {
  try {
    const task = await host.get(before.id);
    const block = await read(host, task, reading);
    return { task, disposed: waited?.waited === "disposed", block, wait: waited };
  } catch (error) {
    if (!hasCode(error, "NOT_FOUND")) throw error;
    return { task: before, disposed: true, block: { rows: [], omitted: 0 }, wait: waited };
  }
}

/** A note for a port that opened during a wait, but not in the task's own processes: a container's, or a rival's. */
export async function portNote(host: TaskHost, seen: Observation, port?: number): Promise<string | undefined> {
  if (port === undefined || seen.disposed || seen.wait?.waited !== "listening") return undefined;
  if (await host.listens(seen.task.id, port)) return undefined;
  return `Port ${port} opened during the wait, but no process of this task holds it`;
}

/** Reads a task, after waiting if any condition is given. */
export async function tail(
  host: TaskHost,
  task: Task,
  reading: Reading,
  conditions: Conditions,
  signal: AbortSignal,
): Promise<Observation> {
  const { after = 0 } = reading;
  const note = after > task.end.line ? `The cursor is past this task's last line, ${task.end.line}` : undefined;
  if (!isWaiting(conditions)) return { task, disposed: false, block: await read(host, task, reading), note };
  await checkPort(host, task, conditions.port);
  const seen = await observe(host, task, reading, await wait(host, task, { ...conditions, after }, signal));
  return { ...seen, note: (await portNote(host, seen, conditions.port)) ?? note };
}
