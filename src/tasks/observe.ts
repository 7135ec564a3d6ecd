import { hasCode } from "../errors.ts";
import { listSome } from "../output/budget.ts";
import { Pattern } from "../output/pattern.ts";
import { lastCrash } from "./crash.ts";
import type { Task, TaskHost } from "./host.ts";
import { checkPort, foreignPortNote, portsOf } from "./port.ts";
import { type Block, grepLines, type Query, readLines } from "./read.ts";
import { statusLine } from "./report.ts";
import type { Observation } from "./results.ts";
import { viewLines } from "./view.ts";
import { type Conditions, isReady, isWaiting, type Waited, type WaitOptions, wait } from "./wait.ts";

export interface Reading extends Omit<Query, "after"> {
  /** The current run when absent. */
  after?: number;
  grep?: Pattern;
  context?: number;
  /** Show what a person would see, and not the lines as they were written. */
  view?: boolean;
}

// After first output: long enough for a program that has printed its error to finish dying.
const EXIT_GRACE_MS = 200;
// The status line is never cut, and however long it is, a short line is shown beside it.
const MIN_ROOM = 20;

/** Waits for first output or exit, and no longer than `ms`. */
export async function settle(
  host: TaskHost,
  task: Task,
  start: Pick<WaitOptions, "after" | "offset" | "echo" | "urls">,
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
  if (reading.view) return viewLines(host, task, query);
  return reading.grep ? grepLines(host, task, query, reading.grep, reading.context ?? 0) : readLines(host, task, query);
}

/** Reads as much as fits beside the status line, at its longest. */
async function fill(host: TaskHost, seen: Omit<Observation, "block">, reading: Reading): Promise<Observation> {
  const number = seen.task.end.line + 1;
  const longest = {
    rows: [{ number, text: "" }],
    omitted: number,
    matches: reading.grep && number,
    next: reading.forward ? number : undefined,
    dropped: seen.task.dropped,
    redrawn: reading.view ? number : undefined,
  };
  const room = reading.maxBytes - Buffer.byteLength(statusLine({ ...seen, block: longest }));
  return { ...seen, block: await read(host, seen.task, { ...reading, maxBytes: Math.max(room, MIN_ROOM) }) };
}

function readingNote(task: Task, { after = 0 }: Reading): string | undefined {
  if (task.duplicateOf) return `Task ${task.duplicateOf} already ran this command, and has the output`;
  if (task.cmd === undefined && task.children.length > 0)
    return `Its output is in tasks ${listSome(task.children.map(String))}`;
  return after > task.end.line ? `The cursor is past this task's last line, ${task.end.line}` : undefined;
}

async function waitNote(
  host: TaskHost,
  task: Task,
  waited: Waited,
  { url, port }: Conditions,
): Promise<string | undefined> {
  if (waited.unmet) return `The other conditions held, but ${waited.unmet.join(" and ")}`;
  const crashed = waited.waited === "matched" && waited.match && (await lastCrash(host, task, waited.match.number));
  if (crashed) return `The match is older than a crash at line ${crashed}, so it may no longer hold`;
  const answered = [...(url ? [url.port] : []), ...(port ? [port] : [])];
  if (!isReady(waited) || answered.length === 0) return undefined;
  return foreignPortNote(host, answered, await portsOf(host, task));
}

/** Reads a task after a wait, during which it may have been disposed. Without `current`, it is fetched afresh. */
export async function observe(
  host: TaskHost,
  before: Task,
  reading: Reading,
  waited?: Waited,
  conditions: Conditions = {},
  current?: Task,
): Promise<Observation> {
  try {
    const task = current ?? (await host.get(before.id));
    const note = (waited && (await waitNote(host, task, waited, conditions))) ?? readingNote(task, reading);
    return await fill(host, { task, disposed: waited?.waited === "disposed", wait: waited, note }, reading);
  } catch (error) {
    const block = { rows: [], omitted: 0 };
    if (hasCode(error, "NOT_FOUND")) return { task: before, disposed: true, block, wait: waited };
    // The end of a task can raise a prompt, which must not cost the outcome of the wait.
    if (!hasCode(error, "BUSY") || !waited || waited.waited === "timeout") throw error;
    return {
      task: waited.task,
      disposed: false,
      block,
      wait: waited,
      note: `No lines could be read. ${error.message}`,
    };
  }
}

/** Reads a task, after waiting if any condition is given. */
export async function tail(
  host: TaskHost,
  task: Task,
  reading: Reading,
  conditions: Conditions,
  signal: AbortSignal,
): Promise<Observation> {
  if (!isWaiting(conditions)) return fill(host, { task, disposed: false, note: readingNote(task, reading) }, reading);
  await checkPort(host, task, conditions.port);
  const waited = await wait(host, task, { ...conditions, after: reading.after ?? 0 }, signal);
  // Where a line alone has ended the wait, the update that brought it has just told how the task stands.
  const isCurrent = waited.waited === "matched" && conditions.url === undefined && conditions.port === undefined;
  return observe(host, task, reading, waited, conditions, isCurrent ? waited.task : undefined);
}
