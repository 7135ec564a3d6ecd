// The pieces of work that speed.ts measures. Each returns rows of its table.

import assert from "node:assert/strict";
import { closeSync, openSync, statSync, writeSync } from "node:fs";
import { createServer, connect as dial } from "node:net";
import { join } from "node:path";
import { $ } from "bun";
import { BINARY } from "../scripts/toolbox.ts";
import { type Connection, connect } from "../tests/support/client.ts";
import { type Editor, startEditor } from "../tests/support/editor.ts";
import { defer, gate, project, until, write } from "../tests/support/system.ts";
import { alternate, cpuMs, figure, median, timed } from "./measure.ts";

export interface Row {
  work: string;
  ours: string;
  reference?: string;
  ratio?: number;
  target?: string;
  met?: boolean;
}

/** Our server's command, and then the peer's if there is one. */
type Commands = string[][];
type Rig = Connection & { editor: Editor };

const NEVER = "never printed";
const LINES = "seq -f 'line %.0f of the output of a task'";

export function compared(work: string, [ours = 0, other]: number[], limit: number, name = "peer"): Row {
  const row = { work, ours: figure(ours, "ms"), target: `ratio ≤ ${limit}` };
  if (other === undefined) return row;
  return { ...row, reference: `${name}: ${figure(other, "ms")}`, ratio: ours / other, met: ours / other <= limit };
}

/** A server with an editor of its own, in normal mode, where overseer fills a terminal buffer. */
export async function rig(command: string[], route = async (address: string) => address): Promise<Rig> {
  const editor = await startEditor({ mode: "n" });
  return { ...(await connect([], { command, cwd: editor.dir, env: { NVIM: await route(editor.address) } })), editor };
}

export async function printed(s: Rig, lines: number): Promise<number> {
  const { id } = await s.sh(`${LINES} ${lines}; echo DONE; exec cat`);
  assert.equal((await s.tail({ task: id, wait_for: "^DONE", timeout_ms: 120_000 })).waited, "matched");
  return id;
}

/** From now on, the editor's global `held` is its longest pause. */
export async function watchPauses(editor: Editor): Promise<void> {
  await editor.lua(`local last = vim.uv.hrtime()
    _G.held = 0
    vim.uv.new_timer():start(1, 1, function()
      local now = vim.uv.hrtime()
      _G.held, last = math.max(held, (now - last) / 1e6), now
    end)`);
}

export async function start(commands: Commands): Promise<Row[]> {
  const { address } = await startEditor();
  const trial = (command: string[]) => async () => {
    const before = performance.now();
    const { client } = await connect([], { command, env: { NVIM: address } });
    assert((await client.listTools()).tools.length >= 7);
    const ms = performance.now() - before;
    await client.close();
    return ms;
  };
  return [compared("Start to `tools/list`", await alternate(21, commands.map(trial)), 0.12)];
}

export async function latency(commands: Commands): Promise<Row[]> {
  const trials = commands.map(async (command) => {
    const s = await rig(command);
    await $`mkfifo lines`.cwd(s.editor.dir);
    const pipe = openSync(join(s.editor.dir, "lines"), "r+");
    defer(() => closeSync(pipe));
    const { id } = await s.sh("echo ready; exec cat lines");
    let count = 0;
    return async () => {
      const waiting = s.tail({ task: id, wait_for: `^line ${++count}$` });
      // The line comes at every phase of a poller's cycle.
      await Bun.sleep(50 + ((count * 61) % 200));
      return timed(async () => {
        writeSync(pipe, `line ${count}\n`);
        assert.equal((await waiting).waited, "matched");
      });
    };
  });
  return [compared("A printed line to the wait's reply", await alternate(41, await Promise.all(trials)), 0.02)];
}

export async function tail(commands: Commands): Promise<Row[]> {
  const reader = async (command: string[], lines: number) => {
    const s = await rig(command);
    const task = await printed(s, lines);
    return () => timed(async () => assert((await s.call("overseer_tail", { task })).includes("DONE")));
  };
  const trials = await Promise.all(commands.map((command) => reader(command, 90_000)));
  const lengths = [await reader([BINARY], 1_000_000), await reader([BINARY], 90_000)];
  // Lets the editors finish drawing.
  await Bun.sleep(2000);
  return [
    compared("`overseer_tail` on 90,000 lines", await alternate(301, trials), 0.1),
    compared("`overseer_tail` on 1,000,000 lines", await alternate(1001, lengths), 1.05, "on 90,000"),
  ];
}

async function idleCost(command: string[], lines: number): Promise<{ text: string; bytes: number }> {
  let bytes = 0;
  const s = await rig(command, async (address) => {
    const path = join(project(), "counted");
    const relay = createServer((server) => {
      const editor = dial(address);
      server.pipe(editor).pipe(server);
      for (const end of [server, editor]) end.on("error", () => {}).on("data", (data) => (bytes += data.length));
    }).listen(path);
    defer(() => relay.close());
    return path;
  });
  const task = await printed(s, 90_000);
  const input = { task, lines, since: 90_001, wait_for: NEVER, timeout_ms: 120_000 };
  for (let count = 0; count < 50; count++) s.tail(input).catch(() => {});
  await Bun.sleep(3000);
  const cpu = (): number => cpuMs(s.pid) + cpuMs(s.editor.pid);
  const before = { cpu: cpu(), bytes };
  const ms = await timed(() => Bun.sleep(5000));
  const traffic = bytes - before.bytes;
  const text = `${figure(((cpu() - before.cpu) / ms) * 100)}% CPU, ${figure(traffic / ms, "kB/s")}`;
  await s.editor.kill();
  await s.client.close();
  return { text, bytes: traffic };
}

export async function idle([own = [], peer]: Commands): Promise<Row[]> {
  const rows: Row[] = [];
  for (const lines of [10, 100_000]) {
    const { text, bytes } = await idleCost(own, lines);
    const reference = peer && `peer: ${(await idleCost(peer, lines)).text}`;
    rows.push({
      work: `50 idle waits, \`lines: ${lines}\``,
      ours: text,
      reference,
      target: "no RPC traffic",
      met: bytes === 0,
    });
  }
  return rows;
}

export async function flood(): Promise<Row[]> {
  const seq = `${LINES} 300000`;
  const file = join(project(), "lines");
  await $`sh -c ${seq} > ${file}`;
  const trial = (mode: "n" | "t", printer: string, attached: boolean) => async () => {
    const editor = await startEditor({ mode });
    const id = await editor.userTask({ cmd: `${gate("go")}; ${printer}` });
    await editor.lua(
      `local task = require("overseer.task_list").get(...)
      task:subscribe("on_output", function() _G.first = vim.uv.hrtime() return true end)
      task:subscribe("on_complete", function() _G.took = (vim.uv.hrtime() - first) / 1e6 end)`,
      id,
    );
    const s = attached ? await connect([], { env: { NVIM: editor.address } }) : undefined;
    const waiting = s?.tail({ task: id, wait_for: NEVER, timeout_ms: 120_000 });
    await Bun.sleep(300);
    write(editor.dir, { go: "" });
    const ms = await until(() => Bun.sleep(200).then(() => editor.lua("return took")), 120_000);
    if (waiting) assert.match((await waiting).head, /total=300000 from=\d+ waited=exited$/);
    await s?.client.close();
    await editor.kill();
    return ms;
  };
  const rows: Row[] = [];
  for (const [mode, printer, rounds] of [
    ["n", seq, 3],
    ["t", seq, 11],
    ["t", `cat ${file}`, 11],
  ] as const) {
    const times = await alternate(rounds, [trial(mode, printer, true), trial(mode, printer, false)]);
    const work = `A 300,000-line flood from \`${printer.slice(0, 3)}\` with a wait, mode \`${mode}\``;
    rows.push(compared(work, times, 1.1, "overseer.nvim alone"));
  }
  return rows;
}

export async function grep(): Promise<Row[]> {
  const s = await rig([BINARY]);
  const task = await printed(s, 100_000);
  await Bun.sleep(2000);
  await watchPauses(s.editor);
  const times: number[] = [];
  for (let round = 0; round < 21; round++) {
    times.push(await timed(async () => assert.equal((await s.tail({ task, grep: "(?i)line 7777\\d " })).matches, 10)));
  }
  const [ms, held] = [median(times), await s.editor.lua("return held")];
  return [
    { work: "`grep` over 100,000 lines", ours: figure(ms, "ms"), target: "under 100 ms", met: ms < 100 },
    { work: "The editor's longest pause in 21 of them", ours: figure(held, "ms"), target: "≤ 16 ms", met: held <= 16 },
  ];
}

export async function size(): Promise<Row[]> {
  return [{ work: "The binary's size", ours: figure(statSync(BINARY).size / 1e6, "MB") }];
}
