// A suite of minutes. Its slow test waits for a file, and its stored times say the rest.

import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { BINARY } from "../../scripts/toolbox.ts";
import { agent, context, line, reason, SILENT } from "../support/agent.ts";
import { listed } from "../support/checks.ts";
import { openSuite, recordTime, sum, testFile } from "../support/suite.ts";
import { start, until, write } from "../support/system.ts";

const SLOW = `
  fs.writeFileSync("state/priority", String(require("node:os").getPriority()));
  while (fs.existsSync("state/hold")) await new Promise((done) => setTimeout(done, 30));
  assert.equal(fs.readFileSync("limit" + ".txt", "utf8"), "ten");`;
const HARMLESS = `// Adds.\n${sum()}`;

async function openSlow(files = {}) {
  const s = await openSuite({ "limit.txt": "ten", "test/slow.test.js": testFile("slow", { far: SLOW }), ...files });
  recordTime(s, 600_000, "test/slow.test.js", { "test/large.test.js": 40_000 });
  s.ran();
  write(s.dir, { "state/hold": "" });
  rmSync(join(s.dir, "state/priority"));
  return {
    ...s,
    one: agent(s, "one", { flags: ["--wait", "30"] }),
    late: () => agent(s, "one", { flags: ["--late"] }).finish(),
    release: () => rmSync(join(s.dir, "state/hold")),
    priority: () =>
      until(() =>
        Bun.file(join(s.dir, "state/priority"))
          .text()
          .catch(() => ""),
      ),
    running: () => s.json("overseer_list_tasks", { status: "RUNNING" }),
  };
}

test("a break is told by its likely tests, and the rest does not run on what is about to be repaired", async () => {
  const s = await openSlow();
  await s.one.edit("sum.js", sum("-"));
  const [finish, late] = await Promise.all([s.one.finish(), s.late()]);
  expect([reason(finish), late]).toEqual([expect.stringContaining('in test "adds"'), SILENT]);
  expect(await s.json("overseer_check")).toMatchObject({ ok: false, tasks: [{ partial: true, tests: { failed: 1 } }] });
  await Bun.sleep(500);
  await until(async () => (await s.running()).length === 0);
  expect(s.ran()).not.toContain("slow");
  await s.one.edit("sum.js", sum());
  expect([line(await s.one.finish()), s.ran()]).toEqual(["overseer-mcp: passes: test.", []]);
});

test("a finish lets the agent go, the whole run goes on at a low priority, and only that gives a pass", async () => {
  const s = await openSlow();
  await s.one.edit("sum.js", HARMLESS);
  const late = s.late();
  expect(line(await s.one.finish())).toBe("overseer-mcp: running: test (passed so far: 1 test file).");
  expect(Number(await s.priority())).toBeGreaterThan(0);
  expect(await listed(s)).toMatchObject([{ ok: null, partial: true, when: "finish" }]);
  s.release();
  expect([await late, await listed(s)]).toMatchObject([SILENT, [{ ok: true, tests: { passed: 2 } }]]);
  expect([line(await s.one.finish()), await s.one.finish()]).toEqual(["overseer-mcp: passes: test.", SILENT]);
});

test("a late failure wakes the agent, once", async () => {
  const s = await openSlow();
  await s.one.edit("limit.txt", "nine");
  const late = s.late();
  expect(line(await s.one.finish())).toContain("running: test");
  s.release();
  expect(await late).toMatchObject({ code: 2, stderr: expect.stringMatching(/from your edits.*\n.*in test "far"/) });
  const again = await Promise.all([s.one.finish({ stop_hook_active: true }), s.late()]);
  expect([line(again[0]), again[1]]).toEqual(["overseer-mcp: still fails: test (1 error).", SILENT]);
});

test("so does a whole run without a verdict, if the agent can cure that", async () => {
  const s = await openSlow({
    ".gitignore": "state\ndist\n",
    "package.json": '{"scripts": {"build": "cp -R src dist"}}',
    "src/rates.js": "",
    "test/slow.test.js": testFile("slow", { far: `${SLOW}\nif (fs.existsSync("dist")) require("../dist/rates.js");` }),
  });
  write(s.dir, { "dist/rates.js": "" });
  await s.one.edit("src/rates.js", "// Changed.\n");
  const late = s.late();
  expect(line(await s.one.finish())).toContain("running: test");
  s.release();
  expect(await late).toMatchObject({ code: 2, stderr: expect.stringMatching(/not checked.*\n.*`npm run build`/) });
});

test("a finish that is cut off leaves its edits to the late hook", async () => {
  const s = await openSlow();
  recordTime(s, 10_000, "test/slow.test.js");
  await s.one.edit("limit.txt", "nine");
  const input = JSON.stringify({ hook_event_name: "Stop", session_id: "one", cwd: s.dir });
  const { child, done } = start([BINARY, "hook", "--host", "shared", "--wait", "80"], { input });
  await s.priority();
  child.kill();
  await done;
  const late = s.late();
  s.release();
  expect(await late).toMatchObject({ code: 2, stderr: expect.stringContaining('in test "far"') });
});

test("likely tests that are too slow for the finish run ahead of the whole suite", async () => {
  const large = testFile("large", { large: 'assert.equal(require("../sum.js").sum(10, 10), 20);' });
  const s = await openSlow({ "test/large.test.js": large });
  await s.one.edit("sum.js", "exports.sum = () => 5;\n");
  const late = s.late();
  expect(line(await s.one.finish())).toContain("running: test");
  expect(await late).toMatchObject({ code: 2, stderr: expect.stringContaining('in test "large"') });
  s.release();
});

test("a late failure that woke nobody is told at the next prompt, to the agent and to the user", async () => {
  const s = await openSlow();
  await s.one.edit("limit.txt", "nine");
  await s.one.finish();
  s.release();
  await until(async () => (await listed(s))[0].ok === false);
  const told = await s.one.prompt();
  expect([context(told), line(told)]).toEqual([
    expect.stringContaining('in test "far"'),
    expect.stringContaining("test (1 error)"),
  ]);
  expect(await s.one.prompt()).toEqual(SILENT);
});

test("a run on content that has changed is stopped, and the stored pass of an undo needs none", async () => {
  const s = await openSlow();
  await s.one.edit("sum.js", HARMLESS);
  await s.one.finish();
  await s.priority();
  await s.one.edit("sum.js", sum());
  expect(line(await s.one.finish())).toBe("overseer-mcp: passes: test.");
  await until(async () => (await s.running()).length === 0);
});

test("a slow check that failed on these very files before the edits is not run again", async () => {
  const s = await openSuite({ "limit.txt": "nine", "test/slow.test.js": testFile("slow", { far: SLOW }) });
  recordTime(s, 10_000);
  await s.check();
  write(s.dir, { "state/hold": "" });
  const one = agent(s, "one", { flags: ["--wait", "80"] });
  await one.edit("sum.js", HARMLESS);
  await one.edit("sum.js", sum());
  expect(line(await one.finish())).toBe("overseer-mcp: still fails: test (1 error, not from these edits).");
});

test("while a slow check runs, the line says that an old failure has cut it short before", async () => {
  const script = "node --test && node seed.js && node --test more";
  const files = { "limit.txt": "nine", "seed.js": "", "test/slow.test.js": testFile("slow", { far: SLOW }) };
  const s = await openSuite(files, ["sh", "-c", script]);
  recordTime(s, 600_000, "test/slow.test.js");
  write(s.dir, { "state/hold": "" });
  const one = agent(s, "one", { flags: ["--wait", "30"] });
  await one.edit("sum.js", HARMLESS);
  expect(line(await one.finish())).toMatch(/not checked: the rest of test .*; running: test/);
});

test("`check` prints a part's failure while the whole run goes on", async () => {
  const s = await openSlow();
  write(s.dir, { "sum.js": sum("-") });
  const { output, done } = start([BINARY, "check"], { cwd: s.dir });
  await until(() => /test: fails in its likely part\n +test\/sum\.test\.js:3/.test(output.stderr));
  s.release();
  expect((await done).code).toBe(1);
});

test("the agent's own run of the command is its pass, if it shows as many tests on the same content", async () => {
  const s = await openSlow();
  s.release();
  const own = async (command, meanwhile = () => {}) => {
    await s.one.call("PreToolUse", command);
    const { stdout } = await start(["sh", "-c", command], { cwd: s.dir }).done;
    const tool_response = { stdout: meanwhile(stdout) ?? stdout, stderr: "" };
    await s.one.fire({ hook_event_name: "PostToolUse", tool_name: "Bash", tool_input: { command }, tool_response });
    return (await listed(s))[0].ok;
  };
  await s.one.edit("sum.js", HARMLESS);
  expect([
    await own("node --test test/sum.test.js"),
    await own("node --test", (stdout) => stdout.replace(/(tests|pass) 2/g, "$1 1")),
    await own("node --test", () => write(s.dir, { "sum.js": `${HARMLESS}\n` })),
    await own("cd . && node --test 2>&1 | tail -20"),
  ]).toEqual([null, null, null, true]);
  s.ran();
  expect([line(await s.one.finish()), s.ran()]).toEqual(["overseer-mcp: passes: test.", []]);
});
