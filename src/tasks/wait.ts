import type { Urls } from "../output/urls.ts";
import { Bell, Scope } from "../scope.ts";
import type { Condition, Probe, Verdict } from "./condition.ts";
import type { Task, TaskHost } from "./host.ts";
import { type OutputOptions, OutputWatch } from "./output-watch.ts";
import { portProbe } from "./port.ts";

export interface Conditions extends Pick<OutputOptions, "waitFor" | "failOn"> {
  port?: number;
  /** No limit when absent. */
  timeoutMs?: number;
}

export interface WaitOptions extends Conditions, OutputOptions {}

export interface Waited extends Verdict {
  /** As it was last seen. */
  task: Task;
  /** Lines that the journal dropped before they could be tested. */
  missed: number;
  urls: Urls;
}

// A short timeout still tests the lines that were there when the wait began, if that takes no longer than this.
const BACKLOG_MS = 5000;
const LAST_PROBE_MS = 600;

export function isWaiting({ waitFor, failOn, port }: Conditions): boolean {
  return waitFor !== undefined || failOn !== undefined || port !== undefined;
}

/** A failure beats readiness. */
function combine(failure: Condition, ready: Condition[]): Verdict | undefined {
  return failure.verdict ?? ready.find(({ verdict }) => verdict)?.verdict;
}

/** A wait that is about to give up looks once more, so that a timeout of 0 still tells how things stand. */
async function probeOnce(probes: Probe[], signal: AbortSignal): Promise<void> {
  const scope = new Scope(signal);
  scope.after(LAST_PROBE_MS, scope.close);
  await Promise.allSettled(probes.map((probe) => probe.askOnce(scope.signal)));
  scope.close();
}

/** Waits until the conditions hold or the task's current run ends, whichever is first. */
export async function wait(host: TaskHost, task: Task, options: WaitOptions, signal: AbortSignal): Promise<Waited> {
  const scope = new Scope(signal);
  const bell = new Bell();
  const probes = options.port === undefined ? [] : [portProbe(options.port)];
  const output = new OutputWatch(task, options, true);
  const ready = [...(options.waitFor ? [output.line] : []), ...probes];
  const deadline = performance.now() + (options.timeoutMs ?? Number.POSITIVE_INFINITY);
  const errors: unknown[] = [];
  const start = (work: () => unknown): void => {
    void (async () => work())()
      .catch((error: unknown) => errors.push(error))
      .then(() => bell.ring());
  };

  /** Sleeps until `done`, a verdict, the end of the run or a time. */
  const until = async (time: number, done = (): boolean => false): Promise<void> => {
    while (!(done() || combine(output.failure, ready) || output.exit.verdict) && performance.now() < time) {
      if (errors.length > 0) throw errors[0];
      await bell.next(scope.signal, Number.isFinite(time) ? time - performance.now() : undefined);
    }
  };

  try {
    start(() => output.follow(host, scope, start));
    // A failure that was already printed beats a port that is open.
    await until(deadline + BACKLOG_MS, () => output.caughtUp);
    for (const probe of probes) start(() => probe.askUntilMet(scope.signal));
    await until(deadline);
    if (!combine(output.failure, ready) && !output.exit.verdict) {
      output.testUnfinished();
      await probeOnce(probes, scope.signal);
    }
    const verdict = combine(output.failure, ready) ?? output.exit.verdict ?? { waited: "timeout" };
    return { ...verdict, task: output.task, missed: output.missed, urls: output.urls };
  } finally {
    scope.close();
  }
}
