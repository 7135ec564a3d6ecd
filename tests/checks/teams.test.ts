// Sharing checks through overseer-mcp.json, and running them in CI.

import { expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { SCHEMA_FILE, savedChecksSchema } from "../../scripts/reference.ts";
import { readChecks } from "../../src/checks/config.ts";
import { suggestChecks } from "../../src/checks/suggestions.ts";
import { agent, line, reason } from "../support/agent.ts";
import { add, addLint, LINT, listed, runs } from "../support/checks.ts";
import { commit, openRepository } from "../support/repository.ts";
import { cli, project, write } from "../support/system.ts";

const FILE = "overseer-mcp.json";
const lint = { name: "lint", cmd: ["sh", "lint.sh"] };
const saved = (...checks) => ({ [FILE]: JSON.stringify({ version: 1, checks }, null, 2) });
const textOf = ({ dir }) => readFileSync(join(dir, FILE), "utf8");
const begin = async (s) => line(await agent(s).fire({ hook_event_name: "SessionStart" }));

// Version 1 of the format. This sample never changes.
const SAMPLE = `{
  "version": 1,
  "checks": [
    {
      "name": "lint",
      "cmd": ["sh", "lint.sh"],
      "paths": ["src"],
      "when": "edit"
    },
    {
      "name": "inner",
      "cmd": ["true"],
      "dir": "src"
    }
  ]
}
`;

test("what one user saves is suggested to another, and runs only once they agree", async () => {
  const first = await openRepository(LINT);
  expect((await first.shell("checks", "save")).stderr).toContain("nothing to save");
  await addLint(first, "--path", "src");
  await add(first, "inner", "--cwd", "src", "--", "true");
  expect((await first.shell("checks", "save")).code).toBe(0);
  expect(textOf(first)).toBe(SAMPLE);

  const second = await openRepository({ ...LINT, [FILE]: SAMPLE, Makefile: "test:\n\tpytest\n" });
  expect(await begin(second)).toContain("own checks (lint, inner)");
  expect((await listed(second)).map(({ name, on }) => [name, on])).toEqual([
    ["lint", false],
    ["inner", false],
  ]);
  expect([(await second.check()).ok, runs(second)]).toEqual([null, 0]);
  await second.shell("checks", "on", "--allow", "write:.git");
  expect((await listed(second))[0]).toMatchObject({ on: true, ok: true, when: "edit", paths: ["src"] });
});

test("a later change is offered once, and taken only by name", async () => {
  const s = await openRepository({ ...LINT, ...saved(lint) });
  await s.shell("checks", "on", "--allow", "write:.git");
  expect(await begin(s)).toStartWith("no line");
  write(s.dir, saved({ name: "lint", cmd: ["sh", "lint.sh", "later"] }));
  expect(await begin(s)).toContain("new or changed checks (lint)");
  expect(await begin(s)).toStartWith("no line");
  expect((await s.shell("checks")).stdout).toContain("    yours  sh lint.sh\n    saved  sh lint.sh later\n");
  expect((await s.shell("checks", "on", "--allow", "write:.git")).stderr).toContain("another form of lint");
  expect([(await s.check()).ok, runs(s, "later")]).toEqual([true, 0]);
  await s.shell("checks", "on", "lint", "--allow", "write:.git");
  expect([(await listed(s)).map(({ cmd }) => cmd.at(-1)), runs(s, "later")]).toEqual([["later"], 1]);
});

test("saving loses nothing that was written by hand, and no secret", async () => {
  const commented = `// Ask Kim first.\n${saved(lint)[FILE]}`;
  const s = await openRepository({ ...LINT, [FILE]: commented }, undefined, { API_TOKEN: "made-up-value" });
  await s.shell("checks", "on", "--allow", "write:.git");
  expect((await s.shell("checks", "save")).stderr).toContain("already has");
  await add(s, "other", "--", "true");
  expect((await s.shell("checks", "save")).stderr).toContain("has comments");
  expect(textOf(s)).toBe(commented);

  write(s.dir, saved({ name: "e2e", cmd: ["false"] }));
  expect((await s.shell("checks", "save")).stderr).toContain("as they are not on: e2e.");
  await add(s, "other", "--", "true", "made-up-value");
  expect((await s.shell("checks", "save")).stderr).toContain("secret variable");
  expect(textOf(s)).not.toContain("made-up-value");
});

const one = (fields: string): string => `{"version": 1, "checks": [\n  {"name": "a", ${fields}}\n]}`;

test.each(
  [
    ["", "1:1: it is empty"],
    ["[]", "1:1: its content must be an object"],
    ['{"checks": []}', "1:1: version is missing"],
    ['{"version": 2, "other": 1}', "1:2: it is of a later release"],
    ['{"version": 1\n"checks": []}', "2:1: it is not valid JSON (comma expected)"],
    ['{"version": 1,\n<<<<<<< HEAD\n', "2:1: it has a merge conflict"],
    ['{"version": 1, "checks": ["npm test"]}', "1:27: checks[0] must be an object with name, cmd"],
    ["[".repeat(60_000), "1:1: it is nested too deeply"],
    [one('"cmd": "npm test"'), "2:17: checks[0].cmd must be a list"],
    [one('"command": ["x"]'), '2:17: "command" is no field here'],
    [one('"cmd": ["x"], "cmd": ["y"]'), '2:31: "cmd" is given twice'],
    [one('"cmd": ["x"], "allow": ["all"]'), "2:31: a file cannot widen a check"],
    [one('"cmd": ["x"], "on": true'), '2:31: "on" is no field here'],
    [one('"cmd": ["x"], "dir": "a/../.."'), "2:31: checks[0].dir must be a folder in the checkout"],
    [one('"cmd": ["x"], "paths": [":(odd)a"]'), "2:41: checks[0].paths[0] is no pathspec"],
    [one('"cmd": ["x", "\\u001b[2K"]'), "2:30: checks[0].cmd[1] has a control character"],
    [one('"cmd": ["x"]}, {"name": "a", "cmd": ["y"]'), "2:33: two checks are named a"],
  ].map(([text, message]) => [message, text]),
)("a bad file is named with its place: %s", async (message, text) => {
  const { suggestions, problems } = await suggestChecks(project({ [FILE]: text, Makefile: "test:\n\tpytest\n" }));
  expect([suggestions, problems]).toEqual([[], [expect.stringContaining(`${FILE}:${message}`)]]);
});

test("a file as people type it is read, and a link is not followed", async () => {
  const typed = `\uFEFF/* ours */\r\n${one('"cmd": ["x",], "dir": "./web/",')}`;
  const dir = project({ [FILE]: typed });
  expect((await suggestChecks(dir)).suggestions).toEqual([{ name: "a", cmd: ["x"], dir: "web" }]);
  const linked = project();
  symlinkSync(join(dir, FILE), join(linked, FILE));
  expect((await suggestChecks(linked)).problems).toEqual([expect.stringContaining("not a plain file")]);
});

test("the JSON Schema matches the format; `npm run docs` writes it", () => {
  expect(readFileSync(SCHEMA_FILE, "utf8")).toBe(savedChecksSchema());
});

test("`checks set` runs nothing, and errors from before it stay old", async () => {
  const s = await openRepository({ ...LINT, "src/a.c": "BAD\n" });
  await addLint(s);
  expect((await s.shell("checks", "set", "lint", "--path", "scr")).stderr).toContain("matches no file");
  expect((await s.shell("checks", "set", "lnit", "--when", "ask")).stderr).toContain("Those that are: lint.");
  await s.shell("checks", "set", "lint", "--when", "finish", "--path", "src");
  expect([await listed(s), runs(s)]).toMatchObject([[{ when: "finish", paths: ["src"], ok: null }], 1]);
  const { edit, finish } = agent(s, "one", { flags: ["--wait", "60"] });
  await edit("src/b.c", "fine");
  expect(line(await finish())).toContain("1 error, not from these edits");
  await edit("src/b.c", "BAD");
  expect(reason(await finish())).toContain("src/b.c:1");
  await s.shell("checks", "set", "lint", "--when", "auto", "--path", ".");
  expect((await listed(s))[0].paths).toBeUndefined();
});

async function ci(files, ...flags) {
  const [dir, outside] = [project(files), project()];
  commit(dir);
  const env = { XDG_STATE_HOME: join(outside, "state"), OVERSEER_MCP_DIR: join(outside, "sockets"), TMPDIR: outside };
  // From Node 22 on, npm would keep that cache in the temporary folder.
  const result = await cli(["check", "--ci", ...flags], { cwd: dir, env: { ...env, NODE_DISABLE_COMPILE_CACHE: "1" } });
  expect(readdirSync(outside)).toEqual([]);
  return { ...result, dir };
}

const NODE_TEST = { name: "test", cmd: ["npm", "test"] };
const suite = (script: string, body: string) => ({
  "package.json": JSON.stringify({ scripts: { test: script } }),
  "a.test.mjs": `import { test } from "node:test";\n${body}\n`,
});

test("CI runs the suggestions, or every saved check, once and with nothing stored", async () => {
  const suggested = await ci(suite("node --test", 'test("a", () => {});'));
  expect([suggested.code, suggested.stdout]).toEqual([0, expect.stringMatching(/^test: passes \(.*, 1 passed\)/)]);
  const failed = await ci({
    ...LINT,
    "src/a.c": "BAD",
    ...saved({ ...lint, when: "ask" }, { name: "b", cmd: ["true"] }),
  });
  expect([failed.code, runs(failed)]).toEqual([1, 1]);
  expect(failed.stdout).toMatch(/lint: fails.*\nsrc\/a.c:1:1: error: BAD\nb: passes.*\n\nFails: lint. Passes: b.\n$/);
});

test.each([
  ["a missing program", saved({ name: "a", cmd: ["no-such-linter"] }), "could not be run"],
  ["a missing program in a script", saved({ name: "a", cmd: ["sh", "-c", "no-such-linter"] }), "not installed"],
  ["two commands with no shell", saved({ name: "a", cmd: ["true", "&&", "false"] }), "No shell reads"],
  ["no check", {}, "no check is suggested"],
  ["no test", { ...suite("node --test", 'test.skip("a");'), ...saved(NODE_TEST) }, "found no tests"],
  [
    "a failing test behind exit code 0",
    { ...suite("node --test || true", 'test("a", () => { throw new Error("no"); });'), ...saved(NODE_TEST) },
    "a.test.mjs:2",
  ],
  ["a formatter", { "a.c": "", ...saved({ name: "a", cmd: ["sh", "-c", "echo >> a.c"] }) }, 'It rewrote "a.c"'],
])("CI gives no pass for %s", async (_, files, words) => {
  const { code, stdout, stderr } = await ci(files);
  expect([code, stdout + stderr]).toEqual([1, expect.stringContaining(words)]);
});

test("CI ends at its timeout, and runs nothing of a bad file", async () => {
  const files = saved({ name: "a", cmd: ["sleep", "100"] }, { name: "b", cmd: ["touch", "ran"] });
  const { code, stdout, dir } = await ci(files, "--timeout", "0.3", "--json");
  const stopped = { ok: null, note: "It had not ended within --timeout 0.3, which is for all checks together." };
  expect([code, JSON.parse(stdout), existsSync(join(dir, "ran"))]).toMatchObject([
    1,
    { ok: false, tasks: [stopped, stopped] },
    false,
  ]);
  expect(await ci({ [FILE]: "{" })).toMatchObject({ code: 125, stderr: expect.stringContaining(`${FILE}:1:2:`) });
});

test("what a check is allowed outlasts `checks set`, and neither leaves with the file nor passes to its command", async () => {
  const s = await openRepository(LINT);
  await s.shell("checks", "add", "a", "--allow", "network", "--", "true");
  await s.shell("checks", "set", "a", "--when", "ask");
  expect((await s.shell("checks", "save")).stderr).toContain("what you have allowed a is not saved");
  expect([textOf(s).includes("network"), readChecks(s.dir).checks[0].allow]).toEqual([false, ["network"]]);
  write(s.dir, saved({ name: "a", cmd: ["true", "other"] }));
  await s.shell("checks", "on", "a");
  expect(readChecks(s.dir).checks).toEqual([{ name: "a", cmd: ["true", "other"], dir: "." }]);
});
