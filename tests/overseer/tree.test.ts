import { expect, test } from "bun:test";
import { readEnded } from "../../src/hosts/trees/report.ts";
import { TREE_SCRIPT } from "../../src/hosts/trees/script.ts";
import { alive, defer, fixture, start } from "../support/system.ts";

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
  const known = /^member \d+ \d+ (\S+)/.exec(await ask("look", `- ${task.pid} 1`))[1];
  await ask("end", `- ${task.pid} 0`, "200");
  expect(pids.filter(alive)).toEqual(pids);
  await ask("end", `- ${task.pid} 0 ${known}`, "200");
  expect(pids.filter(alive)).toEqual([]);
});

test("a pid that another process has by now is not a member", async () => {
  const { pids } = await lead(["sh", "-c", "echo $$; exec sleep 300"]);
  expect((await ask("look", `- ${pids[0]} 0 ${pids[0]}@1@${pids[0]}`, "0", TREE_SCRIPT)).trim()).toBe("");
});

test.each(["0", "1", "-1"])("a leader of %s, which no task can have, gives no process", async (leader) => {
  expect((await ask("look", `- ${leader} 1`, "0", TREE_SCRIPT)).trim()).toBe("");
});
