import { setTimeout as sleep } from "node:timers/promises";
import { hasCode } from "../errors.ts";
import type { Bound } from "../output/journal.ts";
import { LineReader, type Lines } from "../output/lines.ts";
import { Scope } from "../scope.ts";
import type { Cursor, Task, TaskHost, Update } from "./host.ts";

// A restart is two steps, and the client that makes it may be gone before the second.
const RERUN_MS = 5000;
const FLOOD_BYTES = 4000;
// A test runner may print one dot for each of many thousand tests, and each would be a request.
const TRICKLE = { updates: 50, pauseMs: 25 };

/**
 * A task's output and changes of state from `from` on, run after run. It ends when the task is disposed.
 * With `isPatient`, the output of a task that has written many times comes in fewer updates, a little later.
 */
export async function* follow(
  host: TaskHost,
  id: number,
  run: number,
  from: Bound,
  signal: AbortSignal,
  isPatient = false,
): AsyncGenerator<Update> {
  let cursor: Cursor = { run, from, revision: -1 };
  for (let count = 1; ; count++) {
    signal.throwIfAborted();
    let update: Update;
    try {
      update = await host.next(id, cursor, signal);
    } catch (error) {
      if (hasCode(error, "NOT_FOUND")) return;
      throw error;
    }
    yield update;
    const flood = update.bytes.length >= FLOOD_BYTES && !update.more && !update.ending;
    if (flood && host.gatherMs > 0) await sleep(host.gatherMs);
    else if (isPatient && count > TRICKLE.updates && !update.more && !update.ending) await sleep(TRICKLE.pauseMs);
    cursor =
      update.ending?.total !== undefined && update.task.run > update.run
        ? { run: update.run + 1, from: { offset: 0 }, revision: -1 }
        : { run: update.run, from: { offset: update.offset + update.bytes.length }, revision: update.revision };
  }
}

/** Whether another run follows one that has ended for a restart. */
export async function runsAgain(host: TaskHost, task: Task): Promise<boolean> {
  const scope = new Scope();
  scope.after(RERUN_MS, scope.close);
  try {
    for await (const update of follow(host, task.id, task.run, {}, scope.signal)) {
      if (update.task.run > task.run) return true;
    }
  } catch (error) {
    if (!scope.signal.aborted) throw error;
  } finally {
    scope.close();
  }
  return false;
}

/** The lines that successive updates finish, each once, with a count of those that the journal dropped first. */
export class LineFollower {
  readonly reader = new LineReader();
  /** The number of the last line that was returned or skipped. */
  line: number;

  constructor(after: number) {
    this.line = after;
  }

  push(update: Update): Lines & { missed: number } {
    const { first, lines } = this.reader.push(update);
    // The end of a run finishes its last line.
    const total = update.ending?.total;
    if (total === first + lines.length && this.reader.hasUnfinished) lines.push(this.reader.take());
    const seen = Math.max(0, this.line + 1 - first);
    const missed = Math.max(0, first - this.line - 1);
    this.line = Math.max(this.line, first + lines.length - 1);
    return { first: first + seen, lines: seen > 0 ? lines.slice(seen) : lines, missed };
  }
}
