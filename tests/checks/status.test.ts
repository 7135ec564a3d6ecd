import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { BINARY } from "../../scripts/toolbox.ts";
import { agent } from "../support/agent.ts";
import { add, addLint, LINT, listed, runs } from "../support/checks.ts";
import { openRepository, sharedAndNeovim, TSC, TYPESCRIPT, wrong } from "../support/repository.ts";
import { cli, gate, git, project, start, until, write } from "../support/system.ts";

const worktrees = async (s) => JSON.parse((await s.shell("status", "--json")).stdout).worktrees;

sharedAndNeovim("status", (open) => {
  test("says whose each error is and why, and how the finishes went", async () => {
    const s = await open({ ...LINT, "src/a.c": "BAD old\n" });
    await addLint(s);
    write(s.dir, { "src/mine.c": "BAD mine\n" });
    await s.check();
    const { edit, finish } = agent(s, "one", { flags: ["--wait", "60"] });
    await edit("src/b.c", `BAD ${"word ".repeat(60)}\x1b[2J\n`);
    await finish();
    await finish({ stop_hook_active: true });
    const before = runs(s);

    // From a terminal outside any editor.
    const { stdout } = await cli(["status"], { cwd: s.dir });
    expect(stdout).toMatch(/^ {2}lint {2}fails +\d+\.\d s/m);
    expect(stdout).toMatch(/1 error from agent (\w{4}): came with its edit of src\/b.c\n {6}src\/b.c:1: BAD word/);
    expect(stdout).toContain("1 error from no agent: came with an edit of src/mine.c\n      src/mine.c:1: BAD mine\n");
    expect(stdout).toContain("1 error from before: no known run was without it\n      src/a.c:1: BAD old\n");
    expect(stdout).toMatch(/Last finishes:\n.*agent \w{4} {2}let go +waited [\d.]+ s\n.*sent back +waited/);
    expect(stdout.split("\n").filter((line) => line.length > 80 || /\p{Cc}/u.test(line))).toEqual([]);
    expect(runs(s)).toBe(before);
  });

  test("shows a watcher with its errors", async () => {
    const s = await open(TYPESCRIPT);
    await s.json("overseer_run", TSC);
    await s.save({ "a.ts": wrong("a") });
    const task = await until(async () => (await worktrees(s))[0].tasks.find((one) => one.error_count));
    expect(task).toMatchObject({ name: "tsc", status: "RUNNING", errors: [{ first: [{ file: "a.ts", line: 1 }] }] });
  });
});

test("it has every worktree, starts no process, and calls no result current that is not", async () => {
  const s = await openRepository(LINT);
  await addLint(s);
  const other = join(project(), "other");
  git(s.dir, "worktree", "add", other);
  await s.shell("down");
  const sockets = () => readdirSync(process.env.OVERSEER_MCP_DIR).filter((name) => name.endsWith(".chk"));
  const before = sockets();
  expect(await worktrees(s)).toMatchObject([
    { path: s.dir, branch: "main", checks: [{ name: "lint", state: "passes" }] },
    { path: other, branch: "other", checks: [{ name: "lint", state: "stale" }] },
  ]);
  expect(before).toEqual(expect.arrayContaining(sockets()));
  write(s.dir, { "src/a.c": "changed" });
  expect((await s.shell("status")).stdout).toMatch(/lint {2}stale +passed (just now|\d+ s ago)/);
});

test("it follows a first run, during which `checks` suggests nothing twice", async () => {
  const s = await openRepository({
    ".gitignore": "go\n",
    "overseer-mcp.json": JSON.stringify({ version: 1, checks: [{ name: "slow", cmd: ["sh", "-c", gate("go")] }] }),
  });
  const { output } = start([BINARY, "status", "--follow"], { cwd: s.dir });
  await until(() => output.stdout.includes("No check is on"));
  const turning = s.shell("checks", "on", "--allow", "all");
  await until(() => /slow {2}running +[\d.]+ s {2}first run/.test(output.stdout));
  expect(await listed(s)).toMatchObject([{ name: "slow", on: false, first_run: true }]);
  expect((await s.shell("checks")).stdout).toMatch(/^Being turned on, with a first run:\n {2}slow {2}running.*\n$/);
  write(s.dir, { go: "" });
  await turning;
  await until(() => output.stdout.includes("slow  passes"));
});

test("it says why a check has no result", async () => {
  const s = await openRepository({ "run.sh": "true" });
  await add(s, "lint", "--", "sh", "run.sh");
  write(s.dir, { "run.sh": "no-such-linter" });
  await s.check();
  expect((await s.shell("status")).stdout).toMatch(/lint {2}stale.*\n {4}A program that it needs is not installed/);
});

test("a model gets a passing linter's new warnings, and a count of the old", async () => {
  const warn = "grep -rn ODD src | sed 's/\\(:[0-9]*\\):/\\1:1: warning: /'";
  const old = Array.from({ length: 30 }, (_, index) => `ODD ${index}\n`).join("");
  const s = await openRepository({ "src/a.c": old });
  await add(s, "lint", "--", "sh", "-c", warn);
  expect((await s.check()).tasks).toMatchObject([{ ok: true, diagnostics: [], old_warnings: 30 }]);
  write(s.dir, { "src/a.c": `ODD new\n${old}` });
  expect((await s.check()).tasks).toMatchObject([{ diagnostics: [{ message: "ODD new" }], old_warnings: 30 }]);
  expect((await s.shell("check")).stdout.trim().split("\n")).toHaveLength(31);
});
