import { expect, test } from "bun:test";
import { chmodSync, rmSync } from "node:fs";
import { join } from "node:path";
import { eachHost, eachNeovim } from "../support/hosts.ts";
import { until } from "../support/system.ts";

eachHost("tasks", (open, { kind }) => {
  test("run, list, stop and dispose", async () => {
    const s = await open();
    const first = await s.sh("echo hello; cat", { name: "greeter" });
    const shown = { total: 1, from: 1, lines: ["hello"] };
    expect(first).toEqual({ id: first.id, name: "greeter", status: "RUNNING", ...shown, cwd: s.dir });
    const second = await s.sh("echo oops >&2; exit 7");
    expect(second).toMatchObject({ status: "FAILURE", exit_code: 7, lines: ["oops"] });
    const [time_start, time_end] = [expect.any(Number), expect.any(Number)];
    const common = { cwd: s.dir, origin: "agent", time_start, mine: true };
    expect(await s.json("overseer_list_tasks")).toEqual([
      {
        ...common,
        id: second.id,
        name: second.name,
        status: "FAILURE",
        exit_code: 7,
        cmd: ["sh", "-c", "echo oops >&2; exit 7"],
        time_end,
      },
      { ...common, id: first.id, name: "greeter", status: "RUNNING", cmd: ["sh", "-c", "echo hello; cat"] },
    ]);
    expect(await s.json("overseer_list_tasks", { status: "running" })).toMatchObject([{ id: first.id }]);
    expect(await s.json("overseer_list_tasks", { filter: "GREET" })).toMatchObject([{ id: first.id }]);
    expect(await s.json("overseer_stop", { task: first.id })).toEqual({ id: first.id, status: "CANCELED" });
    expect(await s.tail({ task: first.id })).toMatchObject({ status: "CANCELED", lines: ["hello"] });
    expect(await s.json("overseer_stop", { task: second.id })).toEqual({ id: second.id, status: "FAILURE" });
    expect(await s.json("overseer_dispose", { task: "greeter" })).toEqual({ id: first.id, disposed: true });
    expect(await s.json("overseer_list_tasks")).toMatchObject([{ id: second.id }]);
  });

  test("a selector is an id, then a whole name, then a part", async () => {
    const s = await open();
    expect(await s.fail("overseer_tail")).toContain("no tasks");
    const dev = await s.sh("echo a", { name: "dev" });
    const api = await s.sh("echo b", { name: `dev:api ${dev.id}` });
    const read = async (task) => (await s.tail({ task })).lines[0];
    expect(await Promise.all([dev.id, String(dev.id), "DEV", "Api", null].map(read))).toEqual([
      "a",
      "a",
      "a",
      "b",
      "b",
    ]);
    const ambiguous = await s.fail("overseer_tail", { task: "de" });
    expect(ambiguous).toContain(`${dev.id} (dev)`);
    expect(ambiguous).toContain(`${api.id} (dev:api`);
    expect(await s.fail("overseer_tail", { task: "nope" })).toContain('No task matches "nope"');
  });

  test("what cannot start is an error with the cause, and leaves no row", async () => {
    const s = await open({ "plain.sh": "echo hi" });
    expect(await s.fail("overseer_run", { cmd: ["no-such-program"] })).toContain('"no-such-program" was not found');
    expect(await s.fail("overseer_run", { cmd: ["./plain.sh"] })).toContain("not executable");
    expect(await s.fail("overseer_run", { cmd: ["true"], cwd: "nowhere" })).toMatch(/nowhere" does not exist/);
    expect(await s.fail("overseer_run", { cmd: ["npm run dev"] })).toContain('["npm","run","dev"]');
    expect(await s.fail("overseer_run", { cmd: [] })).toContain("needs a program");
    expect(await s.fail("overseer_run", {})).toContain("exactly one of");
    expect(await s.fail("overseer_run", { cmd: ["true"], template: "x" })).toContain("exactly one of");
    expect(await s.fail("overseer_run", { cmd: ["true"], wait_for: "(" })).toContain("wait_for");
    expect(await s.json("overseer_list_tasks")).toEqual([]);
  });

  test("arguments, cwd and env reach the program as text", async () => {
    const s = await open({ "sub dir/show.sh": '#!/bin/sh\nprintf "%s\\n" "$@" "$GREETING"; pwd' });
    chmodSync(join(s.dir, "sub dir/show.sh"), 0o755);
    const args = ["a b", "$(id)", "]]..'\"\\", "é%s", "*"];
    const request = { cmd: ["./show.sh", ...args], cwd: "sub dir", env: { GREETING: "$HOME" }, timeout_ms: 9000 };
    expect((await s.json("overseer_run", request)).lines).toEqual([...args, "$HOME", join(s.dir, "sub dir")]);
  });

  test("settle_ms 0 returns at once, and a silent task returns when it is up", async () => {
    const s = await open();
    expect(await s.json("overseer_run", { cmd: ["cat"], settle_ms: 0 })).toMatchObject({
      status: "RUNNING",
      lines: [],
    });
    expect(await s.sh("cat", { settle_ms: 50 })).toMatchObject({ status: "RUNNING", lines: [] });
  });

  test("the same command is not started twice, unless it has a name", async () => {
    const s = await open({ "sub/file": "" });
    const script = "echo up; cat";
    const [one, two] = await Promise.all([s.sh(script), s.sh(script)]);
    expect(two).toMatchObject({ id: one.id, already_running: true, lines: ["up"] });
    expect(await s.sh(script, { name: "copy" })).toMatchObject({ name: "copy", duplicate_of: one.id });
    for (const other of [{ cwd: "sub" }, { env: { A: "1" } }]) {
      expect(await s.sh(script, other)).not.toContainAnyKeys(["already_running", "duplicate_of"]);
    }
    expect(await s.json("overseer_list_tasks")).toHaveLength(4);
  });

  test("send answers a prompt, and returns only what follows", async () => {
    const s = await open();
    const { id } = await s.sh("echo before; printf 'Proceed? '; read answer; echo \"got $answer\"; cat", {
      wait_for: "Proceed",
    });
    const seen = await s.tail({ task: id, text: "yes", wait_for: "got" }, "overseer_send");
    expect(seen).toMatchObject({ waited: "matched", from: 2 });
    expect(seen.lines.at(-1)).toEndWith("got yes");
    // A shell that is just starting `cat` lets the signal pass.
    await s.call("overseer_send", { task: id, text: "again", wait_for: "again" });
    await s.call("overseer_send", { task: id, text: "\x03", enter: false });
    expect(await s.tail({ wait_for: "never" })).toMatchObject({ waited: "exited", exit_code: 130 });
    expect(await s.fail("overseer_send", { task: id, text: "x" })).toContain("takes no input");
  });

  test("a wait after send is not ended by the echo of what was typed", async () => {
    const s = await open();
    await s.sh("printf 'Type yes: '; read answer; sleep 0.2; echo refused; cat", { wait_for: "yes" });
    const reply = await s.tail({ task: 1, text: "yes", wait_for: "yes|refused" }, "overseer_send");
    expect([reply.waited, reply.lines.at(-1)]).toEqual(["matched", expect.stringMatching(/refused$/)]);
  });

  test("send without a wait returns the answer, not the echo", async () => {
    const s = await open();
    await s.sh("echo ready; read word; sleep 0.6; echo finished $word; cat");
    expect((await s.tail({ task: 1, text: "go" }, "overseer_send")).lines.at(-1)).toBe("finished go");
  });

  test("a line that a terminal would cut is refused", async () => {
    const s = await open();
    await s.sh("echo ready; head -n 1 | wc -c");
    const { blocks } = await s.raw("overseer_send", { task: 1, text: "x".repeat(6000) });
    expect(blocks[0]).toMatch(kind !== "local" ? /at most \d+ bytes on a line, not 6000/ : /6001$/);
  });

  test("a task with a long command is listed beside the others", async () => {
    const s = await open();
    await s.sh("true");
    await s.json("overseer_run", { cmd: ["true", ...Array(29).fill("語".repeat(300))] });
    expect((await s.json("overseer_list_tasks")).map(({ id }) => id)).toEqual([2, 1]);
  });

  test("a restart that fails is not taken for one that is under way", async () => {
    const s = await open({ "sub/file": "" });
    await s.sh("echo up; cat", { cwd: "sub" });
    rmSync(join(s.dir, "sub"), { recursive: true });
    expect(await s.fail("overseer_restart", { task: 1 })).toContain("did not start again");
    expect((await s.tail({ wait_for: "never" })).waited).toMatch(/stopped|exited/);
    expect(await s.fail("overseer_await_build")).toContain('"code":"EXITED"');
  });

  test("send presses a single key", async () => {
    const s = await open();
    const program =
      "process.stdin.setRawMode?.(true); process.stdin.on('data', (key) => console.log('key', JSON.stringify(String(key)))); console.log('up')";
    const { id } = await s.json("overseer_run", { cmd: ["node", "-e", program], wait_for: "up" });
    expect((await s.tail({ task: id, text: "r", enter: false, wait_for: "key" }, "overseer_send")).lines).toEqual([
      'key "r"',
    ]);
  });

  test("resources list, read, complete and announce tasks", async () => {
    const s = await open();
    const notices = [];
    s.client.fallbackNotificationHandler = async ({ method }) => void notices.push(method);
    const { id } = await s.sh("echo hi; cat");
    const uri = `overseer://task/${id}/output`;
    expect((await s.client.listResources()).resources.map((item) => item.uri)).toEqual(["overseer://tasks", uri]);
    expect((await s.client.readResource({ uri })).contents[0].text).toBe("status=RUNNING total=1 from=1\nhi");
    expect(JSON.parse((await s.client.readResource({ uri: "overseer://tasks" })).contents[0].text)).toMatchObject([
      { id },
    ]);
    const [{ uriTemplate }] = (await s.client.listResourceTemplates()).resourceTemplates;
    const { completion } = await s.client.complete({
      ref: { type: "ref/resource", uri: uriTemplate },
      argument: { name: "id", value: "" },
    });
    expect(completion.values).toEqual([String(id)]);
    await until(() => notices.includes("notifications/resources/list_changed"));
    await expect(s.client.readResource({ uri: "overseer://task/999/output" })).rejects.toThrow("999");
  });
});

eachNeovim("ownership", (open) => {
  test("the user's running task is guarded, and a finished one is not", async () => {
    const s = await open();
    const task = await s.editor.userTask({ cmd: "echo up; cat", name: "mine" });
    expect(await s.json("overseer_list_tasks")).toMatchObject([{ id: task, origin: "user", cmd: "echo up; cat" }]);
    for (const tool of ["overseer_stop", "overseer_restart", "overseer_dispose", "overseer_send"]) {
      expect(await s.fail(tool, { task, force: "false" })).toContain("started by the user");
    }
    expect(await s.json("overseer_restart", { task, force: true })).toMatchObject({ status: "RUNNING", lines: ["up"] });
    expect(await s.fail("overseer_stop", { task })).toContain("started by the user");
    await s.call("overseer_stop", { task, force: true });
    await s.call("overseer_dispose", { task });
    expect(await s.editor.tasks()).toEqual([]);
    expect((await s.editor.usage()).journals).toBe(0);
  });

  test("the user's pending task is guarded", async () => {
    const s = await open();
    const task = await s.editor.lua("return require('overseer').new_task({ cmd = { 'cat' } }).id");
    expect(await s.fail("overseer_stop", { task })).toContain("started by the user");
  });

  test("another agent's task is guarded while that agent is connected", async () => {
    const s = await open();
    const other = await s.another();
    const { id } = await other.sh("echo up; cat");
    expect(await s.fail("overseer_stop", { task: id })).toContain("another agent");
    await other.client.close();
    expect(await s.json("overseer_list_tasks")).toMatchObject([{ status: "RUNNING", origin: "agent" }]);
    expect(await s.json("overseer_stop", { task: id })).toMatchObject({ status: "CANCELED" });
  });

  test("a command that the user runs in a shell counts as already running", async () => {
    const s = await open();
    const id = await s.editor.userTask({ cmd: "sleep 300" });
    expect(await s.json("overseer_run", { cmd: ["sleep", "300"], settle_ms: 0 })).toMatchObject({
      id,
      already_running: true,
    });
  });
});
