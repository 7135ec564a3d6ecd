import { expect, test } from "bun:test";
import { join } from "node:path";
import { connect } from "../support/client.ts";
import { startEditor } from "../support/editor.ts";
import { eachHost, eachNeovim } from "../support/hosts.ts";
import { cli, freePort, git, project, script, vscode, worktree, write } from "../support/system.ts";

const DONE = { timeout_ms: 30_000 };

eachHost("a task's environment", (open, { kind }) => {
  test("is the caller's, under the defaults and env, and a restart keeps it", async () => {
    const s = await open();
    script(s.dir, "venv/show", '#!/bin/sh\necho "$DATABASE_URL $PAGER $GIT_PAGER $TURBO_UI $NX_TUI $A $B"');
    const env = { PATH: `${s.dir}/venv:${process.env.PATH}`, DATABASE_URL: "secret", PAGER: "less", A: "own" };
    const agent = await s.another({ env });
    const { id, lines } = await agent.json("overseer_run", { cmd: ["show"], env: { A: "1", NX_TUI: "x" }, ...DONE });
    expect(lines).toEqual(["secret cat cat false x 1"]);
    const other = kind === "local" ? agent : s;
    const again = await other.json("overseer_restart", { task: id, env: { B: "2" }, ...DONE });
    expect([again.lines, again.cwd]).toEqual([["secret cat cat false x 1 2"], s.dir]);
  });

  test("is left as it was by a restart that is refused", async () => {
    const s = await open({}, ["overseer"], { TERM: "xterm" });
    const { id } = await s.sh('echo "${TERM:+known}"', DONE);
    await s.fail("overseer_restart", { task: id, env: { PATH: "/nowhere" } });
    expect((await s.json("overseer_restart", { task: id, ...DONE })).lines).toEqual(["known"]);
  });

  test("keeps a name that no shell takes", async () => {
    const s = await open();
    const request = { cmd: ["printenv", "spring.profile"], env: { "spring.profile": "dev" }, ...DONE };
    expect((await s.json("overseer_run", request)).lines).toEqual(["dev"]);
  });

  test("lacks the caller's terminal and launcher, and what announces an agent where tasks outlive it", async () => {
    const env = { TMUX: "t", npm_command: "exec", npm_config_local_prefix: "/x", npm_config_tag: "k", CLAUDECODE: "1" };
    const s = await open({}, ["overseer"], env);
    const { lines } = await s.sh('echo "[$TMUX$npm_command$npm_config_local_prefix] $npm_config_tag [$CLAUDECODE]"');
    expect(lines).toEqual([kind === "local" ? "[] k [1]" : "[] k []"]);
  });

  test("makes Python print at once, and git not page", async () => {
    const s = await open();
    const cmd = ["python3", "-c", "import time; print('up'); time.sleep(30)"];
    expect((await s.json("overseer_run", { cmd, wait_for: "up" })).waited).toBe("matched");
    git(s.dir, "init");
    git(s.dir, "config", "core.pager", "sleep 300");
    git(s.dir, "commit", "--allow-empty", "-m", "first");
    expect(await s.json("overseer_run", { cmd: ["git", "log"], ...DONE })).toMatchObject({ exit_code: 0 });
  });

  test("a program that is not found says whose PATH was searched", async () => {
    const s = await open();
    expect(await s.fail("overseer_run", { cmd: ["nothing"] })).toContain("the agent's own");
    expect(await s.fail("overseer_run", { cmd: ["sh"], env: { PATH: "/nowhere" } })).toContain("PATH given in env");
  });

  test("a script that cannot start names its #! line", async () => {
    const s = await open();
    const refusal = (text) => s.fail("overseer_run", { cmd: [script(s.dir, "run", text)] });
    expect(await refusal("#!/bin/sh\r\necho hi\r\n")).toContain("CRLF");
    expect(await refusal("#!/usr/bin/env sh\r\necho hi\r\n")).toContain("CRLF");
    expect(await refusal("#!/gone/python\n")).toMatch(/gone\/python.* does not exist/);
  });
});

test("a TMPDIR that does not exist is named", async () => {
  const s = await connect(["overseer", "--host", "local"], { env: { TMPDIR: "/no/such/tmp" } });
  expect(await s.fail("overseer_run", { cmd: ["true"] })).toMatch(/no\/such\/tmp.*TMPDIR/);
});

eachNeovim("a task's place in Neovim", (open, { nvim }) => {
  const FILES = {
    "package.json": '{"name":"app","scripts":{"where":"pwd"}}',
    "sub/file": "",
    ...vscode([{ label: "where", command: "echo ${workspaceFolder}; pwd" }]),
  };

  test("is the agent's worktree, for commands and templates", async () => {
    const s = await open(FILES);
    const tree = worktree(s.dir);
    write(s.dir, { Makefile: "main-only:\n\t@true\n", "package-lock.json": "{}" });
    const agent = await s.another({ cwd: tree });
    expect(await agent.sh("pwd", DONE)).toMatchObject({ cwd: tree, lines: [tree] });
    expect((await agent.sh("pwd", { cwd: "sub", ...DONE })).lines).toEqual([join(tree, "sub")]);
    expect((await agent.json("overseer_run", { template: "where", ...DONE })).lines).toEqual([tree, tree]);
    expect((await agent.json("overseer_run", { template: "npm where (app)", ...DONE })).cwd).toBe(tree);
    expect(await agent.json("overseer_list_templates", { filter: "main-only" })).toEqual([]);
    expect(await s.editor.lua("return vim.fn.getcwd()")).toBe(s.dir);
  });

  test("is Neovim's where the agent is in the same checkout, or in none", async () => {
    const s = await open(FILES);
    worktree(s.dir);
    for (const cwd of [join(s.dir, "sub"), project()]) {
      expect((await (await s.another({ cwd })).sh("pwd", DONE)).lines).toEqual([s.dir]);
    }
  });

  test("a template that runs in the main checkout is not running in the worktree", async () => {
    const s = await open(vscode([{ label: "dev", command: "echo up; cat" }]));
    const agent = await s.another({ cwd: worktree(s.dir) });
    await s.json("overseer_run", { template: "dev" });
    expect((await agent.json("overseer_list_templates"))[0]).not.toContainKey("running_task_id");
    expect(await agent.json("overseer_run", { template: "dev" })).not.toContainKey("already_running");
    expect(await agent.fail("overseer_tail", { task: "dev" })).toMatch(
      /in \S+\/trees\/feature, .* in \S+\. Pass an id/,
    );
  });

  test("the caller's variables reach dependencies, and nothing that overseer serialises", async () => {
    const tasks = vscode([
      { label: "first", command: 'echo "$TOKEN $A $B"', options: { env: { A: "template", B: "template" } } },
      { label: "second", command: "echo up; cat", dependsOn: ["first"] },
    ]);
    const s = await open(tasks, ["overseer"], { TOKEN: "hunter2", A: "caller" });
    await s.json("overseer_run", { template: "second", env: { B: "given" }, wait_for: "up" });
    expect((await s.tail({ task: "first" })).lines).toEqual(["hunter2 template given"]);
    const watch = await connect(["watch", "--", "cat"], { env: { NVIM: s.editor.address, TOKEN: "hunter2" } });
    await watch.json("get_build_status");
    const serialised = await s.editor.lua(`return vim.tbl_map(function(task)
      return vim.inspect({ task:serialize(), task.env, task.metadata, task.strategy.opts })
    end, require("overseer").list_tasks({ include_ephemeral = true }))`);
    expect(serialised).toHaveLength(3);
    expect(serialised.join()).not.toMatch(/hunter2|TOKEN =/);
  });

  test("VS Code's ${env:…} has the caller's value, which is not serialised", async () => {
    const options = { env: { PATH: "${workspaceFolder}/bin:${env:PATH}" } };
    const s = await open(vscode([{ label: "show", command: "mytool ${env:TOKEN}", options }]));
    script(s.dir, "venv/mytool", '#!/bin/sh\necho "$1"');
    const agent = await s.another({ env: { PATH: `${s.dir}/venv:${process.env.PATH}`, TOKEN: "hunter2" } });
    expect((await agent.json("overseer_run", { template: "show", ...DONE })).lines).toEqual(["hunter2"]);
    const serialised = await s.editor.lua('return vim.inspect(require("overseer").list_tasks()[1]:serialize())');
    expect(serialised).not.toMatch(/hunter2|venv/);
  });

  test("they are not sent to a Neovim on host:port", async () => {
    const { address } = await startEditor({ nvim, address: `127.0.0.1:${await freePort()}` });
    const s = await connect(["overseer", "--socket", address], { env: { TOKEN: "hunter2" } });
    expect((await s.sh('echo "[$TOKEN] $PAGER"')).lines).toEqual(["[] cat"]);
    expect(await s.fail("overseer_run", { cmd: ["nothing"] })).toContain("Neovim's PATH");
  });

  test("the shell's run passes its variables on, without an agent's defaults", async () => {
    const s = await open();
    const env = { NVIM: s.editor.address, TOKEN: "t" };
    const { stdout } = await cli(["run", "--json", "--", "sh", "-c", 'echo "$TOKEN [$PAGER]"'], { env });
    expect(JSON.parse(stdout).lines).toEqual(["t []"]);
  });
});
