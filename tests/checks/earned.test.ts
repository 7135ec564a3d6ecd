// Commands that exit with 0 for no good reason, steps behind an old failure, and edits that nothing has read.

import { expect, test } from "bun:test";
import { renameSync } from "node:fs";
import { writesOf } from "../../src/shell/writes.ts";
import { agent, context, line, reason, SILENT } from "../support/agent.ts";
import { add, addLint, LINT, listed, runs } from "../support/checks.ts";
import { openRepository, TYPESCRIPT, wrong } from "../support/repository.ts";
import { openSuite, SUITE, sum, testFile } from "../support/suite.ts";
import { defer, gate, npmBin, until, write } from "../support/system.ts";

const WAITS = { flags: ["--wait", "60"] };
const scripts = (all, more = {}) => JSON.stringify({ ...more, scripts: all });
const NPM_TEST = ["npm", "test"];

test.each(["node --test; echo done", "node --test | cat"])("a runner's failure counts behind %j", async (script) => {
  const s = await openSuite({}, ["sh", "-c", script]);
  write(s.dir, { "sum.js": sum("-") });
  expect(await s.check()).toMatchObject({ ok: false, tasks: [{ tests: { failed: 1 } }] });
});

test("a compiler's errors count though its exit code is lost, and a command that cannot fail gives no pass", async () => {
  const s = await openRepository({ ...SUITE, ...TYPESCRIPT, "check.js": "" });
  await add(s, "both", "--", "sh", "-c", `${npmBin("tsc")}; node --test`);
  const { code, stdout, stderr } = await add(s, "lost", "--", "sh", "-c", "node check.js; exit 0");
  expect([code, stdout + stderr]).toEqual([1, expect.stringContaining("throws the exit code away")]);
  write(s.dir, { "a.ts": wrong("a") });
  expect(await s.check()).toMatchObject({ ok: false, tasks: [{ diagnostics: [{ code: "TS2322" }] }] });
});

test("make runs a target that a folder shadows, and a command that does no work gives no pass", async () => {
  const s = await openSuite({ Makefile: "test:\n\tnode --test\nall: sum.js\n" }, ["make", "-s", "test"]);
  write(s.dir, { "sum.js": sum("-"), "tsconfig.json": '{ "files": [], "references": [{ "path": "app" }] }' });
  expect((await s.check()).ok).toBe(false);
  write(s.dir, { "app/tsconfig.json": '{ "compilerOptions": { "composite": true } }', "app/a.ts": "" });
  const refusals = [await add(s, "all", "--", "make", "all"), await add(s, "types", "--", npmBin("tsc"), "--noEmit")];
  expect(refusals.map(({ stdout, stderr }) => stdout + stderr)).toEqual([
    expect.stringContaining('"all" counts as up to date'),
    expect.stringContaining("looks at no file"),
  ]);
});

test("an edited source file that no check's tools read is named, also beside an old failure", async () => {
  const s = await openSuite();
  const { edit, finish } = agent(s, "one", WAITS);
  await edit("tool.py", "def (");
  const unread = "not checked: tool.py (no check covers that; see overseer-mcp checks)";
  expect(line(await finish())).toBe(`overseer-mcp: ${unread}; passes: test.`);
  expect(await s.check()).toMatchObject({ ok: null, unchecked: ["tool.py"] });
  write(s.dir, { "sum.js": sum("-") });
  await s.check();
  await edit("tool.py", "def ((");
  expect(line(await finish())).toStartWith(`overseer-mcp: ${unread}; still fails: test`);
});

const OLD_TEST = { "test/old.test.js": testFile("old", { never: "assert.fail();" }) };

test("the tests behind an old lint error run all the same, and their old failure is nobody's once that is fixed", async () => {
  const pack = scripts({ lint: "sh lint.sh", test: "npm run lint && node --test" });
  const s = await openSuite({ ...LINT, ...OLD_TEST, "src/old.c": "BAD", "package.json": pack }, NPM_TEST);
  const { edit, finish } = agent(s, "one", WAITS);
  await edit("sum.js", sum("-"));
  expect(reason(await finish())).toMatch(/Errors from your edits.*\n.*in test "adds".*\nNot shown: 2 errors/);
  expect((await s.json("overseer_list_tasks")).map(({ status }) => status)).toEqual(["FAILURE"]);
  await edit("sum.js", sum());
  await edit("src/old.c", "mended");
  expect(line(await finish())).toBe("overseer-mcp: still fails: test (1 error, not from these edits).");
});

test("the packages behind an old red one run all the same", async () => {
  const member = (name, files) =>
    Object.entries({ "package.json": scripts({ test: "node --test" }, { name }), ...files }).map(([path, text]) => [
      `${name}/${path}`,
      text,
    ]);
  const s = await openRepository({
    ...Object.fromEntries([...member("a", OLD_TEST), ...member("b", SUITE)]),
    ".gitignore": "state",
    "package.json": scripts({ test: "npm test -w a && npm test -w b" }, { workspaces: ["a", "b"] }),
  });
  await add(s, "test", "--", ...NPM_TEST);
  expect(await listed(s)).toMatchObject([{ ok: false, tests: { passed: 1, failed: 1 } }]);
  const { edit, finish } = agent(s, "one", WAITS);
  await edit("b/sum.js", sum("-"));
  expect(reason(await finish())).toMatch(/Errors from your edits.*\n.*b\/test\/sum\.test\.js/);
});

test("a step that is not known to be a check never runs after a failure, and the rest is named", async () => {
  const script = "sh lint.sh && node seed.js && node --test";
  const s = await openSuite({ ...LINT, "src/old.c": "BAD", "seed.js": "" }, ["sh", "-c", script]);
  const { edit, finish } = agent(s, "one", WAITS);
  await edit("sum.js", sum("-"));
  expect([line(await finish()), s.ran()]).toEqual([expect.stringContaining("not checked: the rest of test"), []]);
});

test("an agent is told once how to cure a check that cannot run, and its edits stay owed", async () => {
  const pack = scripts({ test: "runner" }, { devDependencies: { runner: "1" } });
  const runner = { "node_modules/.bin/runner": "#!/bin/sh\nsh lint.sh" };
  const s = await openRepository({ ...LINT, ...runner, "package.json": pack, ".gitignore": "node_modules\nkept" });
  const { edit, finish, shell } = agent(s, "one", WAITS);
  await shell("chmod +x node_modules/.bin/runner");
  await add(s, "test", "--", ...NPM_TEST);
  await shell("mv node_modules kept");
  await edit("src/a.c", "BAD");
  expect(reason(await finish())).toMatch(/not checked.*\n.*npm install/);
  expect(line(await finish({ stop_hook_active: true }))).toContain("not checked: test");
  await shell("mv kept node_modules");
  expect(reason(await finish())).toContain("src/a.c:1");
});

test("a file that is saved during a command that only reads is the user's, and during tests it may be", async () => {
  const s = await openRepository(LINT);
  await addLint(s);
  const { call, finish } = agent(s, "one", WAITS);
  const saveDuring = async (command, text) => {
    await call("PreToolUse", command);
    write(s.dir, { "src/a.c": text });
    return call("PostToolUse", command);
  };
  expect([await saveDuring("sleep 2; ls", "fine too"), await finish()]).toEqual([SILENT, SILENT]);
  await s.check();
  expect(context(await saveDuring("npm test 2>&1 | tail", "BAD"))).toMatch(/^overseer-mcp: These errors may be yours/);
});

test.each([
  ["git diff | head -5; rg x src 2>/dev/null", "never"],
  ["cd app && pytest -x", "rarely"],
  ["cat a > b", undefined],
  ["ls $(touch a)", undefined],
  ["find . -name '*.o' -delete", undefined],
  ["sed -n 1p -i a", undefined],
  ["npx vitest run -u", undefined],
  ["for f in a; do rm $f; done", undefined],
  ["ls & node gen.js", undefined],
])("%j writes %s", (command, expected) => {
  expect(writesOf(command)).toBe(expected);
});

test("an edit counts though its event is too large to be read whole", async () => {
  const s = await openRepository(LINT);
  await addLint(s);
  const { fire, prompt, finish } = agent(s, "one", WAITS);
  await prompt();
  write(s.dir, { "src/a.c": "BAD" });
  const tool_input = { content: "x".repeat(33 * 2 ** 20), file_path: "src/a.c" };
  await fire({ hook_event_name: "PostToolUse", tool_name: "Write", tool_input });
  // The file's name is lost, so how surely the edit is the agent's depends on how long the call took.
  expect(reason(await finish())).toContain('Check "lint": "src/a.c:1:1: error: BAD"');
});

test("a checkout that is moved during the finish is not checked", async () => {
  const s = await openRepository({ ...LINT, ".gitignore": "go" });
  write(s.dir, { go: "" });
  await add(s, "lint", "--when", "finish", "--", "sh", "-c", `sh lint.sh; code=$?; ${gate("go")}; exit $code`);
  const { shell, finish } = agent(s, "one", WAITS);
  await shell("rm go; echo BAD > src/a.c");
  const finished = finish();
  await until(() => runs(s) === 2);
  renameSync(s.dir, `${s.dir}-moved`);
  defer(() => renameSync(`${s.dir}-moved`, s.dir));
  write(`${s.dir}-moved`, { go: "" });
  expect(line(await finished)).toStartWith("overseer-mcp: not checked: ");
});

test("what an old syntax error or an old file that does not load keeps from being seen is not checked", async () => {
  const s = await openSuite({ ...TYPESCRIPT, "old.ts": "const a = (;", "test/old.test.js": "require('./gone');" });
  await add(s, "types", "--", npmBin("tsc"));
  const { edit, finish } = agent(s, "one", WAITS);
  await edit("a.ts", wrong("a"));
  expect(line(await finish())).toMatch(/not checked: the tests in test\/old\.test\.js .*, the rest of types /);
});
