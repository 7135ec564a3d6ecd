// The limits on verdicts, and on the hook.

import assert from "node:assert/strict";
import { type Connection, connect } from "../tests/support/client.ts";
import { cli, freePort, gate, npmBin, write } from "../tests/support/system.ts";
import { kilobytes, type Trial, UNTIL_EXIT } from "./limits-tasks.ts";
import { type HostKind, range, stage } from "./stage.ts";

const START = "echo 'File change detected. Starting incremental compilation...'";
const END = "echo 'Found 0 errors. Watching for file changes.'";
/** Shell code for a build with this many long errors. */
const failing = (count: number): string =>
  `${START}; seq ${count} | sed 's/.*/a.ts(&,1): error TS1: no & ${"y".repeat(700)}/'; echo 'Found ${count} errors. Watching for file changes.'`;

async function watching(host: HostKind, script: string): Promise<Connection> {
  const { dir, editor } = await stage(host);
  return connect(["watch", "--host", host, "--", "sh", "-c", script], { cwd: dir, env: { NVIM: editor?.address } });
}

export const VERDICT_LIMITS: Trial[] = [
  {
    limit: "kept builds, their output, and live output",
    hosts: ["local", "nvim"],
    async run(host) {
      const s = await watching(host, `for i in $(seq 25); do ${START}; ${kilobytes(2500)}; ${END}; done; cat`);
      await s.json("await_build", { afterVersion: 24, format: "summary", timeoutMs: 110_000 });
      const { version, skipped, droppedBytes } = await s.json("await_build", { afterVersion: 0, format: "summary" });
      assert(version === 6 && skipped === 5 && droppedBytes > 400_000);
      const { output, truncated } = await s.json("get_live_output", { tailChars: 1_000_000 });
      assert(output.length === 1_000_000 && truncated);
    },
  },
  {
    limit: "the output of the checker's builds",
    hosts: ["shared"],
    async run(host) {
      const s = await (await stage(host, { "a.ts": "" })).agent();
      const build = (kb: number): string =>
        `${START}; ${kilobytes(kb)}; echo 'a.ts(1,1): error TS1: no'; ${kilobytes(kb)}; echo 'Found 1 error. Watching for file changes.'`;
      await s.sh(`${START}; ${END}; read -r _; ${build(9000)}; read -r _; ${build(7000)}; cat`, { wait_for: "Found" });
      for (const count of [0, 1]) {
        await s.json("overseer_check");
        await s.call("overseer_send", { task: 1, text: "", wait_for: "Found 1", timeout_ms: 60_000 });
        const { ok, tasks } = await s.json("overseer_check");
        assert.deepEqual([ok, tasks[0].diagnostics?.length ?? 0], [false, count]);
      }
    },
  },
  {
    limit: "background waits",
    async run(host) {
      const s = await watching(host, "cat");
      for (const _ of range(100)) await s.json("start_build_wait");
      assert.match(await s.fail("start_build_wait"), /100 waits/);
      assert.match(await s.fail("start_build_wait", { timeoutMs: 3_600_001 }), /timeoutMs/);
    },
  },
  {
    limit: "diagnostics, followed tasks, and a reply of check",
    async run(host) {
      const s = await (await stage(host, { "a.ts": "" })).agent();
      for (const index of range(25)) {
        const { id: task } = await s.sh(`${failing(1000)}; cat`, { name: `t${index}`, wait_for: "Found" });
        const build = await s.json("overseer_await_build", { task, after_version: 0, format: "summary" });
        assert(build.diagnosticCount === 1000 && build.diagnostics.length === 20);
        assert(build.diagnostics[0].message.length <= 300);
      }
      assert.equal((await s.json("overseer_await_build", { task: 1, after_version: 0 })).ok, false);
      const { ok, tasks, more_tasks } = await s.json("overseer_check");
      const diagnostics = tasks.flatMap((task: { diagnostics: unknown[] }) => task.diagnostics);
      assert.deepEqual([ok, tasks.length, more_tasks, diagnostics.length], [false, 20, 5, 20]);
    },
  },
  {
    limit: "watchers behind one runner",
    async run(host) {
      const s = await (await stage(host, { "a.ts": "" })).agent();
      const behind = (build: string): string => `{ ${build}; } | sed "s/^/[$i] /"`;
      const script = `for i in $(seq 98); do ${behind(`${START}; ${END}`)}; done; i=99; ${behind(failing(1))}; cat`;
      await s.sh(script, { wait_for: "Found 1 " });
      assert.equal((await s.json("overseer_check")).ok, false);
    },
  },
  {
    limit: "modules requested from Vite",
    async run(host) {
      const { dir, agent } = await stage(host, { "index.html": "" });
      const s = await agent();
      const cmd = [npmBin("vite"), "--port", String(await freePort())];
      await s.json("overseer_run", { cmd, wait_for: "Local:", ...UNTIL_EXIT });
      const changed = range(200).map((n) => `m${n}.ts`);
      write(dir, Object.fromEntries(changed.map((file) => [file, "export {};"])));
      const { ok, note } = await s.json("overseer_await_build", { changed, format: "summary" });
      assert(ok === null && note.includes("first 20"));
    },
  },
  {
    limit: "a message of the hook, and the host's memory of agents",
    hosts: ["shared", "nvim"],
    async run(host) {
      const { dir, editor, agent } = await stage(host, { "a.ts": "" });
      await (await agent()).sh(`${START}; ${END}; ${gate("go")}; ${failing(2500)}; cat`, { wait_for: "Found" });
      write(dir, { "a.ts": "" });
      await Bun.sleep(30);
      write(dir, { go: "" });
      const event = { cwd: dir, hook_event_name: "PostToolUse", tool_name: "Write", tool_input: { file_path: "a.ts" } };
      for (const index of range(70)) {
        const input = JSON.stringify({ ...event, session_id: `agent ${index}` });
        const { stdout } = await cli(["hook", "--host", host], { input, env: { NVIM: editor?.address } });
        const text: string = JSON.parse(stdout).hookSpecificOutput.additionalContext;
        assert(text.length <= 4000 && text.split("\n").length <= 12 && text.includes(" more;"));
      }
    },
  },
  {
    limit: "the hook's input",
    hosts: ["shared"],
    async run(host) {
      const { dir } = await stage(host);
      const command = (text: string): string =>
        JSON.stringify({ hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: { command: text } });
      const tool_calls = range(100_000).map((n) => ({
        tool_name: "Edit",
        tool_input: { path: `${"a/".repeat(99)}${n}` },
      }));
      for (const input of [
        " ".repeat(200 * 2 ** 20),
        "[".repeat(31 * 2 ** 20),
        `[${'"ab",'.repeat(6_000_000)}0]`,
        command(`npm run dev #${"x".repeat(100_000)}`),
        command(`npm run dev${" x".repeat(1001)}`),
        JSON.stringify({ hook_event_name: "PostToolBatch", tool_calls }),
      ]) {
        assert.deepEqual(await cli(["hook", "--host", host], { cwd: dir, input }), { code: 0, stdout: "", stderr: "" });
      }
    },
  },
];
