// What a suite of 50,000 tests costs the checker, for speed.ts. There is one runner for each form of report.

import assert from "node:assert/strict";
import { tool } from "../scripts/toolbox.ts";
import { pathWith } from "../tests/runners/support.ts";
import { checkerPids } from "../tests/support/checkers.ts";
import { cleanUp, cli, npmBin, write } from "../tests/support/system.ts";
import { checkout } from "./checkout.ts";
import { cpuMs, figure, peakMb } from "./measure.ts";
import type { Row } from "./works.ts";

const COUNT = 50_000;

interface Suite {
  cmd: string[];
  /** Its first tests fail. */
  files(failing: number): Record<string, string>;
}

const script = (failing: number) => ({
  "test/a.test.js": `for (let i = 0; i < ${COUNT}; i++) it("case " + i, () => { if (i < ${failing}) throw new Error("wrong " + i); });\n`,
});

const SUITES: Record<string, Suite> = {
  mocha: { cmd: [npmBin("mocha"), "--reporter=dot"], files: script },
  "bun test": { cmd: ["bun", "test", "--dots"], files: script },
  unittest: {
    cmd: ["python3", "-B", "-m", "unittest"],
    files: (failing) => ({
      "test_a.py": `import unittest
class A(unittest.TestCase): pass
for i in range(${COUNT}): setattr(A, f"test_{i}", lambda self, i=i: self.assertGreaterEqual(i, ${failing}))\n`,
    }),
  },
  "go test": {
    cmd: ["go", "test", "./..."],
    files: (failing) => ({
      "go.mod": "module example.com/a\n",
      "a_test.go": `package a
import ("fmt"; "testing")
func TestA(t *testing.T) {
	for i := 1; i < ${COUNT}; i++ { t.Run(fmt.Sprint(i), func(t *testing.T) { if i < ${failing} { t.Error("want", i) } }) }
}\n`,
    }),
  },
};

/** The processor's time of the checker for one run, and the most memory that it has ever had. */
async function costOf({ cmd, files }: Suite, failing: number): Promise<{ ms: number; mb: number }> {
  const cwd = checkout(files(0));
  const env = pathWith(cmd[0] === "go" ? tool("go") : npmBin("bun"));
  await cli(["checks", "add", "test", "--", ...cmd], { cwd, env });
  const [pid = assert.fail("No checker runs.")] = await checkerPids(cwd);
  write(cwd, files(failing));
  const before = cpuMs(pid);
  const { stdout } = await cli(["check", "--json", "--rerun", "--timeout", "600"], { cwd, env });
  const cost = { ms: cpuMs(pid) - before, mb: peakMb(pid) };
  assert.deepEqual(JSON.parse(stdout).tasks[0].tests, { passed: COUNT - failing, failed: failing, skipped: 0 });
  await cleanUp();
  return cost;
}

export async function manyTests(): Promise<Row[]> {
  const rows: Row[] = [];
  for (const [name, suite] of Object.entries(SUITES)) {
    for (const failing of [0, 500]) {
      const { ms, mb } = await costOf(suite, failing);
      rows.push({
        work: `The checker on 50,000 tests of ${name}, of which ${failing || "none"} fail`,
        ours: `${figure(ms, "ms")} of CPU, ${figure(mb, "MB")} at most`,
        target: "under 1 s and 200 MB",
        met: ms < 1000 && mb < 200,
      });
    }
  }
  return rows;
}
