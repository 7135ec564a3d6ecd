import { expect, test } from "bun:test";
import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { folderOf, stateDirectory } from "../../src/checks/state-folder.ts";
import { matcherOf } from "../../src/edits/pathspec.ts";
import { agent, context, line, SILENT } from "../support/agent.ts";
import { add, addLint, COUNTING, LINT, listed, runs } from "../support/checks.ts";
import { commit, openRepository } from "../support/repository.ts";
import { cli, project, write } from "../support/system.ts";

const MAKE = { ...LINT, Makefile: "lint:\n\t@sh lint.sh\n" };
const START = { hook_event_name: "SessionStart", source: "startup" };

test("nothing runs until the user has turned it on, and the offer is made once", async () => {
  const s = await openRepository(MAKE);
  const { fire, edit, finish } = agent(s);
  expect(line(await fire(START))).toMatch(/checks \(lint\).*overseer-mcp checks$/);
  expect([await fire(START), await edit("src/a.c", "BAD"), await finish()]).toEqual([SILENT, SILENT, SILENT]);
  const suggested = [{ name: "lint", cmd: ["make", "lint"], cwd: "." }];
  expect(await s.json("overseer_check")).toMatchObject({ ok: null, suggested });
  expect(await s.shell("check")).toMatchObject({
    code: 3,
    stderr: expect.stringMatching(/checks on.*\n +lint +make lint/),
  });
  expect([await listed(s), runs(s)]).toEqual([
    [{ name: "lint", cmd: ["make", "lint"], dir: ".", on: false, allow: [], confined: expect.any(String) }],
    0,
  ]);

  const { code, stdout } = await s.shell("checks", "on", ...COUNTING);
  expect([code, stdout]).toEqual([
    0,
    expect.stringMatching(/as you, outside.*stranger's pull request.*lint: on, fails \([\d.]+ s\).*src\/a\.c:1/s),
  ]);
  expect([await listed(s), runs(s)]).toMatchObject([[{ on: true, ok: false, duration_ms: expect.any(Number) }], 1]);
  expect(await s.json("overseer_check")).not.toContainKey("suggested");
  expect(context(await fire(START))).toContain("what fails: lint.");
  expect((await s.shell("doctor")).stdout).toContain("lint is on: make lint");
  expect(statSync(stateDirectory()).mode & 0o777).toBe(0o700);

  await s.shell("checks", "off");
  const before = runs(s);
  await edit("src/a.c", "BAD again");
  expect([line(await finish()), runs(s)]).toEqual([expect.stringContaining("checks turned off: lint"), before]);
});

test("a change of the checks is news only from the agent's first event, whatever time its first edit has", async () => {
  const s = await openRepository(LINT);
  await addLint(s);
  write(s.dir, { "src/a.c": "finer\n" });
  await add(s, "more", "--", "sh", "lint.sh", "more");
  const one = agent(s);
  await one.after("src/a.c");
  expect(line(await one.finish())).toBe("overseer-mcp: passes: lint, more.");

  const two = agent(s, "two");
  await s.shell("checks", "off", "more");
  await two.call("PostToolUse", "overseer-mcp checks off more");
  await two.edit("src/a.c", "finest\n");
  expect(line(await two.finish())).toContain("checks turned off: more");
});

test("a clone has no checks, nor has a repository that is made anew at the same path", async () => {
  const s = await openRepository(MAKE);
  await s.shell("checks", "on", "lint");
  await Bun.$`git clone -q . ${s.dir}/copy`.cwd(s.dir);
  expect(JSON.parse((await cli(["checks", "--json"], { cwd: join(s.dir, "copy") })).stdout)).toMatchObject([
    { on: false },
  ]);
  for (const name of [".git", "copy"]) rmSync(join(s.dir, name), { recursive: true });
  commit(s.dir);
  expect(await listed(s)).toMatchObject([{ on: false }]);
});

test("what is unfit is not turned on, and the cause is named", async () => {
  const s = await openRepository({ ...LINT, ".gitignore": "" });
  write(s.dir, { "src/new.c": "ugly" });
  const sh = (script) => ["--", "sh", "-c", script];
  for (const [args, code, cause] of [
    [["--", "no-such-program"], 1, "no-such-program"],
    [sh("no-such-program"), 1, "not installed"],
    [sh("printf 'all:\\n\\tno-such-program\\n' | make -f -"), 1, "not installed"],
    [sh("echo 'no tests ran in 0.01s'; exit 5"), 1, "no tests"],
    [sh("echo pretty > src/a.c"), 1, 'rewrote "src/a.c"'],
    [sh("grep -q pretty src/new.c || echo pretty > src/new.c"), 1, 'would have rewritten "src/new.c"'],
    [["--", "true", "&&", "false"], 1, 'nothing after "&&" would run. Use a shell: ["sh","-c","true && false"]'],
    [["--", "sh", "lint.sh", ";", "false"], 1, 'nothing after ";" would run'],
    [["--", "node", "-e", "0", "--", "--exit-zero"], 1, "cannot fail"],
    [["--path", "", "--", "true"], 125, "is empty"],
    [["pytest", "-q"], 125, "goes after --"],
    [["--cwd", "missing", "--", "true"], 1, "missing"],
    [["--cwd", "..", "--", "true"], 125, "outside the checkout"],
    [["--path", "scr", "--", "true"], 125, '"scr" of x matches no file'],
    [["--path", ":(attr:x)src", "--", "true"], 125, "magic"],
    [["--when", "never", "--", "true"], 125, "edit, finish, ask"],
  ]) {
    expect([args, await add(s, "x", ...args)]).toMatchObject([args, { code, stderr: expect.stringContaining(cause) }]);
  }
  expect((await add(s, "a b", "--", "true")).stderr).toContain("no name for a check");
  expect((await s.shell("checks", "off", "x")).stderr).toContain('No check "x" is on');
  expect([await listed(s), readFileSync(join(s.dir, "src/a.c"), "utf8")]).toEqual([[], "pretty\n"]);
  expect(await cli(["checks", "on"], { cwd: project() })).toMatchObject({
    code: 125,
    stderr: expect.stringContaining("Checks need git"),
  });
});

test("`checks add` names the command that it replaces", async () => {
  const s = await openRepository(LINT);
  await add(s, "x", "--", "sh", "lint.sh");
  expect((await add(s, "x", "--", "true")).stderr).toContain("It replaces `sh lint.sh`, which no longer runs.");
});

test("the tool adds a check, and cannot replace one", async () => {
  const s = await openRepository(LINT);
  const lint = { name: "lint", cmd: ["sh", "lint.sh"] };
  const reply = await s.json("overseer_enable_checks", { checks: [lint, { name: "gone", cmd: ["no-such-program"] }] });
  expect(reply).toMatchObject({
    ok: null,
    tasks: [{ check: "gone", note: expect.stringContaining("not turned on") }, { ok: true }],
  });
  expect(await s.fail("overseer_enable_checks", { checks: [{ ...lint, cmd: ["true"] }] })).toContain("only the user");
  expect(await s.fail("overseer_enable_checks", { checks: [{ ...lint, when: "ask" }] })).toContain("name, cmd, cwd");
  expect(await listed(s)).toMatchObject([{ ...lint, on: true, ok: true }]);
});

test("a damaged file of checks is an error and is kept, and damaged results are only lost", async () => {
  const s = await openRepository(LINT);
  await addLint(s);
  const folder = folderOf(s.dir);
  for (const name of new Bun.Glob("results-*").scanSync(folder)) writeFileSync(join(folder, name), '{"version": 1');
  expect([(await s.check()).ok, runs(s)]).toEqual([true, 2]);
  writeFileSync(join(folder, "checks.json"), '{"version": 1, "checks": [{"name": "lint"}]}');
  expect(await s.shell("check")).toMatchObject({
    code: 125,
    stderr: expect.stringMatching(/checks\.json" is damaged.*cmd/),
  });
  const { edit, finish } = agent(s);
  await edit("src/a.c", "BAD");
  expect(line(await finish())).toMatch(/not checked: .*damaged/);
  const kept = /kept as (\S+)/.exec((await s.shell("checks", "off")).stderr)[1];
  expect([existsSync(kept), await listed(s)]).toEqual([true, []]);
});

test("a state directory that cannot be written is named before anything runs", async () => {
  const s = await openRepository(LINT, undefined, { XDG_STATE_HOME: "/dev/null/state" });
  expect([await addLint(s), runs(s)]).toMatchObject([
    { code: 125, stderr: expect.stringContaining("XDG_STATE_HOME") },
    0,
  ]);
});

test("pathspecs match what git's do", () => {
  const files = [
    "a.ts",
    "a.md",
    "A.TS",
    "src/a.ts",
    "src/x/b.ts",
    "src/x/b.md",
    "srcs/c.ts",
    "[id]/p.ts",
    "i/p.ts",
    "a+b/c d.go",
  ];
  const dir = project(Object.fromEntries(files.map((file) => [file, ""])));
  commit(dir);
  const simple = [
    ".",
    "src",
    "src/",
    "./src/x",
    "*.ts",
    "src/*.ts",
    "src/**/*.ts",
    "**/*.md",
    "?.ts",
    "[id]",
    "[id]/*",
    "[!s]*",
    "a+b",
    "src/*",
  ];
  const magic = [
    ":!*.md",
    ":^src",
    ":(exclude)src/x",
    ":/src",
    ":(glob)*.ts",
    ":(glob)**/*.ts",
    ":(glob)src/**",
    ":(icase)a.ts",
    ":(literal)[id]",
  ];
  for (const specs of [...[...simple, ...magic].map((spec) => [spec]), ["src", ":!*.md"], ["*.go", "src/x"]]) {
    const theirs = Bun.spawnSync(["git", "ls-files", "-z", "--", ...specs], { cwd: dir })
      .stdout.toString()
      .split("\0")
      .slice(0, -1);
    expect([specs, files.filter(matcherOf(specs)).sort()]).toEqual([specs, theirs.sort()]);
  }
});
