import { describe, expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import manifest from "../../package.json";
import { BINARY, ROOT } from "../../scripts/toolbox.ts";
import { HOOK_SETTINGS } from "../../src/cli/clients/hook-settings.ts";
import { readEvent } from "../../src/hook/input.ts";
import { replyTo } from "../../src/hook/output.ts";
import { agent, context, line, SILENT } from "../support/agent.ts";
import { connect } from "../support/client.ts";
import { eachNeovim, onHosts } from "../support/hosts.ts";
import { TSC, TSCONFIG } from "../support/repository.ts";
import { cli, defer, gate, project, start, until, write } from "../support/system.ts";

const FILES = { ...TSCONFIG, "a.ts": "export {};" };
const wrong = (name) => `export const ${name}: number = "1";`;

onHosts(["shared", "nvim"], "the hook", (open) => {
  test("tells each error once to each agent, and nothing on a pass", async () => {
    const s = await open(FILES);
    await s.json("overseer_run", TSC);
    const { edit, after } = agent(s);
    expect(await edit("a.ts", "export const a = 1;")).toEqual(SILENT);
    write(s.dir, { "a.ts": `\n${wrong("a")}` });
    const twice = (await Promise.all([after("a.ts"), after("a.ts")])).filter(({ stdout }) => stdout);
    expect(twice.map(context)).toEqual([
      expect.stringMatching(/tool's output.*\nTask 1 "tsc": "a\.ts:2:14: error: Type [^\n]*"$/),
    ]);
    expect(await edit("a.ts", `\n\n${wrong("a")}`)).toEqual(SILENT);
    expect(await agent(s, "two").edit("b.ts", "export {};")).toEqual(SILENT);
    expect(await edit("a.ts", "export {};")).toEqual(SILENT);
    expect(context(await edit("a.ts", wrong("a")))).toContain("a.ts:1:14");
  });

  test("blocks the end once for the agent's own errors, and never for those that stood before", async () => {
    const s = await open({ ...FILES, "old.ts": wrong("old") });
    await s.json("overseer_run", TSC);
    const { edit, finish } = agent(s);
    expect(await edit("a.ts", "export const a = 1;")).toEqual(SILENT);
    expect(line(await finish())).toBe("overseer-mcp: still fails: tsc (1 error, not from these edits).");
    await edit("a.ts", wrong("a"));
    const { decision, reason } = JSON.parse((await finish({ stop_hook_active: true })).stdout);
    expect([decision, reason.includes("a.ts:1"), reason.includes("old.ts")]).toEqual(["block", true, false]);
    expect(line(await finish())).toBe("overseer-mcp: still fails: tsc (2 errors, 1 not from these edits).");
    expect([await finish(), await agent(s, "two").finish()]).toEqual([SILENT, SILENT]);
  });

  test("does not wait for an unknown task, tells its result later, and passes on only places in the checkout", async () => {
    const s = await open({ "a.c": "" });
    const errors = "echo 'a.c:3:1: error: no'; echo '/etc/passwd:1:1: error: SECRET'; echo 'gone.c:1:1: error: SECRET'";
    await s.sh(`echo watching; ${gate("go")}; ${errors}; cat`);
    await s.sh(`echo watching; ${gate("go")}; echo 'Error: SECRET'; cat`, { name: "other" });
    const { edit, finish } = agent(s);
    expect(await edit("a.c", "int")).toEqual(SILENT);
    write(s.dir, { go: "" });
    await Promise.all([1, 2].map((task) => s.tail({ task, wait_for: "gone|Error" })));
    const { reason } = JSON.parse((await finish()).stdout);
    expect(reason).toMatch(/"a\.c:3:1: error: no"\nTask 2 "other" is failing.*overseer_tail/);
    expect(reason).not.toContain('SECRET"');
  });
});

eachNeovim("the hook and the editor", (open) => {
  test("is silent at a prompt, and what it could not tell then it tells later", async () => {
    const s = await open(FILES);
    await s.json("overseer_run", TSC);
    await s.editor.setMode("n");
    await s.editor.keys("g");
    await until(async () => (await s.editor.state()).blocking);
    expect(await agent(s).edit("a.ts", wrong("a"))).toEqual(SILENT);
    await s.editor.keys("<Esc>");
    await s.tail({ wait_for: "Found 1 error" });
    expect(context(await agent(s).after("a.ts"))).toContain("a.ts:1");
  });
});

test("with no host it is silent, and starts no supervisor and no checker", async () => {
  const dir = project(FILES);
  const sockets = () => readdirSync(process.env.OVERSEER_MCP_DIR).filter((name) => /\.(?:sock|chk)$/.test(name));
  const before = sockets();
  expect([await agent({ dir }).after("a.ts"), await agent({ dir: "/no/such" }).finish()]).toEqual([SILENT, SILENT]);
  expect(sockets().filter((name) => !before.includes(name))).toEqual([]);
});

test("Gemini CLI, which refuses a list as its structured content, is given an empty one", async () => {
  const list = async (name) =>
    (await connect(["--host", "local"], { name })).client.callTool({ name: "overseer_list_tasks", arguments: {} });
  const content = [{ type: "text", text: "[]" }];
  expect(await list("gemini-cli-mcp-client")).toEqual({ content, structuredContent: {} });
  expect(await list("another")).toEqual({ content });
});

describe("each client's input", () => {
  const added = (hookEventName) => ({ hookSpecificOutput: { hookEventName, additionalContext: "x" } });
  const patch =
    "*** Begin Patch\r\n*** Update File: a b.ts\r\n*** Move to: c.ts\r\n+*** Add File: no\r\n*** Delete File: d.ts\r\n";
  const calls = [
    { tool_name: "Read", tool_input: { file_path: "/read" } },
    { tool_name: "NotebookEdit", tool_input: { notebook_path: "/a" } },
  ];
  test.each([
    [{ hook_event_name: "PostToolBatch", tool_calls: calls }, ["/a"], added("PostToolBatch")],
    [
      { hook_event_name: "PostToolUse", tool_name: "apply_patch", tool_input: { command: patch } },
      ["a b.ts", "c.ts", "d.ts"],
      added("PostToolUse"),
    ],
    [{ hook_event_name: "AfterTool", tool_name: "replace", tool_input: { file_path: "a" } }, ["a"], added("AfterTool")],
    [{ toolName: "edit", toolArgs: '{"path":"/a"}', toolResult: {} }, ["/a"], { additionalContext: "x" }],
    [
      { hook_event_name: "PostToolUse", tool_name: "Edit", tool_input: { path: "/a" }, tool_result: {} },
      ["/a"],
      { additionalContext: "x" },
    ],
    [{ hook_event_name: "AfterAgent" }, [], { decision: "deny", reason: "x" }],
    [{ stopReason: "end_turn" }, [], { decision: "block", reason: "x" }],
  ])("%j", (input, files, reply) => {
    const event = readEvent(JSON.stringify(input));
    expect([event.files, replyTo(event, event.kind === "finish" ? { reason: "x" } : { context: "x" })]).toEqual([
      files,
      reply,
    ]);
  });

  test("a name that no file can have is left out", () => {
    const tool_calls = ["a".repeat(5000), "a/".repeat(200), "a\0", "b"].map((path) => ({
      tool_name: "Edit",
      tool_input: { path },
    }));
    expect(readEvent(JSON.stringify({ hook_event_name: "PostToolBatch", tool_calls })).files).toEqual(["b"]);
  });

  test("input with over 1,000,000 values is not parsed, but a text may be of any kind", () => {
    const event = (more) => readEvent(JSON.stringify({ hook_event_name: "Stop", more }));
    const kinds = [Array(999_998).fill(1), Array(999_999).fill(1), '\\"[,'.repeat(1_000_000)].map(
      (more) => event(more)?.kind,
    );
    expect(kinds).toEqual(["finish", undefined, "finish"]);
  });
});

const kindOf = (hook_event_name) => readEvent(JSON.stringify({ hook_event_name })).kind;
const HANDLERS = ["start quick 20", "prompt quick 20", "before quick 20", "after quick 20"];

test.each([
  ["claude", "plugin/hooks/hooks.json", ["Bash", "mcp__a__b"], "Edit"],
  ["codex", "plugin/hooks/codex.json", ["Bash", "mcp__a__b"], "apply_patch"],
  ["gemini", "plugin-gemini/hooks/hooks.json", ["run_shell_command", "mcp_a_b"], "replace"],
  ["copilot", "plugin/hooks/copilot.json", ["bash", "a-b"], "edit"],
])("setup %s and its plugin see shell, MCP and edit tools, and no others", (client, file, calls, edit) => {
  const plugin = readFileSync(join(ROOT, file), "utf8");
  // Only Claude Code can wake an idle agent.
  expect([...new Set(plugin.match(/--wait \d+|--late/g))]).toEqual(
    client === "claude" ? ["--wait 30", "--late"] : ["--wait 120"],
  );
  for (const { hooks } of [HOOK_SETTINGS[client].config(["hook"]), JSON.parse(plugin)]) {
    const seen = (kind) =>
      [...calls, edit, "Read"].filter((tool) =>
        Object.entries(hooks).some(([event, [{ matcher }]]) => kindOf(event) === kind && RegExp(matcher).test(tool)),
      );
    expect([seen("before"), seen("after")]).toEqual([calls, [...calls, edit]]);
    expect([...new Set(Object.keys(hooks).map(kindOf))]).toEqual(["start", "prompt", "before", "after", "finish"]);
  }
});

describe.each([
  ["plugin", ".mcp.json", ".claude-plugin/plugin.json"],
  ["plugin", ".codex-plugin/plugin.json", ".codex-plugin/plugin.json"],
  ["plugin-gemini", "gemini-extension.json", "gemini-extension.json"],
])("%s", (folder, serverFile, manifestFile) => {
  const read = (name) => JSON.parse(readFileSync(join(ROOT, folder, name), "utf8"));
  const { command, args } = read(serverFile).mcpServers.overseer;
  const hooksFile = read(manifestFile).hooks ?? "hooks/hooks.json";
  const hooks = Object.values(read(hooksFile).hooks).map(([{ hooks }]) => hooks[0].command);

  test("has the package's version, and its server and hooks work from PATH", async () => {
    const cwd = project(FILES);
    const env = { PATH: `${dirname(BINARY)}:${process.env.PATH}` };
    defer(() => cli(["down"], { cwd }));
    await (await connect(args, { command: [command], cwd, env })).json("overseer_run", TSC);
    write(cwd, { "a.ts": wrong("a") });
    const input = JSON.stringify({
      hook_event_name: "AfterTool",
      cwd,
      tool_name: "write_file",
      tool_input: { file_path: "a.ts" },
    });
    expect(context(await start(["sh", "-c", hooks.at(-1)], { input, env }).done)).toContain("a.ts:1");
    expect(read(manifestFile).version).toBe(manifest.version);
  });

  test("registers every kind of event, and gives a finish more time than it waits", () => {
    const { hooks } = read(hooksFile);
    const unit = folder === "plugin" ? 1 : 1000;
    const handlers = Object.entries(hooks).map(([event, [group]]) => {
      const [{ command, timeout }] = group.hooks;
      return `${kindOf(event)} ${/--wait \d+/.exec(command)?.[0] ?? "quick"} ${timeout / unit}`;
    });
    expect([...new Set(handlers)]).toEqual([
      ...HANDLERS,
      manifestFile.startsWith(".claude") ? "finish --wait 30 40" : "finish --wait 120 130",
    ]);
  });

  test("without the program, its hooks are silent and its server says how to install it", async () => {
    const env = { PATH: "/usr/bin:/bin" };
    for (const line of hooks) expect(await start(["sh", "-c", line], { input: "{}", env }).done).toEqual(SILENT);
    expect(await start([command, ...args], { env }).done).toMatchObject({
      code: 127,
      stderr: expect.stringContaining("To install it"),
    });
  });
});

test.each(["claude", "codex", "gemini", "copilot", "cursor"])(
  "without the program, setup's hooks for %s are silent",
  async (client) => {
    const commands = new Set();
    JSON.stringify(HOOK_SETTINGS[client].config(["/it's gone/overseer-mcp", "hook"]), (key, value) => {
      if (key === "command" || key === "bash") commands.add(value);
      return value;
    });
    expect(commands.size).toBeGreaterThan(1);
    for (const command of commands) expect(await start(["sh", "-c", command], { input: "{}" }).done).toEqual(SILENT);
  },
);
