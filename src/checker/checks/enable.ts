// Turns checks on, each after a first run that shows it to be fit.

import { isAbsolute, resolve } from "node:path";
import type { Finding } from "../../blame/result.ts";
import { isWithin } from "../../checkout.ts";
import { CHECK_NAME, type Check, ensureRoom, turnOn } from "../../checks/config.ts";
import { allFiles } from "../../edits/content.ts";
import { matcherOf, parsePathspec } from "../../edits/pathspec.ts";
import { explain, UserError } from "../../errors.ts";
import { quote } from "../../output/budget.ts";
import { Scope } from "../../scope.ts";
import { checkTitle } from "../../tasks/check-task.ts";
import type { Environment } from "../../tasks/environment.ts";
import type { Checker } from "../checker.ts";
import type { EnableRequest } from "../request.ts";
import { LATE } from "../sync-edits.ts";
import type { Outcome } from "./run.ts";

const MAX_COMMAND = 10_000;
const MAX_SPECS = 100;
const LOOK_MS = 60_000;

function validate({ name, cmd, dir, paths = [] }: Check, home: string): void {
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
  if (paths.length > MAX_SPECS)
    throw new UserError(`The check ${name} has over ${MAX_SPECS} paths. Name their folders.`);
}

/** A misspelt path would leave a pass standing for ever. */
function validatePaths({ name, paths = [] }: Check, files: string[], isSuggested: boolean): void {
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

function refusalOf({ name }: Check, { id, note, lastLines, exitCode }: Partial<Outcome>): Finding {
  const why = `It was not turned on. ${note ?? "It was stopped before it had ended."}`;
  return {
    id,
    name: checkTitle(name),
    check: name,
    state: "standing",
    ok: null,
    exitCode,
    diagnostics: [],
    note: why,
    lastLines,
    gap: { kind: "unchecked" },
    isRefused: true,
    errors: () => [],
  };
}

/** Undefined if it is on now. */
async function tryOut(
  checker: Checker,
  check: Check,
  env: Environment,
  signal: AbortSignal,
): Promise<Finding | undefined> {
  const { checks, home } = checker;
  await checks.runOf(check)?.done;
  if (signal.aborted) return refusalOf(check, {});
  const { done, scope } = checks.start(check, env, "trial");
  signal.addEventListener("abort", scope.close);
  const outcome = await done.finally(() => signal.removeEventListener("abort", scope.close));
  // It must have run to its end, though the files may have changed under it.
  if (!outcome || outcome.isUnfit || outcome.isCutShort) return refusalOf(check, outcome ?? {});
  return turnOn(home, check).then(
    () => undefined,
    (error: unknown) => refusalOf(check, { ...outcome, note: explain(error) }),
  );
}

/**
 * Returns those that have been refused by the deadline. The others go on after that, unless the caller has cancelled.
 * They run one at a time, so that it is clear which wrote what.
 */
export async function enable(
  checker: Checker,
  request: EnableRequest,
  deadline: number,
  signal: AbortSignal,
): Promise<Finding[]> {
  const { home, checks, books } = checker;
  const wanted = request.checks.map(({ check }) => check);
  for (const check of wanted) validate(check, home);
  const twice = wanted.find(({ name }, index) => wanted.findIndex((other) => other.name === name) < index);
  if (twice) throw new UserError(`Two checks are named ${twice.name}. Give each its own name.`);
  await ensureRoom(
    home,
    wanted.map(({ name }) => name),
  );
  const drop = (some: Check[]): void => {
    checks.trials = checks.trials.filter((trial) => !some.includes(trial));
  };
  try {
    for (const check of wanted) matcherOf(check.paths);
    checks.trials = [...checks.trials, ...wanted];
    if (!(await checker.refresh(Date.now() + LOOK_MS))) throw new UserError(`No check can be tried, as ${LATE}.`);
    if (checker.blindness || !books.tree?.repositories.size)
      throw new UserError(
        `Checks need git, and ${checker.blindness ?? "git finds no repository here, or is not on PATH"}.`,
      );
    const files = await allFiles(home, books.tree);
    for (const { check, isSuggested } of request.checks) validatePaths(check, files, isSuggested);
  } catch (error) {
    drop(wanted);
    throw error;
  }

  const refused: Finding[] = [];
  const [trials, waiting] = [new Scope(), new Scope(signal)];
  const all = async (): Promise<void> => {
    for (const check of wanted) {
      const refusal = await tryOut(checker, check, request.env, trials.signal).finally(() => drop([check]));
      if (refusal) refused.push(refusal);
      checks.load();
    }
  };
  waiting.after(deadline - Date.now(), waiting.close);
  await Promise.race([all(), waiting.closed()]).finally(waiting.close);
  if (signal.aborted) trials.close();
  signal.throwIfAborted();
  return [...refused];
}
