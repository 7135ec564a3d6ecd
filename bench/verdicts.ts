// The speed of verdicts, for speed.ts.

import assert from "node:assert/strict";
import { BINARY } from "../scripts/toolbox.ts";
import { checkerPids } from "../tests/support/checkers.ts";
import { connect } from "../tests/support/client.ts";
import { cli, npmBin, write } from "../tests/support/system.ts";
import { alternate, cpuMs, figure, peakMb, timed } from "./measure.ts";
import { compared, printed, type Row, rig, watchPauses } from "./works.ts";

export const VERSION = "our `--version`";
export const version = (): Promise<number> => timed(() => cli(["--version"]));

export async function verdict(): Promise<Row[]> {
  const s = await rig([BINARY]);
  write(s.editor.dir, { "a.js": "" });
  const cmd = [npmBin("esbuild"), "a.js", "--bundle", "--outfile=out/a.js", "--watch=forever"];
  const { id } = await s.json("overseer_run", { cmd, wait_for: "build finished" });
  await s.editor.lua(
    `require("overseer.task_list").get(...):subscribe("on_output", function()
      local seconds, micros = vim.uv.gettimeofday()
      _G.printed_at = seconds * 1e3 + micros / 1e3
    end)`,
    id,
  );
  let count = 0;
  const trial = async (): Promise<number> => {
    const isGood = ++count % 2 === 0;
    write(s.editor.dir, { "a.js": isGood ? `console.log(${count})` : `console.log(${count}` });
    const { ok } = await s.json("overseer_await_build", { task: id, changed: ["a.js"] });
    const repliedAt = performance.timeOrigin + performance.now();
    assert.equal(ok, isGood);
    return repliedAt - (await s.editor.lua("return printed_at"));
  };
  return [compared("An esbuild build's end to its verdict", await alternate(41, [trial, version]), 4, VERSION)];
}

export async function hook(): Promise<Row[]> {
  const s = await rig([BINARY]);
  const cwd = s.editor.dir;
  await s.sh("echo ready to accept connections; exec cat");
  const event = { session_id: "one", cwd, hook_event_name: "PostToolUse", tool_name: "Write" };
  const input = JSON.stringify({ ...event, tool_input: { file_path: "a.js" } });
  const trial = (NVIM?: string) => () => {
    write(cwd, { "a.js": "" });
    return timed(async () =>
      assert.equal((await cli(["hook", "--host", "nvim,shared"], { input, env: { NVIM } })).code, 0),
    );
  };
  return [
    compared("The hook, with no host", await alternate(41, [trial(), version]), 2.5, VERSION),
    compared(
      "The hook, with a task that is no watcher",
      await alternate(41, [trial(s.editor.address), version]),
      2.5,
      VERSION,
    ),
  ];
}

export async function check(): Promise<Row[]> {
  const s = await rig([BINARY]);
  await s.editor.lua("vim.cmd('terminal'); vim.cmd('startinsert')");
  for (let count = 0; count < 10; count++) await printed(s, 450_000);
  await Bun.sleep(3000);
  await watchPauses(s.editor);
  const first = async (): Promise<number> => {
    const fresh = await connect([], { cwd: s.editor.dir, env: { NVIM: s.editor.address } });
    const ms = await timed(async () => assert.notEqual((await fresh.json("overseer_check")).ok, false));
    await fresh.client.close();
    return ms;
  };
  const begunAt = performance.now();
  const coldMs = await first();
  const [pid = assert.fail("No checker runs.")] = await checkerPids(s.editor.dir);
  for (let before = 0; cpuMs(pid) > before + 20; await Bun.sleep(500)) before = cpuMs(pid);
  const readMs = performance.now() - begunAt - 500;
  const [ms = 0] = await alternate(5, [first]);
  const held = await s.editor.lua("return held");
  return [
    {
      work: "The first `overseer_check` over ten full journals",
      ours: figure(ms, "ms"),
      target: "≤ 300 ms",
      met: ms <= 300,
    },
    { work: "The same where no checker runs yet", ours: figure(coldMs, "ms"), target: "≤ 300 ms", met: coldMs <= 300 },
    {
      work: "Until that checker has read them all",
      ours: `${figure(readMs, "ms")}, ${figure(peakMb(pid), "MB")} at most`,
    },
    { work: "The editor's longest pause in all of that", ours: figure(held, "ms"), target: "≤ 16 ms", met: held <= 16 },
  ];
}
