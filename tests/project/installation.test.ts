import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { anatomyOf } from "../../src/checks/anatomy.ts";
import { agent, reason } from "../support/agent.ts";
import { openRepository } from "../support/repository.ts";
import { project, write } from "../support/system.ts";
import { type Files, pkg } from "./support.ts";

const DEPS = { devDependencies: { dep: "1" } };
const NODE = { "package.json": pkg({ test: "node t.js" }, DEPS) };

test.each<[Files, string, string, string | undefined]>([
  [{ ...NODE, "package-lock.json": "" }, ".", "npm test", "npm ci"],
  [{ "package.json": pkg({ test: "node t.js" }) }, ".", "npm test", undefined],
  [
    { "pnpm-workspace.yaml": "packages: [a]", "package.json": "{}", "a/package.json": NODE["package.json"] },
    "a",
    "pnpm test",
    "pnpm install",
  ],
  [
    { Makefile: "t:\n\tcd 'my web' && jest", "my web/package.json": pkg({}, DEPS) },
    ".",
    "make t",
    "cd 'my web' && npm install",
  ],
  [{ ...NODE, "pyproject.toml": "", "uv.lock": "" }, ".", "uv run --no-sync pytest", "uv sync"],
  [{ ...NODE, "go.mod": "" }, ".", "go test", "go mod download"],
  [
    { "pyproject.toml": "[project.optional-dependencies]\ntests = []" },
    ".",
    ".venv/bin/pytest",
    "python3 -m venv .venv && .venv/bin/pip install -e '.[tests]'",
  ],
  [{ "requirements.txt": "" }, ".", "python3 manage.py test", "python3 -m pip install -r requirements.txt"],
])("the command that installs for %j", async (files, dir, cmd, line) => {
  const { installation } = await anatomyOf(project(files), { cmd: cmd.split(" "), dir });
  expect(installation?.line).toBe(line);
});

test.each<[string, Files, string]>([
  ["program", { "package.json": pkg({ test: "dep" }, DEPS) }, "npm install"],
  [
    "compiler",
    { "package.json": pkg({}, { devDependencies: { typescript: "5" } }), "tsconfig.json": "{}" },
    "npm install",
  ],
  [
    "module",
    { "requirements.txt": "Some-Dep==1", "test_a.py": "import unittest, some_dep" },
    "pip install -r requirements.txt",
  ],
])("`checks on` names the install for a missing %s", async (_, files, line) => {
  const { code, stderr } = await (await openRepository(files)).shell("checks", "on");
  expect([code, stderr]).toEqual([1, expect.stringContaining(`${line}\` at the top`)]);
});

test("with nothing installed, a declared package is to be installed, and any other is an error", async () => {
  const s = await openRepository({ ...NODE, "t.js": 'require("dep");', ".gitignore": "node_modules" });
  write(s.dir, { "node_modules/dep/index.js": "" });
  expect((await s.shell("checks", "on")).code).toBe(0);
  rmSync(join(s.dir, "node_modules"), { recursive: true });
  const one = agent(s);
  await one.prompt();
  await one.edit("t.js", 'require("dep/");');
  expect(reason(await one.finish())).toContain("`npm install`");
  await one.edit("t.js", 'require("other");');
  expect((await s.shell("check")).code).toBe(1);
});

test.each<[Files, string[], RegExp]>([
  [{ "go.mod": "module a\n" }, ["sh", "-c", "no-such-linter"], /Install the missing program\.\n/],
  [
    { "requirements.txt": "" },
    ["no-such-linter"],
    /missing program, or .*`python3 -m pip install -r requirements\.txt`/,
  ],
])("a missing program is cured by the install only if that brings programs: %j", async (files, cmd, cure) => {
  const s = await openRepository(files);
  expect((await s.shell("checks", "add", "lint", "--", ...cmd)).stderr).toMatch(cure);
});
