import { expect, test } from "bun:test";
import { HOSTS, onHosts } from "../support/hosts.ts";
import {
  cli,
  defer,
  fixture,
  freePort,
  gate,
  holdPort,
  script,
  start,
  until,
  vscode,
  write,
} from "../support/system.ts";

const careful = (port = 0) => ["node", fixture("careful.mjs"), "0", String(port)];
const SHORT = { timeout_ms: 300 };

onHosts(HOSTS, "ready conditions", (open) => {
  test("wait_port 0 finds the port that a silent server picked", async () => {
    const s = await open();
    const { waited, ports } = await s.json("overseer_run", { cmd: careful(), env: { SILENT: "1" }, wait_port: 0 });
    expect([waited, ports.length]).toEqual(["listening", 1]);
    expect((await fetch(`http://127.0.0.1:${ports[0]}/`)).ok).toBe(true);
    expect(await s.json("overseer_list_tasks")).toMatchObject([{ ports, mine: true }]);
  });

  test("wait_url waits out a 503", async () => {
    const s = await open();
    const port = await freePort();
    const wait_url = `http://app.localhost:${port}/health`;
    await s.json("overseer_run", { cmd: careful(port), env: { WARM: "1" }, wait_for: "up" });
    expect(await s.tail({ wait_url, ...SHORT })).toMatchObject({ waited: "timeout" });
    write(s.dir, { warm: "" });
    const seen = await s.tail({ wait_url, wait_port: port });
    expect([seen.waited, seen.note]).toEqual(["responding", undefined]);
  });

  test("wait_url takes only loopback, and notes an answer that is not the task's", async () => {
    const s = await open();
    for (const wait_url of ["http://example.invalid/", "http://localhost.invalid/", "ftp://localhost/", "http://a b"]) {
      expect(await s.fail("overseer_run", { cmd: ["cat"], wait_url })).toContain("wait_url");
    }
    const port = await freePort();
    const { child } = start(careful(port));
    const started = await s.json("overseer_run", { cmd: ["cat"], wait_url: `localhost:${port}` });
    expect(started).toMatchObject({ id: 1, waited: "responding", note: expect.stringContaining(`pid ${child.pid}`) });
  });

  test("wait_url follows no redirect", async () => {
    const s = await open();
    const asked = new Set();
    const server = Bun.serve({
      hostname: "127.0.0.1",
      port: 0,
      fetch(request) {
        asked.add(new URL(request.url).pathname);
        return Response.redirect("/login");
      },
    });
    defer(() => server.stop(true));
    const { waited } = await s.json("overseer_run", { cmd: ["cat"], wait_url: `localhost:${server.port}/app` });
    expect([waited, [...asked]]).toEqual(["responding", ["/app"]]);
  });

  test("every condition must hold, and a failure after the line still counts", async () => {
    const s = await open();
    const port = await freePort();
    await s.json("overseer_run", { cmd: careful(port), wait_port: port });
    expect(await s.tail({ wait_port: port, wait_for: "never", ...SHORT })).toMatchObject({
      waited: "timeout",
      note: expect.stringContaining("no line matched"),
    });
    expect(await s.tail({ wait_port: port, wait_for: "up" })).toMatchObject({ waited: "matched", match: 1 });
    const waits = { wait_for: "up", wait_port: 0, fail_on: "crashed" };
    expect(await s.sh("echo up; cat", { ...waits, ...SHORT })).toMatchObject({ waited: "timeout" });
    expect(await s.sh("echo up; echo crashed; cat", waits)).toMatchObject({ waited: "failed", match: 2 });
  });

  test("on one line, fail_on beats wait_for", async () => {
    const s = await open();
    expect((await s.sh("echo not ready; cat", { wait_for: "ready", fail_on: "not" })).waited).toBe("failed");
  });

  test("a port that is taken names its task or process, and the same command is already running", async () => {
    const s = await open();
    const wait_port = await freePort();
    const { id } = await s.json("overseer_run", { cmd: careful(wait_port), name: "api", wait_port });
    expect(await s.fail("overseer_run", { cmd: ["cat"], wait_port })).toContain(`task ${id} (api) in ${s.dir}`);
    const again = await s.json("overseer_run", { cmd: careful(wait_port), name: "api 2", wait_port });
    expect(again).toMatchObject({ id, already_running: true, ports: [wait_port] });
    const { port } = await holdPort();
    expect(await s.fail("overseer_run", { cmd: ["cat"], wait_port: port })).toContain(`pid ${process.pid} (`);
  });

  test("a script is the same with and without `run`, unless the runner has a command of that name", async () => {
    const s = await open();
    const env = { PATH: `${s.dir}:${process.env.PATH}` };
    const run = (...cmd) => s.json("overseer_run", { cmd, env });
    for (const name of ["pnpm", "npm", "bun"]) script(s.dir, name, "#!/bin/sh\necho up; cat");
    for (const [name, verb, same] of [
      ["pnpm", "dev", true],
      ["npm", "start", true],
      ["npm", "dev", undefined],
      ["bun", "test", undefined],
    ]) {
      await run(name, verb);
      expect([name, verb, (await run(name, "run", verb)).already_running]).toEqual([name, verb, same]);
    }
  });

  test("digits never select the wrong task", async () => {
    const s = await open();
    await s.sh("echo one; cat");
    await s.sh("echo up; cat", { name: "python3 api --port 4310 -j 1" });
    await s.call("overseer_dispose", { task: 1 });
    for (const task of [1, 3, 431]) expect(await s.fail("overseer_dispose", { task })).toContain("No task matches");
    expect(await s.tail({ task: 4310 })).toMatchObject({ status: "RUNNING", lines: ["up"] });
  });

  test("input that is not read is refused at a limit, and input that is read is not", async () => {
    const s = await open();
    const megabyte = { text: `${"x".repeat(999)}\n`.repeat(900), timeout_ms: 0 };
    const quiet = "stty -echo 2>/dev/null; echo up";
    const deaf = await s.sh(`${quiet}; sleep 300`);
    const replies = [];
    for (let count = 0; count < 4; count++) replies.push(await s.raw("overseer_send", { task: deaf.id, ...megabyte }));
    expect(replies.at(-1)).toEqual({ isError: true, blocks: [expect.stringContaining("1 MiB")] });
    const reader = await s.sh(`${quiet}; while head -n 901 >/dev/null; do echo read; done`);
    for (let count = 0; count < 4; count++) {
      const input = { task: reader.id, text: `${megabyte.text}`, wait_for: "read", timeout_ms: 500 };
      expect((await s.raw("overseer_send", input)).isError).toBe(false);
    }
  });
});

onHosts(["nvim"], "dependencies that run in the background", (open) => {
  const problemMatcher = {
    pattern: { regexp: "^never$" },
    background: { beginsPattern: "^go", endsPattern: "^ready" },
  };
  const api = { label: "api", command: `echo go; ${gate("go")}; echo ready; cat`, isBackground: true, problemMatcher };
  const web = { label: "web", command: "echo web up; cat" };
  const SHAPES = {
    dependsOn: [[api, { ...web, dependsOn: ["api"] }], "web"],
    sequence: [
      [api, web, { label: "all", type: undefined, dependsOn: ["api", "web"], dependsOrder: "sequence" }],
      "all",
    ],
  };
  const running = async (s) => (await s.json("overseer_list_tasks", { status: "RUNNING" })).map(({ name }) => name);

  for (const [shape, [tasks, template]] of Object.entries(SHAPES)) {
    test(`${shape}: the next task starts once the first is ready, also after a restart`, async () => {
      const s = await open(vscode(tasks));
      const { id } = await s.json("overseer_run", { template, settle_ms: 0 });
      await until(async () => (await running(s)).includes("api"));
      await s.tail({ task: "api", wait_for: "go" });
      expect((await s.tail({ task: "web" })).status).toBe("PENDING");
      write(s.dir, { go: "" });
      expect((await s.tail({ task: "web", wait_for: "web up" })).waited).toBe("matched");
      await s.call("overseer_restart", { task: id, settle_ms: 0 });
      expect(await s.tail({ task: "web", wait_for: "web up" })).toMatchObject({ match: 2 });
      expect((await s.tail({ task: id })).status).toBe("RUNNING");
      expect(await s.json("overseer_run", { template: "api" })).toMatchObject({ already_running: true });
      await s.call("overseer_stop", { task: id });
      expect(await running(s)).toEqual([]);
    });

    test(`${shape}: one that already runs is not started again, nor stopped with the rest`, async () => {
      const s = await open({ ...vscode(tasks), go: "" });
      await s.json("overseer_run", { template: "api", wait_for: "ready" });
      const { id } = await s.json("overseer_run", { template, settle_ms: 0 });
      await until(async () => (await running(s)).includes("web"));
      expect((await running(s)).filter((name) => name === "api")).toHaveLength(1);
      await s.call("overseer_dispose", { task: id });
      expect(await running(s)).toEqual(["api"]);
    });

    test(`${shape}: one that cannot say when it is ready is refused at once`, async () => {
      const s = await open(vscode([{ ...api, problemMatcher: undefined }, ...tasks.slice(1)]));
      expect(await s.fail("overseer_run", { template })).toMatch(/"api".*endsPattern/);
      expect(await s.editor.tasks()).toEqual([]);
    });
  }

  test("one that two steps of a sequence need is started once", async () => {
    const all = { label: "all", type: undefined, dependsOn: ["api", "web"], dependsOrder: "sequence" };
    const s = await open({ ...vscode([api, { ...web, dependsOn: ["api"] }, all]), go: "" });
    await s.json("overseer_run", { template: "all", settle_ms: 0 });
    await until(async () => (await running(s)).includes("web"));
    expect((await running(s)).sort()).toEqual(["all", "api", "web"]);
  });

  test("the shell commands select and wait as the tools do", async () => {
    const s = await open();
    const shell = (...args) => cli(args, { env: { NVIM: s.editor.address } });
    await s.editor.lua("require('overseer').new_task({ cmd = 'true' }):dispose(true)");
    const { stdout } = await shell("run", "--json", "--name", "api 1", "--wait-port", "0", "--", ...careful());
    const { id, ports } = JSON.parse(stdout);
    expect((await shell("stop", "1")).code).toBe(125);
    expect((await shell("tail", String(id), "--wait-url", `http://127.0.0.1:${ports[0]}/`)).code).toBe(0);
    expect((await shell("restart", String(id), "--env", "A=1", "--grace-ms", "900")).code).toBe(0);
  });

  test("a server's tasks are still its own, and guarded, after it has connected again", async () => {
    const s = await open();
    const { id } = await s.sh("echo up; cat");
    await s.editor.lua(`for _, channel in ipairs(vim.api.nvim_list_chans()) do
      if channel.client and channel.client.name == "overseer-mcp" then vim.fn.chanclose(channel.id) end end`);
    await until(async () => !(await s.raw("overseer_list_tasks")).isError);
    expect(await s.json("overseer_list_tasks")).toMatchObject([{ id, mine: true }]);
    const other = await s.another();
    expect((await other.json("overseer_list_tasks"))[0]).not.toContainKey("mine");
    expect(await other.fail("overseer_stop", { task: id })).toContain("another agent");
  });
});
