import { expect, test } from "bun:test";
import { connect } from "../support/client.ts";
import { startEditor } from "../support/editor.ts";
import { MARKERS } from "../support/puppet.ts";
import { alive, until } from "../support/system.ts";
import { CURRENT, RELEASED, withReleaseAndNeovim } from "./released.ts";

const ECHO = "echo $$; while read line; do echo START; echo got $line; echo END; done";

withReleaseAndNeovim.each([
  ["the released server first", RELEASED, CURRENT],
  ["the current server first", CURRENT, RELEASED],
])("two releases in one Neovim, %s", (_title, firstCommand, secondCommand) => {
  /** Each server has a running task, whose first line is its pid. */
  async function open() {
    const editor = await startEditor();
    const serve = (command, args = []) => connect(args, { command, cwd: editor.dir, env: { NVIM: editor.address } });
    const agent = async (command, name) => {
      const s = await serve(command);
      const { id, lines } = await s.sh(`${ECHO} # ${name}`, { name, wait_for: "^\\d+$" });
      return { ...s, command, task: id, taskPid: Number(lines[0]) };
    };
    const first = await agent(firstCommand, "first");
    const second = await agent(secondCommand, "second");
    const pairs = [
      [first, second],
      [second, first],
    ];
    return { editor, serve, first, second, pairs };
  }
  const say = (s, task, text) => s.tail({ task, text, wait_for: "^END" }, "overseer_send");

  test("each runs its own tasks, and sees, reads and waits on the other's", async () => {
    const { editor, serve, pairs } = await open();
    for (const [own, other] of pairs) {
      expect(await own.json("overseer_list_tasks")).toMatchObject([
        { name: "second", status: "RUNNING", origin: "agent" },
        { name: "first", status: "RUNNING", origin: "agent" },
      ]);
      const follower = await serve(other.command, ["watch", ...MARKERS, "--task", String(own.task)]);
      const waiting = other.tail({ task: own.task, wait_for: "^got one" });
      expect((await say(own, own.task, "one")).lines).toContain("got one");
      expect((await waiting).waited).toBe("matched");
      expect((await follower.json("await_build", { afterVersion: 0 })).output).toContain("got one");
      const { lines } = await own.tail({ task: own.task, since: 0 });
      expect(lines).toEqual([String(own.taskPid), "one", "START", "got one", "END"]);
      expect((await other.tail({ task: own.task, since: 0 })).lines).toEqual(lines);
    }
    for (const [own, other] of pairs) {
      expect(await other.fail("overseer_stop", { task: own.task })).toContain("force");
      const { lines } = await own.json("overseer_restart", { task: own.task, wait_for: "^\\d+$" });
      expect([alive(own.taskPid), alive(Number(lines[0]))]).toEqual([false, true]);
      expect(await other.tail({ task: own.task })).toMatchObject({ status: "RUNNING", lines });
      const waiting = other.tail({ task: own.task, wait_for: "never" });
      expect(await own.json("overseer_stop", { task: own.task })).toEqual({ id: own.task, status: "CANCELED" });
      expect([(await waiting).waited, alive(Number(lines[0]))]).toEqual(["stopped", false]);
      await own.call("overseer_dispose", { task: own.task });
    }
    expect(await editor.tasks()).toEqual([]);
  });

  test("each can force a restart and a stop of the other's task", async () => {
    for (const [own, other] of (await open()).pairs) {
      const { lines } = await other.json("overseer_restart", { task: own.task, force: true, wait_for: "^\\d+$" });
      expect(await own.tail({ task: own.task })).toMatchObject({ status: "RUNNING", lines });
      expect((await other.json("overseer_stop", { task: own.task, force: true })).status).toBe("CANCELED");
      expect([alive(own.taskPid), alive(Number(lines[0]))]).toEqual([false, false]);
    }
  });

  test("when the first quits, the second goes on and may take over its task", async () => {
    const { first, second } = await open();
    const waiting = second.tail({ task: second.task, wait_for: "^got later" });
    await first.client.close();
    await until(() => !alive(first.pid));
    await say(second, second.task, "later");
    expect((await waiting).waited).toBe("matched");
    expect((await say(second, first.task, "left")).lines).toContain("got left");
    expect((await second.json("overseer_stop", { task: first.task })).status).toBe("CANCELED");
    expect([alive(first.taskPid), alive(second.taskPid)]).toEqual([false, true]);
    expect((await second.sh("echo new; exit 3", { timeout_ms: 30_000 })).exit_code).toBe(3);
  });
});
