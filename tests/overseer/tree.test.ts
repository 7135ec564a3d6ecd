import { expect, test } from "bun:test";
import script from "../../src/hosts/tree.sh" with { type: "text" };
import { alive, defer, fixture, start } from "../support/system.ts";

// The other tests take the branch for this machine. Linux's ps can stand in for macOS's, which has no /proc.
test("with only ps to go by, a stubborn tree is ended and a bystander is not", async () => {
  const withoutProc = script.replace("[ -r /proc/self/stat ]", "false");
  expect(withoutProc).not.toBe(script);
  const bystander = start(["sleep", "300"], { env: { OVERSEER_MCP_TASK: "tag.10." } });
  const task = Bun.spawn(["node", fixture("stubborn.mjs"), "bare"], {
    detached: true,
    env: { ...process.env, OVERSEER_MCP_TASK: "tag.1." },
  });
  defer(() => task.kill("SIGKILL"));
  const { value } = await task.stdout.getReader().read();
  const pids = Buffer.from(value).toString().match(/\d+/g).map(Number);
  expect(pids.filter(alive)).toHaveLength(4);
  const ended = await start([
    "/bin/sh",
    "-c",
    withoutProc,
    "sh",
    "end",
    String(process.pid),
    String(task.pid),
    "tag.1.",
  ]).done;
  expect([ended.stdout.trim(), pids.filter(alive), alive(bystander.child.pid)]).toEqual(["", [], true]);
});

test.each(["0", "1", "-1"])("a root of %s, which no task can have, gives no process", async (root) => {
  const listing = script.replace('"$mode" "$5"', 'scan; echo "[$pids]"');
  expect(listing).not.toBe(script);
  const { stdout } = await start(["/bin/sh", "-c", listing, "sh", "list", "0", root, ""]).done;
  expect(stdout).toBe("[]\n");
});
