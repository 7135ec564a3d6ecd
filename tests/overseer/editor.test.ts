import { expect, test } from "bun:test";
import { execFileSync } from "node:child_process";
import { BINARY } from "../../scripts/toolbox.ts";
import { NvimHost } from "../../src/hosts/nvim/host.ts";
import { agent, line, SILENT } from "../support/agent.ts";
import { connect } from "../support/client.ts";
import { OVERSEER, startEditor } from "../support/editor.ts";
import { eachNeovim } from "../support/hosts.ts";
import {
  cli,
  defer,
  fixture,
  freePort,
  gate,
  npmBin,
  project,
  script,
  start,
  until,
  write,
} from "../support/system.ts";

eachNeovim("the editor", (open, { nvim }) => {
  const holds = { "hit-enter": ':echo "a\\nb\\nc"<CR>', "half-typed key": "g" };
  for (const [cause, keys] of Object.entries(holds)) {
    test(`at a ${cause} a call says so, and the change never runs later`, async () => {
      const s = await open();
      const { id } = await s.sh("echo up; cat");
      await s.editor.setMode("n");
      await s.editor.keys(keys);
      await until(async () => (await s.editor.state()).blocking);
      const late = await s.another();
      const refusals = [
        s.fail("overseer_run", { cmd: ["cat"] }),
        s.fail("overseer_stop", { task: id }),
        late.fail("overseer_run", { cmd: ["cat"] }),
      ];
      for (const refusal of await Promise.all(refusals)) expect(refusal).toContain(cause);
      await s.editor.keys("<Esc>");
      expect(await late.json("overseer_list_tasks")).toMatchObject([{ id, status: "RUNNING" }]);
      expect(await s.json("overseer_list_tasks")).toMatchObject([{ id, status: "RUNNING" }]);
    });
  }

  for (const mode of ["n", "t"]) {
    test(`a failing task with a long name leaves mode ${mode}, the windows and the cursor alone`, async () => {
      const s = await open();
      await s.editor.setMode(mode);
      const view = () =>
        s.editor.lua("return { vim.api.nvim_list_wins()[2] == nil, vim.fn.bufnr(), vim.fn.getcurpos() }");
      const before = await view();
      await s.sh("exit 1", { name: "x".repeat(400), timeout_ms: 9000 });
      expect(await view()).toEqual(before);
      expect(await s.editor.state()).toEqual({ mode, blocking: false });
    });
  }

  test("a hidden task that overflows its scrollback does not crash the editor", async () => {
    const s = await open();
    await s.editor.setMode("n");
    expect(await s.sh("seq 150000", { timeout_ms: 80_000 })).toMatchObject({ exit_code: 0, total: 150_000 });
    await until(() =>
      s.editor.lua(
        "return vim.fn.index(vim.fn.getbufline(require('overseer').list_tasks()[1]:get_bufnr(), 1, '$'), '150000') > 0",
      ),
    );
  });

  test("under :silent!, where jobpid answers 0 for a job that is ending, its task has no pid", async () => {
    const editor = await startEditor({ nvim, mode: "n" });
    const id = await editor.userTask({
      name: "ending",
      cmd: "trap '' HUP TERM; : > up; sleep 20",
      components: ["on_exit_set_status"],
    });
    await until(() => Bun.file(`${editor.dir}/up`).exists());
    await editor.keys(":silent! lua vim.wait(30000, function() return vim.g.done end, 10)<CR>");
    await until(() => editor.lua("return (pcall(vim.fn.jobpid, 9999))"));
    await editor.lua("vim.fn.jobstop(require('overseer.task_list').get(...).strategy.job_id)", id);
    const s = await connect(["watch", "--task", "ending"], { env: { NVIM: editor.address } });
    expect(await s.json("get_build_status")).not.toHaveProperty("pid");
    await editor.lua("vim.g.done = true");
    await until(async () => (await editor.tasks())[0].status !== "RUNNING");
    // :silent! hides an error, and still records it.
    await editor.lua("vim.v.errmsg = ''");
  });

  test("an editor that is away is tried again at each call, over TCP too", async () => {
    const address = `127.0.0.1:${await freePort()}`;
    const s = await connect(["overseer", "--socket", address], { env: { NVIM: "/overridden" } });
    expect((await s.client.listTools()).tools).toHaveLength(11);
    for (let round = 0; round < 2; round++) {
      expect(await s.fail("overseer_list_tasks")).toContain(address);
      const editor = await startEditor({ nvim, address });
      expect((await s.sh("echo hi")).lines).toEqual(["hi"]);
      await editor.kill();
    }
  });

  test("without overseer.nvim each call says so, until it is there", async () => {
    const editor = await startEditor({ nvim, init: "NORC" });
    const s = await connect(["overseer"], { env: { NVIM: editor.address } });
    expect(await s.fail("overseer_list_tasks")).toContain("overseer.nvim does not load");
    const auto = await connect(["overseer", "--host", "auto"], { env: { NVIM: editor.address } });
    expect(auto.client.getInstructions()).toContain("no Neovim");
    await editor.lua("vim.opt.runtimepath:append(...)", OVERSEER);
    expect(await s.json("overseer_list_tasks")).toEqual([]);
  });

  test("a module that throws on unknown keys, as overseer.nvim 1.x does, is told which version is needed", async () => {
    const editor = await startEditor({ nvim });
    await editor.lua(`local overseer = require("overseer")
      overseer.builtin = nil
      setmetatable(overseer, { __index = function(_, key) error("Error requiring overseer." .. key) end })`);
    const s = await connect(["overseer"], { env: { NVIM: editor.address } });
    expect(await s.fail("overseer_list_tasks")).toContain("version 2.x is needed");
  });

  test("beside the bridge of another version, each call says to restart the editor", async () => {
    const editor = await startEditor({ nvim });
    await editor.lua(`package.loaded["overseer-mcp@0.1.0+1"] = {}`);
    const s = await connect(["overseer"], { env: { NVIM: editor.address } });
    expect(await s.fail("overseer_list_tasks")).toMatch(/Another version.*Restart Neovim/);
    const { fire, finish, prompt } = agent({ dir: editor.dir, editor });
    const restart = "overseer-mcp: Another version of overseer-mcp has been used in this Neovim. Restart Neovim.";
    expect([line(await fire({ hook_event_name: "SessionStart" })), line(await finish())]).toEqual([restart, restart]);
    expect(await prompt()).toEqual(SILENT);
  });

  test("a check that starts to fail gives one notice, and its errors name it and the test", async () => {
    const editor = await startEditor({ nvim, dir: project({ "a.js": "" }) });
    await editor.lua("_G.notices = {} vim.notify = function(text) table.insert(notices, text) end");
    const host = new NvimHost(editor.address, "user");
    defer(() => host.close());
    const errors = [
      { file: "a.js", line: 1, severity: "error", test: "adds", message: "2 == 3" },
      { severity: "error", test: "loads", message: "It has no place" },
    ];
    async function run(name, state) {
      for (const { id } of await host.list()) await host.stop(id, "disposed", 0);
      const launch = { source: { cmd: ["false"] }, check: { name, cmd: ["false"] }, cwd: editor.dir };
      const { started } = await host.start({ ...launch, inherited: {}, duplicate: "start" });
      await host.editor.report(started.id, state, errors);
    }
    const told = async () => (await editor.lua("return table.concat(notices)")).match(/(?<=Check )\w+/g) ?? [];
    for (const state of ["failing", "failing", "untold", "failing"]) await run("a", state);
    await until(async () => (await told()).length > 0);
    await run("a", "well");
    await run("a", "failing");
    await until(async () => (await told()).length > 1);
    expect(await editor.lua("return notices")).toEqual(Array(2).fill("Check a fails (:OverseerMcpErrors)"));
    const entries = await editor.lua("vim.cmd.OverseerMcpErrors() return vim.fn.getqflist()");
    expect(entries.map(({ text }) => text)).toEqual(["[a] adds: 2 == 3", "[a] loads: It has no place"]);
  });

  test.skipIf(process.platform !== "linux" || !Bun.which("cc"))(
    "a task that is stopped before its program has begun does not take the editor with it",
    async () => {
      const dir = project();
      execFileSync("cc", ["-shared", "-fPIC", "-o", `${dir}/slow.so`, fixture("slow-fork.c"), "-ldl"]);
      const path = script(dir, "nvim", `#!/bin/sh\nLD_PRELOAD=${dir}/slow.so exec ${nvim.path} "$@"\n`);
      const editor = await startEditor({ nvim: { ...nvim, path }, dir, mode: "n" });
      const host = new NvimHost(editor.address, "user");
      defer(() => host.close());
      const { started } = await host.start({ source: { cmd: ["cat"] }, cwd: dir, inherited: {}, duplicate: "start" });
      await host.stop(started.id, "stopped", 3000);
      expect(await editor.tasks()).toMatchObject([{ status: "CANCELED" }]);
    },
  );

  test("many first calls share one connection", async () => {
    const s = await open();
    await Promise.all(Array.from({ length: 50 }, () => s.json("overseer_list_tasks")));
    const names = await s.editor.lua(
      "return vim.iter(vim.api.nvim_list_chans()):map(function(c) return c.client and c.client.name end):totable()",
    );
    expect(names).toEqual(["overseer-mcp"]);
  });

  test("a real Vite server is started, seen in the task list, followed from a shell and stopped", async () => {
    const dir = project({ "index.html": "<h1>Hello</h1>" });
    const editor = await startEditor({ nvim, dir });
    const env = { NVIM: editor.address };
    const s = await connect([], { env });
    const cmd = [npmBin("vite"), "--host", "127.0.0.1", "--port", String(await freePort())];
    const { id, urls } = await s.json("overseer_run", { cmd, name: "vite", wait_for: "Local:", timeout_ms: 60_000 });
    expect(await (await fetch(urls[0])).text()).toContain("Hello");
    expect(await editor.tasks()).toEqual([{ id, name: "vite", status: "RUNNING" }]);

    const follower = start([BINARY, "tail", "vite", "-f"], { env });
    await until(() => follower.output.stdout.includes(urls[0]));
    expect(await s.call("overseer_send", { task: id, text: "h", wait_for: "Shortcuts" })).toContain("waited=matched");
    await s.call("overseer_stop", { task: "vite" });
    expect(await follower.done).toMatchObject({ code: 1, stdout: expect.stringContaining("Shortcuts") });
    await expect(fetch(urls[0])).rejects.toThrow();
  });
});

eachNeovim(
  "a prompt that the end of a task raises",
  (open) => {
    test("does not cost a wait its outcome", async () => {
      const s = await open();
      await s.call("overseer_list_tasks");
      const task = await s.editor.userTask({ name: "long ".repeat(100), cmd: `${gate("go")}; exit 0` });
      const waiting = cli(["tail", String(task), "--wait"], { env: { NVIM: s.editor.address } });
      await until(async () => (await s.editor.usage()).subscriptions === 2);
      write(s.dir, { go: "" });
      const { code, stderr } = await waiting;
      await s.editor.keys("<CR>");
      expect([code, stderr]).toEqual([0, expect.stringContaining("No lines could be read")]);
    });
  },
  ["n"],
);
