import { describe, expect, test } from "bun:test";
import { copyFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import manifest from "../../package.json";
import { BINARY } from "../../scripts/toolbox.ts";
import { createProgram } from "../../src/cli/program.ts";
import { TOOLS } from "../../src/overseer/server.ts";
import { connect } from "../support/client.ts";
import { startEditor } from "../support/editor.ts";
import { withNeovim } from "../support/hosts.ts";
import { cli, project, start } from "../support/system.ts";

async function onTerminal(args, env = {}) {
  let text = "";
  const { promise, resolve } = Promise.withResolvers();
  const terminal = { data: (_, bytes) => (text += Buffer.from(bytes)), exit: resolve };
  const child = Bun.spawn([BINARY, ...args], { terminal, env: { TERM: "xterm", ...env } });
  await Promise.all([child.exited, promise]);
  return text;
}

describe("conventions", () => {
  test("--version is the package's", async () => {
    expect(await cli(["--version"])).toMatchObject({ code: 0, stdout: `${manifest.version}\n` });
  });

  test.each(createProgram().commands.map((command) => command.name()))("%s --help has examples", async (name) => {
    expect(await cli([name, "--help"])).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(`Examples:\n.*overseer-mcp ${name}`),
    });
  });

  test("with no command, a terminal gets the help", async () => {
    expect(await onTerminal([])).toContain("Usage: overseer-mcp");
  });

  test("colour is only for a terminal without NO_COLOR", async () => {
    expect(await onTerminal(["doctor", "--host", "nvim"])).toContain("\x1b[31mfail");
    expect(await onTerminal(["doctor", "--host", "nvim"], { NO_COLOR: "1" })).toMatch(/\nfail {2}\$NVIM/);
    expect((await cli(["doctor", "--host", "nvim"])).stdout).toMatch(/\nfail {2}\$NVIM/);
  });

  test("the binary ignores the .env and the bunfig.toml of its directory", async () => {
    const cwd = project({
      ".env": "SECRET=leaked\n",
      "bunfig.toml": 'preload = ["./bad.js"]\n',
      "bad.js": "process.exit(9)",
    });
    const s = await connect(["overseer", "--host", "local"], { cwd });
    expect((await s.sh('echo "[$SECRET]"')).lines).toEqual(["[]"]);
  });
});

describe("setup", () => {
  const standard = (config) => config.mcpServers.overseer;
  test.each([
    ["claude", standard, {}],
    [
      "codex",
      (text) => Bun.TOML.parse(text).mcp_servers.overseer,
      { env_vars: expect.arrayContaining(["NVIM", "OVERSEER_MCP_DIR", "XDG_STATE_HOME", "VIRTUAL_ENV"]) },
    ],
    ["gemini", standard, {}],
    ["copilot", standard, { type: "local", tools: ["*"], env: { NVIM: expect.stringMatching(/^\$\{NVIM}$/) } }],
    [
      "opencode",
      ({ mcp: { overseer } }) => ({ ...overseer, command: overseer.command[0], args: overseer.command.slice(1) }),
      { type: "local" },
    ],
    ["cursor", standard, { env: { NVIM: expect.stringMatching(/^\$\{env:NVIM}$/) } }],
    ["antigravity", standard, {}],
  ])("for %s gives an entry that starts the server, and changes no file", async (name, entryOf, extra) => {
    const home = project();
    const options = { cwd: home, env: { HOME: home } };
    const entry = entryOf(JSON.parse((await cli(["setup", name, "--host", "auto", "--json"], options)).stdout).config);
    const s = await connect(entry.args, { command: [entry.command] });
    expect((await s.client.listTools()).tools).toHaveLength(TOOLS.length);
    expect(entry).toMatchObject(extra);
    expect((await cli(["setup", name], options)).stdout).toMatch(/Add this to [A-Z]+\.md:\n\n.*overseer_run/);
    expect(readdirSync(home)).toEqual([]);
  });

  test.each([
    ["claude", "after you approve it"],
    ["gemini", "marked as trusted"],
  ])("says what %s asks before it starts the server", async (name, step) => {
    expect((await cli(["setup", name])).stdout).toContain(step);
  });

  test("gives the bare name for a binary on PATH, and else its quoted path", async () => {
    const dir = join(project({ "it's here/file": "" }), "it's here");
    copyFileSync(BINARY, join(dir, "overseer-mcp"));
    const line = async (PATH) =>
      JSON.parse((await start([join(dir, "overseer-mcp"), "setup", "claude", "--json"], { env: { PATH } }).done).stdout)
        .command;
    expect(await line(dir)).toBe("claude mcp add overseer -- overseer-mcp overseer");
    expect(await line("/bin")).toEndWith("/it'\\''s here/overseer-mcp' overseer");
  });

  test("an unknown client is answered with the known ones", async () => {
    expect(await cli(["setup", "emacs"])).toMatchObject({
      code: 125,
      stderr: expect.stringContaining("claude, codex"),
    });
  });
});

async function doctor(NVIM, cwd) {
  const { code, stdout } = await cli(["doctor", "--host", "nvim", "--json"], { env: { NVIM }, cwd });
  const { checks } = JSON.parse(stdout);
  return { code, checks, failures: checks.filter(({ status }) => status === "fail") };
}

test.each([
  [undefined, "$NVIM", /terminal buffer/],
  ["/no/editor", "connection", /Cannot connect.*start again/],
])("doctor with $NVIM as %p fails, with the fix", async (address, name, detail) => {
  expect(await doctor(address)).toMatchObject({ code: 1, failures: [{ name, detail: expect.stringMatching(detail) }] });
});

withNeovim("doctor", () => {
  test("names the editor, the versions and each provider, and loads a lazy overseer.nvim", async () => {
    const dir = project({
      Makefile: "all:\n\ttrue\n",
      "init.lua": `table.insert(package.loaders, 2, function(name)
        if name == "overseer" then vim.opt.runtimepath:append(vim.env.OVERSEER_NVIM_PATH) end
      end)`,
    });
    const editor = await startEditor({ dir, init: join(dir, "init.lua") });
    const { code, checks } = await doctor(editor.address, dir);
    expect(code).toBe(0);
    const text = checks.map(({ name, detail }) => `${name}: ${detail}`).join("\n");
    expect(text).toContain(`connection: the editor with pid ${editor.pid}, in ${dir}`);
    expect(text).toMatch(/Neovim: 0\.1\d.*\noverseer.nvim: v?2\./);
    expect(text).toContain("provider: make: 1/1 available");
  });

  test("says how to install a missing overseer.nvim", async () => {
    const editor = await startEditor({ init: "NONE" });
    expect(await doctor(editor.address)).toMatchObject({
      code: 1,
      failures: [{ name: "overseer.nvim", detail: expect.stringContaining("Install") }],
    });
  });

  test("fails on a provider that is broken", async () => {
    const editor = await startEditor();
    await editor.lua(
      "require('overseer').register_template({ name = 'mine', generator = function() error('oops') end })",
    );
    const { code, failures } = await doctor(editor.address, editor.dir);
    expect([code, failures]).toMatchObject([1, [{ detail: expect.stringMatching(/^mine: .*oops.*Fix/) }]]);
    await editor.kill();
  });
});
