import { describe, expect, test } from "bun:test";
import { connect } from "../support/client.ts";
import { cli, project, until } from "../support/system.ts";

const SERVERS = { overseer: ["overseer", "--socket", "/no/editor"], watch: ["watch", "--", "cat"] };
const CHANGING = [
  "overseer_enable_checks",
  "overseer_run",
  "overseer_restart",
  "overseer_stop",
  "overseer_dispose",
  "overseer_send",
];
const local = () => connect(["overseer", "--host", "local"], { cwd: project() });

for (const [name, args] of Object.entries(SERVERS)) {
  describe(`the ${name} server's catalogue`, () => {
    test("is small, plain and truthful", async () => {
      const { client } = await connect(args);
      const list = await client.listTools();
      const instructions = client.getInstructions();
      expect(Buffer.byteLength(JSON.stringify(list) + instructions)).toBeLessThanOrEqual(11_000);
      expect(instructions.length).toBeLessThan(500);
      expect(instructions).toContain("await_build");
      expect(JSON.stringify(list)).not.toMatch(/anyOf|oneOf|allOf|\$ref|outputSchema/);
      for (const tool of list.tools) {
        expect(tool.description.length).toBeWithin(20, 500);
        expect(tool.annotations.readOnlyHint).toBe(!CHANGING.includes(tool.name));
        for (const property of Object.values(tool.inputSchema.properties)) {
          expect(property).toMatchObject({ type: expect.any(String), description: expect.any(String) });
          expect("items" in property).toBe(property.type === "array");
        }
      }
    });

    test("answers an unknown argument with the valid ones, in a bounded error", async () => {
      const s = await connect(args);
      for (const tool of (await s.client.listTools()).tools) {
        const error = await s.fail(tool.name, { ["x".repeat(100_000)]: 1 });
        expect(error).toContain(Object.keys(tool.inputSchema.properties).join(", ") || "none");
        expect(error.length).toBeLessThan(1000);
      }
    });
  });
}

test("values may come as strings, and omitted ones as null", async () => {
  const s = await local();
  const run = {
    cmd: '["sh","-c","seq $N"]',
    env: '{"N":"30"}',
    timeout_ms: "9000",
    template: null,
    params: null,
    cwd: null,
  };
  const { id } = await s.json("overseer_run", run);
  expect((await s.tail({ task: id, lines: "20", since: null, grep: null })).lines).toHaveLength(20);
  expect(await s.json("overseer_stop", { task: id, force: "false" })).toMatchObject({ id });
});

test("a value out of range is an error, not clamped", async () => {
  const s = await local();
  expect(await s.fail("overseer_tail", { timeout_ms: 120_001 })).toMatch(/timeout_ms .* 120000, not 120001/);
  expect(await s.fail("overseer_tail", { lines: "many" })).toMatch(/lines must be a whole number/);
  expect(await s.fail("overseer_stop", {})).toContain("task is missing");
});

test.each([undefined, "", "${NVIM}", "$NVIM", "${env:NVIM}"])("with $NVIM as %p the server is silent", async (NVIM) => {
  const s = await connect([], { env: { NVIM } });
  expect(s.client.getServerCapabilities()).toEqual({});
  expect(s.client.getInstructions()).toBeUndefined();
  expect((await s.client.listTools()).tools).toEqual([]);
  expect(await until(() => s.log.stderr)).toMatch(/^overseer-mcp: \$NVIM is not set.*\n$/);
});

test("--host auto falls back to the local host", async () => {
  const s = await connect(["overseer", "--host", "auto"], { env: { NVIM: "/no/editor" } });
  expect((await s.sh("echo hi")).lines).toEqual(["hi"]);
});

test("stdout holds nothing but protocol, and the end of input ends the server", async () => {
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "script", version: "0" } };
  const requests = [
    { id: 1, method: "initialize", params },
    { id: 2, method: "tools/call", params: { name: "get_build_status" } },
  ];
  const input = requests.map((request) => `${JSON.stringify({ jsonrpc: "2.0", ...request })}\n`).join("");
  const { code, stdout } = await cli(["watch", "--", "sh", "-c", "echo noise; cat"], { input });
  expect([
    code,
    ...stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).id),
  ]).toEqual([0, 1, 2]);
});
