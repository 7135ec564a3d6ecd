// The endurance trials of the shared host: what a SIGKILL on either side of its socket may cost.

import assert from "node:assert/strict";
import process from "node:process";
import { $ } from "bun";
import fc from "fast-check";
import { BINARY } from "../scripts/toolbox.ts";
import { alive, cli, fixture, start, until } from "../tests/support/system.ts";
import { carrying, descriptors } from "./measure.ts";
import { MARK, range, seeded, stage, supervisorOf } from "./stage.ts";

const DEPARTURES = 60;
const OUTAGES = 20;
const ignore = (): void => {};

/** Each agent starts a task, and is killed in the middle of its waits, together with a shell that follows all tasks. */
export async function departures(): Promise<string> {
  const { dir, agent } = await stage("shared");
  const witness = await agent();
  await witness.json("overseer_dispose", { task: (await witness.sh("true")).id });
  const supervisor = await supervisorOf(dir);
  await Bun.sleep(500);
  const before = descriptors(supervisor.pid);
  const tasks: { id: number; pid: number; name: string }[] = [];
  for (const [index, ms] of seeded(fc.nat(300), DEPARTURES, 17).entries()) {
    const s = await agent();
    const name = `task-${index}`;
    const { id, lines } = await s.sh(`echo $$; while read -r word; do echo "$word ${name}"; done`, {
      name,
      wait_for: "^\\d+$",
    });
    tasks.push({ id, pid: Number(lines[0]), name });
    const follower = start([BINARY, "tail", "--all", "-f"], { cwd: dir });
    s.raw("overseer_tail", { task: id, wait_for: "never" }).catch(ignore);
    s.raw("overseer_await_build", { task: id }).catch(ignore);
    await Bun.sleep(ms);
    process.kill(s.pid, "SIGKILL");
    follower.child.kill("SIGKILL");
  }
  assert.equal((await supervisorOf(dir)).pid, supervisor.pid);
  for (const { id, pid, name } of tasks) {
    assert(alive(pid), `${name} has ended`);
    await witness.call("overseer_send", { task: id, text: "hello", wait_for: name });
    assert.deepEqual((await witness.tail({ task: id })).lines, [String(pid), "hello", `hello ${name}`]);
    // Its agent is gone, so this needs no force.
    await witness.json("overseer_dispose", { task: id });
  }
  await until(() => descriptors(supervisor.pid) <= before, 5000);
  return `${DEPARTURES} killed agents and as many killed shells cost no task, no line and no descriptor`;
}

/** The supervisor is killed while it starts, restarts and stops tasks that ignore signals and leave daemons. */
export async function outages(): Promise<string> {
  const { dir, agent } = await stage("shared");
  const s = await agent();
  const bystanders = carrying(MARK);
  const stubborn = (name: number) => ({ cmd: ["node", fixture("stubborn.mjs"), String(name)], wait_for: "^pids" });
  let lastId = 0;
  for (const ms of seeded(fc.nat(600), OUTAGES, 19)) {
    const ids = await Promise.all(range(2).map(async (n) => (await s.json("overseer_run", stubborn(n))).id));
    assert(Math.min(...ids) > lastId, `the ids ${ids} have been used before`);
    lastId = Math.max(...ids);
    const { pid } = await supervisorOf(dir);
    const calls = [
      s.raw("overseer_run", stubborn(2)),
      s.raw("overseer_restart", { task: ids[0], grace_ms: 200, wait_for: "^pids" }),
      s.raw("overseer_stop", { task: ids[1] }),
    ];
    await Bun.sleep(ms);
    const children = (await $`pgrep -P ${pid}`.nothrow().text()).split("\n").filter(Boolean).map(Number);
    process.kill(pid, "SIGKILL");
    await Promise.all(calls);
    // A call that came after the kill has started a new supervisor.
    await cli(["down"], { cwd: dir });
    const left = (): number[] => [...carrying(MARK), ...children.filter(alive)].filter((n) => !bystanders.includes(n));
    await until(() => left().length === 0, 15_000).catch(async () => {
      assert.fail(
        `After a kill at ${ms} ms:\n${await $`ps -o pid,ppid,stat,args -p ${left().join()}`.nothrow().text()}`,
      );
    });
  }
  return `${OUTAGES} kills of a busy supervisor left no process and no call unanswered, and the same agent went on`;
}
