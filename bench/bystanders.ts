// The endurance trials of what a stop must leave alone, and of the time that it must leave a server.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { type Connection, connect } from "../tests/support/client.ts";
import { startEditor } from "../tests/support/editor.ts";
import { alive, cleanUp, fixture, project, until } from "../tests/support/system.ts";
import { inNamespace } from "./stage.ts";

const LAST_PID = "/proc/sys/kernel/ns_last_pid";
const ROUNDS = 20;

async function agents(dir: string): Promise<Connection[]> {
  const { address } = await startEditor({ dir });
  return [
    await connect(["overseer", "--host", "local"], { cwd: dir }),
    await connect(["overseer"], { cwd: dir, env: { NVIM: address } }),
  ];
}

/** A process with this pid, in a session of its own, that any signal of a stop ends or halts. */
function bystanderAt(pid: number, script: string): Bun.Subprocess | undefined {
  writeFileSync(LAST_PID, String(pid - 1));
  const child = Bun.spawn(["sh", "-c", script], { detached: true, stdout: "pipe" });
  if (child.pid === pid) return child;
  process.kill(-child.pid, "SIGKILL");
  return undefined;
}

/** Gives the pids of finished tasks to strangers, and then stops those tasks. */
async function stopAmongStrangers(): Promise<string> {
  let reused = 0;
  for (const s of await agents(project())) {
    for (let round = 0; round < ROUNDS; round++) {
      const script = "trap '' HUP; sleep 0.2 >/dev/null 2>&1 & echo $$ $!";
      const { id, lines } = await s.sh(script, { timeout_ms: 9000 });
      const pids: number[] = lines[0].split(" ").map(Number);
      await until(() => !pids.some(alive));
      // Every other stranger leaves only a child in the session that has the old number.
      const stranger = round % 2 ? "echo $$; exec sleep 300" : "sleep 300 & echo $!";
      const watched: number[] = [];
      for (const pid of pids) {
        const output = bystanderAt(pid, stranger)?.stdout;
        if (output instanceof ReadableStream)
          watched.push(Number(Buffer.from((await output.getReader().read()).value ?? []).toString()));
      }
      await s.call(["overseer_stop", "overseer_restart", "overseer_dispose"][round % 3] ?? "", { task: id });
      for (const pid of watched) {
        assert.match(readFileSync(`/proc/${pid}/stat`, "utf8"), /\) [SR] /, `bystander ${pid} got a signal`);
        process.kill(pid, "SIGKILL");
      }
      reused += watched.length;
    }
  }
  assert(reused >= ROUNDS, `only ${reused} pids could be used again`);
  return `${reused} strangers with the pid or session of a finished task got no signal`;
}

/** The same in a PID namespace of its own, where it may choose the next pid. */
export const reusedPids = (): Promise<string> => inNamespace(import.meta.path);

export async function gentle(): Promise<string> {
  const dir = project({ "package.json": JSON.stringify({ scripts: { dev: `node ${fixture("careful.mjs")} 500` } }) });
  const [, s] = await agents(dir);
  assert(s);
  const stopsOf = async (shell: string, lane: number): Promise<void> => {
    const cmd = ["npm", "run", "--script-shell", join("/bin", shell), "dev", String(lane)];
    for (let round = 0; round < 50; round++) {
      const { id } = await s.json("overseer_run", { cmd, wait_for: "^up" });
      await s.call("overseer_stop", { task: id }).then((reply) => assert(!reply.includes("killed"), reply));
      assert((await s.tail({ task: id, lines: 50 })).lines.includes("cleaned up"), `cut short under ${shell}`);
      await s.call("overseer_dispose", { task: id });
    }
  };
  await Promise.all(
    ["dash", "bash"].flatMap((shell, index) => [0, 1].map((lane) => stopsOf(shell, 41_000 + index * 2 + lane))),
  );
  return "under npm in Neovim, 0 of 100 stops cut a clean-up of 0.5 s short, with dash and with bash";
}

if (import.meta.main) console.log(await stopAmongStrangers().finally(cleanUp));
