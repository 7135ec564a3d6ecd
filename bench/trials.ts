// The endurance trials that need processes. Each throws, or returns what it saw.

import assert from "node:assert/strict";
import { join } from "node:path";
import process from "node:process";
import { $ } from "bun";
import fc from "fast-check";
import { BINARY, ROOT } from "../scripts/toolbox.ts";
import { type Connection, connect } from "../tests/support/client.ts";
import { type Editor, startEditor } from "../tests/support/editor.ts";
import { cleanUp, fixture, gate, residentMb, start, until, write } from "../tests/support/system.ts";
import { carrying, descriptors, figure, median } from "./measure.ts";
import { type HostKind, MARK, range, seeded, stage, supervisorOf } from "./stage.ts";

const CYCLES = 1000;

const agentIn = (editor: Editor): Promise<Connection> =>
  connect(["overseer", "--host", "nvim"], { env: { NVIM: editor.address } });
const luaMb = (editor: Editor): Promise<number> =>
  editor.lua("collectgarbage() collectgarbage() return collectgarbage('count') / 1024");

/** Neovim frees a finished job's callbacks only after 'updatetime' without a key in normal mode. */
async function rest(editor: Editor): Promise<void> {
  await editor.lua("vim.o.updatetime = 50");
  await editor.keys("<C-\\><C-n>");
  await Bun.sleep(300);
  await editor.keys("i");
}

async function cycle(s: Connection): Promise<void> {
  const wait = { wait_for: "http://up" };
  const { id: task, waited } = await s.sh("sleep 300 & seq 200; echo http://up; wait", wait);
  const again = await s.json("overseer_restart", { task, ...wait });
  assert.deepEqual([waited, again.waited, again.match], ["matched", "matched", 402]);
  assert.deepEqual(await s.json("overseer_stop", { task }), { id: task, status: "CANCELED" });
  await s.json("overseer_dispose", { task });
}

async function cyclesOn(host: HostKind): Promise<string> {
  const { dir, editor, agent } = await stage(host);
  const s = await agent();
  await cycle(s);
  const processes = {
    server: s.pid,
    ...(host === "shared" && { supervisor: (await supervisorOf(dir)).pid }),
    ...(editor && { Neovim: editor.pid }),
  };
  const pids = Object.values(processes);
  const held = async (): Promise<unknown> => {
    await Bun.sleep(1000);
    return [carrying(MARK).length, pids.map(descriptors), await editor?.usage(), await editor?.tasks()];
  };
  const before = await held();
  const samples: number[][] = [];
  for (const round of range(CYCLES)) {
    await cycle(s);
    if (round % (CYCLES / 50) > 0) continue;
    if (editor) await rest(editor);
    samples.push([...pids.map(residentMb), ...(editor ? [await luaMb(editor)] : [])]);
  }
  assert.deepEqual(await held(), before);
  const memory = [...Object.keys(processes), ...(editor ? ["its Lua heap"] : [])].map((name, index) => {
    const [early = 0, late = 0] = [samples.slice(10, 20), samples.slice(40)].map((part) =>
      median(part.map((sample) => sample[index] ?? 0)),
    );
    const text = `${name} ${figure(early)} → ${figure(late, "MB")}`;
    assert(late < early * 1.1 + 1, text);
    return text;
  });
  await s.client.close();
  return `${host} host: ${memory.join(", ")}`;
}

export async function cycles(): Promise<string> {
  const results: string[] = [];
  for (const host of ["shared", "local", "nvim"] as const) results.push(await cyclesOn(host).finally(cleanUp));
  return `${CYCLES} on each host left nothing; ${results.join("; ")}`;
}

export async function crowd(): Promise<string> {
  for (const [host, mode] of [["shared"], ["local"], ["nvim", "t"], ["nvim", "n"]] as const) {
    const { agent } = await stage(host, {}, mode);
    const s = await agent();
    const tasks = await Promise.all(
      range(200).map((n) => s.sh(`echo task ${n}; exec sleep 300`, { wait_for: "task", timeout_ms: 60_000 })),
    );
    const fresh = host === "local" ? s : await agent();
    const replies = await Promise.all(tasks.map(({ id }) => fresh.tail({ task: id })));
    assert.deepEqual(
      replies.map(({ lines }) => lines[0]),
      range(200).map((n) => `task ${n}`),
    );
    const stops = await Promise.all(tasks.map(({ id }) => s.json("overseer_dispose", { task: id })));
    assert.deepEqual(
      stops,
      tasks.map(({ id }) => ({ id, disposed: true })),
    );
  }
  return "200 runs, reads and disposals in parallel all answered, on each host and in both modes";
}

export async function followers(): Promise<string> {
  const editor = await startEditor();
  const s = await agentIn(editor);
  const { id } = await s.sh(`${gate("go")}; seq -f '%.0f is the number of this line' 1000000`, { settle_ms: 0 });
  const shells = range(2).map(() => start([BINARY, "tail", "-f", "--since", "0"], { env: { NVIM: editor.address } }));
  await until(async () => (await editor.usage()).subscriptions >= 3);
  // This one falls further behind than the journal reaches.
  shells[1]?.child.kill("SIGSTOP");
  write(editor.dir, { go: "" });
  const paged = { numbers: [] as number[], gap: 0 };
  for (let from = 1; from <= 1_000_000; ) {
    const page = await s.tail({ task: id, from, lines: 20_000, max_bytes: 1_000_000, wait_for: "line" });
    const finished: string[] = page.lines.slice(0, page.total - page.from + 1);
    paged.numbers.push(...finished.map((line) => Number.parseInt(line, 10)));
    paged.gap += page.from - from;
    from = page.from + finished.length;
  }
  shells[1]?.child.kill("SIGCONT");
  const readers = [paged];
  for (const { stdout, stderr, code } of await Promise.all(shells.map(({ done }) => done))) {
    assert.equal(code, 0);
    const gap = [...stderr.matchAll(/(\d+) lines had left/g)].reduce((sum, [, count]) => sum + Number(count), 0);
    readers.push({
      numbers: stdout
        .trimEnd()
        .split("\n")
        .map((line) => Number.parseInt(line, 10)),
      gap,
    });
  }
  for (const { numbers, gap } of readers) {
    assert(numbers.every((number, index) => number > (numbers[index - 1] ?? 0)));
    assert.equal(numbers.length + gap, 1_000_000);
  }
  return `no line twice in 1,000,000; reported gaps of ${readers.map(({ gap }) => gap).join(", ")} lines (the last reader was suspended)`;
}

export async function stalled(): Promise<string> {
  const editor = await startEditor();
  const s = await agentIn(editor);
  const { id } = await s.sh(`yes ${"x".repeat(500)}`);
  const shell = start([BINARY, "tail", "-f"], { env: { NVIM: editor.address } });
  await until(() => shell.output.stdout);
  shell.child.kill("SIGSTOP");
  const memoryAt = async (lines: number): Promise<number> => {
    await until(() => Bun.sleep(200).then(async () => (await s.tail({ task: id, lines: 0 })).total >= lines), 300_000);
    return residentMb(editor.pid);
  };
  const [early, late] = [await memoryAt(200_000), await memoryAt(1_000_000)];
  const text = `Neovim held ${figure(early, "MB")} after 100 MB of output, and ${figure(late, "MB")} after 500 MB`;
  assert(late < early * 1.5, text);
  return text;
}

export async function kills(): Promise<string> {
  const plans = seeded(fc.record({ ms: fc.nat(900), mode: fc.constantFrom("n", "t"), watch: fc.boolean() }), 60, 11);
  for (const [index, { ms, mode, watch }] of plans.entries()) {
    const victim = ["server", "client", "Neovim"][index % 3];
    const editor = victim === "Neovim" || index % 2 ? await startEditor({ mode }) : undefined;
    // Lets the shell in the editor's own terminal start its program.
    await Bun.sleep(200);
    const bystanders = carrying(MARK);
    const args = [
      process.execPath,
      join(ROOT, "bench/busy-client.ts"),
      watch ? "watch" : "overseer",
      "node",
      fixture("stubborn.mjs"),
    ];
    const client = start(args, { env: { NVIM: editor?.address } });
    const server = Number(await until(() => client.output.stdout));
    await Bun.sleep(ms);
    if (victim === "Neovim") await editor?.kill();
    else if (victim === "server") process.kill(server, "SIGKILL");
    client.child.kill("SIGKILL");
    // A task in the user's list is no orphan: they see it, and it stops when they say so.
    const sweep = async (): Promise<boolean> => {
      if (editor && victim !== "Neovim" && !watch)
        for (const { id } of await editor.tasks()) await editor.action(id, "dispose");
      return carrying(MARK).every((pid) => bystanders.includes(pid));
    };
    await until(sweep, 15_000).catch(async () => {
      const left = await $`ps -o pid,ppid,stat,args -p ${carrying(MARK).join()}`.nothrow().text();
      assert.fail(`After ${JSON.stringify({ victim, ms, mode, watch, editor: editor?.pid })}:\n${left}`);
    });
    await cleanUp();
  }
  return `${plans.length} kills of the server, the client or Neovim left no process and no message`;
}
