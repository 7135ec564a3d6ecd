import { expect } from "bun:test";
import { readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { fromConda } from "../../scripts/toolbox.ts";
import { MAX_REPORT_MB } from "../../src/checks/runners/report-files.ts";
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

type Ran = Awaited<ReturnType<typeof runWith>>;

/** Each test as "status file: name", sorted. */
export const outcomes = (report: TestReport | undefined): string[] | undefined =>
  report?.tests.map(({ status, file, name }) => `${status} ${file}: ${name}`).sort();

/** The gaps of a run's report after its file has been cut short, damaged, blown up and removed. */
export function gapsAfterDamage(runner: TestRunner, { setting, lines }: Ran, path: string): (string | undefined)[] {
  const text = readFileSync(path, "utf8");
  const harms = [
    () => writeFileSync(path, text.slice(0, text.trimEnd().lastIndexOf("\n") + 1 || text.length / 2)),
    () => writeFileSync(path, `{"\0<\n${text}`),
    () => truncateSync(path, (MAX_REPORT_MB + 1) * 1024 * 1024),
    () => rmSync(path),
  ];
  return harms.map((harm) => {
    harm();
    const report = runner.read(setting, lines);
    return report ? report.gap : "no report";
  });
}

export const NO_PASS = [
  expect.any(String),
  expect.stringContaining("damaged"),
  expect.stringContaining("limit"),
  expect.any(String),
];

/** The variable with which a tool of the toolbox is found. */
export const pathWith = (program = "") => ({ PATH: [dirname(program), process.env.PATH].join(delimiter) });

/** A test file of Go's, whose code begins on line 3. */
export const goFile = (name: string, code: string, ...imports: string[]): string =>
  `package ${name}\nimport (${["testing", ...imports].map((one) => `"${one}"`).join("; ")})\n${code}\n`;

export const pythonWithPytest = () => fromConda("python", "pytest pytest-xdist pytest-cov django");
