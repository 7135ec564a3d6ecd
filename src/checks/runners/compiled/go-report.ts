// Reads the events of one start of `go test`.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Places } from "../../../diagnostics/places.ts";
import { remembered } from "../../../remembered.ts";
import { linesOf, ReportGap } from "../report-files.ts";
import type { TestReport } from "../runner.ts";
import { failureOf } from "../wording.ts";
import { addBuildErrors } from "./build-errors.ts";
import { type GoPackage, listedPackages } from "./go-packages.ts";
import { addPackage, type PackageRun, type Test } from "./go-results.ts";

interface Event {
  Action: string;
  Package?: string;
  Test?: string;
  Output?: string;
  Elapsed?: number;
  ImportPath?: string;
  FailedBuild?: string;
  /** Of our own event `unlisted`. */
  Passed?: number;
  Skipped?: number;
}

const STATES: Record<string, Test["state"]> = {
  pass: "passed",
  bench: "passed",
  fail: "failed",
  skip: "skipped",
  pause: "paused",
  cont: "running",
};
const NOT_BUILT = /^FAIL\t(\S+) \[(?:build|setup) failed\]$/m;
const MAX_NOTES = 6;

/** Before Go 1.24, a build's errors are no events. They are printed after a line with the package's name. */
function buildOutputIn(lines: string[]): string[] {
  let isBuilds = false;
  return lines.filter((line) => {
    isBuilds = line.startsWith("# ") || (isBuilds && !/^(?:ok |FAIL|\? |---|===|\{)/.test(line));
    return isBuilds;
  });
}

/** One start of `go test`, which takes in its events one by one. */
class Start {
  readonly home: string;
  readonly report: TestReport;
  readonly places: Places;
  /** The packages that have begun and not ended. */
  readonly runs = new Map<string, PackageRun>();
  hasFailed = false;
  readonly #cwd: string;
  readonly #lines: string[];
  readonly #packages: Map<string, GoPackage>;
  readonly #builds = new Map<string, string>();

  constructor(folder: string, home: string, lines: string[], report: TestReport) {
    this.home = home;
    this.report = report;
    this.places = new Places(home);
    this.#cwd = readFileSync(join(folder, "cwd"), "utf8").trimEnd();
    this.#lines = lines;
    this.#packages = listedPackages(join(folder, "packages"), home);
  }

  take(event: Event): void {
    const { Action: action, Package: importPath, Output: output = "", ImportPath: built } = event;
    if (built) this.#builds.set(built, (this.#builds.get(built) ?? "") + output);
    if (action === "unlisted") {
      const { passed = 0, skipped = 0 } = this.report.unlisted ?? {};
      this.report.unlisted = { passed: passed + (event.Passed ?? 0), skipped: skipped + (event.Skipped ?? 0) };
    }
    if (!importPath) return;
    const run = remembered(this.runs, importPath, (): PackageRun => ({ tests: [], latest: new Map(), output: "" }));
    // When a test exits with 0, Go gives the package's last events that test's name.
    run.hasClosed ||= output.startsWith(`ok  \t${importPath}\t`);
    const name = run.hasClosed ? undefined : event.Test;
    if (name && action === "run") {
      const test: Test = { name, state: "running", ms: 0, output: "" };
      run.tests.push(test);
      run.latest.set(name, test);
    }
    const test = name ? run.latest.get(name) : undefined;
    (test ?? run).output += output;
    const state = STATES[action];
    if (test && state) Object.assign(test, { state, ms: (event.Elapsed ?? 0) * 1000 });
    if (name || !state) return;
    this.runs.delete(importPath);
    this.hasFailed ||= state === "failed";
    if (NOT_BUILT.test(run.output)) this.addUnbuilt(importPath, event.FailedBuild);
    else addPackage(run, state === "failed", this.#packageOf(importPath), this);
  }

  addUnbuilt(importPath: string, failedBuild = ""): void {
    this.hasFailed = true;
    const printed = this.#builds.get(failedBuild)?.split("\n") ?? buildOutputIn(this.#lines);
    if (addBuildErrors(printed, this.#cwd, this.home, this.report)) return;
    const notes = printed.filter((line) => line !== "" && !line.startsWith("# ")).slice(0, MAX_NOTES);
    const failure = failureOf({ message: "The package did not build", notes }, this.places);
    this.report.loadFailures.push({ file: this.#packageOf(importPath).folder, ...failure });
  }

  #packageOf(importPath: string): GoPackage {
    return this.#packages.get(importPath) ?? { folder: ".", testFiles: [] };
  }
}

/** `folder` is the one that the shim has made for the start. `lines` are the whole run's output. */
export function addGoStart(folder: string, home: string, lines: string[], report: TestReport): void {
  const start = new Start(folder, home, lines, report);
  for (const line of linesOf(join(folder, "events"))) {
    const unbuilt = line.startsWith("FAIL") && NOT_BUILT.exec(line)?.[1];
    if (unbuilt) start.addUnbuilt(unbuilt);
    else if (line.startsWith("{")) start.take(JSON.parse(line));
  }
  const code = existsSync(join(folder, "code")) ? readFileSync(join(folder, "code"), "utf8").trim() : undefined;
  if (start.runs.size > 0 || code === undefined || (code !== "0" && !start.hasFailed))
    throw new ReportGap("go test ended before it had run every test.");
  if (start.hasFailed && existsSync(join(folder, "failfast")))
    throw new ReportGap("go test stopped early, as -failfast tells it to.");
}
