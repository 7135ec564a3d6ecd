// Runs a check for a pipeline: once, whole, as a child of the caller, and with nothing stored.
// It is not confined, as it runs only because somebody has written this very command.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { differencesIn } from "../edits/content.ts";
import { GitError } from "../edits/git.ts";
import { findChanges } from "../edits/working-tree.ts";
import { explain } from "../errors.ts";
import { listSome, quote } from "../output/budget.ts";
import type { Environment } from "../tasks/environment.ts";
import type { TaskHost } from "../tasks/host.ts";
import { anatomyOf } from "./anatomy.ts";
import { type Conclusion, conclude } from "./conclude.ts";
import { type Exit, environmentFor, execute } from "./execute.ts";
import { WITHOUT_CACHE } from "./follow-up.ts";
import { withPhonyTargets } from "./idleness.ts";
import { withReports } from "./reports.ts";
import type { Definition } from "./saved/format.ts";

export interface Pipeline {
  /** The top of the checkout. */
  home: string;
  host: TaskHost;
  env: Environment;
}

export interface CiRun {
  check: Definition;
  conclusion: Conclusion;
  exit?: Exit;
}

async function perform({ home, host, env }: Pipeline, check: Definition, signal: AbortSignal): Promise<CiRun> {
  const { name, cmd, dir } = check;
  const anatomy = await anatomyOf(home, check);
  const scratch = mkdtempSync(join(tmpdir(), "overseer-mcp-ci-"));
  try {
    const own = withPhonyTargets({ ...environmentFor(env), ...WITHOUT_CACHE }, anatomy, scratch);
    const plain = { cmd, cwd: resolve(home, dir), env: own };
    const { invocation, read } = withReports(plain, anatomy, { home, scratch, isRerun: true });
    const job = { name, cmd, invocation, isLowPriority: false };
    const exit = await execute({ home, host: async () => host }, job, signal, () => {});
    const report = exit.code === undefined ? undefined : read(exit.lines);
    return { check, exit, conclusion: conclude({ home, request: { kind: "whole" }, anatomy, exit, report }) };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** A command that mends the source passes on something that nobody has committed. */
async function performOnSource(pipeline: Pipeline, check: Definition, signal: AbortSignal): Promise<CiRun> {
  const before = await findChanges(pipeline.home, undefined, [], Date.now());
  const run = await perform(pipeline, check, signal);
  const { changes } = await findChanges(pipeline.home, before.state, [], Date.now());
  const untracked = new Set(
    [...differencesIn(before.state), ...changes].flatMap((file) => (file.isUntracked ? file.path : [])),
  );
  const rewritten = changes.flatMap(({ path }) => (untracked.has(path) ? [] : quote(path)));
  if (rewritten.length === 0 || run.conclusion.end !== "passed") return run;
  const note = `It rewrote ${listSome(rewritten, 3)}. A check must only read the source.`;
  return { ...run, conclusion: { end: "unfit", note } };
}

export function runInPipeline(pipeline: Pipeline, check: Definition, signal: AbortSignal): Promise<CiRun> {
  return performOnSource(pipeline, check, signal).catch((error: unknown) => {
    const cause = error instanceof GitError ? `The content cannot be read, as ${error.message}.` : explain(error);
    return { check, conclusion: { end: "unfit", note: `It could not be run. ${cause}` } };
  });
}
