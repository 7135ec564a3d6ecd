// Tests that import a build, where the check's command does not make it.

import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { join, relative } from "node:path";
import { builtBy, unmadeBuilds } from "../../src/project/built/builds.ts";
import { importersOf } from "../../src/project/built/importers.ts";
import { stepsOf } from "../../src/project/commands/steps.ts";
import { Tree } from "../../src/project/folder.ts";
import { agent, line, reason } from "../support/agent.ts";
import { openRepository } from "../support/repository.ts";
import { recordTime } from "../support/suite.ts";
import { npmBin, project, start, write } from "../support/system.ts";

const manifest = (fields: object): string => JSON.stringify({ main: "dist/index.js", ...fields });
const PACKAGE = { ".gitignore": "dist\n", "package.json": manifest({}), "src/index.js": "", "dist/index.js": "" };
const WORKSPACE = {
  ".gitignore": "dist\n",
  "package.json": '{"workspaces": ["packages/*"]}',
  "packages/core/package.json": manifest({ name: "@shop/core" }),
  "packages/core/src/index.ts": "",
  "packages/core/dist/index.js": "",
  "packages/app/package.json": "{}",
  "packages/app/src/cart.ts": 'import { price } from "@shop/core";',
};

test.each([
  ["a path", PACKAGE, 'import "../dist/index.js";', true],
  ["the package's main", PACKAGE, 'require("..");', true],
  [
    "a helper",
    { ...PACKAGE, "test/help.ts": 'import "./a.test";\nexport * from "../dist";' },
    'import "./help.js";',
    true,
  ],
  ["a neighbour's name", WORKSPACE, 'import "../packages/app/src/cart";', true],
  [
    "a neighbour that imports another",
    { ...WORKSPACE, "packages/app/package.json": '{"name": "@shop/app", "exports": {"./*": "./src/*.ts"}}' },
    'import "@shop/app/cart";',
    true,
  ],
  [
    "a name beside other aliases",
    { ...WORKSPACE, "tsconfig.json": '"paths": {"@/*": []}' },
    'import "@shop/core";',
    true,
  ],
  ["a folder whose files are ignored", { ...PACKAGE, ".gitignore": "dist/*\n" }, 'import "../dist/index.js";', true],
  ["nothing, but starts it", PACKAGE, 'require("child_process").execSync("node dist/index.js -h");', true],
  [
    "an entry of which only the types are built",
    { ...PACKAGE, "package.json": manifest({ exports: { types: "./dist/index.d.ts", default: "./src/index.js" } }) },
    'import "..";',
    false,
  ],
  ["it in a comment", PACKAGE, '/**\n * require("../dist")\n */\n// import "..";', false],
  ["it in a string", PACKAGE, `const code = 'require("../dist")', advice = \`import it from ".."\`;`, false],
  ["a style sheet", PACKAGE, 'import "../dist/index.css";', false],
  ["source that loads its own build", { ...PACKAGE, "src/index.js": 'import("../dist");' }, 'import "../src";', false],
  [
    "an entry that has a source for development",
    {
      ...PACKAGE,
      "package.json": manifest({ exports: { development: "./src/index.js", default: "./dist/index.js" } }),
    },
    'import "..";',
    false,
  ],
  ["the source", PACKAGE, 'import "../src/index.js";', false],
  ["only types", PACKAGE, 'import type { A } from "../dist/index.js";', false],
  ["a folder that is committed", { ...PACKAGE, ".gitignore": "" }, 'import "../dist/index.js";', false],
  ["a stub", { ...PACKAGE, "dist/index.js": 'export * from "../src/index.js";' }, 'import "../dist/index.js";', false],
  ["an alias", { ...WORKSPACE, "vitest.config.ts": 'alias: { "@shop/core": "src" }' }, 'import "@shop/core";', false],
  [
    "an alias of a shared configuration",
    {
      ...WORKSPACE,
      "jest.config.js": 'import "./tools/base.js";',
      "tools/base.js": 'moduleNameMapper: { "^@shop/(.*)": "$1/src" }',
    },
    'import "@shop/core";',
    false,
  ],
])("a test that imports %s", (_, files, text, isOnBuild) => {
  const home = project({ ...files, "test/a.test.js": text });
  const builds = unmadeBuilds(stepsOf(["vitest", "run"], new Tree(home).top), []);
  const importers = [...importersOf(builds, [join(home, "test/a.test.js")], "run").keys()];
  expect(importers.map((file) => relative(home, file))).toEqual(isOnBuild ? ["test/a.test.js"] : []);
});

test.each([
  [{ test: "mocha" }, 1],
  [{ test: "own-runner --all" }, 1],
  [{ pretest: "npm run build:js", "build:js": "node make.js", test: "mocha" }, 0],
  [{ test: "tsc && mocha" }, 0],
  [{ test: "tsc -b all.json && mocha" }, 0],
  [{ test: "tsc -b types.json && mocha" }, 1],
  [{ test: "tsc -p types.json && mocha" }, 1],
  [{ test: "eslint ." }, 0],
])("the scripts %j leave %d builds unmade", (scripts, count) => {
  const home = project({
    ...PACKAGE,
    "package.json": manifest({ scripts }),
    "tsconfig.json": '{"compilerOptions": {"outDir": "dist"}}',
    "all.json": '{"references": [{"path": "."}, {"path": "all.json"}]}',
    "types.json": '{"compilerOptions": {"noEmit": true}}',
  });
  const steps = stepsOf(["npm", "test"], new Tree(home).top);
  expect(unmadeBuilds(steps, builtBy(steps))).toHaveLength(count);
});

const testOf = (name: string, path: string): string =>
  `require("node:test")("${name}", () => require("node:assert").equal(require("${path}").price, 1));\n`;

async function openBuilt(command: string, files = {}) {
  const scripts = { build: "rm -rf dist && cp -R src dist", test: command };
  const s = await openRepository({
    ".gitignore": "dist\n",
    "package.json": manifest({ scripts }),
    "src/index.js": "exports.price = 1;\n",
    "src/other.js": "",
    "test/built.test.js": testOf("built", "../dist"),
    ...files,
  });
  const build = () => start(["sh", "-c", scripts.build], { cwd: s.dir }).done;
  await build();
  expect((await s.shell("checks", "add", "test", "--when", "finish", "--", "npm", "test")).code).toBe(0);
  return { ...s, ...agent(s, "one", { flags: ["--wait", "80"] }), build };
}

const OLD = /build in "dist", which is older than "src\/index\.js"\. Build it with `npm run build`/;

test.each(["node --test", "node test/built.test.js"])(
  "%s has no verdict until the agent has built",
  async (command) => {
    const s = await openBuilt(command);
    await s.edit("src/index.js", "exports.price = 2;\n");
    expect(reason(await s.finish())).toMatch(OLD);
    await s.call("PreToolUse", "npm run build");
    await s.build();
    await s.call("PostToolUse", "npm run build");
    expect(reason(await s.finish({ stop_hook_active: true }))).toMatch(/from your edits.*built/s);
  },
);

test("a deleted file outdates the build, and an edited test does not", async () => {
  const s = await openBuilt("node --test");
  await s.edit("test/built.test.js", testOf("renamed", ".."));
  expect(line(await s.finish())).toBe("overseer-mcp: passes: test.");
  rmSync(join(s.dir, "src/other.js"));
  expect(await s.check()).toMatchObject({ ok: null, tasks: [{ note: expect.stringContaining("src/other.js") }] });
});

test("a test of the source is told as ever, and one of the old build is not blamed", async () => {
  const s = await openBuilt("node --test", { "test/source.test.js": testOf("source", "../src") });
  await s.edit("test/built.test.js", testOf("built", "../dist").replace("price, 1", "price, 2"));
  await s.edit("src/index.js", "exports.price = 2;\n");
  const told = reason(await s.finish());
  expect(told).toContain('in test "source"');
  expect(told).not.toContain("built");
});

test("a build that is made during the tests has them run again", async () => {
  const rebuilds = `${testOf("built", "../dist")}require("../dist");\nrequire("node:fs").cpSync("src", "dist", { recursive: true });\n`;
  const s = await openBuilt("node --test", { "test/built.test.js": rebuilds });
  write(s.dir, { "src/index.js": "exports.price = 2;\n" });
  expect((await s.check()).ok).toBe(false);
});

test.each([
  ["data", { "src/rates.json": "{}" }],
  ["a test that is built too", { "src/a.test.js": "// Changed.\n" }],
  [
    "source, whatever a type checker then writes",
    { "src/index.js": "", "dist/index.d.ts": "", "dist/.tsbuildinfo": "" },
  ],
])("an edit of %s outdates the build", async (_, files) => {
  const s = await openBuilt("node --test test/built.test.js", { "src/a.test.js": "" });
  write(s.dir, files);
  expect(await s.check()).toMatchObject({ ok: null, tasks: [{ note: expect.stringContaining("older than") }] });
});

test("a compiler's error that stops the tests is told at once", async () => {
  const complains = "if grep -q BAD src/index.js; then echo 'src/index.js(1,1): error TS2304: No BAD.'; exit 2; fi";
  const s = await openBuilt("sh types.sh && node --test", { "types.sh": complains });
  await s.edit("src/index.js", "BAD\n");
  expect(reason(await s.finish())).toContain("TS2304");
});

test("after the user has built between turns, the next finish checks the edits", async () => {
  const s = await openBuilt("node --test");
  await s.edit("src/index.js", "exports.price = 2;\n");
  expect(reason(await s.finish())).toMatch(OLD);
  expect(line(await s.finish({ stop_hook_active: true }))).toContain("not checked");
  await s.build();
  await s.prompt();
  expect(reason(await s.finish())).toContain('in test "built"');
});

/** The types of the build are checked by one check, and another makes it, slowly. */
async function openTyped(build: string) {
  const s = await openRepository({
    ".gitignore": "dist*\n",
    "package.json": manifest({ scripts: { build, test: "npm run build && node --test test/built.test.js" } }),
    "src/index.js": "exports.price = 1;\n",
    "src/index.d.ts": "export const price: number;\n",
    "test/built.test.js": testOf("built", "../dist"),
    "test/types.ts": 'import { price } from "../dist/index.js";\nexport const total: number = price;\n',
    "test/tsconfig.json": '{"compilerOptions": {"noEmit": true, "types": [], "lib": ["es5"]}, "files": ["types.ts"]}',
  });
  const addTests = (when: string) => s.shell("checks", "add", "test", "--when", when, "--", "npm", "test");
  const addTypes = () => s.shell("checks", "add", "types", "--when", "edit", "--", npmBin("tsc"), "-p", "test");
  return { ...s, ...agent(s, "one", { flags: ["--wait", "80"] }), addTypes, addTests };
}

test.each(["edit", "finish"])(
  "a check that imports a build runs after the one that makes it at each %s",
  async (when) => {
    const s = await openTyped("rm -rf dist && sleep 1 && cp -R src dist");
    expect((await s.addTypes()).stdout).toMatch(
      /on, has no verdict.* build in "dist", which is missing\. Build it with `npm run build`/,
    );
    expect((await s.addTests(when)).code).toBe(0);
    expect((await s.check()).ok).toBe(true);
    await s.edit("src/index.js", "// The price.\nexports.price = 1;\n");
    expect(line(await s.finish())).toBe("overseer-mcp: passes: types, test.");
    write(s.dir, { "src/index.d.ts": "export const price: string;\n" });
    await s.edit("src/index.js", "exports.price = 1;\n");
    expect(reason(await s.finish())).toContain("TS2322");
  },
);

test("a check whose build is made in the background goes on with that, and nobody is told to build", async () => {
  const s = await openTyped("while [ -e dist.hold ]; do sleep 0.05; done; rm -rf dist && cp -R src dist");
  await s.addTests("finish");
  recordTime(s, 600_000, "test/built.test.js");
  await s.addTypes();
  write(s.dir, { "dist.hold": "", "src/index.d.ts": "export const price: string;\n" });
  await s.edit("src/index.js", "// The price.\nexports.price = 1;\n");
  const late = agent(s, "one", { flags: ["--late"] }).finish();
  expect(line(await s.finish())).toMatch(/^overseer-mcp: running: test.*, types\.$/);
  rmSync(join(s.dir, "dist.hold"));
  expect(await late).toMatchObject({ code: 2, stderr: expect.stringContaining("TS2322") });
});

test("a pass stands if the build is missing, or if only a test's compiled copy imports it", async () => {
  const optional = `${testOf("source", "../src")}try { require("../dist"); } catch {}\n`;
  const s = await openBuilt("node --test test/built.test.js", { "test/built.test.js": optional });
  rmSync(join(s.dir, "dist"), { recursive: true });
  write(s.dir, { "src/other.js": "// Changed.\n" });
  expect((await s.check()).ok).toBe(true);
  const copied = await openBuilt("node --test src/a.test.js dist/a.test.js", {
    "src/a.test.js": testOf("a", "./index.js"),
  });
  write(copied.dir, { "src/other.js": "// Changed.\n" });
  expect((await copied.check()).ok).toBe(true);
});
