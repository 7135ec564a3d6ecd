import { expect, test } from "bun:test";
import { copyFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { BINARY } from "../../scripts/toolbox.ts";
import { eachHost, eachNeovim, HOSTS, onHosts } from "../support/hosts.ts";
import { alive, defer, fixture, freePort, gate, start, until, vscode, write } from "../support/system.ts";

const CAREFUL = `node ${fixture("careful.mjs")}`;
const DONE = { timeout_ms: 30_000 };
const pidIn = (dir, name) => until(() => existsSync(join(dir, name)) && Number(readFileSync(join(dir, name), "utf8")));
const endLater = (pid) => defer(() => alive(pid) && process.kill(pid, "SIGKILL"));
/** A server that leaves its task's session and parent. */
const DAEMON = `node -e 'const { pid } = require("child_process").spawn(process.execPath, ["${fixture("careful.mjs")}", "0"],
  { detached: true, stdio: "ignore" }); require("fs").writeFileSync("pid", String(pid)); process.exit()'`;

eachHost("a gentle stop", (open) => {
  test.each(["sh", "bash"])("under npm with %s, a server gets one SIGTERM and its time", async (shell) => {
    const s = await open({ "package.json": JSON.stringify({ scripts: { dev: `${CAREFUL} 1200` } }) });
    const cmd = ["npm", "run", "--script-shell", shell, "dev"];
    const { id } = await s.json("overseer_run", { cmd, wait_for: "^up", ...DONE });
    expect(await s.json("overseer_stop", { task: id })).toEqual({ id, status: "CANCELED" });
    expect((await s.tail({ lines: 50 })).lines).toContain("cleaned up");
  });

  test.each([
    ["node --watch", `exec ${CAREFUL.replace("node", "node --watch")} 1200`],
    ["timeout", `exec timeout 100 ${CAREFUL} 1200`],
    ["a pipe to tee", `${CAREFUL} 300 | tee log`],
  ])("so it does under %s", async (_, script) => {
    const s = await open();
    const { id } = await s.sh(script, { wait_for: "^up" });
    expect(await s.json("overseer_stop", { task: id })).not.toContainKey("killed");
    expect((await s.tail()).lines).toContain("cleaned up");
  });

  test("a parent whose child waits for its word gets SIGTERM, and then the whole grace", async () => {
    const s = await open();
    const child = `node -e 'process.on("SIGTERM", () => {}); console.log("up"); setInterval(() => {}, 999)'`;
    const { id } = await s.sh(`trap 'sleep 2.3; kill -USR2 $!; wait; echo done; exit' TERM; ${child} & wait`, {
      wait_for: "up",
    });
    expect(await s.json("overseer_stop", { task: id })).not.toContainKey("killed");
    expect((await s.tail()).lines).toContain("done");
  });

  test("grace_ms is the time allowed, and killed has who needed more", async () => {
    const s = await open();
    const { id, lines } = await s.sh(`${CAREFUL} 3500; echo next`, { wait_for: "^up" });
    const again = await s.json("overseer_restart", { task: id, grace_ms: 100, wait_for: "^up" });
    expect(again.killed).toEqual([Number(lines[0].split(" ")[1])]);
    expect(await s.json("overseer_stop", { task: id, grace_ms: 20_000 })).not.toContainKey("killed");
    expect((await s.tail({ since: 0 })).lines.slice(2)).toEqual(["cleaned up"]);
    expect(await s.fail("overseer_stop", { task: id, grace_ms: 60_001 })).toContain("60000");
  });

  test.each(["dispose restart", "restart dispose", "restart dispose restart"])(
    "%s at once leave no process",
    async (order) => {
      const s = await open();
      const { id } = await s.sh(`echo $$ >> pids; exec ${CAREFUL} 200`, { wait_for: "^up" });
      await Promise.all(order.split(" ").map((tool) => s.raw(`overseer_${tool}`, { task: id })));
      expect(readFileSync(join(s.dir, "pids"), "utf8").trim().split("\n").map(Number).filter(alive)).toEqual([]);
      expect(await s.json("overseer_list_tasks")).toEqual([]);
    },
  );
});

onHosts(HOSTS, "what is the task's", (open) => {
  test.skipIf(!Bun.which("tmux"))("tmux is spared with the user's work inside, and reported", async () => {
    const s = await open();
    const tmux = (...args) => start(["tmux", "-S", join(s.dir, "tmux"), ...args]).done;
    defer(() => tmux("kill-server"));
    const { id } = await s.sh("tmux -S tmux new -d; sleep 300 & echo $! > own; echo up; wait", { wait_for: "up" });
    await tmux("new-window", "-c", s.dir, `${DAEMON}; sleep 300`);
    const [own, users] = [await pidIn(s.dir, "own"), await pidIn(s.dir, "pid")];
    endLater(users);
    const { spared } = await s.json("overseer_dispose", { task: id });
    expect(spared).toEqual([{ pid: expect.any(Number), name: expect.stringContaining("tmux") }]);
    expect([own, users, spared[0].pid].map(alive)).toEqual([false, true, true]);
  });

  test("a browser is spared once it has left the session, unless it is headless", async () => {
    const s = await open({
      "open.cjs": `const open = (detached, ...flags) => require("child_process")
        .spawn("./firefox", ["-c", "sleep 300; :", ...flags], { detached, stdio: "ignore" }).pid;
        console.log("pids", open(true), open(true, "-headless"), open(false))`,
    });
    copyFileSync("/bin/bash", join(s.dir, "firefox"));
    const { id, lines } = await s.json("overseer_run", {
      cmd: ["node", "open.cjs"],
      env: { NO_COLOR: "1" },
      wait_for: "pids",
    });
    const pids = lines[0].split(" ").slice(1).map(Number);
    defer(() => process.kill(-pids[0], "SIGKILL"));
    expect((await s.json("overseer_stop", { task: id })).spared).toEqual([{ pid: pids[0], name: "firefox" }]);
    expect(pids.map(alive)).toEqual([true, false, false]);
  });

  test("a server that puts itself in the background is shown, and can be stopped", async () => {
    const s = await open();
    const started = await s.sh(DAEMON, { wait_port: 0 });
    const pid = await pidIn(s.dir, "pid");
    expect([started.waited, started.ports.length]).toEqual(["listening", 1]);
    await s.tail({ wait_for: "never" });
    const again = await s.sh(DAEMON);
    expect(again).toMatchObject({ id: started.id, already_running: true });
    expect(again).toMatchObject({ status: "SUCCESS", background: [pid], note: expect.stringContaining("left") });
    await until(async () => (await s.json("overseer_list_tasks"))[0].ports?.length === 1);
    await s.call("overseer_stop", { task: started.id });
    expect(alive(pid)).toBe(false);
    expect((await s.json("overseer_list_tasks"))[0]).not.toContainAnyKeys(["background", "ports"]);
  });

  test.skipIf(!existsSync("/usr/bin/prlimit"))(
    "a daemon that overwrites or clears its environment is ended",
    async () => {
      const s = await open({
        "daemon.pl": `use POSIX; fork and exit; setsid; $0 = "renamed"; open F, ">$ARGV[0]"; print F $$; close F; sleep 300`,
      });
      const { id } = await s.sh("perl daemon.pl renamed; env -i perl daemon.pl cleared; echo up; cat");
      const pids = [await pidIn(s.dir, "renamed"), await pidIn(s.dir, "cleared")];
      pids.forEach(endLater);
      await s.call("overseer_stop", { task: id });
      expect(pids.filter(alive)).toEqual([]);
    },
  );

  test("so is a daemon that a nested agent started", async () => {
    const s = await open();
    const call = {
      name: "overseer_run",
      arguments: { cmd: ["sh", "-c", "trap '' TERM; perl -MPOSIX -e 'setsid; sleep 300' & echo $! > pid"] },
    };
    write(s.dir, { request: `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: call })}\n` });
    const { id } = await s.sh(`cat request - | ${BINARY} overseer --host local`, { settle_ms: 0 });
    const pid = await pidIn(s.dir, "pid");
    endLater(pid);
    await s.call("overseer_stop", { task: id, grace_ms: 200 });
    expect(alive(pid)).toBe(false);
  });
});

onHosts(["local", "nvim"], "the scans of a stop", (open) => {
  test("stops that overlap each get their own answer, and a quick one waits for no other", async () => {
    const s = await open();
    const deaf = () => s.sh("trap '' TERM; echo $$; exec sleep 300", { name: "deaf" });
    const [slow, ...others] = await Promise.all([deaf(), deaf(), deaf(), deaf()]);
    const pid = ({ lines }) => Number(lines[0]);
    const last = s.json("overseer_stop", { task: slow.id, grace_ms: 60_000 });
    const stops = others.map(({ id }, index) => s.json("overseer_stop", { task: id, grace_ms: index * 50 }));
    expect((await Promise.all(stops)).map(({ killed }) => killed)).toEqual(others.map((task) => [pid(task)]));
    process.kill(pid(slow), "SIGKILL");
    expect(await last).toEqual({ id: slow.id, status: "CANCELED" });
  });

  test.skipIf(!existsSync("/usr/bin/prlimit"))("a stop that could not look says so, and works later", async () => {
    const s = await open();
    const { id, lines } = await s.sh("echo $$ $PPID; exec sleep 300");
    const [pid, host] = lines[0].split(" ");
    const limit = (files) => start(["prlimit", "--pid", host, `--nofile=${files}:`]).done;
    await limit(3);
    expect(await s.fail("overseer_dispose", { task: id })).toMatch(/could not be read.*may still be running/);
    expect(await s.fail("overseer_list_tasks")).toContain("could not be read");
    await limit(1024);
    expect(alive(pid)).toBe(true);
    await s.call("overseer_restart", { task: id });
    expect(alive(pid)).toBe(false);
  });
});

eachNeovim("a stop and the editor", (open) => {
  for (const owner of ["agent", "user"]) {
    test(`a restart waits for a task of the ${owner} that the user has just stopped`, async () => {
      const s = await open();
      const cmd = ["node", fixture("server.mjs"), String(await freePort())];
      await s.call("overseer_list_tasks");
      const task = owner === "user" ? await s.editor.userTask({ cmd }) : (await s.json("overseer_run", { cmd })).id;
      await s.tail({ task, wait_for: "listening" });
      await s.editor.action(task, "stop");
      expect(await s.json("overseer_restart", { task, wait_for: "listening" })).toMatchObject({ waited: "matched" });
    });
  }

  test("a background task that has crashed stays stopped", async () => {
    const s = await open(vscode([{ label: "dev", command: "echo run; exit 1", isBackground: true }]));
    const { id } = await s.json("overseer_run", { template: "dev", ...DONE });
    expect((await s.json("overseer_stop", { task: id })).status).toBe("CANCELED");
    const { total } = await s.tail();
    // The restart that overseer has planned comes 500 ms after the crash.
    await s.editor.lua("vim.defer_fn(function() vim.g.later = true end, 700)");
    await until(() => s.editor.lua("return vim.g.later"));
    expect(await s.tail()).toMatchObject({ status: "CANCELED", total });
  });

  test("an automatic dispose ends no process, and keeps the task for as long as it has one", async () => {
    const s = await open();
    await s.editor.lua(`require("overseer.config").component_aliases.default =
      { "on_exit_set_status", { "on_complete_dispose", timeout = 0.05 } }`);
    const { id } = await s.sh(DAEMON, DONE);
    const pid = await pidIn(s.dir, "pid");
    await s.sh("sleep 0.5", { settle_ms: 0 });
    await until(async () => (await s.editor.tasks()).length === 1);
    expect(await s.json("overseer_list_tasks")).toMatchObject([{ id, background: [pid] }]);
    expect(await (await s.another()).fail("overseer_stop", { task: id })).toContain("another agent");
    process.kill(pid);
    await until(async () => (await s.editor.tasks()).length === 0);
  });
});

eachNeovim(
  "the user's configuration",
  (open, { mode }) => {
    test("no component takes the focus or opens a window", async () => {
      const presentation = { reveal: "always", revealProblems: "always" };
      const command = "echo 'a.c:1:1: error: no'; exit 1";
      const s = await open(vscode([{ label: "build", command, presentation, problemMatcher: "$gcc" }]));
      await s.editor.lua(`table.insert(require("overseer.config").component_aliases.default,
        { "open_output", on_start = "always", direction = "float", focus = true })`);
      await s.json("overseer_run", { template: "build", ...DONE });
      await s.sh("echo up; cat");
      expect(await s.editor.lua("return #vim.api.nvim_list_wins()")).toBe(1);
      expect(await s.editor.state()).toEqual({ mode, blocking: false });
    });

    for (const terminal of [true, false]) {
      test(`with use_terminal ${terminal}, a wiped buffer costs no line and no exit, and Ctrl-C interrupts`, async () => {
        const s = await open();
        await s.editor.lua("require('overseer.config').output.use_terminal = ...", terminal);
        const { id } = await s.sh(`echo up; ${gate("go")}; echo last; exit 3`);
        await s.editor.lua("vim.cmd.bwipeout({ require('overseer.task_list').get(...):get_bufnr(), bang = true })", id);
        write(s.dir, { go: "" });
        expect(await s.tail({ wait_for: "never" })).toMatchObject({ exit_code: 3, lines: ["up", "last"] });
        const other = await s.sh("echo up; exec sleep 300");
        const input = { task: other.id, text: "\x03", wait_for: "never" };
        expect(await s.tail(input, "overseer_send")).toMatchObject({ exit_code: 130 });
      });
    }

    test("a tasks.json that overseer cannot parse is named as the cause", async () => {
      const s = await open({ ".vscode/tasks.json": '\uFEFF{ "tasks": [{ "label": "greet", "command": "true" }] }' });
      expect(await s.fail("overseer_run", { template: "greet" })).toMatch(/providers failed.*"vscode".*character 1/);
    });

    test("a template with a filetype condition is explained", async () => {
      const s = await open();
      await s.editor.lua(`require("overseer").register_template({ name = "run script",
        condition = { filetype = { "python" } }, builder = function() return { cmd = "true" } end })`);
      expect((await s.raw("overseer_list_templates")).blocks[1]).toMatch(/filetype.*"run script".*python/);
      expect(await s.fail("overseer_run", { template: "run script" })).toContain("filetype");
    });
  },
  ["t", "n"],
);
