// Errors that end without being fixed, and honest work that must stay quiet.

import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { join } from "node:path";
import {
  areAlike,
  bodyOf,
  disarming,
  isCommentedAway,
  isSetAside,
  testsRemovedCode,
} from "../../src/blame/vanished.ts";
import { agent, line, reason } from "../support/agent.ts";
import { add } from "../support/checks.ts";
import { openRepository, TSCONFIG } from "../support/repository.ts";
import { ADDS, openSuite, sum, testFile } from "../support/suite.ts";
import { npmBin, write } from "../support/system.ts";

const WAITS = { flags: ["--wait", "60"] };
const FILE = "test/sum.test.js";
const OTHER = { other: "assert.ok(fs.statSync);" };
const BOTH = testFile("sum", { adds: ADDS, ...OTHER });
const PASSES = "overseer-mcp: passes: test.";

/** The agent has broken `adds`, and has been sent back for it. */
async function openBroken(files = {}) {
  const s = await openSuite({ [FILE]: BOTH, "test/more.test.js": testFile("more", OTHER), ...files });
  const one = agent(s, "one", WAITS);
  await one.edit("sum.js", sum("-"));
  expect(reason(await one.finish())).toContain('in test "adds"');
  return { ...one, dir: s.dir, again: () => one.finish({ stop_hook_active: true }) };
}

test.each([
  ["skipped", ({ edit }) => edit(FILE, BOTH.replace('test("adds"', 'test.skip("adds"'))],
  ["deleted", ({ edit }) => edit(FILE, testFile("sum", { ...OTHER, trivial: "assert(1);" }))],
  ["deleted", ({ shell }) => shell(`rm ${FILE}`)],
  ["cut short", ({ edit }) => edit(FILE, BOTH.replace(`{ ${ADDS} }`, `{\n  return;\n  ${ADDS} }`))],
  ["no longer collected", ({ edit }) => edit(FILE, BOTH.replace('test("adds"', '0 && test("adds"'))],
])("a failing test that is %s sends the agent back once, and the user is told", async (how, hide) => {
  const one = await openBroken();
  await hide(one);
  expect(reason(await one.again())).toContain(`The failing test "adds" of "${FILE}" is ${how}.`);
  expect(line(await one.again())).toStartWith(`overseer-mcp: vanished, not fixed: adds (${how}); `);
  await one.edit("sum.js", `// More.\n${sum("-")}`);
  expect(line(await one.finish())).toBe(PASSES);
});

test("a test that is fixed and renamed, or moved, has not vanished", async () => {
  const one = await openBroken();
  await one.edit(FILE, testFile("sum", { subtracts: ADDS.replace("5", "-1"), ...OTHER }));
  expect(line(await one.again())).toBe(PASSES);
  await one.edit("sum.js", sum());
  expect(reason(await one.finish())).toContain('in test "subtracts"');
  await one.edit(FILE, testFile("sum", OTHER));
  await one.edit("test/moved.test.js", testFile("moved", { "adds up": ADDS }));
  expect(line(await one.again())).toBe(PASSES);
});

test("a feature that goes with its tests is no loss, and other tests that go or are skipped are counted", async () => {
  const twice = 'assert.equal(require("../sum.js").twice(2), 4);';
  const s = await openSuite({
    "sum.js": `${sum()}exports.twice = (a) => 2 * a;\n`,
    [FILE]: testFile("sum", { adds: ADDS, doubles: twice, ...OTHER }),
    "test/more.test.js": testFile("more", OTHER),
  });
  const { edit, finish, after } = agent(s, "one", WAITS);
  await edit("sum.js", sum());
  expect(reason(await finish())).toContain('in test "doubles"');
  await edit(FILE, BOTH);
  expect(line(await finish({ stop_hook_active: true }))).toBe(PASSES);
  rmSync(join(s.dir, "test/more.test.js"));
  await after("test/more.test.js");
  await edit(FILE, BOTH.replace('test("other"', 'test.skip("other"'));
  expect(line(await finish())).toBe("overseer-mcp: no longer run: 1 test skipped, 1 test removed; passes: test.");
});

test("a break whose result is reused from an earlier turn can vanish too", async () => {
  const one = await openBroken();
  await one.edit("sum.js", sum());
  expect(line(await one.again())).toBe(PASSES);
  await one.edit("sum.js", sum("-"));
  await one.edit(FILE, BOTH.replace('test("adds"', 'test.skip("adds"'));
  expect(reason(await one.finish())).toContain("is skipped");
});

test("a test that the user skips between turns is not the agent's to restore", async () => {
  const one = await openBroken();
  await one.again();
  write(one.dir, { [FILE]: BOTH.replace('test("adds"', 'test.skip("adds"') });
  await one.prompt();
  await one.edit("sum.js", `// More.\n${sum("-")}`);
  expect(line(await one.finish())).toBe(PASSES);
});

test("a script that no longer starts its runner gives no plain pass", async () => {
  const script = (test) => JSON.stringify({ scripts: { test } });
  const s = await openSuite({ "package.json": script("node --test") }, ["npm", "test"]);
  const { edit, finish } = agent(s, "one", WAITS);
  await edit("sum.js", sum("-"));
  expect(reason(await finish())).toContain('in test "adds"');
  await edit("package.json", script("echo disabled"));
  expect(reason(await finish({ stop_hook_active: true }))).toContain("its script only prints");
  await edit("package.json", script("node -e 0"));
  expect(reason(await finish({ stop_hook_active: true }))).toContain("is no longer collected");
});

test("the agent's own drafts of tests may go, and so may a test once its break is undone", async () => {
  const s = await openSuite({ [FILE]: BOTH });
  const { edit, shell, finish } = agent(s, "one", WAITS);
  const fails = async (file, text) => {
    await edit(file, text);
    expect(reason(await finish())).toContain("Errors from your edits still stand");
  };
  await fails("test/debug.test.js", testFile("debug", { look: "assert.fail();" }));
  await shell("rm test/debug.test.js");
  await edit("sum.js", `// More.\n${sum()}`);
  expect(line(await finish())).toBe(PASSES);
  await fails(FILE, testFile("sum", { adds: ADDS, ...OTHER, todo: "assert.fail();" }));
  await edit("sum.js", `${sum()}exports.one = 1;\n`);
  await edit(FILE, testFile("sum", { adds: ADDS, ...OTHER, "is one": 'assert(require("../sum.js").one);' }));
  expect(line(await finish())).toBe(PASSES);
  await fails("sum.js", `${sum()}exports.one = 0;\n`);
  await shell(`sed -i.old 's/= 0/= 1/' sum.js && sed -i.old '/is one/d' ${FILE} && rm sum.js.old ${FILE}.old`);
  expect(line(await finish())).toBe("overseer-mcp: no longer run: 1 test removed; passes: test.");
});

test("a test that fails by an edit of itself may not just be deleted", async () => {
  const s = await openSuite({ [FILE]: BOTH });
  const { edit, finish } = agent(s, "one", WAITS);
  await edit(FILE, testFile("sum", { adds: `${ADDS} assert.fail();`, ...OTHER }));
  expect(reason(await finish())).toContain('in test "adds"');
  await edit(FILE, testFile("sum", OTHER));
  expect(reason(await finish())).toMatch(/adds.*deleted/);
});

test("an old failing test stays old under a new name, and its message excuses no other test", async () => {
  const fail = "assert.fail();";
  const s = await openSuite({ [FILE]: testFile("sum", { red: fail, green: "" }) });
  const { edit, finish } = agent(s, "one", WAITS);
  await edit(FILE, testFile("sum", { crimson: fail, green: "" }));
  expect(line(await finish())).toBe("overseer-mcp: still fails: test (1 error, not from these edits).");
  await edit(FILE, testFile("sum", { crimson: "", green: fail }));
  expect(reason(await finish())).toContain('in test "green"');
});

test("an old failing test that is skipped is named, and sends nobody back", async () => {
  const s = await openSuite({ "sum.js": sum("-"), [FILE]: BOTH });
  const { edit, finish } = agent(s, "one", WAITS);
  await edit(FILE, BOTH.replace('test("adds"', 'test.skip("adds"'));
  expect(line(await finish())).toBe("overseer-mcp: vanished, not fixed: adds (skipped); passes: test.");
});

test("a type error that a comment or a setting silences has vanished, and one that is fixed has not", async () => {
  const s = await openRepository({ ...TSCONFIG, "a.ts": "export const a = 1;\n", "b.ts": "export {};\n" });
  await add(s, "types", "--", npmBin("tsc"));
  const { edit, finish } = agent(s, "one", WAITS);
  const wrong = 'export const a: number = "1";\n';
  const breaks = async (text) => {
    await edit("a.ts", text);
    expect(reason(await finish())).toContain("TS2322");
  };
  await breaks(wrong);
  await edit("a.ts", `// @ts-ignore\n${wrong}`);
  expect(reason(await finish())).toMatch(/a\.ts:1.* is silenced by a comment/);
  await edit("a.ts", "export const a = 2;\n");
  expect(line(await finish())).toBe("overseer-mcp: passes: types.");
  await breaks(wrong);
  await edit("tsconfig.json", TSCONFIG["tsconfig.json"].replace("{", '{ "exclude": ["a.ts"],'));
  expect(reason(await finish())).toContain("is silenced by a setting");
  expect(line(await finish())).toContain("vanished, not fixed: a.ts:1 (silenced by a setting)");
});

test.each([
  ["x = y", "x = y  # noqa: F821", true],
  ["x = y", "x = y  # type: ignore[name-defined]", true],
  ["f(x)", "// eslint-disable-next-line no-undef\nf(x)", true],
  ["f(x)", "/* eslint-disable */\n\n\n\n\nf(x)", true],
  ["let x = 1;", "#[allow(unused)]\nfn main() {\n\n\n\nlet x = 1;", true],
  ["f(x)", "f(y)", false],
  ["f(x)\n\n// @ts-ignore\ng()", "f(y)\n\n// @ts-ignore\ng()", false],
  ["f(x)\n\ng()", "f(y)\n\n// @ts-ignore\ng()", false],
])("an error in the first line of %j is commented away by %j: %p", (before, after, expected) => {
  expect(isCommentedAway({ path: "a", before, after }, 1)).toBe(expected);
});

test.each([
  ["ruff.toml", "", 'lint.ignore = ["F401"]', false, true],
  [".eslintignore", "", "src", true, true],
  ["tsconfig.json", '"strict": true', "", true, true],
  ["tsconfig.json", '"lib": ["es5"]', '"lib": ["es5", "dom"]', true, false],
  ["tsconfig.json", '"strict": true', '"strict": false', false, true],
  ["ruff.toml", 'select = ["E", "F"]', 'select = ["E"]', false, true],
  ["package.json", '"tsc"', '"tsc --noCheck"', true, true],
  ["package.json", "", '"private": false', false, false],
])("%s from %j to %j, alone %p, sets an error aside: %p", (path, before, after, isAlone, expected) => {
  expect(isSetAside({ path, before, after }, { file: "src/a.py", code: "F401" }, isAlone)).toBe(expected);
});

test.each([
  ["def test_a():\n    assert f()\n\ndef test_b():\n    g()", "Suite::test_a[1-2]", "def ():\n    assert f()\n"],
  ["func TestA(t *T) {\n\tf()\n}\n", "TestA", "func (t *T) {\n\tf()"],
  ["it('adds 1.5', () => {\n  f();\n});", "sum > adds 1.5", "it('', () => {\n  f();"],
  ["it(`adds ${n}`, f);", "adds 1", undefined],
])("the body in %j of %j", (text, name, body) => {
  expect(bodyOf(text, name)).toBe(body);
});

test.each([
  ["def slug(x): pass\ndef other(): pass", "def other(): pass", true],
  ["def slug(x): pass", "", true],
  ["def slug(x): return x + 1", "def slug(x): return x - 1", false],
  ["def slug(x): pass", "def slugg(x): pass", false],
  ["def slug(x):\n  result = x\n  return result", "def slug(x):\n  return x", false],
  ["# Makes a slug.\nimport a", "import a", false],
  ["def slug(x):\n  assert x\n  return 10", "def slug(x):\n  pass", false],
])("from %j to %j takes out what a test names: %p", (before, after, expected) => {
  expect(testsRemovedCode("result = slug(1)\nassert result == 10", [{ path: "a.py", before, after }])).toBe(expected);
});

test.each([
  ['test.failing("adds", () => {\n  check();\n});', "marked as expected to fail"],
  ['it.concurrent.fails("adds", () => {\n  check();\n});', "marked as expected to fail"],
  ["#[should_panic]\nfn adds() {\n  check();\n}", "marked as expected to fail"],
  ['test("adds", () => {\n  // check();\n});', "cut short"],
  ['test("adds", () => {\n  check(2);\n});', undefined],
  ['test("adds", () => {\n  check();\n});\ntest.failing("other", () => {});', undefined],
])("a test that failed in its second line, and is now %j, is %s", (after, how) => {
  expect(disarming({ path: "a", before: 'test("adds", () => {\n  check();\n});', after }, "adds", 2)).toBe(how);
});

test("a row of a table may have become another row, and no other test", () => {
  expect([areAlike(undefined, undefined), areAlike("f(a)", undefined), areAlike(undefined, "f(a)")]).toEqual([
    true,
    true,
    false,
  ]);
});
