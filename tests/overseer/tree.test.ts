import { expect, test } from "bun:test";
import { readEnded } from "../../src/hosts/trees/report.ts";
import { TREE_SCRIPT } from "../../src/hosts/trees/script.ts";
import { onHosts } from "../support/hosts.ts";
import { alive, defer, fixture, project, script, start, until } from "../support/system.ts";

// The other tests take the branch for this machine. Linux's ps can stand in for macOS's, which has no /proc.
const WITHOUT_PROC = TREE_SCRIPT.replace("[ -r /proc/self/stat ]", "false");
const ask = async (mode, trees, argument = "0", script = WITHOUT_PROC) =>
  (await start(["/bin/sh", "-c", script, "sh", mode, String(process.pid), trees, argument]).done).stdout;

async function lead(cmd, env = {}) {
  const task = Bun.spawn(cmd, { detached: true, env: { ...process.env, ...env } });
  defer(() => task.kill("SIGKILL"));
  const { value } = await task.stdout.getReader().read();
  return { task, pids: Buffer.from(value).toString().match(/\d+/g).map(Number) };
}

test("with only ps to go by, a stubborn tree is ended and a bystander is not", async () => {
  expect(WITHOUT_PROC).not.toBe(TREE_SCRIPT);
  const bystander = start(["sleep", "300"], { env: { OVERSEER_MCP_TASK: "210" } });
  const { task, pids } = await lead(["node", fixture("stubborn.mjs"), "bare"], { OVERSEER_MCP_TASK: "21" });
  expect(pids.filter(alive)).toHaveLength(4);
  const { survivors, killed } = readEnded(await ask("end", `21 ${task.pid} 1`, "200"));
  expect([survivors, pids.filter(alive), alive(bystander.child.pid)]).toEqual([[], [], true]);
  expect(killed).toEqual(pids.toSorted((a, b) => a - b));
});

test("with no tag to be seen, what a leader left in its group is remembered", async () => {
  const { task, pids } = await lead(["sh", "-c", "sleep 300 >/dev/null & echo $!"]);
  await task.exited;
  const known = /^member \d+ \d+ (\S+)/m.exec(await ask("look", `- ${task.pid} 1`))[1];
  await ask("end", `- ${task.pid} 0`, "200");
  expect(pids.filter(alive)).toEqual(pids);
  await ask("end", `- ${task.pid} 0 ${known}`, "200");
  expect(pids.filter(alive)).toEqual([]);
});

test("a pid that another process has by now is not a member", async () => {
  const { pids } = await lead(["sh", "-c", "echo $$; exec sleep 300"]);
  expect((await ask("look", `- ${pids[0]} 0 ${pids[0]}@1@${pids[0]}`, "0", TREE_SCRIPT)).trim()).toBe("pids");
});

test.each(["0", "1", "-1"])("a leader of %s, which no task can have, gives no process", async (leader) => {
  expect((await ask("look", `- ${leader} 1`, "0", TREE_SCRIPT)).trim()).toBe("pids");
});

test("trees that share a stop each have their own grace, and each is told of as soon as it is over", async () => {
  const deaf = () => lead(["sh", "-c", "trap '' TERM; echo $$; exec sleep 300"]);
  const [patient, hurried, willing] = [await deaf(), await deaf(), await lead(["sh", "-c", "echo $$; exec sleep 300"])];
  const trees = [patient, hurried, willing].map(({ task }) => `- ${task.pid} 1`).join(";");
  const { output, done } = start([
    "/bin/sh",
    "-c",
    TREE_SCRIPT,
    "sh",
    "end",
    String(process.pid),
    trees,
    "60000 100 60000",
  ]);
  await until(() => output.stdout.match(/^ended [23]$/gm)?.length === 2);
  expect([patient, hurried, willing].map(({ task }) => alive(task.pid))).toEqual([true, false, false]);
  patient.task.kill("SIGKILL");
  const lines = (await done).stdout.trim().split("\n");
  expect(lines.sort()).toEqual(["ended 1", "ended 2", "ended 3", `killed 2 ${hurried.task.pid}`]);
});

test.skipIf(process.platform !== "linux")("a process is found whatever its name holds", async () => {
  const { pids } = await lead(["perl", "-e", '$| = 1; $0 = "a) R\\n1 (b) c"; print $$; sleep 300']);
  const members = (await ask("look", `- ${pids[0]} 1`, "0", TREE_SCRIPT)).match(/^member \d+ \d+/gm);
  expect(members).toEqual([`member 1 ${pids[0]}`]);
});

const withTool = (name, text) => {
  const dir = project();
  script(dir, name, `#!/bin/sh\n${text}`);
  return TREE_SCRIPT.replace("PATH=/usr/bin:", `PATH=${dir}:/usr/bin:`);
};
const runScript = (text, mode, trees, argument) =>
  start(["/bin/sh", "-c", text, "sh", mode, String(process.pid), trees, argument]).done;

test.skipIf(process.platform !== "linux").each([
  ["awk", "exit 2"],
  ["awk", "exit 0"],
  ["grep", "exit 2"],
  ["grep", '/bin/grep "$@"; kill -KILL $$'],
])("if %s does `%s`, neither a look nor a stop passes for one that found nothing", async (name, text) => {
  const { task } = await lead(["sh", "-c", "echo $$; exec sleep 300"]);
  for (const mode of ["look", "end"])
    expect(await runScript(withTool(name, text), mode, `- ${task.pid} 1`, "0")).toMatchObject({ code: 1, stdout: "" });
});

test("a stop that fails half way leaves nothing halted", async () => {
  const { task } = await lead(["sh", "-c", "sleep 300 & echo $!; wait"]);
  const onlyOnce = withTool("awk", 'mkdir "$0.ran" && exec /usr/bin/awk "$@"');
  expect((await runScript(onlyOnce, "end", `- ${task.pid} 1`, "9000")).code).toBe(1);
  expect(await task.exited).toBe(0);
});

onHosts(["shared", "nvim"], "the guard of a task", (open) => {
  test("takes one short line in ps", async () => {
    await (await open()).sh("echo up; cat");
    const guards = async () =>
      (await start(["ps", "axww", "-o", "args="]).done).stdout.match(/^.*overseer-mcp guard$/gm);
    for (const line of await until(guards)) expect(line).toMatch(/^\/bin\/sh -c .{0,100}$/);
  });
});
