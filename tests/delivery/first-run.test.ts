import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { PAGES, PLUGINS, regenerate } from "../../scripts/reference.ts";
import { BINARY, ROOT } from "../../scripts/toolbox.ts";
import { PRESET_NAMES } from "../../src/builds/parse/presets/index.ts";
import { startEditor } from "../support/editor.ts";
import { withNeovim } from "../support/hosts.ts";
import { defer, start, until } from "../support/system.ts";

const demo = (NVIM) => start([process.execPath, join(ROOT, "scripts/demo.ts")], { env: { NVIM } }).done;
const finished = () => ({
  code: 0,
  stdout: expect.stringMatching(
    /checks on.*sent back.*passes: types.*"file":"src\/main.ts","line":1.*The dev server is gone/s,
  ),
});

test("the first run works without Neovim", async () => {
  expect(await demo()).toMatchObject(finished());
});

withNeovim("inside Neovim", () => {
  test("the first run uses the task list, and leaves it empty", async () => {
    const editor = await startEditor();
    const running = demo(editor.address);
    await until(async () => (await editor.tasks()).length === 2);
    expect(await running).toMatchObject(finished());
    expect(await editor.tasks()).toEqual([]);
  });
});

test.each([
  [["overseer", "--host", "local"], "overseer_list_tasks", "[]"],
  [["watch", "--", "cat"], "get_build_status", '"state":"starting"'],
])("a 2.x client that negotiates can call %j", async (args, name, text) => {
  const client = new Client({ name: "tests", version: "0" }, { versionNegotiation: { mode: "auto" } });
  await client.connect(new StdioClientTransport({ command: BINARY, args }));
  defer(() => client.close());
  expect((await client.callTool({ name, arguments: {} })).content[0].text).toContain(text);
});

test("the reference pages match the definitions; `npm run docs` writes them", () => {
  for (const page of PAGES) {
    expect(regenerate(page)).toContain("These arguments mean the same");
    expect(readFileSync(page, "utf8")).toBe(regenerate(page));
  }
});

test("the watchers page lists every preset", () => {
  const page = readFileSync(join(ROOT, "docs/watchers.md"), "utf8");
  expect(PRESET_NAMES.filter((name) => !new RegExp(`^\\|[^|]*\`${name}\``, "m").test(page))).toEqual([]);
});

test("the plugins in the repository are those that the program writes; `npm run docs` writes them", () => {
  expect(PLUGINS.map(([path]) => [path, readFileSync(path, "utf8")])).toEqual(PLUGINS);
});
