// `go test`, also under gotestsum.

import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { realPath } from "../../../checkout.ts";
import { toolName } from "../../../project/commands/tools.ts";
import { filesIn, mergedReport, withoutNumber } from "../report-files.ts";
import type { Selection, TestRunner } from "../runner.ts";
import { withShim } from "../shim.ts";
import shim from "./go.sh" with { type: "text" };
import events from "./go-events.awk" with { type: "text" };
import { definitionsIn } from "./go-packages.ts";
import { addGoStart } from "./go-report.ts";
import json from "./json.awk" with { type: "text" };

/** Linux takes no argument over 128 KiB. */
const MAX_PATTERN = 100_000;

const isTestFile = (path: string): boolean => path.endsWith("_test.go");

/** A file that defines no test has helpers, or a suite's methods, for any test of its package. */
function testsOf({ file, names }: Selection[number], home: string): string[] {
  if (names) return names.map((name) => withoutNumber(name).split("/", 1)[0] ?? "");
  const own = definitionsIn(home, [file]);
  const folder = folderOf(file);
  if (own.size > 0 || !existsSync(join(home, folder))) return [...own.keys()];
  const files = readdirSync(join(home, folder)).filter(isTestFile);
  return [
    ...definitionsIn(
      home,
      files.map((name) => join(folder, name)),
    ).keys(),
  ];
}

/** A package that failed to build is known by its folder. */
const folderOf = (file: string): string => (file.endsWith(".go") ? dirname(file) : file);

function narrow(only: Selection, home: string, scratch: string): void {
  const folders = only.flatMap(({ file }) => [home, realPath(home)].map((top) => `${join(top, folderOf(file))}\n`));
  const pattern = `^(${[...new Set(only.flatMap((one) => testsOf(one, home)))].join("|")})$`;
  writeFileSync(join(scratch, "folders"), folders.join(""));
  writeFileSync(join(scratch, "names"), pattern.length > MAX_PATTERN ? "." : pattern);
}

export const go: TestRunner = {
  name: "go test",
  isStartedBy: (step) => toolName(step) === "go test",
  isTestFile,
  prepare({ home, scratch, only, isRerun }, env) {
    writeFileSync(join(scratch, "events.awk"), json + events);
    if (only) narrow(only, home, scratch);
    if (isRerun) writeFileSync(join(scratch, "rerun"), "");
    return withShim(env, scratch, "go", shim);
  },
  read: ({ home, scratch }, lines) =>
    mergedReport(filesIn(scratch, ".start"), (start, report) => addGoStart(start, home, lines, report)),
  showsPass(lines, before) {
    if (lines.some((line) => /^FAIL\b|^\s*--- FAIL: |^DONE .*(?:failure|error)/.test(line))) return false;
    const [, all, skipped = 0] =
      lines.map((line) => /^DONE (\d+) tests?(?:, (\d+) skipped)?/.exec(line)).find(Boolean) ?? [];
    if (all) return Number(all) - Number(skipped) >= Math.max(1, before.tests);
    const passedTests = lines.filter((line) => /^\s*--- PASS: /.test(line)).length;
    if (passedTests > 0 && passedTests < before.tests) return false;
    // Without -v there is only a line for each package.
    const passed = lines.filter((line) => /^ok\s+\S+\s+(?:\(cached\)|[\d.]+s)(?!.*\[no tests to run\])/.test(line));
    return passed.length >= Math.max(1, new Set(before.files.map(folderOf)).size);
  },
};
