// The limits on tasks, their output and their input.

import assert from "node:assert/strict";
import type { Connection } from "../tests/support/client.ts";
import { type HostKind, range, stage } from "./stage.ts";

export interface Trial {
  limit: string;
  /** All three by default. */
  hosts?: HostKind[];
  run(host: HostKind): Promise<void>;
}

export const UNTIL_EXIT = { timeout_ms: 110_000 };
/** Shell code that prints this many lines of 1,000 bytes. */
export const kilobytes = (count: number): string => `yes ${"x".repeat(999)} | head -n ${count}`;

const agentOn = async (host: HostKind): Promise<Connection> => (await stage(host)).agent();

export const TASK_LIMITS: Trial[] = [
  {
    limit: "one journal, and a reply of 1,000,000 bytes",
    async run(host) {
      const s = await agentOn(host);
      await s.sh(kilobytes(40_000), UNTIL_EXIT);
      const { total, dropped, omitted, bytes } = await s.tail({ from: 1, lines: 40_000, max_bytes: 1_000_000 });
      assert(total === 40_000 && dropped > 20_000 && dropped < 24_000 && omitted > 0 && bytes <= 1_000_000);
      assert.match(await s.fail("overseer_tail", { max_bytes: 1_000_001 }), /max_bytes/);
    },
  },
  {
    limit: "all journals",
    async run(host) {
      const s = await agentOn(host);
      for (const index of range(10)) await s.sh(kilobytes(16_000), { name: `t${index}`, ...UNTIL_EXIT });
      let kept = 0;
      for (const index of range(10)) kept += 16_000 - ((await s.tail({ task: index + 1, from: 1 })).dropped ?? 0);
      assert(kept > 100_000 && kept * 1000 <= 130 * 2 ** 20, `${kept} lines were kept`);
    },
  },
  {
    limit: "one line",
    async run(host) {
      const s = await agentOn(host);
      await s.sh("head -c 10000000 /dev/zero | tr '\\0' x; echo END", UNTIL_EXIT);
      const { total, lines, bytes } = await s.tail({ lines: 1 });
      assert(total === 1 && lines[0].endsWith("END") && bytes <= 10_000);
    },
  },
  {
    limit: "a flood on a full screen",
    async run(host) {
      const s = await agentOn(host);
      const script = `printf '\\033[?1049h\\033[2000000000L'; ${kilobytes(20_000)}; echo END; cat`;
      await s.sh(script, { terminal: true, wait_for: "END", ...UNTIL_EXIT });
      assert.equal((await s.tail()).lines.at(-1), "END");
    },
  },
  {
    limit: "the replies of run and send",
    async run(host) {
      const s = await agentOn(host);
      const run = await s.sh(`${kilobytes(99)}; echo up; read x; ${kilobytes(99)}; echo END; cat`, { wait_for: "up" });
      const sent = await s.tail({ task: run.id, text: "go", wait_for: "END" }, "overseer_send");
      assert(run.lines.length <= 20 && run.lines.join("").length <= 6000);
      assert(sent.lines.length <= 50 && sent.bytes <= 9000);
    },
  },
  {
    limit: "1,000 tasks, and their list",
    hosts: ["local", "shared"],
    async run(host) {
      const s = await agentOn(host);
      for (const index of range(1000)) await s.json("overseer_run", { cmd: ["true", `${index}`], settle_ms: 0 });
      assert.match(await s.fail("overseer_run", { cmd: ["true"], name: "more" }), /1,?000/);
      const [list = "", advice] = (await s.raw("overseer_list_tasks")).blocks;
      assert(list.length <= 16_000 && advice);
      assert.equal((await s.json("overseer_check")).more_tasks, 980);
    },
  },
  {
    limit: "arguments",
    async run(host) {
      const s = await agentOn(host);
      const { id: task } = await s.sh("echo up; sleep 100", { terminal: true });
      const long = "x".repeat(2001);
      const calls: [string, object, RegExp][] = [
        ["overseer_run", { cmd: ["echo", "x".repeat(2 ** 20)] }, /1 MiB/],
        ["overseer_run", { cmd: ["echo", "x".repeat(50 * 2 ** 20)] }, /1 MiB/],
        ["overseer_tail", { wait_for: "x", timeout_ms: 120_001 }, /timeout_ms/],
        ["overseer_stop", { task, grace_ms: 60_001 }, /grace_ms/],
        ["overseer_tail", { grep: long }, /2,?000/],
        ["overseer_tail", { wait_url: `http://localhost/${long}` }, /2,?000/],
        ["overseer_await_build", { end_marker: long }, /2,?000/],
        ["overseer_send", { task, text: "x".repeat(4096) }, /4,?095/],
      ];
      for (const [tool, input, cause] of calls) assert.match(await s.fail(tool, { ...input }), cause);
      assert.equal((await s.tail({ task })).status, "RUNNING");
    },
  },
  {
    limit: "a pattern that backtracks",
    async run(host) {
      const s = await agentOn(host);
      await s.sh(kilobytes(100), UNTIL_EXIT);
      assert.equal((await s.tail({ grep: "(x+x+)+y" })).matches, 0);
      assert.match(await s.fail("overseer_tail", { grep: "(x+x+)+\\1y" }), /too long/);
    },
  },
  {
    limit: "unread input",
    async run(host) {
      const s = await agentOn(host);
      const { id: task } = await s.sh("echo up; sleep 100", { terminal: false });
      const input = { task, text: "x".repeat(500_000), timeout_ms: 0 };
      const replies = [];
      for (const _ of range(20)) replies.push(await s.raw("overseer_send", input));
      assert(!replies[0]?.isError && replies.at(-1)?.isError);
      assert.match(replies.at(-1)?.blocks[0] ?? "", /MiB/);
    },
  },
];
