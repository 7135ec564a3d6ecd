// Bun takes no reporter of ours, so a shim on PATH has it write JUnit XML.

import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import * as v from "valibot";
import { type JunitCase, msOf, readJunit } from "../junit.ts";
import { filesIn, mergedReport } from "../report-files.ts";
import type { RunSetting, TestReport, TestRunner } from "../runner.ts";
import { withShim } from "../shim.ts";
import { closesWithPass } from "./closing-lines.ts";
import hook from "./hooks/bun-test.cjs" with { type: "text" };
import { Results } from "./results.ts";
import { writeHook } from "./settings.ts";

const SHIM = `for word; do case $word in -*) ;; *) break ;; esac; done
[ "$word" = test ] || exec "$real" "$@"
export PATH="$path_without_shim"
name=$(date +%s)-$$ directory=$(pwd -P)
plan=$(cd "$scratch" && "$real" hook.cjs "$directory" "$name" "$@") || exec "$real" "$@"
eval "$plan"
[ -n "$own_report" ] || exec "$real" "$@"
rm -f "$own_report"
"$real" "$@"
code=$?
[ ! -f "$own_report" ] || cp "$own_report" "$scratch/$name.xml"
exit $code`;

/** A package manager puts the project's own Bun first on PATH, and then starts `sh` for the script. */
const SHIMS_FIRST = 'PATH=$shims:$path_without_shim exec "$real" "$@"';

const Start = v.object({ cwd: v.string(), hasNothingToRun: v.boolean() });
/** What Bun calls an error outside tests, and one in a hook. */
const NO_TEST = /^\((?:unhandled error|unnamed|worker crashed)\)$/;
const CLOSING = { passed: /^(\d+) pass$/, failed: /^[1-9]\d* (?:fail|errors?)$|^Bailed out after/ };

function addCase({ attributes, suites, status, ms, problem }: JunitCase, cwd: string, results: Results): void {
  const { name = "", file = suites[0]?.name } = attributes;
  // Its frames count from its own directory.
  const stack = problem?.text.replace(/^( +at (?:.* \()?)(?![/(])(?=.*:\d+:\d+)/gm, (start) => `${start}${cwd}/`);
  const error = stack?.trim() || problem?.attributes.message;
  const thrown = { file, error, line: Number(attributes.line) || undefined };
  const titles = [...suites.slice(1).map((suite) => suite.name), name];
  if (problem && NO_TEST.test(name)) results.addLoadFailure(thrown);
  else results.addTest({ name: titles.join(" > "), status, ms }, thrown);
}

function addStart(path: string, setting: RunSetting, report: TestReport): void {
  const { cwd, hasNothingToRun } = v.parse(Start, JSON.parse(readFileSync(path, "utf8")));
  if (hasNothingToRun) return;
  const results = new Results(setting, report, ["bun", "test", "--update-snapshots"]);
  results.cwd = cwd;
  let lastFile: JunitCase["attributes"] | undefined;
  readJunit(path.replace(/\.start$/, ".xml"), (found) => {
    addCase(found, cwd, results);
    const [file] = found.suites;
    if (file?.name && file !== lastFile) results.addTime(resolve(cwd, file.name), msOf(file) ?? 0);
    lastFile = file;
  });
}

/** A report says nothing of a run that bailed, and before Bun 1.5 nothing of errors outside tests. */
function gapIn(lines: string[], { loadFailures }: TestReport): string | undefined {
  if (lines.some((line) => /Bailed out after \d+ failure/.test(line)))
    return "The runner stopped at its limit of failures, so some tests may not have run.";
  if (loadFailures.length === 0 && lines.some((line) => line.endsWith("# Unhandled error between tests")))
    return "There was an error outside the tests, which this version of Bun leaves out of its report.";
  return undefined;
}

export const bunTest: TestRunner = {
  name: "bun test",
  isStartedBy: ({ words: [program, ...args] }) => program === "bun" && args.find((arg) => arg[0] !== "-") === "test",
  isTestFile: (path) => /[._](?:test|spec)\.[cm]?[jt]sx?$/.test(path),
  prepare(setting, env) {
    writeHook(setting, { "hook.cjs": hook });
    return withShim(withShim(env, setting.scratch, "bun", SHIM), setting.scratch, "sh", SHIMS_FIRST);
  },
  read(setting, lines) {
    const report = mergedReport(filesIn(setting.scratch, ".start"), (path, into) => addStart(path, setting, into));
    if (report) report.gap ??= gapIn(lines, report);
    return report;
  },
  showsPass: (lines, before) => closesWithPass(CLOSING, lines, before),
};
