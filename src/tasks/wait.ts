import type { Urls } from "../output/urls.ts";
import { Bell, Scope } from "../scope.ts";
import type { Condition, Probe, WaitEnd } from "./condition.ts";
import type { Task, TaskHost } from "./host.ts";
import type { LocalUrl } from "./http.ts";
import { type OutputOptions, OutputWatch } from "./output-watch.ts";
import { portProbe, urlProbe } from "./port.ts";

export interface Conditions extends Pick<OutputOptions, "waitFor" | "failOn"> {
  url?: LocalUrl;
  /** 0 is any port of the task's own. */
  port?: number;
  /** No limit when absent. */
  timeoutMs?: number;
}

export interface WaitOptions extends Conditions, OutputOptions {}

export interface Waited extends WaitEnd {
  /** As it was last seen. */
  task: Task;
  /** Lines that the journal dropped before they could be tested. */
  missed: number;
  urls: Urls;
  /** After a timeout at which some conditions held: what did not. */
  unmet?: string[];
}

// A short timeout still tests the lines that were there when the wait began, if that takes no longer than this.
const BACKLOG_MS = 5000;
const BACKGROUND_MS = 200;
const LAST_PROBE_MS = 600;

export function isWaiting(conditions: Conditions): boolean {
  return awaitsReadiness(conditions) || conditions.failOn !== undefined;
}

export function awaitsReadiness({ waitFor, url, port }: Conditions): boolean {
  return waitFor !== undefined || url !== undefined || port !== undefined;
}

export function isReady({ waited }: WaitEnd): boolean {
  return waited === "matched" || waited === "responding" || waited === "listening";
}

/** A failure beats readiness, for which every condition must hold. The first of them gives its name. */
function combine(failure: Condition, ready: Condition[]): WaitEnd | undefined {
  return failure.result ?? (ready.every(({ result }) => result) ? ready[0]?.result : undefined);
}

/** Those of the conditions that do not hold, in words. */
function names({ waitFor, url, port }: Conditions, ready: Condition[]): string[] {
  const all = [
    waitFor && "no line matched",
    url && "the URL gave no status below 500",
    port !== undefined && "no port opened",
  ];
  return all.filter((name) => typeof name === "string").filter((_, index) => !ready[index]?.result);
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
  const { url, port } = options;
  const probes = [...(url ? [urlProbe(url)] : []), ...(port === undefined ? [] : [portProbe(host, task, port)])];
  const output = new OutputWatch(task, options, probes.length === 0);
  /** A reloader keeps its port open while its app is dead, so after a crash only a line can mean readiness. */
  const decision = (): WaitEnd | undefined =>
    output.crash && !options.waitFor ? output.failure.result : combine(output.failure, ready);
  const ready = [...(options.waitFor ? [output.line] : []), ...probes];
  const deadline = performance.now() + (options.timeoutMs ?? Number.POSITIVE_INFINITY);
  const errors: unknown[] = [];
  const start = (work: () => unknown): void => {
    void (async () => work())()
      .catch((error: unknown) => errors.push(error))
      .then(() => bell.ring());
  };

  /** Sleeps until `done`, a result, the end of the run or a time. */
  const until = async (time: number, done = (): boolean => false): Promise<void> => {
    while (!(done() || decision() || output.exit.result) && performance.now() < time) {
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
    // A command that exits with 0 may have put its server in the background, where that has yet to open its port.
    const mayOpen = (): boolean =>
      output.exit.result?.exitCode === 0 && probes.length > 0 && (!options.waitFor || output.line.result !== undefined);
    while (!decision() && mayOpen() && performance.now() < deadline && (await host.processes([task.id])).size > 0) {
      await bell.next(scope.signal, BACKGROUND_MS);
    }
    if (!decision() && (!output.exit.result || mayOpen())) {
      output.testUnfinished();
      await probeOnce(probes, scope.signal);
    }
    const result = decision() ?? output.exit.result ?? { waited: "timeout" };
    const unmet = result.waited === "timeout" && ready.some(({ result }) => result) ? names(options, ready) : undefined;
    return { ...result, unmet, task: output.task, missed: output.missed, urls: output.urls };
  } finally {
    scope.close();
  }
}
