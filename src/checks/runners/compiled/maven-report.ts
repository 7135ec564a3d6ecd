// Reads the JUnit files that a run of Maven has written, and what only its output says.

import { existsSync, statSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { realPath } from "../../../checkout.ts";
import { Places } from "../../../diagnostics/places.ts";
import { readReport } from "../../../diagnostics/report.ts";
import { remembered } from "../../../remembered.ts";
import { type JunitCase, msOf, readJunit } from "../junit.ts";
import { mergedReport } from "../report-files.ts";
import type { Failure, TestReport } from "../runner.ts";
import { endedMessage, failureOf } from "../wording.ts";
import { addBuildErrors } from "./build-errors.ts";
import { reportsIn } from "./maven-modules.ts";

const LANGUAGES = { java: "java", kotlin: "kt", groovy: "groovy", scala: "scala" };
const CRASHED = /The forked VM terminated without properly saying goodbye|There was (?:an error|a timeout) in the fork/;
const FAILED =
  /^(?:\[ERROR\] )?Tests run: \d+, (?:Failures: [1-9]|Failures: 0, Errors: [1-9])[^-]*$|There are test failures/;
const STOPPED = /^\[INFO\] .* \.* ?SKIPPED$|^\[ERROR\] +mvn <(?:args|goals)> -rf /;

/** Its paths are from the top of the checkout. */
class Module {
  readonly #path: string;
  readonly #dir: string;
  readonly #places: Places;
  readonly #files = new Map<string, string | undefined>();

  constructor(home: string, path: string) {
    this.#path = path;
    this.#dir = relative(realPath(home), path);
    this.#places = new Places(path);
  }

  /** The source file of a class, which may be nested. */
  fileOf(type: string): string | undefined {
    return remembered(this.#files, type, () => {
      const stem = type.replace(/[$([-].*/, "").replaceAll(".", "/");
      const usual = Object.entries(LANGUAGES).map(([folder, ending]) => `src/test/${folder}/${stem}.${ending}`);
      const file = usual.find((one) => existsSync(join(this.#path, one))) ?? this.#places.inPackage("", `${stem}.java`);
      return file && join(this.#dir, file);
    });
  }

  failureIn({ problem }: JunitCase): Failure {
    const text = problem?.text.trim() || problem?.attributes.message || "";
    const { place, ...told } = failureOf(readReport(text.split("\n"), this.#places), this.#places);
    return { ...told, place: place && { ...place, file: join(this.#dir, place.file) } };
  }
}

function addFile(path: string, module: Module, report: TestReport): void {
  const suite = basename(path, ".xml").slice("TEST-".length);
  let ms: number | undefined;
  readJunit(path, (found) => {
    const { classname = suite, name = "" } = found.attributes;
    const file = module.fileOf(suite) ?? module.fileOf(classname);
    const failure = found.problem && module.failureIn(found);
    // A set-up that fails is a case with no name.
    const title = `${file ? classname.replace(/^[\w.]*\./, "") : classname}.${name || "(set-up)"}`;
    report.tests.push({ file, name: title, status: found.status, ms: found.ms, failure });
    ms ??= msOf(found.suites[0] ?? {});
  });
  const file = module.fileOf(suite);
  report.fileMs ??= new Map();
  if (file && ms) report.fileMs.set(file, (report.fileMs.get(file) ?? 0) + ms);
}

/** The classes that Surefire names after "Crashed tests:", or else the last that it has begun. */
function crashedIn(lines: string[]): string[] {
  const bare = lines.map((line) => line.replace(/^\[\w+\] /, ""));
  const named = bare.filter((line, index) => bare[index - 1] === "Crashed tests:" && /^[\w.$]+$/.test(line));
  const begun = bare.flatMap((line) => /^Running ([\w.$]+)$/.exec(line)?.[1] ?? []).slice(-1);
  return [...new Set(named.length > 0 ? named : begun)];
}

/** A report that is older than `since` is an earlier run's. */
export function readMaven(home: string, paths: string[], since: number, lines: string[]): TestReport | undefined {
  const modules = paths.map((path) => ({ path, module: new Module(home, path) }));
  const isNew = (path: string): boolean => (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) >= since;
  const files = modules.flatMap(({ path, module }) =>
    reportsIn(path)
      .filter(isNew)
      .map((file) => ({ file, module })),
  );
  const hasCrashed = lines.some((line) => CRASHED.test(line));
  const hasFailed = lines.some((line) => FAILED.test(line));
  const reported = mergedReport(files, ({ file, module }, into) => addFile(file, module, into));
  if (!reported && !hasCrashed && !hasFailed) return undefined;
  const report = reported ?? { tests: [], loadFailures: [] };
  if (hasCrashed) {
    const message = endedMessage(
      "the tests",
      lines.filter((line) => line.includes("Process Exit Code")),
    );
    const crashed = crashedIn(lines).flatMap((type) => modules.flatMap(({ module }) => module.fileOf(type) ?? []));
    for (const file of crashed.length > 0 ? crashed : ["."]) report.loadFailures.push({ file, message });
    report.gap ??= "A process of Surefire's ended before it had run every test.";
  }
  if (lines.some((line) => line.includes("COMPILATION ERROR"))) addBuildErrors(lines, home, home, report);
  if (lines.some((line) => STOPPED.test(line))) report.gap ??= "Maven stopped before it had tested every module.";
  if (hasFailed && !report.tests.some(({ failure }) => failure)) report.gap ??= "A test failed that no report has.";
  return report;
}
