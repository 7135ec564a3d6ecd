// Runs a check's command once, as a task, and reads how it ended.

import { resolve } from "node:path";
import { GENERAL, standing, Tracker, tellEditor } from "../builds/index.ts";
import { belongsTo } from "../checkout.ts";
import { type Diagnostic, isError } from "../diagnostics/diagnostics.ts";
import { failureExcerpt } from "../diagnostics/excerpt.ts";
import { foundNoTests } from "../diagnostics/no-tests.ts";
import { rebased } from "../diagnostics/rebase.ts";
import { isFileOf } from "../edits/files.ts";
import { withoutLocalGit } from "../edits/git.ts";
import { findProgram } from "../hosts/local/program.ts";
import { Scope } from "../scope.ts";
import { checkTitle } from "../tasks/check-task.ts";
import { checkDirectory } from "../tasks/directory.ts";
import { AGENT_DEFAULTS, callersEnvironment, type Environment } from "../tasks/environment.ts";
import { GRACE_MS, type Task, type TaskHost } from "../tasks/host.ts";
import type { Check } from "./config.ts";

const LIMIT_MS = 15 * 60_000;
// A program may read a pipe on its stdin in place of its files, even one that is closed.
const WITHOUT_INPUT = ["/bin/sh", "-c", 'exec "$@" </dev/null', "sh"];
const EPILOGUE_LINES = 5;
const NOT_INSTALLED =
  /(?:^|: )(?:command )?not found(?::|$)|\] Error 127$|: No module named \w+$|no such (?:sub)?command|is not installed|Failed to spawn|could not determine executable|canceled due to missing packages/im;

export interface Execution {
  id?: number;
  ok: boolean | null;
  exitCode?: number;
  /** With paths from the top of the checkout. */
  diagnostics: Diagnostic[];
  lastLines?: string;
  note?: string;
  /** It cannot serve as a check, whatever the files hold. */
  isUnfit?: boolean;
  /** It was stopped before its end. */
  isCutShort?: boolean;
  /** Absent unless it ran to its end, or to the limit. */
  durationMs?: number;
  /** Some of its output was lost. */
  isPartial?: boolean;
}

export interface Place {
  home: string;
  host(): Promise<TaskHost>;
}

async function start(
  { home, host: getHost }: Place,
  { name, cmd, dir }: Check,
  env: Environment,
  signal: AbortSignal,
): Promise<[TaskHost, Task]> {
  const cwd = resolve(home, dir);
  checkDirectory(cwd);
  findProgram(cmd[0] ?? "", cwd, env.PATH ?? "", "the caller's PATH");
  const host = await getHost();
  const earlier = (await host.list()).filter((task) => task.check?.name === name && belongsTo(home, task.cwd));
  await Promise.allSettled(earlier.map(({ id }) => host.stop(id, "disposed", GRACE_MS)));
  // The check may have been turned off while it waited for its turn.
  signal.throwIfAborted();
  const { started } = await host.start({
    source: { cmd: [...WITHOUT_INPUT, ...cmd] },
    check: { name, cmd },
    name: checkTitle(name),
    cwd,
    inherited: withoutLocalGit(callersEnvironment({ kind: "shared" }, env)),
    defaults: { ...AGENT_DEFAULTS, CI: "1" },
    duplicate: "start",
    // So it never outlives the checker, which alone holds it to its time.
    attached: true,
  });
  if (!started) throw new Error("the host started nothing");
  return [host, started];
}

function read(tracker: Tracker, home: string): Execution {
  const { wholeRun: build, exit, cwd } = tracker;
  if (!build)
    return { ok: null, diagnostics: [], isCutShort: true, note: exit?.error ?? "It was stopped before it had ended." };
  const { ok, diagnostics } = tracker.assess(build);
  const { exitCode, completedAt, startedAt, output } = build;
  const lines = tracker.linesOf(build);
  const hasPlace = diagnostics.some(isError);
  const ran = {
    exitCode,
    durationMs: completedAt - startedAt,
    isPartial: output.dropped > 0 || tracker.missedBytes > 0,
  };
  if (!hasPlace && foundNoTests(lines)) {
    // It had tests when it was turned on. Where its exit code says so, their loss is a failure like any other.
    const verdict = exitCode === 0 ? { ok: null } : { ok: false, lastLines: failureExcerpt(lines) };
    return { ...ran, ...verdict, diagnostics: [], isUnfit: true, note: "It found no tests." };
  }
  const found = rebased(diagnostics, cwd, home);
  // The hook shows no error of a file that is gone or outside the checkout, and would have nothing to say.
  const isShown = (error: Diagnostic): boolean => isError(error) && isFileOf(home, resolve(home, error.file));
  const lastLines = ok === false && !found.some(isShown) ? failureExcerpt(lines) : undefined;
  // The excerpt leaves out a wrapper's last words, in which make gives the command's exit code.
  const ending = [lastLines, ...lines.slice(-EPILOGUE_LINES)].join("\n");
  const isUnfit = !hasPlace && lastLines !== undefined && (exitCode === 127 || NOT_INSTALLED.test(ending));
  const note = isUnfit ? "A program that it needs is not installed." : undefined;
  return { ...ran, ok, diagnostics: found, lastLines, isUnfit, note };
}

/** It throws if the command cannot be started. An abort of `signal` stops the task. */
export async function execute(
  place: Place,
  check: Check,
  env: Environment,
  signal: AbortSignal,
  onStart: (id: number) => void,
): Promise<Execution> {
  const [host, task] = await start(place, check, env, signal);
  const { id } = task;
  onStart(id);
  // Only the exit code is its verdict, so no watcher is looked for in its output.
  const tracker = new Tracker(host, { rules: GENERAL, wholeRuns: true, allErrors: true });
  const scope = new Scope(signal);
  scope.after(LIMIT_MS, scope.close);
  void tracker.attach(task);
  try {
    while (!tracker.exit && tracker.task?.run !== task.run + 1) await tracker.bell.next(scope.signal);
    const execution = read(tracker, place.home);
    await tellEditor(tracker, standing(tracker));
    return { ...execution, id };
  } catch (error) {
    if (!scope.signal.aborted) throw error;
    await host.stop(id, "stopped", GRACE_MS).catch(() => {});
    signal.throwIfAborted();
    return {
      id,
      ok: null,
      diagnostics: [],
      isCutShort: true,
      durationMs: LIMIT_MS,
      note: `It was stopped after ${LIMIT_MS / 60_000} minutes.`,
    };
  } finally {
    scope.close();
    tracker.close();
  }
}
