// Turns checks on, each after a first run that shows it to be fit.

import { isAbsolute, resolve } from "node:path";
import type { Finding } from "../blame/result.ts";
import { isWithin } from "../checkout.ts";
import { allFiles } from "../edits/content.ts";
import { matcherOf, parsePathspec } from "../edits/pathspec.ts";
import { explain, UserError } from "../errors.ts";
import { quote } from "../output/budget.ts";
import { Scope } from "../scope.ts";
import type { Environment } from "../tasks/environment.ts";
import type { CheckSet } from "./check-set.ts";
import { warmingOf } from "./clues.ts";
import { CHECK_NAME, type Check, ensureRoom, MAX_COMMAND, MAX_SPECS, turnOn } from "./config.ts";
import type { Goal } from "./goal.ts";
import { hasResult } from "./record.ts";
import { findingOf } from "./result.ts";
import type { Scheduler } from "./scheduler.ts";

export function validate({ name, cmd, dir, paths = [] }: Check, home: string): void {
  if (!CHECK_NAME.test(name))
    throw new UserError(`${quote(name)} is no name for a check. Use up to 60 letters, digits, "-", "_" and ":".`);
  if (!cmd[0]) throw new UserError(`The check ${name} has no command. Give the program and its arguments.`);
  if (cmd.join(" ").length > MAX_COMMAND || cmd.join("").includes("\0")) {
    throw new UserError(
      `The command of ${name} has a NUL character, or over ${MAX_COMMAND} characters. Put it in a script.`,
    );
  }
  if (isAbsolute(dir) || !isWithin(home, resolve(home, dir)))
    throw new UserError(`The directory of ${name}, ${quote(dir)}, is outside the checkout.`);
  if (paths.includes("")) throw new UserError(`A path of ${name} is empty. "." stands for all files.`);
  if (paths.length > MAX_SPECS)
    throw new UserError(`The check ${name} has over ${MAX_SPECS} paths. Name their folders.`);
}

/** A misspelt path would leave a pass standing for ever. */
export function validatePaths({ name, paths = [] }: Check, files: string[], isSuggested: boolean): void {
  const idle = isSuggested
    ? undefined
    : paths.find((spec) => {
        const { isExclusion, matches } = parsePathspec(spec);
        return !isExclusion && !files.some(matches);
      });
  if (idle === undefined && (paths.length === 0 || files.some(matcherOf(paths)))) return;
  throw new UserError(
    `The path ${quote(idle ?? paths.join(" "))} of ${name} matches no file. Paths count from the top of the checkout.`,
  );
}

export interface Enabling {
  checks: { check: Check; isSuggested: boolean }[];
  env: Environment;
}

/** First runs go one at a time, so that it is clear which wrote what, and two of one name do not meet. */
const queues = new WeakMap<CheckSet, Promise<unknown>>();

function refused(finding: Finding, note: string | undefined): Finding {
  const why = `It was not turned on. ${note ?? "It was stopped before it had ended."}`;
  const gap = { kind: "unchecked" } as const;
  return {
    ...finding,
    state: "standing",
    ok: null,
    diagnostics: [],
    note: why,
    gap,
    isRefused: true,
    errors: () => [],
  };
}

/** Gives the result of its own first run, whatever becomes of the check afterwards. */
async function tryOut(
  checks: CheckSet,
  scheduler: Scheduler,
  check: Check,
  env: Environment,
  signal: AbortSignal,
): Promise<Finding> {
  const askedAt = Date.now();
  const wait = { until: Number.POSITIVE_INFINITY, isForAll: true };
  const goal: Goal = {
    check,
    env,
    depth: "whole",
    askedAt,
    retriesBefore: askedAt,
    isRerun: true,
    isFirst: true,
    wait,
  };
  if (!signal.aborted) scheduler.add([goal]);
  while (scheduler.needOf(goal) && !signal.aborted) await scheduler.bell.next(signal).catch(() => {});
  scheduler.withdraw([goal]);
  const run = checks.store.historyOf(check).runs.findLast(({ isFirst, at }) => isFirst && at >= askedAt);
  const finding = findingOf(checks, scheduler, check, { env, askedAt, goal });
  // It must have run to its end, though the files may have changed under it.
  const isCurable = run?.output?.isConfinedOut || run?.output?.hadOldBuild;
  const isFit = run && (hasResult(run) || run.end === "void" || isCurable) && !run.output?.isUnfit;
  if (!isFit || signal.aborted)
    return refused(finding, signal.aborted ? undefined : (run?.output?.note ?? finding.note));
  return turnOn(checks.place.home, check).then(
    () => finding,
    (error: unknown) => refused(finding, explain(error)),
  );
}

async function validateAll(checks: CheckSet, wanted: Enabling["checks"]): Promise<void> {
  const { home } = checks.place;
  const tree = await checks.place.snapshot();
  if (tree.repositories.size === 0)
    throw new UserError("Checks need git, which finds no repository here, or is not on PATH.");
  const files = await allFiles(home, tree);
  for (const { check, isSuggested } of wanted) validatePaths(check, files, isSuggested);
}

/** Returns the findings of those that have been tried by the deadline. The others go on, unless the caller has cancelled. */
export async function enable(
  checks: CheckSet,
  scheduler: Scheduler,
  request: Enabling,
  deadline: number,
  signal: AbortSignal,
): Promise<Finding[]> {
  const { home } = checks.place;
  const wanted = request.checks.map(({ check }) => check);
  for (const check of wanted) validate(check, home);
  const names = wanted.map(({ name }) => name);
  const twice = names.find((name, index) => names.indexOf(name) < index);
  if (twice) throw new UserError(`Two checks are named ${twice}. Give each its own name.`);
  for (const check of wanted) matcherOf(check.paths);
  await ensureRoom(home, names);
  const drop = (some: Check[]): void => {
    checks.trials = checks.trials.filter((trial) => !some.includes(trial));
    checks.load();
    scheduler.advance();
  };

  const findings: Finding[] = [];
  const [trials, waiting] = [new Scope(), new Scope(signal)];
  const tryAll = async (): Promise<void> => {
    await validateAll(checks, request.checks);
    for (const check of wanted) {
      const { env } = request;
      const finding = await tryOut(checks, scheduler, check, env, trials.signal);
      const warming = finding.isRefused ? undefined : await warmingOf(checks, check, env).catch(() => undefined);
      findings.push(finding);
      if (warming) scheduler.add([{ check, env, depth: "likely", askedAt: Date.now() + 1, retriesBefore: 0, warming }]);
      drop([check]);
    }
  };
  checks.trials = [...checks.trials, ...wanted];
  const done = (queues.get(checks) ?? Promise.resolve()).then(tryAll).finally(() => drop(wanted));
  queues.set(
    checks,
    done.catch(() => {}),
  );
  waiting.after(deadline - Date.now(), waiting.close);
  await Promise.race([done, waiting.closed()]).finally(waiting.close);
  if (signal.aborted) trials.close();
  signal.throwIfAborted();
  return [...findings];
}
