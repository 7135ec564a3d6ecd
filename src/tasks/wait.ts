import type { Pattern } from "../output/pattern.ts";
import { Urls } from "../output/urls.ts";
import { Scope } from "../scope.ts";
import { follow, LineFollower } from "./follow.ts";
import type { Outcome, Task, TaskHost } from "./host.ts";
import { portAccepts } from "./port.ts";

export interface Conditions {
  waitFor?: Pattern;
  failOn?: Pattern;
  port?: number;
  /** No limit when absent. */
  timeoutMs?: number;
}

export interface WaitOptions extends Conditions {
  /** Lines up to this number are not tested. Earlier runs never are. */
  after: number;
  /** Start at this byte, so that a prompt that was already there is not tested. */
  offset?: number;
  /** Lines that were just typed. Where the first lines are only these, they are a terminal's echo, and not tested. */
  echo?: string[];
  urls?: Urls;
  /** Go on until a task that is being stopped has written its last line. */
  drain?: boolean;
  /** Sees each line that is tested, up to the one that ends the wait. */
  onLines?: (first: number, lines: string[], missed: number) => Promise<void>;
}

export interface Waited {
  waited: Outcome | "matched" | "failed" | "listening" | "timeout";
  match?: { number: number; text: string };
  exitCode?: number;
  /** As it was last seen. */
  task: Task;
  /** Lines that the journal dropped before they could be tested. */
  missed: number;
  urls: Urls;
}

type Verdict = Omit<Waited, "task" | "missed" | "urls">;

// The rest of a line often follows at once, and `^5$` must not match the first half of "50".
const UNFINISHED_DELAY_MS = 25;
const UNFINISHED_BYTES = 64 * 1024;
const PORT_INTERVAL_MS = 25;
// A short timeout still tests the lines that were there when the wait began, if that takes no longer than this.
const BACKLOG_MS = 5000;

function test({ failOn, waitFor, echo, after }: WaitOptions, first: number, lines: string[]): Verdict | undefined {
  if (!failOn && !waitFor) return undefined;
  for (let index = 0; index < lines.length; index++) {
    const text = lines[index] ?? "";
    if (echo && echo[first + index - after - 1]?.trim() === text.trim()) continue;
    const waited = failOn?.matches(text) ? "failed" : waitFor?.matches(text) ? "matched" : undefined;
    if (waited) return { waited, match: { number: first + index, text: text.trimEnd() } };
  }
  return undefined;
}

/** Waits until a condition holds or the task's current run ends, whichever is first. */
export function wait(host: TaskHost, task: Task, options: WaitOptions, signal: AbortSignal): Promise<Waited> {
  const scope = new Scope(signal);
  const after = Math.max(options.after, task.runStart);
  const follower = new LineFollower(after);
  const urls = options.urls ?? new Urls();
  let latest = task;
  let missed = 0;
  let caughtUp = false;
  let expired = false;
  let unfinishedLine = 0;
  let cancelUnfinished: (() => void) | undefined;

  const testUnfinished = (): Verdict | undefined => {
    cancelUnfinished = undefined;
    const text = follower.reader.peek(UNFINISHED_BYTES);
    if (text === "" || unfinishedLine <= after) return undefined;
    const verdict = test(options, unfinishedLine, [text]);
    if (verdict) urls.scan([text]);
    return verdict;
  };
  const timeUp = (): Verdict => testUnfinished() ?? { waited: "timeout" };

  return new Promise<Waited>((resolve, reject) => {
    const attempt = async (step: () => Verdict | undefined | Promise<Verdict | undefined>): Promise<void> => {
      try {
        const verdict = await step();
        if (verdict) resolve({ ...verdict, task: latest, missed, urls });
      } catch (error) {
        reject(error);
      }
    };
    const later = (ms: number, step: Parameters<typeof attempt>[0]): (() => void) =>
      scope.after(ms, () => void attempt(step));

    const probe = async (port: number): Promise<Verdict | undefined> => {
      if (await portAccepts(port)) return { waited: "listening" };
      later(PORT_INTERVAL_MS, () => probe(port));
      return undefined;
    };

    if (options.timeoutMs !== undefined) {
      later(options.timeoutMs, () => {
        expired = true;
        later(BACKLOG_MS, timeUp);
        return caughtUp ? timeUp() : undefined;
      });
    }

    void attempt(async () => {
      const from = options.offset === undefined ? { line: after } : { offset: options.offset };
      for await (const update of follow(host, task.id, task.run, from, scope.signal)) {
        latest = update.task;
        const batch = follower.push(update);
        missed += batch.missed;
        urls.scan(batch.lines);
        const verdict = test(options, batch.first, batch.lines);
        const tested = verdict?.match ? batch.lines.slice(0, verdict.match.number - batch.first + 1) : batch.lines;
        if (options.onLines) await options.onLines(batch.first, tested, batch.missed);
        if (verdict) return verdict;
        unfinishedLine = Math.min(follower.line, update.task.end.line) + 1;
        const { ending } = update;
        if (ending && (!options.drain || ending.total !== undefined)) {
          return testUnfinished() ?? { waited: ending.outcome, exitCode: ending.exitCode };
        }
        if (update.task.error && !update.more) return { waited: "failed" };
        if (batch.lines.length > 0) {
          cancelUnfinished?.();
          cancelUnfinished = undefined;
        }
        if (follower.reader.hasUnfinished) cancelUnfinished ??= later(UNFINISHED_DELAY_MS, testUnfinished);
        if (!caughtUp && update.offset + update.bytes.length >= task.end.offset) {
          caughtUp = true;
          const listening = options.port === undefined ? undefined : await probe(options.port);
          if (listening) return listening;
          if (expired) return timeUp();
        }
      }
      return { waited: "disposed" };
    });
  }).finally(scope.close);
}
