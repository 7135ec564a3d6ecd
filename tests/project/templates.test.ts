import { describe, expect, test } from "bun:test";
import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { declaredTemplates } from "../../src/project/templates.ts";
import { connect } from "../support/client.ts";
import { openShared } from "../support/hosts.ts";
import { cli, project } from "../support/system.ts";

const json = JSON.stringify;
const DONE = { timeout_ms: 30_000 };
const names = (files, dir = ".") => declaredTemplates(join(project(files), dir)).templates.map(({ name }) => name);

describe("what a project declares", () => {
  test("a workspace's scripts have overseer's names, and the project's package manager", () => {
    const files = {
      "package.json": json({ name: "top", scripts: { dev: "x", "//": "a comment", "--help": "x", odd: ["x"] } }),
      "pnpm-workspace.yaml": "packages:\n  - ./packages/**\n  - '!packages/old'\n",
      "packages/@s/a/package.json": json({ scripts: { build: "x" } }),
      "packages/@s/a/node_modules/b/package.json": json({ scripts: { build: "x" } }),
      "packages/old/package.json": json({ scripts: { build: "x" } }),
    };
    expect(names(files)).toEqual(["pnpm dev (top)", "pnpm[packages/@s/a] build"]);
  });

  test("make's targets are those that a person would ask for", () => {
    const Makefile = [
      "include more.mk",
      "URL := http://host:80",
      "NAME = app",
      ".PHONY: all docs/html",
      "all $(NAME): main.o ## Build it",
      "\techo not: a target",
      "%.o: %.c",
      "main.o: main.h",
      "debug: CFLAGS += -g",
      "define TEXT",
      "inside: a definition",
      "endef",
      "ifeq ($(A),b:c)",
      "docs/html: ; true",
      "endif",
    ].join("\n");
    const { templates } = declaredTemplates(project({ Makefile, "more.mk": "include Makefile\nextra:\n" }));
    expect(templates.map(({ name, desc }) => [name, desc])).toEqual([
      ["make extra", undefined],
      ["make all", "Build it"],
      ["make app", "Build it"],
      ["make docs/html", undefined],
    ]);
  });

  test("just's recipes come with their parameters, and without the private ones", () => {
    const justfile = [
      "set shell := ['bash', '-c']",
      "import 'more.just'",
      "text := '''",
      "inside: a string",
      "'''",
      "alias s := serve",
      "# Start it",
      "[group('dev')]",
      "@serve host port='a:80' *rest: _prepare",
      "    echo not: a recipe",
      "_prepare:",
      "[private]",
      "secret:",
    ].join("\n");
    const { templates } = declaredTemplates(project({ justfile, "more.just": "extra:\n" }));
    expect(templates.map(({ name }) => name)).toEqual(["just serve", "just extra"]);
    expect(templates[0]).toMatchObject({
      desc: "Start it",
      params: [
        { name: "host", required: true },
        { name: "port", required: false, default: "a:80" },
        { name: "rest", required: false, list: true },
      ],
    });
  });

  test("each runner's file is the nearest one, and never one outside the checkout", () => {
    const files = {
      Procfile: "outside: x",
      "repo/.git/HEAD": "",
      "repo/Makefile": "far:\n",
      "repo/deno.jsonc": '// tasks\n{ "tasks": { "dev": { "command": "x" } } }',
      "repo/web/Makefile": "near:\n",
      "repo/web/src/a.ts": "",
    };
    expect(names(files, "repo/web/src")).toEqual(["deno dev", "make near"]);
  });
});

describe("without Neovim", () => {
  test("templates are listed without running anything, and run in their own folder", async () => {
    const s = await openShared({
      "package.json": json({ workspaces: ["web"] }),
      "web/package.json": json({ scripts: { where: "pwd" } }),
      Makefile: "X := $(shell touch ran)\nhi:\n\t@echo hello\n",
      Procfile: "\ufeff# processes\r\nweb: echo up && sleep 60\r\n",
    });
    expect(await s.json("overseer_list_templates")).toEqual([
      { name: "npm[web] where", provider: "npm", desc: "pwd", params: [] },
      { name: "procfile web", provider: "procfile", desc: "echo up && sleep 60", params: [] },
      { name: "make hi", provider: "make", desc: null, params: [] },
    ]);
    expect(existsSync(join(s.dir, "ran"))).toBe(false);
    expect((await s.json("overseer_run", { template: "npm[web] where", ...DONE })).lines).toContain(join(s.dir, "web"));
    const made = await cli(["run", "--host", "shared", "--template", "make hi", "--timeout", "30", "--json"], {
      cwd: s.dir,
    });
    expect(JSON.parse(made.stdout).lines).toEqual(["hello"]);

    const { id } = await s.json("overseer_run", { template: "procfile web", wait_for: "^up" });
    expect(await s.json("overseer_list_templates", { filter: "procfile" })).toMatchObject([{ running_task_id: id }]);
    expect(await s.json("overseer_run", { template: "procfile web" })).toMatchObject({ id, already_running: true });
  });

  test("params become words of the command, and bad input is named", async () => {
    const dir = project({
      justfile: "greet who how='well' *rest:\n  true\nlate a=`date` b='':\n  true\n",
      "package.json": '{\n"scripts": {,}}',
      "bin/just": '#!/bin/sh\nprintf "%s\\n" "$@"\n',
    });
    chmodSync(join(dir, "bin/just"), 0o755);
    const s = await connect(["overseer", "--host", "local"], {
      cwd: dir,
      env: { PATH: `${dir}/bin:${process.env.PATH}` },
    });
    const params = { who: "a; $b", rest: ["x", "y z"] };
    const { lines } = await s.json("overseer_run", { template: "just greet", params, ...DONE });
    expect(lines).toEqual(["greet", "a; $b", "well", "x", "y z"]);

    const failure = (input) => s.fail("overseer_run", input);
    expect(await failure({ template: "just greet" })).toContain("missing required params: who");
    expect(await failure({ template: "just greet", params: { who: "\0" } })).toContain("NUL");
    expect(await failure({ template: "just late", params: { b: "x" } })).toContain('computes the default of "a"');
    expect(await failure({ template: "just gret" })).toMatch(/nearest are "just greet".*package\.json cannot be read/);
    expect(await s.fail("overseer_list_templates", { cwd: "nowhere" })).toContain("does not exist");
    expect((await s.raw("overseer_list_templates")).blocks[1]).toMatch(/package\.json .* not valid JSON .*line 2/);
    expect(json(await s.client.getPrompt({ name: "diagnose" }))).toContain("- just: 2");
  });
});
