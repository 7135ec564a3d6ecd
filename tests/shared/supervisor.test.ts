import { expect, test } from "bun:test";
import {
  chmodSync,
  chownSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { createServer, connect as dial } from "node:net";
import { join } from "node:path";
import { decodeMultiStream, encode } from "@msgpack/msgpack";
import { BINARY } from "../../scripts/toolbox.ts";
import { socketFor } from "../../src/hosts/shared/address.ts";
import { SupervisorConnection } from "../../src/hosts/shared/connection.ts";
import { Supervisor } from "../../src/hosts/shared/supervisor.ts";
import { agent, line } from "../support/agent.ts";
import { connect } from "../support/client.ts";
import { openShared } from "../support/hosts.ts";
import {
  alive,
  cli,
  defer,
  fixture,
  freePort,
  gate,
  git,
  npmBin,
  project,
  residentMb,
  start,
  until,
  write,
} from "../support/system.ts";

const shell = (cwd, ...args) => cli(args, { cwd });
const listAll = async () => JSON.parse((await cli(["list", "--all", "--json"])).stdout);
const supervisorOf = async (dir) => (await listAll()).find(({ checkout }) => checkout === dir).supervisor_pid;
const sleeper = async (s) => Number((await s.sh("echo $$; exec sleep 300")).lines[0]);

test("a working day: an agent is killed, the next goes on, and the user follows and ends it all", async () => {
  const source = (sum) => `test("adds", () => {\n  expect(1 + 1).toBe(${sum});\n});\n`;
  const first = await openShared({ "index.html": "", "a.test.js": source(2), "sub/file": "" });
  git(first.dir, "init");
  const wait = { timeout_ms: 60_000 };
  const vite = await first.json("overseer_run", {
    cmd: [npmBin("vite"), "--port", String(await freePort())],
    name: "vite",
    wait_for: "Local:",
    ...wait,
  });
  const vitest = await first.json("overseer_run", {
    cmd: [npmBin("vitest"), "--globals"],
    name: "tests",
    wait_for: "Waiting for file",
    ...wait,
  });
  process.kill(first.pid, "SIGKILL");

  const s = await first.another({ cwd: join(first.dir, "sub") });
  expect(await s.json("overseer_list_tasks")).toMatchObject([
    { status: "RUNNING" },
    { status: "RUNNING", ports: vite.ports },
  ]);
  expect(await s.tail({ task: "tests", wait_for: "Waiting for file" })).toMatchObject({ match: vitest.match });
  const follower = start([BINARY, "tail", "--all", "-f"], { cwd: first.dir });
  await until(() => /^\[vite\] .*Local:/m.test(follower.output.stdout));
  write(first.dir, { "a.test.js": source(3) });
  expect(await s.json("overseer_await_build", { task: "tests", changed: ["a.test.js"] })).toMatchObject({
    ok: false,
    diagnostics: [{ line: 2 }],
  });
  await s.sh("echo late; cat", { name: "third" });
  await until(
    () => /^\[tests\] .*Tests failed/m.test(follower.output.stdout) && follower.output.stdout.includes("[third] late"),
  );
  expect((await shell(first.dir, "send", "vite", "h", "--wait-for", "Shortcuts")).code).toBe(0);

  const pid = await supervisorOf(first.dir);
  expect((await shell(first.dir, "down")).code).toBe(0);
  await expect(fetch(vite.urls[0])).rejects.toThrow();
  expect((await follower.done).code).toBe(0);
  await until(() => !alive(pid));
  expect([(await shell(first.dir, "down")).code, (await shell(first.dir, "list")).code]).toEqual([0, 125]);
});

test("tasks are guarded as in Neovim, and each has only its own caller's environment", async () => {
  const s = await openShared({}, ["overseer"], { FIRST: "secret" });
  const { id } = await s.sh("echo up; cat");
  const other = await connect(["overseer", "--host", "shared"], { cwd: s.dir });
  expect(await other.fail("overseer_stop", { task: id })).toContain("another agent");
  expect((await other.sh('echo "[$FIRST]"')).lines).toEqual(["[]"]);
  const users = await start(["sh", "-c", 'umask 027; "$0" run -- sh -c "umask; cat"', BINARY], { cwd: s.dir }).done;
  expect(users.stderr).toContain("0027");
  expect(await other.fail("overseer_stop", { task: users.stdout.trim() })).toContain("started by the user");
  await s.client.close();
  await until(async () => !(await other.raw("overseer_stop", { task: id })).isError);
});

test("eight first clients at once make one supervisor, also over a stale socket", async () => {
  const dir = project();
  defer(() => shell(dir, "down"));
  for (let round = 0; round < 2; round++) {
    const runs = Array.from({ length: 8 }, (_, n) =>
      shell(dir, "run", "--host", "shared", "--", "sh", "-c", `echo $PPID ${n}; cat`),
    );
    const results = await Promise.all(runs);
    expect(results.map(({ stdout }) => Number(stdout) - round * 8).sort()).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
    const pid = await supervisorOf(dir);
    process.kill(pid, "SIGKILL");
    await until(() => !alive(pid));
    expect(existsSync(socketFor(dir))).toBe(true);
  }
});

test("a killed supervisor leaves no process, and the next call starts a new one", async () => {
  const s = await openShared();
  const { lines } = await s.json("overseer_run", { cmd: ["node", fixture("stubborn.mjs")], wait_for: "^pids" });
  const pids = lines[0].split(" ").slice(1).map(Number);
  process.kill(await supervisorOf(s.dir), "SIGKILL");
  await until(() => !pids.some(alive));
  expect(await s.sh("echo again")).toMatchObject({ id: 2, lines: ["again"] });
});

test("it ends its tasks and exits when its checkout is deleted, however long that path is", async () => {
  const dir = join(project(), "x".repeat(200), "y".repeat(200));
  mkdirSync(dir, { recursive: true });
  const s = await connect(["overseer", "--host", "shared"], { cwd: dir });
  const pids = [await sleeper(s), await supervisorOf(dir)];
  rmSync(dir, { recursive: true });
  await until(() => !pids.some(alive));
});

test("it exits once it has had no running task and no client for its time", async () => {
  const dir = project();
  const supervisor = new Supervisor(dir, 1500);
  let done = false;
  void supervisor.done.then(() => (done = true));
  defer(() => supervisor.end());
  await supervisor.open();
  const client = await SupervisorConnection.find(socketFor(dir), {});
  await Bun.sleep(1800);
  await client.call("start", {
    cmd: ["sh", "-c", gate("go")],
    cwd: dir,
    inherited: { PATH: process.env.PATH },
    duplicate: "start",
  });
  client.close();
  await Bun.sleep(1800);
  expect(done).toBe(false);
  write(dir, { go: "" });
  await supervisor.done;
  expect(existsSync(socketFor(dir))).toBe(false);
});

test("only its user can reach the socket, and any other directory is refused with the reason", async () => {
  const s = await openShared();
  await sleeper(s);
  expect([process.env.OVERSEER_MCP_DIR, socketFor(s.dir)].map((path) => statSync(path).mode & 0o777)).toEqual([
    0o700, 0o600,
  ]);
  const refusal = async (OVERSEER_MCP_DIR) =>
    (await cli(["run", "--host", "shared", "--", "true"], { cwd: s.dir, env: { OVERSEER_MCP_DIR } })).stderr;
  const [open, linked, foreign] = [project(), join(project(), "link"), project()];
  chmodSync(open, 0o755);
  symlinkSync(project(), linked);
  expect(await refusal(open)).toContain("mode 0755");
  expect(await refusal(linked)).toContain("is a link");
  if (process.getuid() === 0) chownSync(foreign, 12_345, 12_345);
  expect(await refusal(process.getuid() === 0 ? foreign : "/usr")).toContain("wrong owner");
  expect(readdirSync(open)).toEqual([]);
});

test("where no supervisor can run, a list falls back and says why", async () => {
  const env = { OVERSEER_MCP_DIR: join(project({ file: "" }), "file/sockets") };
  const s = await connect(["overseer", "--host", "shared,local"], { env });
  expect((await s.sh("echo hi")).lines).toEqual(["hi"]);
  for (const text of [s.client.getInstructions(), s.log.stderr])
    expect(text).toMatch(/Host shared is not used.*file\/sockets/);
  expect((await cli(["doctor", "--host", "shared"], { env })).code).toBe(1);
});

test("a client that stops reading, or talks nonsense, costs no task and no memory", async () => {
  const s = await openShared();
  const { id } = await s.sh(`yes ${"x".repeat(99)} | head -n 5000; echo end; cat`, { wait_for: "^end" });
  const deaf = dial(socketFor(s.dir))
    .on("error", () => {})
    .pause();
  defer(() => deaf.destroy());
  for (let n = 0; n < 2000; n++) deaf.write(encode([0, n, "read", [{ id, from: { offset: 0 }, to: {} }]]));
  const rude = dial(socketFor(s.dir))
    .on("error", () => {})
    .resume();
  rude.write("GET / HTTP/1.1\r\n\r\n");
  await new Promise((resolve) => rude.on("close", resolve));
  await Bun.sleep(500);
  expect(await s.tail()).toMatchObject({ status: "RUNNING", total: 5001 });
  expect(residentMb(await supervisorOf(s.dir))).toBeLessThan(200);
});

test("a supervisor of another protocol is refused, until down has ended it", async () => {
  const dir = project();
  defer(() => shell(dir, "down"));
  const greeting = { protocol: 1, version: "0.1.0", pid: 7, checkout: dir };
  // It knows only the calls that never change.
  const server = createServer(async (socket) => {
    for await (const [, id, method] of decodeMultiStream(socket.on("error", () => {}))) {
      socket.write(encode([1, id, null, { value: method === "hello" ? greeting : null }]));
      if (method !== "down") continue;
      server.close();
      socket.end();
    }
  });
  await new Promise((resolve) => server.listen(socketFor(dir), resolve));
  const run = () => shell(dir, "run", "--host", "shared", "--", "true");
  const refusal = { code: 125, stderr: expect.stringMatching(/another version.*overseer-mcp down/) };
  expect([await run(), await shell(dir, "list")]).toMatchObject([refusal, refusal]);
  expect(line(await agent({ dir }).finish())).toMatch(
    /^overseer-mcp: The supervisor .* another version.*overseer-mcp down/,
  );
  expect((await shell(dir, "down")).code).toBe(0);
  expect(await run()).toMatchObject({ code: 0, stdout: "1\n" });
});

test("a supervisor that an agent inside a task has started is not that task's", async () => {
  const [outer, dir] = [await connect(["overseer", "--host", "local"]), project()];
  defer(() => shell(dir, "down"));
  const { id } = await outer.sh(`${BINARY} run --host shared -- sh -c 'echo $$ > pid; echo up; cat'; cat`, {
    cwd: dir,
    wait_for: "^1$",
  });
  await outer.call("overseer_stop", { task: id });
  expect(alive(Number(readFileSync(join(dir, "pid"), "utf8")))).toBe(true);
});

test("list --all and doctor show every supervisor, and doctor leaves none of its own", async () => {
  const [s, elsewhere] = [await openShared(), project()];
  await s.sh("echo up; cat", { name: "dev" });
  expect((await shell(elsewhere, "list", "--all")).stdout).toMatch(
    new RegExp(`${s.dir} \\(supervisor \\d+\\)\\n.*\\n.*RUNNING.*dev`),
  );
  const { code, stdout } = await shell(elsewhere, "doctor", "--host", "nvim,shared");
  expect([code, stdout]).toEqual([
    0,
    expect.stringMatching(new RegExp(`can run for ${elsewhere}.*${s.dir}: 1 \\(dev\\)`, "s")),
  ]);
  expect(existsSync(socketFor(elsewhere))).toBe(false);
  expect((await shell(s.dir, "doctor")).code).toBe(0);
  expect(s.client.getInstructions()).toMatch(/outlive.*tail --all -f.*down/);
});

test("down --all ends the supervisors and checkers of every checkout", async () => {
  const env = { OVERSEER_MCP_DIR: join(project(), "s") };
  const dirs = [project(), project()].sort();
  defer(() => cli(["down", "--all"], { env }));
  for (const cwd of dirs) {
    await cli(["run", "--host", "shared", "--", "sh", "-c", "echo $$ > pid; cat"], { cwd, env });
    await cli(["check", "--timeout", "0"], { cwd, env });
  }
  const sockets = () => readdirSync(env.OVERSEER_MCP_DIR).filter((name) => /\.(?:sock|chk)$/.test(name));
  expect(sockets()).toHaveLength(4);
  const { code, stdout } = await cli(["down", "--all", "--json"], { env, cwd: "/" });
  expect([
    code,
    JSON.parse(stdout)
      .map(({ checkout }) => checkout)
      .sort(),
    sockets(),
  ]).toEqual([0, dirs, []]);
  expect(dirs.map((dir) => alive(Number(readFileSync(join(dir, "pid"), "utf8"))))).toEqual([false, false]);
});
