import { isCrash } from "../diagnostics/failure-lines.ts";
import type { Task, TaskHost } from "./host.ts";
import { scan } from "./read.ts";

const REACH_LINES = 2000;

/** The last line of a crash among the latest lines after this one. */
export async function lastCrash(host: TaskHost, task: Task, after: number): Promise<number | undefined> {
  let found: number | undefined;
  if (after >= task.end.line) return undefined;
  for await (const { first, lines } of scan(host, task, Math.max(after, task.end.line - REACH_LINES), task.end.line)) {
    const index = lines.findLastIndex(isCrash);
    if (index >= 0) found = first + index;
  }
  return found;
}
