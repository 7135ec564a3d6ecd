import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { BINARY } from "../../scripts/toolbox.ts";
import { folderOf } from "../../src/checks/state-folder.ts";
import { agent, line, reason, SILENT } from "../support/agent.ts";
import { add, addLint, LINT, runs } from "../support/checks.ts";
import { connect } from "../support/client.ts";
import { opener } from "../support/hosts.ts";
import { commit, openRepository, sharedAndNeovim } from "../support/repository.ts";
import { cli, defer, gate, git, script, start, until, write } from "../support/system.ts";

const SLOW = ["--when", "finish", "--", "sh", "-c"];
const WAITS = { flags: ["--wait", "60"] };

sharedAndNeovim("a check", (open) => {
  test("tells the agent of its own errors with nothing running, and runs once for each content", async () => {
    const s = await open({ ...LINT, "src/old.c": "BAD old" });
    await addLint(s, "--path", ":!*.md");
    const { shell, edit, finish } = agent(s, "one", WAITS);
    expect([await edit("README.md", "words"), await shell("ls"), runs(s)]).toEqual([SILENT, SILENT, 1]);
    await shell("echo BAD new > src/a.c");
    expect(
      reason(await finish())
        .split("\n")
        .slice(1),
    ).toEqual(['Check "lint": "src/a.c:1:1: error: BAD new"', "Not shown: 1 error from before your edits."]);
    expect(runs(s)).toBe(2);
    expect(await s.json("overseer_list_tasks")).toMatchObject([
      { check: "lint", cmd: ["sh", "lint.sh"], status: "FAILURE" },
    ]);
    if (s.editor) {
      await s.editor.setMode("n");
      expect(await s.editor.lua("vim.cmd.OverseerMcpErrors() return #vim.fn.getqflist()")).toBe(2);
    }
    await shell("echo fine > src/a.c; rm src/old.c");
    expect([line(await finish()), runs(s)]).toEqual(["overseer-mcp: passes: lint.", 3]);
  });

  test("can be read and stopped, and one run serves all who ask", async () => {
    const s = await open({ ...LINT, ".gitignore": "go", go: "" });
    await add(s, "test", ...SLOW, `sh lint.sh; echo begun; ${gate("go")}`);
    await Bun.$`rm ${s.dir}/go`;
    write(s.dir, { "src/a.c": "other" });
    const asked = [s.check(), s.check()];
    const { id } = await until(async () => (await s.json("overseer_list_tasks", { status: "RUNNING" }))[0]);
    await s.tail({ task: id, wait_for: "begun" });
    expect((await s.check("--timeout", "0.5")).tasks).toMatchObject([{ id, ok: null, check: "test" }]);
    await s.shell("stop", String(id));
    const stopped = { ok: null, tasks: [{ id, note: expect.stringContaining("stopped") }] };
    expect([await Promise.all(asked), runs(s)]).toMatchObject([[stopped, stopped], 2]);
  });
});

test("on the local host it runs in the server, and raises no alert", async () => {
  const s = await openRepository(LINT, opener());
  const checks = JSON.stringify([{ name: "lint", cmd: '["sh", "lint.sh"]', cwd: null }]);
  expect(await s.json("overseer_enable_checks", { checks })).toMatchObject({ ok: true, tasks: [{ check: "lint" }] });
  write(s.dir, { "src/a.c": "BAD" });
  expect(await s.json("overseer_check")).toMatchObject({ ok: false, tasks: [{ diagnostics: [{ file: "src/a.c" }] }] });
  expect(await s.sh("true", { timeout_ms: 9000 })).not.toContainKey("alert");
});

test("a pass is reused across commits and restarts, but a failure runs again", async () => {
  const s = await openRepository(LINT);
  await addLint(s);
  const reused = { name: "check lint", ok: true, diagnostics: [], check: "lint", reused: true };
  expect((await s.check()).tasks).toEqual([{ id: 1, ...reused }]);
  write(s.dir, { "src/b.c": "BAD" });
  expect([(await s.check()).ok, (await s.check()).ok, runs(s)]).toEqual([false, false, 3]);
  write(s.dir, { "src/b.c": "fine" });
  await s.check();
  git(s.dir, "add", ".");
  git(s.dir, "commit", "-m", "b");
  await s.shell("down");
  expect([await s.check(), runs(s)]).toEqual([{ ok: true, tasks: [reused] }, 4]);
  expect((await s.shell("list")).stderr).toContain("has no tasks");
  expect([(await s.check("--rerun")).tasks[0].reused, runs(s)]).toEqual([undefined, 5]);
});

test("a slow check runs at the finish, but not while a quick one has new errors, and `ask` only on request", async () => {
  const s = await openRepository(LINT);
  await addLint(s);
  await add(
    s,
    "test",
    ...SLOW,
    "[ -e .git/runs-test ] || sleep 3.1; sh lint.sh test >/dev/null; ! grep -q WRONG src/a.c || { echo it is wrong; exit 1; }",
  );
  await add(s, "all", "--when", "ask", "--", "sh", "lint.sh", "all");
  const { edit, finish } = agent(s, "one", WAITS);
  await edit("src/a.c", "BAD WRONG");
  expect([reason(await finish()), runs(s, "test")]).toEqual([expect.stringContaining("BAD"), 1]);
  await edit("src/a.c", "WRONG");
  expect(reason(await finish())).toMatch(/Check "test" is failing.*It ends: "it is wrong"/);
  expect(line(await finish())).toMatch(/still fails: test; not checked: all .*; passes: lint/);
  expect([runs(s, "test"), runs(s, "all")]).toEqual([2, 1]);
  expect((await s.check()).tasks).toMatchObject([{ ok: false, lastLines: "it is wrong" }, { ok: true }, { ok: true }]);
  expect([runs(s, "test"), runs(s, "all")]).toEqual([3, 2]);
});

test("what was red before a restart is old, and a stored pass of the agent's starting point makes all new", async () => {
  const s = await openRepository(LINT);
  await addLint(s);
  write(s.dir, { "src/a.c": "BAD" });
  await s.check();
  await s.shell("down");
  await Bun.$`rm -r ${process.env.OVERSEER_MCP_DIR}/notes/books-*`.nothrow();
  const one = agent(s, "one", WAITS);
  await one.edit("src/b.c", "fine");
  expect(line(await one.finish())).toContain("1 error, not from these edits");
  await Bun.$`rm src/b.c; git checkout -q src`.cwd(s.dir);
  const two = agent(s, "two", WAITS);
  await two.prompt();
  await two.edit("src/a.c", "BAD");
  expect(reason(await two.finish())).toContain("Errors from your edits");
});

test("a run that an edit has made loop for ever does not hold up the repair", async () => {
  const s = await openRepository(LINT);
  await add(s, "lint", "--when", "edit", "--", "sh", "-c", "sh lint.sh; ! grep -q LOOP src/a.c || sleep 900");
  const { edit, finish } = agent(s, "one", { flags: ["--wait", "20"] });
  await edit("src/a.c", "LOOP");
  await until(() => runs(s) === 2);
  await edit("src/a.c", "mended");
  expect([line(await finish()), runs(s)]).toEqual(["overseer-mcp: passes: lint.", 3]);
});

test("a failure whose only place is a file that is gone is told by its last lines", async () => {
  const s = await openRepository(LINT);
  await add(s, "lint", "--", "sh", "-c", "[ -e src/a.c ] || ! echo 'src/a.c:1:1: error: no such file'");
  const { shell, finish } = agent(s, "one", WAITS);
  await shell("rm src/a.c");
  expect(reason(await finish())).toContain('It ends: "src/a.c:1:1: error: no such file"');
});

test("it has its caller's environment, CI and no input, and serves as a pre-commit hook", async () => {
  const s = await openRepository(LINT);
  await add(s, "lint", "--", "sh", "-c", 'echo "$CI $MINE ${GIT_INDEX_FILE:-none} $(cat)" > .git/seen; sh lint.sh');
  script(s.dir, ".git/hooks/pre-commit", `#!/bin/sh\nMINE=mine exec ${BINARY} check`);
  write(s.dir, { "src/a.c": "BAD" });
  expect(() => git(s.dir, "commit", "-am", "bad")).toThrow("src/a.c:1:1: error: BAD");
  expect(readFileSync(join(s.dir, ".git/seen"), "utf8")).toBe("1 mine none \n");
});

test("worktrees share their checks and not their results, and slow ones take turns", async () => {
  const s = await openRepository({ ...LINT, ".gitignore": "tree" });
  const common = join(s.dir, ".git");
  await add(s, "test", ...SLOW, `mkdir ${common}/busy || exit 1; sh lint.sh; sleep 3.1; rmdir ${common}/busy`);
  git(s.dir, "worktree", "add", "tree");
  const cwd = join(s.dir, "tree");
  defer(() => cli(["down"], { cwd }));
  const both = await Promise.all([s.shell("check", "--rerun"), cli(["check"], { cwd })]);
  expect([both.map(({ code }) => code), runs(s)]).toEqual([[0, 0], 3]);
});

test("a check's run does not become the default task while there is another", async () => {
  const s = await openRepository(LINT);
  await s.sh("echo serving; cat", { wait_for: "serving" });
  await addLint(s);
  expect(await s.tail()).toMatchObject({ status: "RUNNING", lines: ["serving"] });
});

test("the loss of all tests sends the agent back if the runner fails for it, and is no pass otherwise", async () => {
  const s = await openRepository({ strict: "", lax: "" });
  for (const [name, code] of Object.entries({ strict: 1, lax: 0 }))
    await add(s, name, ...SLOW, `test -e ${name} && echo 1 passed || { echo No test files found; exit ${code}; }`);
  const { prompt, shell, finish } = agent(s, "one", WAITS);
  await prompt();
  await shell("rm lax");
  expect(line(await finish())).toBe("overseer-mcp: not checked: lax (It found no tests); passes: strict.");
  await shell("rm strict");
  expect(reason(await finish())).toMatch(/from your edits.*\nCheck "strict" is failing.*No test files found/);
});

test("an edit outside every check's paths is unchecked", async () => {
  const s = await openRepository(LINT);
  await addLint(s, "--path", "src");
  await Bun.sleep(30);
  write(s.dir, { "main.py": "(" });
  expect(await s.check()).toMatchObject({ ok: null, tasks: [{ ok: true, reused: true }], unchecked: ["main.py"] });
  write(s.dir, { "src/a.c": "a later edit" });
  expect(await s.check()).toMatchObject({ ok: null, tasks: [{ ok: true }], unchecked: ["main.py"] });
  commit(s.dir);
  expect((await s.check()).ok).toBe(true);
});

test.skipIf(process.platform !== "linux")("a terminal gets a live row for each check", async () => {
  const s = await openRepository({ ...LINT, ".gitignore": "go", go: "" });
  await add(s, "lint", "--", "sh", "-c", `${gate("go")}; sh lint.sh`);
  await Bun.$`rm ${s.dir}/go`;
  write(s.dir, { "src/a.c": "BAD" });
  const { output, done } = start(["script", "-qec", `${BINARY} check`, "/dev/null"], {
    cwd: s.dir,
    env: { TERM: "xterm", NO_COLOR: "1" },
  });
  await until(() => /lint +running +\d\.\d s/.test(output.stdout));
  write(s.dir, { go: "" });
  expect(await done).toMatchObject({ code: 1, stdout: expect.stringMatching(/lint +fails +[\d.]+ s.*src\/a\.c:1:1/s) });
  expect(existsSync(join(s.dir, "typescript"))).toBe(false);
});

test("an error in the middle of 3 MB of output is found", async () => {
  const s = await openRepository({ "a.c": "" });
  const filler = `yes ${"x".repeat(999)} | head -n 1500`;
  await add(s, "long", ...SLOW, `${filler}; echo 'a.c:1:1: error: no'; ${filler}; false`);
  expect((await s.check()).tasks[0].diagnostics).toMatchObject([{ file: "a.c", message: "no" }]);
});

test("an error that has had its say no longer keeps the slow checks from running", async () => {
  const s = await openRepository(LINT);
  await addLint(s);
  await add(s, "test", ...SLOW, "! grep -q WRONG src/a.c");
  // Without results nothing is known of its time, so it counts as slow.
  await Bun.$`rm ${folderOf(s.dir)}/results-*`;
  const { edit, finish } = agent(s, "stubborn", WAITS);
  await s.shell("checks", "on", "lint");
  await edit("src/a.c", "BAD WRONG");
  expect(reason(await finish())).not.toContain('"test"');
  expect(reason(await finish())).toContain('Check "test" is failing');
});

test("a named file that git ignores counts, also when it is deleted", async () => {
  const s = await openRepository({ ".gitignore": "made.h" });
  write(s.dir, { "made.h": "" });
  await add(s, "test", "--", "test", "-e", "made.h");
  await Bun.$`rm ${s.dir}/made.h`;
  expect((await s.check("made.h")).ok).toBe(false);
});

test("another checker's result leaves an old error old, and a hook with no host of its own still runs the checks", async () => {
  const s = await openRepository({ ...LINT, "src/old.c": "BAD" });
  await addLint(s, "--when", "finish");
  const { edit, finish } = agent(s, "bystander", { flags: ["--host", "auto"] });
  await edit("src/a.c", "harmless");
  await (await connect(["--host", "local"], { cwd: s.dir })).json("overseer_check");
  expect(line(await finish())).toContain("1 error, not from these edits");
});

test("turning a check off ends its run", async () => {
  const s = await openRepository({ ...LINT, ".gitignore": "go", go: "" });
  await add(s, "test", ...SLOW, `sh lint.sh; ${gate("go")}`);
  await Bun.$`rm ${s.dir}/go`;
  await s.check("--rerun", "--timeout", "0.1");
  await until(() => runs(s) === 2);
  await s.shell("checks", "off");
  await until(async () => (await s.json("overseer_list_tasks", { status: "CANCELED" })).length === 1);
  expect(runs(s)).toBe(2);
});

test("a send-back quotes each line of a check's output by itself", async () => {
  const s = await openRepository(LINT);
  await add(s, "test", "--", "sh", "-c", "! grep -q WRONG src/a.c || { echo it is; echo; echo all wrong; exit 1; }");
  const { edit, finish } = agent(s, "one", WAITS);
  await edit("src/a.c", "WRONG");
  expect(reason(await finish())).toEndWith('It ends:\n  "it is"\n  "all wrong"');
});
