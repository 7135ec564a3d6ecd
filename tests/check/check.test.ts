import { expect, test } from "bun:test";
import { BINARY } from "../../scripts/toolbox.ts";
import { eachNeovim, HOSTS, onHosts, openShared } from "../support/hosts.ts";
import { TSC, TSCONFIG } from "../support/repository.ts";
import { cli, gate, start, until, worktree, write } from "../support/system.ts";

const FILES = { ...TSCONFIG, "a.ts": "export {};" };
const BROKEN = { "a.ts": 'export {};\nconst a: number = "1";' };
const DONE = { timeout_ms: 9000 };

onHosts(["local", "nvim"], "overseer_check", (open) => {
  test("gives one short verdict for the tasks of the checkout", async () => {
    const s = await open(FILES);
    const tree = worktree(s.dir);
    write(s.dir, { "tsconfig.json": FILES["tsconfig.json"].replace("{", '{ "include": ["*.ts"],') });
    await s.sh("echo ready to accept connections; cat", { name: "database" });
    await s.sh("echo 'b.c:1:1: error: other code'; cat", { cwd: tree });
    const old = await s.sh("exit 4", { name: "old", ...DONE });
    const { id } = await s.json("overseer_run", TSC);
    const exited = {
      id: old.id,
      name: "old",
      ok: null,
      diagnostics: [],
      exit_code: 4,
      note: expect.stringContaining("Restart"),
    };
    write(s.dir, BROKEN);
    const reply = await s.call("overseer_check", { changed: ["a.ts"] });
    const failing = { id, name: "tsc", ok: false, diagnostics: [{ file: "a.ts", line: 2 }] };
    expect(JSON.parse(reply)).toMatchObject({ ok: false, tasks: [failing, exited] });
    expect(reply.length).toBeLessThan(1000);
    write(s.dir, { "notes.md": "" });
    expect(await s.json("overseer_check", { changed: ["notes.md"] })).toMatchObject({
      ok: false,
      tasks: [failing, exited],
    });
    write(s.dir, { "a.ts": "export {};" });
    expect(await s.json("overseer_check", { changed: ["a.ts"] })).toMatchObject({
      ok: true,
      tasks: [{ id, name: "tsc", ok: true, diagnostics: [] }, exited],
    });
    await s.call("overseer_dispose", { task: old.id });
    expect((await s.json("overseer_check")).ok).toBe(true);
  });

  test("is no pass while a task is still building, and fails on one that the edit has ended", async () => {
    const s = await open(FILES);
    await s.json("overseer_run", TSC);
    const slow = `echo '[watch] build finished'; ${gate("b.ts")}; echo '[watch] build started'; ${gate("go")}; exit 2`;
    await s.sh(slow, { name: "slow" });
    write(s.dir, { "b.ts": "export {};" });
    expect(await s.json("overseer_check", { changed: ["b.ts"], timeout_ms: 2500 })).toMatchObject({
      ok: null,
      tasks: [{ name: "slow", ok: null, note: expect.stringContaining("still building") }, { name: "tsc" }],
    });
    write(s.dir, { go: "" });
    expect(await s.json("overseer_check", { changed: ["b.ts"] })).toMatchObject({
      ok: false,
      tasks: [{ exit_code: 2 }, {}],
    });
  });

  test("finds a watcher's error behind a long log, and has nothing to say without tasks", async () => {
    const s = await open(FILES);
    expect(await s.json("overseer_check", { changed: ["a.ts"] })).toMatchObject({ ok: null, tasks: [] });
    const script = `echo 'Starting compilation in watch mode...'; yes ${"x".repeat(200)} | head -n 3000; echo 'File change detected. Starting incremental compilation...'; echo 'a.ts(1,1): error TS1: no'; echo 'Found 1 error. Watching for file changes.'; cat`;
    await s.sh(script, { wait_for: "Found" });
    expect(await s.json("overseer_check")).toMatchObject({ ok: false, tasks: [{ diagnostics: [{ file: "a.ts" }] }] });
  });

  const start = "echo 'Starting compilation in watch mode...'";
  const error = "echo 'a.ts(1,1): error TS1: no'";
  const end = "echo 'Found 1 error. Watching for file changes.'";
  const log = `yes ${"x".repeat(200)} | head -n 3000`;

  test.each([
    ["in a long build", `${start}; ${error}; ${log}; ${end}`],
    ["before a long log", `${start}; ${log}; ${error}; ${end}; ${log}`],
  ])("a watcher's error %s outweighs another task's pass", async (_, script) => {
    const s = await open(FILES);
    await s.sh(`${start}; echo 'Found 0 errors. Watching for file changes.'; cat`, { wait_for: "Found" });
    await s.sh(`${script}; echo END; cat`, { wait_for: "END" });
    expect(await s.json("overseer_check")).toMatchObject({
      ok: false,
      tasks: [{ ok: false, diagnostics: [{ file: "a.ts" }] }, { ok: true }],
    });
  });
});

test("a check reads every task, however many there are", async () => {
  const s = await openShared(FILES);
  for (let index = 0; index < 110; index++) await s.json("overseer_run", { cmd: ["false", String(index)], ...DONE });
  expect(await s.json("overseer_check")).toMatchObject({ ok: false, more_tasks: 90 });
});

onHosts(HOSTS, "alert", (open) => {
  test("names, once, an own task that has exited or crashed, with nothing of its output", async () => {
    const s = await open();
    const api = await s.sh(`echo up; ${gate("exit")}; echo SECRET; exit 3`, { name: "api" });
    const web = await s.sh(`echo up; ${gate("crash")}; echo '[nodemon] app crashed - SECRET'; : > crashed; cat`, {
      name: "web",
    });
    const { id } = await s.sh("echo up; cat");
    write(s.dir, { exit: "" });
    await until(async () => (await s.json("overseer_list_tasks", { status: "FAILURE" })).length === 1);
    expect((await s.tail({ task: id })).alert).toBe(`task ${api.id} (api) exited with code 3`);
    expect((await s.tail({ task: id })).alert).toBeUndefined();
    write(s.dir, { crash: "" });
    const alert = await until(async () => (await s.sh("true", DONE)).alert);
    expect(alert).toBe(`task ${web.id} (web) crashed under its watcher`);
    expect(await s.sh("exit 1", DONE)).not.toContainKey("alert");
    expect(await s.json("overseer_stop", { task: id })).not.toContainKey("alert");
  });
});

test("the check command prints places, and exits with the verdict", async () => {
  const s = await openShared(FILES);
  await s.json("overseer_run", TSC);
  const check = (...files) => cli(["check", ...files], { cwd: s.dir });
  expect((await check()).code).toBe(0);
  write(s.dir, { "notes.md": "" });
  expect(await check("notes.md")).toMatchObject({ code: 3, stderr: expect.stringContaining("No task") });
  write(s.dir, BROKEN);
  expect(await check("a.ts")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^a\.ts:2:7: error: Type .*\n$/),
  });
  await s.sh("exit 1", { name: "job", ...DONE });
  expect((await check()).stderr).toContain("Task 2 (job) fails. Read it with overseer-mcp tail 2.");
});

test("the monitor waits for a supervisor, and prints a crash that the agent has not seen", async () => {
  const s = await openShared();
  await cli(["down"], { cwd: s.dir });
  const { output } = start([BINARY, "monitor", "--host", "nvim,shared"], { cwd: s.dir });
  await until(async () => !(await s.raw("overseer_list_tasks")).isError);
  await s.sh("exit 1", { name: "seen", ...DONE });
  await s.sh("echo up; sleep 3; echo SECRET; exit 3", { name: "api" });
  expect(await until(() => output.stdout)).toMatch(
    /^overseer-mcp: task 2 \(api\) exited with code 3\. [^\n]*overseer_tail[^\n]*\n$/,
  );
});

eachNeovim(
  "the user in Neovim",
  (open, { mode }) => {
    const notices = async (s) =>
      (await s.editor.lua("return vim.fn.execute('messages')")).split("\n").filter((line) => /task/.test(line));

    test.each([1, 0])("gets one notice of a crash, and no prompt, with cmdheight=%d", async (height) => {
      const s = await open();
      await s.editor.lua("vim.o.cmdheight = ...", height);
      await s.sh("exit 3", { name: `語${"long ".repeat(100)}\t`, ...DONE });
      expect(await until(async () => (await notices(s))[0])).toMatch(/^Agent's task 語long.* exited with code 3$/);
      await Promise.all(
        [1, 2, 3].map((n) => s.sh(`echo up; ${gate("go")}; echo '[nodemon] app crashed'; cat`, { name: `n${n}` })),
      );
      write(s.dir, { go: "" });
      await until(async () => (await notices(s)).join().match(/n\d crashed/g)?.length === 3);
      expect(await s.editor.state()).toEqual({ mode, blocking: false });
    });

    test("gets one when a task starts to fail, sees the agent's mark, and can jump to the errors", async () => {
      const s = await open(FILES);
      await s.editor.userTask({ name: "theirs", cmd: "cat" });
      await s.json("overseer_run", TSC);
      write(s.dir, BROKEN);
      await until(async () => (await notices(s)).length > 0);
      await s.call("overseer_check", { changed: ["a.ts"] });
      expect(await s.editor.lua("return #vim.fn.getqflist()")).toBe(0);
      await s.editor.setMode("n");
      const place = await s.editor.lua("vim.cmd.OverseerMcpErrors() return { vim.fn.expand('%:t'), vim.fn.line('.') }");
      expect([place, await notices(s)]).toEqual([["a.ts", 2], [expect.stringContaining("tsc fails")]]);
      const list = await s.editor.lua("require('overseer').open() return vim.fn.getline(1, '$')");
      expect(list.filter((line) => line.includes("RUNNING")).sort()).toEqual([
        "RUNNING: theirs",
        "RUNNING: tsc [agent]",
      ]);
      expect((await s.editor.tasks()).map(({ name }) => name).sort()).toEqual(["theirs", "tsc"]);
    });
  },
  ["t", "n"],
);
