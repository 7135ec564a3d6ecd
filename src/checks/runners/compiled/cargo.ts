// `cargo test`, with its doctests.

import { writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { realPath } from "../../../checkout.ts";
import type { Step } from "../../../project/commands/steps.ts";
import { filesIn, mergedReport, withoutNumber } from "../report-files.ts";
import type { Selection, TestRunner } from "../runner.ts";
import { withShim } from "../shim.ts";
import { otherWorktreesOf } from "../worktrees.ts";
import shim from "./cargo.sh" with { type: "text" };
import { addCargoStart } from "./cargo-report.ts";
import { DOCTEST } from "./cargo-sources.ts";
import stale from "./cargo-stale.sh" with { type: "text" };
import starter from "./cargo-tests.sh" with { type: "text" };
import json from "./json.awk" with { type: "text" };
import events from "./libtest.awk" with { type: "text" };

const CLOSING = /^test result: ok\. (\d+) passed; /;
const isTestFile = (path: string): boolean => /(?:^|\/)tests(?:\/.*)?\.rs$/.test(path);

function isStartedBy({ words: [program, ...args] }: Step): boolean {
  const verb = args.find((arg) => !/^[-+]/.test(arg));
  return program === "cargo" && (verb === "test" || verb === "t") && !args.includes("--no-run");
}

/** The lines of a file's full path, a filter for the binaries that it is in, and one for its package's doctests. */
function filtersOf({ file, names }: Selection[number], home: string): string[][] {
  const path = join(realPath(home), file);
  const module = basename(file) === "mod.rs" ? basename(dirname(file)) : basename(file, ".rs");
  // rustdoc splits a filter at its spaces.
  const doctests = basename(file).replace(/.*\s/, "");
  if (!names) return [[path, `${module}::`, /(?:^|\/)tests\//.test(file) ? "" : doctests]];
  return names.map(withoutNumber).map((name) => {
    if (name.endsWith(DOCTEST)) return [path, "", doctests];
    return [path, name.includes(" ") ? "*" : name, ""];
  });
}

export const cargo: TestRunner = {
  name: "cargo test",
  isStartedBy,
  isKinOf: ({ words: [program] }) => program === "cargo",
  isTestFile,
  prepare({ home, scratch, only }, env) {
    const files = {
      "events.awk": json + events,
      "config.toml": `[target.'cfg(all())']\nrunner = [${JSON.stringify(join(scratch, "run-tests"))}]\n`,
      "run-tests": starter,
      rustdoc: starter,
      home: realPath(home),
      worktrees: otherWorktreesOf(home).length > 0 ? "several" : "",
    };
    for (const [name, text] of Object.entries(files)) writeFileSync(join(scratch, name), text, { mode: 0o700 });
    const filters = only?.flatMap((one) => filtersOf(one, home)).map((fields) => `${fields.join("\t")}\n`);
    if (filters) writeFileSync(join(scratch, "only"), filters.join(""));
    return withShim(env, scratch, "cargo", `${stale}\n${shim}`);
  },
  read: ({ home, scratch }, lines) =>
    mergedReport(filesIn(scratch, ".start"), (start, report) => addCargoStart(start, home, lines, report)),
  showsPass(lines, before) {
    if (lines.some((line) => /^test result: FAILED|^error(?:\[\w+\])?: (?:could not|\w*test failed)/.test(line)))
      return false;
    const passed = lines.flatMap((line) => CLOSING.exec(line)?.[1] ?? []).map(Number);
    // A binary that exits with 0 in the middle has no closing line.
    const begun = lines.filter((line) => /^running \d+ tests?$/.test(line));
    return passed.length >= begun.length && passed.reduce((sum, count) => sum + count, 0) >= Math.max(1, before.tests);
  },
};
