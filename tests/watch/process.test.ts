import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { connect } from "../support/client.ts";
import { eachHost, eachNeovim, HOSTS, onHosts } from "../support/hosts.ts";
import { MARKERS, puppet } from "../support/puppet.ts";
import { alive, cli, fixture, gate, project, residentMb, until, write } from "../support/system.ts";

const script = (text, ...flags) => ["watch", ...MARKERS, ...flags, "--", "sh", "-c", text];
const first = { afterVersion: 0 };

eachHost("the watcher", (open, { kind }) => {
  test("gets its exact arguments and the server's environment, on a pipe", async () => {
    const show =
      'echo START; printf "<%s>" "$@" "$WHO" "$(basename "$(pwd -P)")"; [ -t 1 ] || echo pipe; echo END; cat';
    const args = [...script(show, "--cwd", "sub"), "sh", "a b", "", "--", "--cwd", "$HOME'"];
    const s = await open({ "sub/file": "" }, args, { WHO: "me" });
    expect((await s.json("await_build", first)).output).toBe("START\n<a b><><--><--cwd><$HOME'><me><sub>pipe\nEND\n");
  });

  test("bash does not read ~/.bashrc for it", async () => {
    const HOME = project({ ".bashrc": "FROM=bashrc" });
    const args = ["watch", ...MARKERS, "--", "bash", "-c", 'echo START; echo "[$FROM]"; echo END; cat'];
    const s = await open({}, args, { HOME });
    expect((await s.json("await_build", first)).output).toBe("START\n[]\nEND\n");
  });

  test.each([
    ["program", ["--", "no-such-watcher"], "no-such-watcher"],
    ["directory", ["--cwd", "nowhere", "--", "cat"], "nowhere"],
  ])("a missing %s is named in the status and in every wait", async (_, args, name) => {
    const s = await open({}, ["watch", ...args]);
    const error = expect.stringContaining(name);
    expect(await s.json("get_build_status")).toMatchObject({ state: "exited", error });
    expect(JSON.parse(await s.fail("await_build"))).toMatchObject({ code: "EXITED", error });
    const { id } = await s.json("start_build_wait");
    expect(JSON.parse(await s.fail("get_build_wait", { id }))).toMatchObject({ code: "EXITED", error });
  });

  test("its exit is noticed while a grandchild holds the pipe, and its builds stay", async () => {
    const s = await open({}, script("sleep 300 & echo START; echo END; echo last words; exit 3"));
    expect(JSON.parse(await s.fail("await_build", { afterVersion: 1 }))).toMatchObject({
      code: "EXITED",
      exitCode: 3,
      signal: null,
      finalOutput: expect.stringMatching(/last words$/),
    });
    expect(await s.json("get_build_status")).toMatchObject({ state: "exited", exitCode: 3 });
    expect((await s.json("await_build", first)).version).toBe(1);
  });

  test("its death by a signal is reported", async () => {
    const s = await open({}, script("kill -KILL $$"));
    // Neovim tells only the shell's code for it.
    const ending = kind !== "nvim" ? { exitCode: null, signal: "SIGKILL" } : { exitCode: 137, signal: null };
    expect(JSON.parse(await s.fail("await_build"))).toMatchObject({ code: "EXITED", ...ending });
  });

  test.each(["close", "SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])(
    "its stubborn tree ends with the server (%s)",
    async (how) => {
      const s = await open({}, ["watch", "--", "node", fixture("stubborn.mjs")]);
      const line = await until(async () => /pids (.*)\n/.exec((await s.json("get_live_output")).output));
      const pids = line[1].split(" ").map(Number);
      expect(pids.filter(alive)).toHaveLength(3);
      if (how === "close") await s.client.close();
      else process.kill(s.pid, how);
      await until(() => ![s.pid, ...pids].some(alive));
      if (s.editor) await until(async () => (await s.editor.tasks()).length === 0);
    },
  );

  test("the log file is emptied at the start and has all the raw output", async () => {
    const s = await puppet(open, [...MARKERS, "--log-file", "log"], { log: "old" });
    const bytes = Buffer.from("noise\0\r\n\x1b[1mSTART\xff\nEND\npartial", "latin1");
    await s.say(bytes);
    expect(readFileSync(join(s.dir, "log"))).toEqual(bytes);
  });

  test.skipIf(!existsSync("/dev/full"))("a log file that fails later stops nothing", async () => {
    const s = await puppet(open, [...MARKERS, "--log-file", "/dev/full"]);
    await s.say("START\nEND\n");
    expect(await s.json("get_build_status")).toMatchObject({
      latestCompletedVersion: 1,
      logFileError: expect.stringContaining("/dev/full"),
    });
  });
});

onHosts(HOSTS, "a watcher's flood", (open, { kind }) => {
  // In Neovim, where overseer.nvim sets the pace, the sizes are only as large as it takes to overflow the journal.
  test.each([
    ["a long build", `yes ${"x".repeat(200)}`, kind === "local" ? 300e6 : 60e6],
    ["one long line", "tr '\\0' x < /dev/zero", kind === "local" ? 50e6 : 20e6],
  ])("%s keeps its start and its end, in bounded memory", async (_, flood, size) => {
    const s = await open(
      {},
      script(`echo START; ${flood} | head -c ${size}; echo; echo END; cat`, "--log-file", "log"),
    );
    const build = await s.json("await_build", { ...first, timeoutMs: 80_000 });
    const total = size + "START\n\nEND\n".length;
    expect(build).toMatchObject({
      truncated: true,
      droppedBytes: total - 2 * 1024 * 1024,
      output: expect.stringMatching(/^START\n.{10000,19990}\nEND\n$/s),
    });
    expect(statSync(join(s.dir, "log")).size).toBe(total);
    expect(residentMb(s.pid)).toBeLessThan(150);
  });
});

eachNeovim("the watcher in Neovim", (open) => {
  test("is a task that the user can see, restart and stop", async () => {
    const s = await open({}, script("echo START; echo END; cat"));
    await s.json("await_build", first);
    const { taskId, pid } = await s.json("get_build_status");
    expect(await s.editor.tasks()).toMatchObject([{ id: taskId, status: "RUNNING" }]);
    await s.editor.action(taskId, "restart");
    expect((await s.json("await_build", { afterVersion: 1 })).version).toBe(2);
    await until(() => !alive(pid));
    const waiting = s.fail("await_build");
    await s.editor.action(taskId, "stop");
    expect(JSON.parse(await waiting)).toMatchObject({ code: "EXITED", error: expect.stringContaining("stopped") });
  });

  test("--task follows the user's task across restarts, and leaves it running", async () => {
    const { editor, dir } = await open();
    const id = await editor.userTask({ name: "my watcher", cmd: `${gate("go")}; echo START; echo END; cat` });
    const s = await connect(["watch", ...MARKERS, "--task", "WATCH"], { env: { NVIM: editor.address } });
    write(dir, { go: "" });
    await s.json("await_build", first);
    await editor.action(id, "restart");
    expect((await s.json("await_build", { afterVersion: 1 })).version).toBe(2);
    await s.client.close();
    await until(() => !alive(s.pid));
    expect(await editor.tasks()).toMatchObject([{ id, status: "RUNNING" }]);
  });

  test("a wait ends when the editor dies", async () => {
    const s = await puppet(open);
    const waiting = s.error("await_build");
    await s.editor.kill();
    expect(await waiting).toMatchObject({ code: "EXITED", error: expect.stringContaining("Neovim") });
  });
});

describe("configuration", () => {
  const variables = (values) =>
    Object.fromEntries(Object.entries(values).map(([name, value]) => [`MARKER_WATCH_MCP_${name}`, value]));

  test("variables configure the server, and flags beat them", async () => {
    const dir = project({ in: "A\nB\nC\n" });
    const env = variables({
      COMMAND: "cat",
      ARGS: '["in", "-"]',
      CWD: dir,
      START_MARKER: "A",
      END_MARKER: "B",
      LOG_FILE: join(dir, "log"),
    });
    expect((await (await connect(["watch"], { env })).json("await_build", first)).output).toBe("A\nB\n");
    expect(readFileSync(join(dir, "log"), "utf8")).toBe("A\nB\nC\n");
    const s = await connect(["watch", "--end-marker", "C", "cat", "-u", "in", "-"], { env });
    expect((await s.json("await_build", first)).output).toBe("A\nB\nC\n");
  });

  test.each([
    [[], {}, "no command"],
    [["--start-marker", "A", "cat"], {}, "end marker is missing"],
    [["--start-marker", "", "--end-marker", "B", "cat"], {}, "start marker is empty"],
    [["--regex", "--start-marker", "(", "--end-marker", "B", "cat"], {}, "not a JavaScript regular expression"],
    [["--preset", "gulp", "cat"], {}, "The presets are tsc"],
    [[], { COMMAND: "cat", ARGS: "[1]" }, "MARKER_WATCH_MCP_ARGS"],
    [[], { COMMAND: "cat", ARGS: "-u" }, "MARKER_WATCH_MCP_ARGS"],
    [["--log-file", "/no/such/log", "cat"], {}, "/no/such/log"],
    [["--task", "dev"], {}, "NVIM"],
  ])("%j with %j fails in one line", async (args, values, cause) => {
    const { code, stdout, stderr } = await cli(["watch", ...args], { env: variables(values) });
    expect([code, stdout, stderr.split("\n")]).toEqual([125, "", [expect.stringContaining(cause), ""]]);
  });
});
