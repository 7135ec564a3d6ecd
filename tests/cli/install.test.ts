// opencode's plugin is one file, so its installer needs only the client's name on PATH.

import { expect, test } from "bun:test";
import { cpSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { BINARY } from "../../scripts/toolbox.ts";
import { project, script, start, write } from "../support/system.ts";

function newUser() {
  const home = project();
  script(home, "node_modules/.bin/opencode", "");
  const env = {
    HOME: home,
    XDG_DATA_HOME: undefined,
    OVERSEER_MCP_DIR: project(),
    PATH: `${home}/.local/bin:${home}/node_modules/.bin:/usr/bin:/bin`,
  };
  const run = (program, ...args) => start([program, ...args], { cwd: home, env }).done;
  const installed = join(home, ".local/bin/overseer-mcp");
  const doctorOn = async (name) =>
    JSON.parse((await run(BINARY, "doctor", "--json")).stdout).checks.find((one) => one.name === name);
  return { home, run, installed, doctorOn, plugin: join(home, ".config/opencode/plugins/overseer.js") };
}

test("what is installed outlasts its clone, can be upgraded, and can be removed", async () => {
  const { home, run, installed, doctorOn, plugin } = newUser();
  expect(await doctorOn("opencode")).toMatchObject({ status: "info", detail: expect.stringContaining("not loaded") });
  cpSync(BINARY, join(home, "clone/overseer-mcp"));
  expect(await run(join(home, "clone/overseer-mcp"), "install")).toMatchObject({ code: 0 });
  rmSync(join(home, "clone"), { recursive: true });
  expect(await run(installed, "--version")).toMatchObject({ code: 0 });
  expect(await doctorOn("opencode")).toMatchObject({ status: "ok" });
  for (const file of [plugin, join(home, ".local/share/overseer-mcp/plugin/hooks/hooks.json")])
    expect(readFileSync(file, "utf8")).toContain(installed);

  write(home, { ".config/opencode/plugins/overseer.js": "// an older overseer-mcp's" });
  expect(await doctorOn("opencode")).toMatchObject({ status: "fail", detail: expect.stringContaining("install") });
  await run(BINARY, "install");
  expect(await doctorOn("opencode")).toMatchObject({ status: "ok" });

  expect(await run(installed, "uninstall")).toMatchObject({ code: 0 });
  expect([installed, plugin, join(home, ".local/share/overseer-mcp")].filter(existsSync)).toEqual([]);
});

test("doctor notices that the program behind a loaded hook is gone", async () => {
  const { run, installed, doctorOn } = newUser();
  await run(BINARY, "install");
  rmSync(installed);
  expect(await doctorOn("opencode")).toMatchObject({ status: "fail", detail: expect.stringContaining("missing") });
});

test("another maker's plugin is left alone, and an unknown or absent client is named", async () => {
  const { home, run, plugin } = newUser();
  write(home, { ".config/opencode/plugins/overseer.js": "theirs" });
  for (const command of ["install", "uninstall"])
    expect(await run(BINARY, command)).toMatchObject({ code: 1, stdout: expect.stringContaining("another plugin") });
  expect(readFileSync(plugin, "utf8")).toBe("theirs");
  expect((await run(BINARY, "install", "emacs")).stderr).toContain('no plugin for "emacs"');
  expect((await run(BINARY, "install", "Codex")).stderr).toContain("codex is not on PATH");
});
