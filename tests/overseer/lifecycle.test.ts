import { expect, test } from "bun:test";
import { networkInterfaces } from "node:os";
import { eachNeovim, HOSTS, onHosts } from "../support/hosts.ts";
import { alive, fixture, freePort, gate, holdPort, start, until, write } from "../support/system.ts";

const server = (port, ...more) => ["node", fixture("server.mjs"), String(port), ...more];

async function runStubborn(s, ...args) {
  const { id, lines } = await s.json("overseer_run", {
    cmd: ["node", fixture("stubborn.mjs"), ...args],
    wait_for: "^pids",
  });
  const pids = lines[0].split(" ").slice(1).map(Number);
  expect(pids.filter(alive)).toHaveLength(3 + args.length);
  return { id, pids };
}

/** Resolves once the server has begun a wait that nothing matches. */
async function idleWait(s, task, options = {}) {
  const begun = Promise.withResolvers();
  const reply = s.raw(
    "overseer_tail",
    { task, wait_for: "never", timeout_ms: 60_000 },
    { onprogress: begun.resolve, ...options },
  );
  await begun.promise;
  return { reply };
}

onHosts(HOSTS, "readiness", (open) => {
  test("wait_port returns a server that answers, with its URL", async () => {
    const s = await open();
    const port = await freePort();
    const started = await s.json("overseer_run", { cmd: server(port), wait_port: port });
    expect(started).toMatchObject({ status: "RUNNING", waited: "listening", urls: [`http://localhost:${port}/`] });
    expect((await fetch(`http://127.0.0.1:${port}/`)).ok).toBe(true);
    expect(await s.tail({ wait_port: port })).toMatchObject({ waited: "listening" });
    expect(await s.json("overseer_run", { cmd: server(port), wait_port: port })).toMatchObject({
      already_running: true,
    });
  });

  const hasIpv6 = Object.values(networkInterfaces()).some((list) => list.some(({ address }) => address === "::1"));
  test.skipIf(!hasIpv6)("wait_port finds a server that listens only on IPv6", async () => {
    const s = await open();
    const port = await freePort();
    const started = await s.json("overseer_run", { cmd: server(port, "::1"), wait_port: port });
    expect([started.waited, started.note]).toEqual(["listening", undefined]);
  });

  test("a port that something else holds is never readiness", async () => {
    const s = await open();
    const { port } = await holdPort();
    expect(await s.fail("overseer_run", { cmd: ["cat"], wait_port: port })).toContain("already in use");
    expect(await s.json("overseer_list_tasks")).toEqual([]);
    const { id } = await s.sh("echo up; cat");
    expect(await s.fail("overseer_tail", { wait_port: port })).toContain("already in use");
    expect(await s.fail("overseer_restart", { task: id, wait_port: port })).toContain("already in use");
  });

  test("fail_on ends the wait on a supervisor that outlives its app", async () => {
    const s = await open();
    const waits = { wait_for: "ready", wait_port: await freePort(), fail_on: "crashed" };
    expect(await s.sh("echo 'app crashed'; cat", waits)).toMatchObject({
      status: "RUNNING",
      waited: "failed",
      match: 1,
    });
  });

  test("a wait also ends on exit and on timeout", async () => {
    const s = await open();
    expect(await s.sh("echo no; exit 2", { wait_for: "ready" })).toMatchObject({ waited: "exited", exit_code: 2 });
    expect(await s.sh("cat", { wait_for: "ready", timeout_ms: 50 })).toMatchObject({ waited: "timeout" });
  });
});

onHosts(HOSTS, "stopping", (open) => {
  for (const tool of ["overseer_stop", "overseer_dispose"]) {
    test(`${tool} returns once the whole tree is gone, and spares a bystander`, async () => {
      const s = await open();
      const bystander = start(["sleep", "300"]).child.pid;
      const { id, pids } = await runStubborn(s, "bare");
      expect(await s.json(tool, { task: id })).not.toContainKey("survivors");
      expect([...pids, bystander].filter(alive)).toEqual([bystander]);
    });
  }

  test.each([
    ["SIGTERM", ":"],
    ["SIGKILL", "trap '' TERM"],
  ])("a script that is ended by %s does not go on to its next command", async (_, prelude) => {
    const s = await open();
    const script = `${prelude}; for n in $(seq 40); do (sh -c "echo up; exec sleep 300"; echo next) & done; wait`;
    const { id } = await s.sh(script);
    await until(async () => (await s.tail()).total === 40);
    await s.call("overseer_stop", { task: id });
    expect(await s.tail()).toMatchObject({ status: "CANCELED", total: 40 });
  });

  test("stop ends what a finished task left behind", async () => {
    const s = await open();
    const { id, lines } = await s.sh("trap '' HUP; sleep 300 >/dev/null 2>&1 & echo $!", { timeout_ms: 9000 });
    expect(alive(Number(lines[0]))).toBe(true);
    await s.call("overseer_stop", { task: id });
    expect(alive(Number(lines[0]))).toBe(false);
  });

  test("restart waits for the old port, keeps cursors and never matches the old run", async () => {
    const s = await open();
    const port = await freePort();
    const first = await s.json("overseer_run", { cmd: server(port), wait_for: "listening" });
    const second = await s.json("overseer_restart", { task: first.id, wait_for: "listening" });
    const pid = await (await fetch(`http://127.0.0.1:${port}/`)).text();
    expect(second).toMatchObject({ id: first.id, status: "RUNNING", waited: "matched", match: 3, total: 3 });
    expect(second.lines).toEqual([expect.stringMatching(`as ${pid}$`)]);
    expect((await s.tail({ since: first.total })).lines).toEqual(["closing", ...second.lines]);
    expect(await s.tail({ since: 0, wait_for: "closing", timeout_ms: 50 })).toMatchObject({ waited: "timeout" });
  });

  test("a finished task can be restarted", async () => {
    const s = await open();
    const { id } = await s.sh("test -e fixed", { timeout_ms: 9000 });
    write(s.dir, { fixed: "" });
    expect(await s.json("overseer_restart", { task: id, timeout_ms: 9000 })).toMatchObject({
      status: "SUCCESS",
      exit_code: 0,
    });
  });

  test("a wait says that its task was restarted, stopped or disposed", async () => {
    const s = await open();
    const { id } = await s.sh("echo up; cat");
    for (const [tool, waited] of Object.entries({ restart: "restarted", stop: "stopped", dispose: "disposed" })) {
      if (tool === "dispose") await s.call("overseer_restart", { task: id });
      const { reply } = await idleWait(s, id);
      await s.call(`overseer_${tool}`, { task: id });
      expect((await reply).blocks[0]).toContain(`waited=${waited}`);
    }
  });
});

eachNeovim("the user and the editor", (open) => {
  test("a wait says what the user did from the panel", async () => {
    const s = await open();
    const { id } = await s.sh("echo up; cat");
    for (const [action, waited] of Object.entries({ restart: "restarted", stop: "stopped", dispose: "disposed" })) {
      if (action === "dispose") await s.call("overseer_restart", { task: id });
      const { reply } = await idleWait(s, id);
      await s.editor.action(id, action);
      expect((await reply).blocks[0]).toContain(`waited=${waited}`);
    }
  });

  test("a stop from the panel ends the whole tree of an agent's task", async () => {
    const s = await open();
    const { id, pids } = await runStubborn(s);
    await s.editor.action(id, "stop");
    await until(() => !pids.some(alive));
  });

  test("a cancelled wait frees its subscription", async () => {
    const s = await open();
    const { id } = await s.sh(`echo up; ${gate("go")}`);
    const controller = new AbortController();
    const { reply } = await idleWait(s, id, { signal: controller.signal });
    const { subscriptions } = await s.editor.usage();
    controller.abort();
    await expect(reply).rejects.toThrow();
    await until(async () => (await s.editor.usage()).subscriptions === subscriptions - 1);
  });

  for (const signal of ["SIGKILL", "SIGTERM"]) {
    test(`when Neovim ends by ${signal}, a wait says so and no process is left`, async () => {
      const s = await open();
      const { id, pids } = await runStubborn(s);
      const { reply } = await idleWait(s, id);
      await s.editor.kill(signal);
      expect(await reply).toMatchObject({ isError: true, blocks: [expect.stringContaining("Neovim")] });
      await until(() => !pids.some(alive));
    });
  }
});

onHosts(["local"], "the end of the server", (open) => {
  for (const signal of ["SIGKILL", "SIGHUP", "SIGINT"]) {
    test(`${signal} leaves no process of a local task`, async () => {
      const s = await open();
      const { pids } = await runStubborn(s, "bare");
      process.kill(s.pid, signal);
      await until(() => ![s.pid, ...pids].some(alive));
    });
  }

  test("it starts no shell for each finished task, and ends what one of them left behind", async () => {
    const s = await open();
    const done = { timeout_ms: 30_000 };
    const { lines } = await s.sh("trap '' HUP; sleep 300 >/dev/null 2>&1 & echo $!", done);
    const leftover = Number(lines[0]);
    for (let index = 0; index < 25; index++) await s.sh("true", done);
    expect(alive(leftover)).toBe(true);
    process.kill(s.pid, "SIGTERM");
    let mostChildren = 0;
    while (alive(s.pid)) {
      const parents = Bun.spawnSync(["ps", "-A", "-o", "ppid="]).stdout.toString().split("\n").map(Number);
      mostChildren = Math.max(mostChildren, parents.filter((parent) => parent === s.pid).length);
    }
    expect(mostChildren).toBeLessThan(10);
    expect(alive(leftover)).toBe(false);
  });
});
