// What a check's runs show when each test's result is known, and when results are kept by content.

import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { agent, line, reason } from "../support/agent.ts";
import { add, addLint, LINT, listed, runs } from "../support/checks.ts";
import { openRepository } from "../support/repository.ts";
import { ADDS, openSuite, recordTime, sum, testFile } from "../support/suite.ts";
import { cli, defer, gate, git, until, write } from "../support/system.ts";

const WAITS = { flags: ["--wait", "60"] };

test("a test that always fails is old whatever it says, and one cause is told once for all its tests", async () => {
  const s = await openSuite({
    "test/old.test.js": testFile("old", { never: "assert.fail(`${process.pid} ${Math.random()}`);" }),
    "test/sum.test.js": testFile("sum", { adds: ADDS, again: ADDS, "once more": ADDS }),
  });
  const tests = { passed: 3, failed: 1, skipped: 0 };
  expect([await listed(s), (await s.check()).tasks]).toMatchObject([[{ tests }], [{ tests }]]);
  const { edit, finish } = agent(s, "one", WAITS);
  await edit("sum.js", `// Adds.\n${sum()}`);
  expect(line(await finish())).toBe("overseer-mcp: still fails: test (1 error, not from these edits).");
  // On a busy machine it would count as slow, and its likely part would answer without the old failure.
  recordTime(s, 100);
  await edit("sum.js", 'exports.sum = () => { throw new Error("no"); };\n');
  expect(
    reason(await finish())
      .split("\n")
      .slice(1),
  ).toEqual([
    expect.stringMatching(/^Check "test": "sum\.js:1:\d+: error: .*no" in test "adds" and 2 more tests/),
    "Not shown: 1 error from before your edits.",
  ]);
});

test("an edit of a README that a test reads is the agent's error", async () => {
  const reads = testFile("docs", { docs: 'assert.match(fs.readFileSync("README.md", "utf8"), /usage/);' });
  const s = await openSuite({ "README.md": "usage", "test/docs.test.js": reads });
  const { edit, finish } = agent(s, "one", WAITS);
  await edit("README.md", "nothing");
  expect(reason(await finish())).toMatch(/Errors from your edits.*\n.*in test "docs"/);
});

test("a flaky test sends nobody back and is named, but one that fails after another does", async () => {
  const once = 'if (fs.existsSync("state/flake")) { fs.rmSync("state/flake"); assert.fail("flake"); }';
  const s = await openSuite({ "test/flaky.test.js": testFile("flaky", { shaky: once }) });
  const { edit, finish } = agent(s, "one", WAITS);
  write(s.dir, { "state/flake": "" });
  expect((await edit("sum.js", `// Adds.\n${sum()}`)).stdout).toBe("");
  expect(line(await finish())).toBe("overseer-mcp: flaky: shaky; passes: test.");
  expect((await s.check()).tasks).toMatchObject([{ ok: true, flaky: ["shaky"] }]);
  await edit(
    "test/sum.test.js",
    testFile("sum", { spoils: "globalThis.bad = true;", adds: "assert(!globalThis.bad);" }),
  );
  expect(reason(await finish())).toContain('in test "adds"');
});

test("a run that the system kills is nobody's error, also behind a wrapper", async () => {
  const dies = "! grep -q DIE src/a.c || kill -9 $$";
  const s = await openRepository({ ...LINT, "die.sh": dies, Makefile: "test:\n\tsh die.sh\n" });
  await add(s, "plain", "--", "sh", "die.sh");
  await add(s, "made", "--", "make", "test");
  const { edit, finish } = agent(s, "one", WAITS);
  await edit("src/a.c", "DIE");
  expect(line(await finish())).toMatch(/^overseer-mcp: not checked: plain, made \(Something else killed it/);
});

test("a file that the user saves during the first run is source, and no output", async () => {
  const s = await openRepository({ ...LINT, ".gitignore": "go" });
  const added = add(s, "lint", "--", "sh", "-c", `sh lint.sh; code=$?; ${gate("go")}; exit $code`);
  await until(() => runs(s) === 1);
  write(s.dir, { "src/new.c": "BAD", go: "" });
  expect([(await added).code, (await s.check()).ok]).toEqual([0, false]);
});

test("a commit's own errors stay old after `git checkout .`, and in a new worktree", async () => {
  const s = await openRepository({ ...LINT, "src/old.c": "BAD", ".gitignore": "tree" });
  await addLint(s);
  const { prompt, edit, finish } = agent(s, "one", WAITS);
  await edit("src/old.c", "mended");
  expect(line(await finish())).toContain("passes: lint");
  git(s.dir, "checkout", ".");
  await prompt();
  await edit("src/a.c", "harmless");
  expect(line(await finish())).toContain("1 error, not from these edits");

  git(s.dir, "worktree", "add", "tree");
  const dir = join(s.dir, "tree");
  defer(() => cli(["down"], { cwd: dir }));
  const other = agent({ dir }, "two", WAITS);
  await other.edit("src/a.c", "BAD too");
  expect(reason(await other.finish())).toMatch(/Errors from your edits.*\n.*src\/a\.c.*\nNot shown: 1 error/);
});

test("two names for one command each have a run, and of two adds at once each gets its own verdict", async () => {
  const s = await openRepository(LINT);
  for (const name of ["one", "two"]) await add(s, name, "--", "sh", "lint.sh");
  write(s.dir, { "src/a.c": "BAD" });
  await s.check();
  expect((await s.json("overseer_list_tasks")).map(({ status }) => status)).toEqual(["FAILURE", "FAILURE"]);
  const added = await Promise.all(["true", "false"].map((cmd) => add(s, "x", "--", "sh", "-c", `sleep 0.2; ${cmd}`)));
  const [ofTrue, ofFalse] = added.map(({ stdout, stderr }) => /^x: .*/m.exec(stdout + stderr)[0]);
  expect([ofTrue, ofFalse]).toEqual([expect.not.stringContaining("fails"), expect.not.stringContaining("passes")]);
});

test("a command that has not found something is installed all the same", async () => {
  const s = await openRepository(LINT);
  const { code, stdout } = await add(s, "x", "--", "sh", "-c", "echo 'lookup of user 7: not found'; exit 1");
  expect([code, stdout]).toEqual([0, expect.stringContaining("x: on, fails")]);
});

test("a pass ends when a dependency or a tool's variable changes", async () => {
  const s = await openSuite({
    "sum.js": 'exports.sum = require("dep");\n',
    "node_modules/dep/package.json": "{}",
    "node_modules/dep/index.js": "module.exports = (a, b) => a + b;",
  });
  const check = async (env) => JSON.parse((await cli(["check", "--json"], { cwd: s.dir, env })).stdout).tasks[0];
  expect([(await check({ OTHER: "1" })).reused, (await check({ NODE_OPTIONS: "--no-warnings" })).reused]).toEqual([
    true,
    undefined,
  ]);
  const { shell, finish } = agent(s, "one", { flags: ["--wait", "60"] });
  await shell("echo 'module.exports = () => 0;' > node_modules/dep/index.js");
  expect(reason(await finish())).toContain('Check "test"');
  await shell("echo 'module.exports = (a, b) => a + b;' > node_modules/dep/index.js");
  expect((await check()).ok).toBe(true);
  rmSync(join(s.dir, "node_modules/dep"), { recursive: true });
  expect((await check()).ok).toBe(false);
});
