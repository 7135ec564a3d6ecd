import { expect, test } from "bun:test";
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { BINARY } from "../../scripts/toolbox.ts";
import { connect } from "../support/client.ts";
import { defer, until } from "../support/system.ts";

/** A server that is spoken to line by line, as no client library would. */
function bare() {
  const child = spawn(BINARY, ["overseer", "--host", "local"], { stdio: ["pipe", "pipe", "ignore"] });
  defer(() => child.kill());
  const replies = [];
  createInterface(child.stdout).on("line", (line) => replies.push(JSON.parse(line)));
  const send = (message) =>
    child.stdin.write(`${typeof message === "string" ? message : JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const call = (id, name, input) => send({ id, method: "tools/call", params: { name, arguments: input } });
  return { send, call, replies, reply: (id) => until(() => replies.find((reply) => reply.id === id)) };
}

test.each([
  ["{not json", null, -32700],
  ["[]", null, -32600],
  [{ id: 1 }, 1, -32600],
  [{ id: 1, method: "nothing" }, 1, -32601],
  [{ id: 1, method: "tools/call", params: {} }, 1, -32602],
  [{ id: 0, method: "tools/call", params: { name: "nothing" } }, 0, -32602],
  [{ id: 1, method: "prompts/get", params: { name: "nothing" } }, 1, -32602],
  [{ id: 1, method: "resources/read", params: {} }, 1, -32602],
  [{ id: 1, method: "resources/list", params: { cursor: "x" } }, 1, -32602],
  [{ id: 1, method: "resources/read", params: { uri: "overseer://nothing" } }, 1, -32002],
])("%j has the specification's error code", async (message, id, code) => {
  const s = bare();
  s.send(message);
  expect((await s.reply(id)).error).toMatchObject({ code, message: expect.not.stringContaining("MCP error") });
});

test("request 0 can be cancelled", async () => {
  const s = bare();
  s.call(1, "overseer_run", { cmd: ["cat"], settle_ms: 0 });
  await s.reply(1);
  s.call(0, "overseer_tail", { wait_for: "never" });
  s.send({ method: "notifications/cancelled", params: { requestId: 0 } });
  s.call(2, "overseer_stop", { task: 1 });
  await s.reply(2);
  expect(s.replies.filter((reply) => "id" in reply).map(({ id }) => id)).toEqual([1, 2]);
});

test("a call of 11 MiB is refused, and costs no task", async () => {
  const s = await connect(["overseer", "--host", "local"]);
  await s.sh("echo up; cat");
  expect(await s.fail("overseer_send", { task: 1, text: "x".repeat(11 * 2 ** 20), id: 7 })).toContain("1 MiB");
  expect(await s.tail()).toMatchObject({ status: "RUNNING", lines: ["up"] });
});
