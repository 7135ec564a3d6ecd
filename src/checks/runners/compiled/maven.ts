// Maven's Surefire and Failsafe. `./mvnw` passes by any shim, so all is done with properties in MAVEN_OPTS.

import { statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { Step } from "../../../project/commands/steps.ts";
import { toolName } from "../../../project/commands/tools.ts";
import { withoutNumber } from "../report-files.ts";
import type { RunSetting, Selection, TestRunner } from "../runner.ts";
import { forgetStaleClasses, modulesOf, reportsIn, surefireFilterOf } from "./maven-modules.ts";
import { readMaven } from "./maven-report.ts";

const TESTING_GOAL = /^(?:test|package|integration-test|verify|install|deploy|(?:surefire|failsafe):\S+)$/;
const SKIPS_TESTS = /^-D(?:skipTests|maven\.test\.skip)(?:=true)?$/;
const TEST_CLASS = /(?:^|\/)src\/(?:test|it)\/\w+\/(.+)\.(?:java|kt|groovy|scala)$/;
const TOTAL = /^(?:\[\w+\] )?Tests run: (\d+), Failures: 0, Errors: 0, Skipped: (\d+)(?:, Flakes: \d+)?$/;

const isMaven = (step: Step): boolean => toolName(step) === "mvn";

/** A pattern for -Dtest, which has no room for a name with spaces or parameters. */
function patternOf(type: string, names: string[] | undefined): string {
  const methods = names?.map((name) => /^\w+\.(\w+)$/.exec(withoutNumber(name))?.[1]);
  return methods?.length && methods.every(Boolean) ? `${type}#${methods.join("+")}` : type;
}

/** -Dtest overrides what a project includes and excludes, so a class that has never run has to pass those first. */
function narrowing(only: Selection, modules: string[]): string[] {
  const reports = modules.flatMap(reportsIn);
  const isTaken = surefireFilterOf(modules);
  const chosen = { test: [] as string[], "it.test": [] as string[] };
  for (const { file, names } of only) {
    const type = TEST_CLASS.exec(file)?.[1]?.replaceAll("/", ".") ?? "";
    const report = reports.find((path) => basename(path).replace(/[$-][^.]*\.xml$|\.xml$/, "") === `TEST-${type}`);
    if (!/^[\w.]+$/.test(type) || !(report || (maven.isTestFile(file) && isTaken(type)))) continue;
    chosen[report?.includes("/failsafe-reports/") ? "it.test" : "test"].push(patternOf(type, names));
  }
  return [
    ...Object.entries(chosen).map(([name, patterns]) => `${name}=${patterns.join(",") || "NoSuchTest"}`),
    ...[
      "failIfNoTests",
      "surefire.failIfNoSpecifiedTests",
      "it.failIfNoSpecifiedTests",
      "failsafe.failIfNoSpecifiedTests",
    ].map((name) => `${name}=false`),
    "jacoco.skip=true",
  ];
}

function propertiesFor({ steps, only, isRerun }: RunSetting, modules: string[]): string[] {
  const publishes = steps.some(({ words }) => words.includes("install") || words.includes("deploy"));
  return [
    // An old failure in one module would hide every new one in those after it.
    ...(modules.length > 1 && steps.length > 0 && !publishes ? ["maven.test.failure.ignore=true"] : []),
    ...(only ? narrowing(only, modules) : []),
    // What the build cache restores leaves no new report.
    ...(steps.length > 0 || isRerun ? ["maven.build.cache.enabled=false"] : []),
  ];
}

export const maven: TestRunner = {
  name: "Maven",
  isStartedBy: (step) =>
    isMaven(step) &&
    step.words.slice(1).some((word) => TESTING_GOAL.test(word)) &&
    !step.words.some((word) => SKIPS_TESTS.test(word)),
  isKinOf: isMaven,
  isTestFile: (path) => /\/(?:Test\w*|\w*(?:Tests?|TestCase))\.\w+$/.test(path) && TEST_CLASS.test(path),
  prepare(setting, env) {
    const modules = modulesOf(setting);
    for (const module of modules) forgetStaleClasses(module);
    // Its time is by the same clock as that of the reports.
    writeFileSync(join(setting.scratch, "begun"), "");
    const options = propertiesFor(setting, modules).map((property) => `-D${property}`);
    return { ...env, MAVEN_OPTS: [env.MAVEN_OPTS, ...options].filter(Boolean).join(" ") };
  },
  read(setting, lines) {
    const begun = statSync(join(setting.scratch, "begun"), { throwIfNoEntry: false });
    return begun && setting.steps.length > 0
      ? readMaven(setting.home, modulesOf(setting), begun.mtimeMs, lines)
      : undefined;
  },
  showsPass(lines, before) {
    if (lines.some((line) => /BUILD FAILURE|^\[ERROR\] Tests run:|<<< (?:FAILURE|ERROR)!/.test(line))) return false;
    const counts = lines
      .map((line) => TOTAL.exec(line))
      .map((total) => Number(total?.[1] ?? 0) - Number(total?.[2] ?? 0));
    return counts.reduce((sum, count) => sum + count, 0) >= Math.max(1, before.tests);
  },
};
