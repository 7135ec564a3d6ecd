import { stripVTControlCharacters } from "node:util";
import type { RunSetting, Selection, TestReport, TestRunner } from "../../src/checks/runners/runner.ts";
import { stepsOf } from "../../src/project/commands/steps.ts";
import { Tree } from "../../src/project/folder.ts";
import { variablesOf } from "../../src/tasks/environment.ts";
import { type Env, project, start } from "../support/system.ts";

interface Options {
  /** The command's directory, if it is not the top of the checkout. */
  cwd?: string;
  only?: Selection;
  isRerun?: boolean;
  env?: Env;
}

/** Runs a shell command in `home` as a check would, and reads the runner's report. */
export async function runWith(runner: TestRunner, home: string, command: string, options: Options = {}) {
  const { cwd = home, only, isRerun = false } = options;
  const steps = stepsOf(["sh", "-c", command], new Tree(cwd).top).filter((step) => runner.isStartedBy(step));
  const setting: RunSetting = { home, cwd, scratch: project(), steps, only, isRerun };
  const env = runner.prepare(setting, variablesOf({ ...process.env, CI: "1", ...options.env }));
  const { stdout, code } = await start(["sh", "-c", `exec 2>&1; ${command}`], { cwd, env }).done;
  const output = stripVTControlCharacters(stdout);
  const lines = output.split("\n").map((line) => line.trimEnd());
  return { report: runner.read(setting, lines), code, output, lines, setting };
}

/** Each test as "status file: name", sorted. */
export const outcomes = (report: TestReport | undefined): string[] | undefined =>
  report?.tests.map(({ status, file, name }) => `${status} ${file}: ${name}`).sort();
