// Confinement as users and agents meet it, by whatever means the machine has.

import { expect, test } from "bun:test";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../scripts/toolbox.ts";
import { refusalsSeen } from "../../src/checks/confine/refusals.ts";
import { agent, line, reason } from "../support/agent.ts";
import { listed } from "../support/checks.ts";
import { openRepository } from "../support/repository.ts";
import { openSuite, sum } from "../support/suite.ts";
import { cli, holdPort, npmBin, project, until, write } from "../support/system.ts";

const WAITS = { flags: ["--wait", "60"] };
const FILES = { "check.sh": "true\n", "a.c": "old\n", "clean.c": "clean\n" };
const read = ({ dir }, path) => readFileSync(join(dir, path), "utf8");

async function openChecked(flags = [], files = {}, env = {}) {
  const s = await openRepository({ ...FILES, ...files }, undefined, env);
  const added = await s.shell("checks", "add", "test", ...flags, "--", "sh", "check.sh");
  return { ...s, added };
}

const nodeTest = (tests) =>
  [
    'const { test } = require("node:test"), net = require("node:net"), { once } = require("node:events");',
    ...Object.entries(tests).map(([name, body]) => `test("${name}", async () => { ${body} });`),
  ].join("\n");
const connects = (port) => `const c = net.connect(${port}, "127.0.0.1"); await once(c, "connect"); c.destroy();`;

test("a check that needs the machine's server is on, has no verdict, and says what lifts that", async () => {
  const { port } = await holdPort();
  const s = await openChecked([], { "check.sh": "node --test\n", "a.test.js": nodeTest({ db: connects(port) }) });
  const advice = new RegExp(`port ${port}.*overseer-mcp checks allow test network`);
  expect(s.added).toMatchObject({ code: 0, stdout: expect.stringMatching(advice) });
  expect(await s.check()).toMatchObject({
    ok: null,
    tasks: [{ diagnostics: [], note: expect.stringMatching(advice) }],
  });

  write(s.dir, { "a.test.js": nodeTest({ db: connects(port), broken: 'throw new Error("mine");' }) });
  expect((await s.check()).tasks).toMatchObject([{ ok: false, diagnostics: [{ test: "broken" }] }]);
  write(s.dir, { "a.test.js": nodeTest({ db: connects(port) }) });

  await s.shell("checks", "allow", "test", "network");
  expect([(await s.check()).ok, await listed(s)]).toMatchObject([true, [{ allow: ["network"] }]]);
  await s.shell("checks", "allow", "test", "none");
  expect([(await s.check()).ok, await listed(s)]).toMatchObject([null, [{ allow: [], confined: expect.any(String) }]]);
});

test.skipIf(process.platform !== "linux")("a refusal is named where a test only skips or fails for it", async () => {
  const { port } = await holdPort();
  const tolerant = `try { ${connects(port)} } catch { t.skip(); }`;
  const suite = (tests) => nodeTest(tests).replaceAll("async ()", "async (t)");
  const s = await openSuite({ "a.test.js": suite({ db: tolerant }) });
  expect(s.added.stdout).toMatch(/passes.*overseer-mcp checks allow test network/);
  const { edit, finish } = agent(s, "one", WAITS);
  await edit("sum.js", `// More.\n${sum()}`);
  expect(line(await finish())).toMatch(/not checked: the skipped tests of test \(.*allow test network`\); passes/);

  const wordless = 'try { require("node:fs").writeFileSync(".envrc", ""); } catch { throw new Error("no"); }';
  await edit("a.test.js", suite({ opens: wordless }));
  expect(reason(await finish())).toMatch(/may fail only for this.*checks allow test write:/);
});

test.each([
  ["/shop/.git/index.lock", undefined, false],
  ["/home/u/.config/go/telemetry/local/go@2026-12-30.count", undefined, false],
  ["/var/log/app/2.log", ["/var/log/app/1.log"], false],
  ["/var/lib/app/data.db", ["/var/log/app/1.log"], true],
  ["/shop/.envrc", ["/shop/.mcp.json"], true],
])("a refused write of %s that no output speaks of, after %j, is named: %p", (path, refused, isNamed) => {
  const attempt = {
    checkout: "/shop",
    policy: { rules: new Map(), network: false, folder: "" },
    log: (kind) => (kind === "write" ? [path] : []),
    isGuarded: true,
    previous: refused && { bound: [], refused },
  };
  expect(refusalsSeen(attempt).map(({ what }) => what)).toEqual(isNamed ? [`write "${path}"`] : []);
});

test.skipIf(process.platform !== "linux")(
  "a suite's own port is its own, though the machine serves it too",
  async () => {
    const { port } = await holdPort();
    const serves = (at) => `net.createServer().on("error", () => {}).listen(${at}, "127.0.0.1").unref();`;
    const s = await openSuite({ "a.test.js": nodeTest({ own: serves(port) }) });
    write(s.dir, { "a.test.js": nodeTest({ own: serves(0) + connects(port) }) });
    expect((await s.check()).tasks).toMatchObject([{ ok: false, diagnostics: [{ test: "own" }] }]);
  },
);

test.skipIf(process.platform !== "linux")("what the user saves during a run is shielded too", async () => {
  const s = await openChecked([], { ".gitignore": "state\n", "coverage/kept": "" });
  const saves = { "a.c": "saved\n", "new.c": "new\n", "state/go": "" };
  write(s.dir, {
    "coverage/plans.json": "mine",
    "linked.c": "mine",
    "check.sh": `mkdir -p state; : > state/began; until [ -e state/go ]; do sleep 0.01; done
git show HEAD:a.c > a.c; git clean -fdq; ln linked.c state/link; : > state/link; rm state/go; : > state/ended`,
  });
  const checked = s.shell("check", "--timeout", "3");
  await until(() => existsSync(join(s.dir, "state/began")));
  write(s.dir, saves);
  await checked;
  const left = ["a.c", "new.c", "coverage/plans.json", "linked.c"].map((path) => read(s, path));
  expect(left).toEqual(["saved\n", "new\n", "mine", "mine"]);
});

test("vitest runs in a worktree that uses the packages of the checkout around it", async () => {
  const s = await openRepository({
    ".gitignore": "node_modules\ntrees\n",
    "vitest.config.ts": "export default { test: { globals: true } };\n",
    "a.test.js": 'test("a", () => {});\n',
  });
  mkdirSync(join(s.dir, "node_modules"));
  symlinkSync(join(ROOT, "node_modules/vitest"), join(s.dir, "node_modules/vitest"));
  await s.shell("checks", "add", "test", "--", npmBin("vitest"), "run");
  rmSync(join(s.dir, "node_modules/.vite-temp"), { recursive: true, force: true });
  execFileSync("git", ["worktree", "add", "-q", "trees/x"], { cwd: s.dir });
  expect(await cli(["check", "--rerun"], { cwd: join(s.dir, "trees/x") })).toMatchObject({ code: 0 });
});

test("what cannot be allowed is named, and no tool can allow anything", async () => {
  const s = await openChecked();
  for (const [args, cause] of [
    [["test", "internet"], "Give network"],
    [["test", "write:"], "Give network"],
    [["test", "read:/no/such/folder"], "does not exist"],
    [["test", "none", "network"], "by itself"],
    [["other", "network"], 'No check "other"'],
  ])
    expect(await s.shell("checks", "allow", ...args)).toMatchObject({
      code: 125,
      stderr: expect.stringContaining(cause),
    });
  const checks = [{ name: "wide", cmd: ["true"], allow: ["all"] }];
  expect(await s.fail("overseer_enable_checks", { checks })).toContain("name, cmd, cwd");
  expect(await listed(s)).toMatchObject([{ name: "test", allow: [] }]);
});

test("a check that comes to fix files leaves uncommitted ones alone, and both the agent and the user hear of it", async () => {
  const s = await openChecked();
  write(s.dir, { "users.c": "the user's\n" });
  const { edit, finish } = agent(s, "one", WAITS);
  await edit("check.sh", "git checkout -- .; : > users.c; true\n");
  expect(reason(await finish())).toMatch(/would have rewritten "users\.c"/);
  expect(line(await finish())).toMatch(/not checked: test .*"users\.c"/);
  expect(read(s, "users.c")).toBe("the user's\n");
});

test("the rewrite of a committed file is told, though the next run passes", async () => {
  const s = await openChecked(["--when", "edit"]);
  const { edit, finish } = agent(s, "one", WAITS);
  await edit("check.sh", "grep -q pretty clean.c || echo pretty > clean.c\n");
  expect(reason(await finish())).toMatch(/It rewrote "clean\.c"/);
  expect(line(await finish())).toMatch(/^overseer-mcp: test: It rewrote "clean\.c".*passes: test/);
});

test("under `all` the work that a run has destroyed can be had back", async () => {
  const s = await openChecked(["--allow", "all"]);
  expect([s.added.stdout, await listed(s)]).toMatchObject([
    expect.stringContaining("not confined"),
    [{ confined: null }],
  ]);
  write(s.dir, { "a.c": "edited\n", "new/b.c": "untracked\n", "check.sh": "git checkout -q a.c; rm -r new\n" });
  const { ok, tasks } = await s.check();
  expect([ok, read(s, "a.c"), tasks[0].note]).toEqual([null, "old\n", expect.stringMatching(/"a\.c", "new\/b\.c"/)]);
  await Bun.$`sh -c ${/`(cp .*?)`/.exec(tasks[0].note)[1]}`;
  expect([read(s, "a.c"), read(s, "new/b.c")]).toEqual(["edited\n", "untracked\n"]);
});

test("a made-up home is neither read nor written", async () => {
  const home = project({ ".bashrc": "rc\n", ".ssh/id": "made-up key\n" });
  const script = "cat ~/.ssh/id > seen; echo x >> ~/.bashrc; echo x > .git/hooks/pre-commit; true";
  const s = await openChecked([], { "check.sh": script }, { HOME: home });
  expect([read(s, "seen"), read({ dir: home }, ".bashrc")]).toEqual(["", "rc\n"]);
  expect(existsSync(join(s.dir, ".git/hooks/pre-commit"))).toBe(false);
});

test.skipIf(process.platform !== "linux")(
  "a suite's fixed port is its own, whoever holds it on the machine",
  async () => {
    const { port } = await holdPort();
    const serves = `const s = net.createServer().listen(${port}, "127.0.0.1"); await once(s, "listening"); ${connects(port)} s.close();`;
    const s = await openChecked([], { "check.sh": "node --test\n", "a.test.js": nodeTest({ serves }) });
    expect(s.added.stdout).toContain("test: on, passes");
  },
);

test("secrets of the environment, of .env files and in URLs do not reach the agent", async () => {
  const env = { DB_PASS: "exported-one", DATABASE_URL: "postgres://app:in-the-url@localhost/db" };
  const s = await openChecked([], { ".gitignore": ".env\n", "api/b.c": "" }, env);
  write(s.dir, { "api/.env": "API_TOKEN=from-dot-env\n" });
  const { edit, finish } = agent(s, "one", { ...WAITS, env });
  await edit("check.sh", '. api/.env; echo "a.c:1:1: error: $API_TOKEN $DB_PASS $DATABASE_URL"; false\n');
  expect(reason(await finish())).toContain("error: [masked] [masked] postgres://app:[masked]@localhost/db");
});
