// Reads the recordings of commands that end, and compares what is told with what a fix needs.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { assess, linesOf } from "../../src/builds/parse/assess.ts";
import { Cutter } from "../../src/builds/parse/cutter.ts";
import type { Diagnostic } from "../../src/diagnostics/diagnostics.ts";
import { failureExcerpt } from "../../src/diagnostics/excerpt.ts";
import { load } from "../support/recordings.ts";
import { project } from "../support/system.ts";

interface Failure {
  /** The places that would do, as `file` or `file:line`. None where the output names no file. */
  at?: string[];
  test?: string;
  needs?: string[];
}

export interface Run {
  name: string;
  files: string[];
  /** The content of those in which a test has to be looked up. The others are empty. */
  sources?: Record<string, string>;
  failures: Failure[];
  noTests?: true;
}

export function runsIn(folder: string): Run[] {
  const path = join(import.meta.dir, "../recordings", folder);
  const expected = JSON.parse(readFileSync(join(path, "expected.json"), "utf8"));
  const casts = readdirSync(path).filter((file) => file.endsWith(".cast"));
  return casts.sort().map((file) => ({ ...expected[file.split(".")[0] ?? ""], name: `${folder}/${file}` }));
}

/** What is told of a run, in a project that has its files. */
export function read({ name, files, sources, failures }: Run): { errors: Diagnostic[]; lines: string[] } {
  const cwd = project(Object.fromEntries(files.map((file) => [file, sources?.[file] ?? ""])));
  const build = Object.assign(new Cutter().draft(0), { exitCode: failures.length > 0 ? 1 : 0, ended: true });
  const output = Buffer.concat(load(name).writes.map(([, bytes]) => bytes));
  build.output.append(Buffer.from(output.toString().replaceAll("/srv/app", cwd)));
  return {
    errors: assess(build, cwd).diagnostics.filter(({ severity }) => severity === "error"),
    lines: linesOf(build),
  };
}

const isAt = ({ at }: Failure, { file, line }: Diagnostic): boolean =>
  !at || at.includes(file) || at.includes(`${file}:${line}`);

function tells(error: Diagnostic, failure: Failure): boolean {
  const text = [error.test, error.code, error.message, error.detail].join("\n");
  const { test = "", needs = [] } = failure;
  return isAt(failure, error) && (error.test ?? "").includes(test) && needs.every((need) => text.includes(need));
}

/** Counts the failures, and lists those that were not told in full, and the errors that are no failure's. */
export function score(runs: Run[]): { failures: number; missed: string[]; spare: string[] } {
  const missed: string[] = [];
  const spare: string[] = [];
  for (const run of runs) {
    const { errors, lines } = read(run);
    // The excerpt is shown only where there is no diagnostic.
    const excerpt = errors.length === 0 ? failureExcerpt(lines) : "";
    const isTold = (failure: Failure): boolean =>
      errors.some((error) => tells(error, failure)) ||
      (!failure.at && (failure.needs ?? []).every((need) => excerpt.includes(need)));
    const untold = run.failures.filter((failure) => !isTold(failure));
    const unneeded = errors.filter((error) => !run.failures.some((failure) => tells(error, failure)));
    missed.push(...untold.map((failure) => `${run.name}: ${JSON.stringify(failure)}`));
    // One that tells a failure in part is counted once, as missed.
    spare.push(...unneeded.slice(untold.length).map(({ file, line }) => `${run.name}: ${file}:${line}`));
  }
  return { failures: runs.flatMap(({ failures }) => failures).length, missed, spare };
}
