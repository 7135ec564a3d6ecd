// A project with a real suite for `node --test`, which notes each test file that runs.

import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { resultsFileOf } from "../../src/checks/history.ts";
import { add } from "./checks.ts";
import { openRepository } from "./repository.ts";

const HEAD = 'const { test } = require("node:test"), assert = require("node:assert"), fs = require("node:fs");';

/** `tests` has each test's body by its name. */
export const testFile = (label, tests) =>
  [
    HEAD,
    `fs.mkdirSync("state", { recursive: true }); fs.appendFileSync("state/ran", "${label} ");`,
    ...Object.entries(tests).map(([name, body]) => `test(${JSON.stringify(name)}, async () => { ${body} });`),
    "",
  ].join("\n");

export const sum = (sign = "+") => `exports.sum = (a, b) => a ${sign} b;\n`;
export const ADDS = 'assert.equal(require("../sum.js").sum(2, 3), 5);';

export const SUITE = {
  ".gitignore": "state\nnode_modules\n",
  "sum.js": sum(),
  "test/sum.test.js": testFile("sum", { adds: ADDS }),
};

export async function openSuite(files = {}, cmd = ["node", "--test"]) {
  const s = await openRepository({ ...SUITE, ...files });
  const added = await add(s, "test", "--", ...cmd);
  const log = join(s.dir, "state/ran");
  return {
    ...s,
    added,
    /** The test files that have run since this was last asked. */
    ran() {
      const labels = existsSync(log) ? readFileSync(log, "utf8").trim().split(" ") : [];
      rmSync(log, { force: true });
      return labels.sort();
    },
  };
}

/** Has the stored results say that the checks take this long, and all of that in one test file. Others take 50 ms, or `times`. */
export function recordTime({ dir }, ms, slowFile = "", times = {}) {
  const results = JSON.parse(readFileSync(resultsFileOf(dir), "utf8"));
  for (const history of results.histories) {
    for (const run of history.runs) Object.assign(run, { ms, isFirst: undefined });
    history.testMs = history.testMs.map(([file]) => [file, file === slowFile ? ms : (times[file] ?? 50)]);
  }
  writeFileSync(resultsFileOf(dir), JSON.stringify(results));
}
