// The hook as each client other than Claude Code calls it. No client runs here: these are their formats.

import { expect, test } from "bun:test";
import { join } from "node:path";
import { readEvent } from "../../src/hook/input.ts";
import { replyTo } from "../../src/hook/output.ts";
import { agent, reason, SILENT } from "../support/agent.ts";
import { connect } from "../support/client.ts";
import { commit, openRepository, TSC, TYPESCRIPT, wrong } from "../support/repository.ts";
import { story } from "../support/story.ts";
import { cli, defer, project, start, write } from "../support/system.ts";

const setup = async (client) => JSON.parse((await cli(["setup", client, "--host", "shared", "--json"])).stdout);

async function watched() {
  const s = await openRepository(TYPESCRIPT);
  await s.json("overseer_run", TSC);
  return s;
}

test("Cursor is told through the events that have a reply, and sent back three times at most", async () => {
  const s = await watched();
  const { hooks } = (await setup("cursor")).hook;
  const fire = async (hook_event_name, more = {}) => {
    const input = JSON.stringify({ conversation_id: "c", workspace_roots: [s.dir], hook_event_name, ...more });
    const { stdout } = await start(["sh", "-c", hooks[hook_event_name][0].command], { input, cwd: "/" }).done;
    return stdout && JSON.parse(stdout);
  };
  const shell = (command) => ({ tool_name: "Shell", tool_input: { command }, cwd: "" });
  const edit = (name) => {
    write(s.dir, { [`${name}.ts`]: wrong(name) });
    return fire("afterFileEdit", { file_path: join(s.dir, `${name}.ts`) });
  };
  expect(await fire("sessionStart")).toEqual({ additional_context: expect.stringContaining('1 "tsc"') });
  expect(await fire("preToolUse", shell("npm run dev"))).toEqual({
    permission: "deny",
    agent_message: expect.stringContaining("overseer_run"),
  });
  await fire("preToolUse", shell("sed"));
  await s.save({ "a.ts": wrong("a") });
  expect([await fire("postToolUseFailure", shell("sed")), await edit("b")]).toEqual(["", ""]);
  const { additional_context } = await fire("postToolUse", { tool_name: "Write", tool_input: {} });
  expect(additional_context.match(/\w\.ts/g).sort()).toEqual(["a.ts", "b.ts"]);
  expect(await fire("stop", { status: "aborted", loop_count: 0 })).toBe("");
  const replies = [];
  for (const loop_count of [0, 1, 2, 3]) {
    replies.push(await fire("stop", { status: "completed", loop_count }));
    await fire("beforeSubmitPrompt");
    await edit(`more${loop_count}`);
  }
  expect(replies).toEqual([...Array(3).fill({ followup_message: expect.stringContaining(".ts:1") }), ""]);
});

test("opencode's plugin greets, refuses, tells, and sends the agent back", async () => {
  const s = await watched();
  const folder = project({ "overseer.js": (await setup("opencode")).hook });
  const sent = [];
  const keep = async ({ body }) => sent.push(body);
  const plugin = (await import(join(folder, "overseer.js"))).default;
  const on = await plugin.server({
    client: { session: { promptAsync: keep }, tui: { showToast: keep } },
    directory: s.dir,
  });
  const say = (text) => on["chat.message"]({ sessionID: "s", agent: "build" }, { parts: [{ text }] });
  const raise = (type, properties = { sessionID: "s" }) => on.event({ event: { type, properties } });
  const call = async (sessionID, tool, args, name, result) => {
    await on["tool.execute.before"]({ tool, sessionID }, { args });
    write(s.dir, { [`${name}.ts`]: wrong(name) });
    await on["tool.execute.after"]({ tool, sessionID, args }, result);
    return result;
  };
  await say("go");
  expect(sent.splice(0)).toMatchObject([{ message: expect.stringContaining("overseer-mcp checks") }]);
  const system = [];
  await on["experimental.chat.system.transform"]({ sessionID: "s" }, { system });
  expect(system).toEqual([expect.stringContaining('1 "tsc"')]);
  expect(await call("s", "bash", { command: "vite" }).catch(String)).toContain("overseer_run");
  expect((await call("s", "bash", { command: "sed" }, "a", { output: "out" })).output).toMatch(/^out\n.*a\.ts:1/s);
  expect((await call("s", "fs_put", {}, "b", { content: [] })).content[0].text).toContain("b.ts:1");
  await raise("session.created", { info: { id: "child", parentID: "s" } });
  expect((await call("child", "write", { filePath: "c.ts" }, "c", { output: "" })).output).toContain("c.ts:1");

  expect(sent.splice(0)).toMatchObject(Array(3).fill({ message: expect.stringContaining("told the agent") }));

  await raise("session.error");
  await raise("session.idle");
  expect(sent).toEqual([]);
  await say("go on");
  await raise("session.idle");
  await say(sent[0].parts[0].text);
  await raise("session.idle");
  expect(sent).toMatchObject([
    { agent: "build", parts: [{ text: expect.stringContaining("c.ts:1") }] },
    { message: expect.stringContaining("still fails: tsc (3 errors)") },
  ]);
});

test("a subagent of Copilot's, which has its own session, is held at the event that can hold it", async () => {
  const s = await watched();
  const sub = agent(s, "own", { agent_id: "own", parent_agent_id: "parent" });
  await sub.edit("a.ts", wrong("a"));
  expect(await sub.finish({ hook_event_name: "Stop" })).toEqual(SILENT);
  expect(reason(await sub.finish({ session_id: "parent" }))).toContain("a.ts:1");
  expect(reason(await agent(s, "parent").finish())).toContain("a.ts:1");
});

test("in Copilot's own form, which names no event, that one has the parent's session", () => {
  const ended = (sessionId) =>
    readEvent(JSON.stringify({ sessionId, agentId: "own", parentAgentId: "parent", stopReason: "end_turn" }));
  expect([ended("own"), ended("parent")]).toMatchObject([undefined, { session: "parent", agentId: "own" }]);
});

test("a subagent's prompt, as in Codex, does not take an edit from its parent's running call", () => {
  const { begin, event, write: change, build, blames } = story();
  build([]);
  begin("a");
  event("a/x", "prompt");
  change("a.ts");
  event("a", "after", { isCall: true });
  build(["a.ts:no"]);
  expect(blames("a")).toEqual(["new a.ts:no"]);
});

test("Gemini CLI, which turns angle brackets into entities, is told what they are", () => {
  const told = (hook_event_name, context) =>
    replyTo(readEvent(JSON.stringify({ hook_event_name })), { context }).hookSpecificOutput.additionalContext;
  expect(told("AfterTool", "Promise<string>")).toMatch(/^Promise<string>\n.*angle brackets/);
  expect([told("AfterTool", "string"), told("PostToolUse", "A<b>")]).toEqual(["string", "A<b>"]);
});

test("with only the variables that Codex passes on, tasks keep the toolchain and the server finds the checks", async () => {
  const cwd = project({ file: "" });
  commit(cwd);
  const mine = { ...process.env, XDG_STATE_HOME: project(), VIRTUAL_ENV: "/venv", OTHER: "lost" };
  defer(() => cli(["down"], { cwd }));
  await cli(["checks", "add", "venv", "--", "sh", "-c", 'test "$VIRTUAL_ENV$OTHER" != ""'], { cwd, env: mine });
  await cli(["down"], { cwd });
  const { args, env_vars } = Bun.TOML.parse((await setup("codex")).config).mcp_servers.overseer;
  const isPassed = (name) => ["HOME", "PATH", ...env_vars].includes(name);
  const env = Object.fromEntries(
    Object.entries(mine).map(([name, value]) => [name, isPassed(name) ? value : undefined]),
  );
  const s = await connect(args, { cwd, env });
  expect(await s.json("overseer_check", { rerun: true })).toMatchObject({ ok: true, tasks: [{ check: "venv" }] });
  expect((await s.sh('echo "$VIRTUAL_ENV$OTHER"', { timeout_ms: 30_000 })).lines).toEqual(["/venv"]);
});
