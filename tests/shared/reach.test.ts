import { describe, expect, test } from "bun:test";
import { mkdirSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { BINARY } from "../../scripts/toolbox.ts";
import { checkoutOf } from "../../src/checkout.ts";
import { socketFor } from "../../src/hosts/shared/address.ts";
import { SupervisorConnection } from "../../src/hosts/shared/connection.ts";
import { openShared } from "../support/hosts.ts";
import { alive, cli, defer, fixture, git, project, start, until } from "../support/system.ts";

const supervisorPid = async (s) => Number((await s.sh("echo $PPID; cat")).lines[0]);

async function listen(path, onConnection) {
  const server = createServer(onConnection);
  await new Promise((resolve) => server.listen(path, resolve));
  defer(() => server.close());
}

describe.skipIf(process.platform !== "linux")("in a sandbox", () => {
  const boxed = (call, args, options) => start(["python3", fixture("sandbox.py"), call, BINARY, ...args], options).done;
  const refused = { code: 125, stdout: "", stderr: expect.stringMatching(/^[^\n]*EPERM[^\n]*MCP tools[^\n]*\n$/) };

  test("a supervisor that may not be reached is an error, and never an empty list", async () => {
    const s = await openShared();
    await s.sh("echo up; cat");
    const commands = ["list", "list --all", "list --host shared", "down", "stop 1", "run --host shared -- true"];
    for (const command of commands) expect(await boxed("connect", command.split(" "), { cwd: s.dir })).toEqual(refused);
    expect((await boxed("socket", ["doctor"], { cwd: s.dir })).stdout).toMatch(/fail +shared.*EPERM/);
    const input = JSON.stringify({ hook_event_name: "Stop", session_id: "a", cwd: s.dir });
    expect(await boxed("socket", ["hook"], { cwd: s.dir, input })).toMatchObject({ code: 0, stderr: "" });
    expect(await s.json("overseer_list_tasks")).toMatchObject([{ status: "RUNNING" }]);
  });

  test("so is an editor, and only a missing socket is no host", async () => {
    const cwd = project();
    const env = { NVIM: join(cwd, "socket") };
    const list = () => boxed("socket", ["list", "--host", "nvim,shared"], { cwd, env });
    expect(await list()).toMatchObject({ code: 0, stderr: expect.stringContaining("no tasks") });
    await listen(env.NVIM);
    expect(await list()).toEqual(refused);
  });

  test("a task whose supervisor starts there comes with a warning", async () => {
    const cwd = project();
    defer(() => cli(["down"], { cwd }));
    const [run, options] = [["run", "--host", "shared", "--", "true"], { cwd, env: { SANDBOX_RUNTIME: "1" } }];
    expect(await boxed("socket", run, options)).toMatchObject({
      code: 125,
      stderr: expect.stringMatching(/^(?!.*Internal error).*MCP tools/),
    });
    expect((await cli(run, options)).stderr).toMatch(/note=.*sandbox.*overseer_run/);
    expect((await cli(run, options)).stderr).not.toContain("sandbox");
  });
});

test("the empty .git that a sandbox puts in a directory makes no checkout", () => {
  const dir = project({ "file/.git": "" });
  mkdirSync(join(dir, "folder/.git"), { recursive: true });
  const found = () => ["file", "folder"].map((name) => checkoutOf(join(dir, name)));
  expect(found()).toEqual([undefined, undefined]);
  git(dir, "init");
  expect(found()).toEqual([dir, dir]);
});

test("a socket that hangs up is not taken for none", async () => {
  const path = socketFor(project());
  await listen(path, (socket) => socket.destroy());
  await expect(SupervisorConnection.find(path, {})).rejects.toThrow("hangs up");
});

test("a supervisor that is suspended is named", async () => {
  const s = await openShared();
  const pid = await supervisorPid(s);
  process.kill(pid, "SIGSTOP");
  defer(() => process.kill(pid, "SIGCONT"));
  expect(await cli(["down"], { cwd: s.dir })).toMatchObject({
    code: 125,
    stderr: expect.stringContaining(`kill -CONT ${pid} `),
  });
});

test("after a supervisor was killed everyone is told so, and no id is used again", async () => {
  const s = await openShared();
  const pid = await supervisorPid(s);
  process.kill(pid, "SIGKILL");
  await until(() => !alive(pid));
  const { code, stderr } = await cli(["list"], { cwd: s.dir });
  expect([code, stderr.includes("was killed"), stderr.includes("NVIM")]).toEqual([125, true, false]);
  expect((await s.raw("overseer_list_tasks")).blocks).toEqual(["[]", expect.stringContaining("killed")]);
  expect((await cli(["run", "--", "true"], { cwd: s.dir })).stdout).toBe("2\n");
  expect(await s.fail("overseer_stop", { task: 1 })).toMatch(/No task matches.*killed/);
  await cli(["down"], { cwd: s.dir });
  await until(async () => !(await s.raw("overseer_list_tasks")).isError);
  expect((await s.sh("true")).id).toBe(3);
  expect((await s.raw("overseer_list_tasks")).blocks).toHaveLength(1);
});

test("a supervisor comes back each time that its socket or its directory is deleted", async () => {
  const env = { OVERSEER_MCP_DIR: join(project(), "sockets") };
  const s = await openShared({}, ["overseer"], env);
  defer(() => cli(["down"], { cwd: s.dir, env }));
  const pid = await supervisorPid(s);
  const socket = socketFor(s.dir).replace(process.env.OVERSEER_MCP_DIR, env.OVERSEER_MCP_DIR);
  for (const path of [socket, env.OVERSEER_MCP_DIR, socket, env.OVERSEER_MCP_DIR, socket]) {
    // While it is stopped, it cannot refill the directory before that is gone.
    process.kill(pid, "SIGSTOP");
    rmSync(path, { recursive: true });
    process.kill(pid, "SIGCONT");
    await until(async () => (await cli(["list"], { cwd: s.dir, env })).stdout.includes("RUNNING"));
  }
});

test("in a directory that has been deleted, a command says so", async () => {
  const dir = project({ "gone/file": "" });
  const script = 'rm -r "$PWD"; "$0" down; "$0" list';
  const { code, stderr } = await start(["sh", "-c", script, BINARY], { cwd: join(dir, "gone") }).done;
  expect([code, stderr.match(/: The current directory has been deleted/g).length]).toEqual([125, 2]);
});
