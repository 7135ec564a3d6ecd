import { expect, test } from "bun:test";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { suggestChecks } from "../../src/checks/suggestions.ts";
import { project } from "../support/system.ts";
import { lines, pkg, suggested } from "./support.ts";

const range = (count: number): number[] => [...Array(count).keys()];

test.each([
  ["package.json", '{\n  "secret": hunter2\n}', "not valid JSON (invalid symbol, line 2)"],
  ["package.json", "", "not valid JSON"],
  ["package.json", "null", "its content should be of type Object"],
  ["package.json", '{"scripts": "hunter2"}', "scripts should be of type Object"],
  ["package.json", " ".repeat(1024 * 1024 + 1), "over 1 MiB"],
  ["tsconfig.json", "{\n<<<<<<< HEAD\n}", "line 2"],
  ["deno.json", '{"tasks": {"test": 1}}', "tasks.test"],
  ["pnpm-workspace.yaml", "packages: [hunter2\n", "not valid YAML"],
  ["pyproject.toml", "[tool]\nsecret = hunter2", "not valid TOML (invalid value, line 2)"],
  ["Cargo.toml", "[package", "not valid TOML"],
  ["Makefile", `A := x\n${"A := $(A)$(A)\n".repeat(40)}`, "1 MiB"],
])("a broken %s is named, and costs no other check (%#)", async (file, text, cause) => {
  const { suggestions, problems } = await suggested({ [`web/${file}`]: text, "api/pytest.ini": "" });
  expect(suggestions.map(({ name }) => name)).toEqual(["api:test"]);
  expect(problems).toEqual([expect.stringContaining(cause)]);
  expect(problems[0]).toStartWith(`web/${file} cannot be read`);
  expect(problems[0]).not.toContain("hunter2");
});

test("a tsconfig.json may have comments and trailing commas, or be empty", async () => {
  for (const text of ['// a\n{ /* b */ "include": ["src/**/*",], }', ""]) {
    expect(await lines({ "tsconfig.json": text })).toEqual(["types: tsc --noEmit"]);
  }
});

test("a FIFO, a folder with a manifest's name and a circle of links are passed over", async () => {
  const dir = project({ "pytest.ini": "" });
  Bun.spawnSync(["mkfifo", join(dir, "Makefile")]);
  mkdirSync(join(dir, "package.json"));
  symlinkSync(".", join(dir, "again"));
  expect(await suggestChecks(dir)).toMatchObject({ suggestions: [{ name: "test" }], problems: [] });
});

test("past the limit of suggestions, the deepest are left out and named", async () => {
  const { suggestions, problems } = await suggested({
    "pytest.ini": "",
    ...Object.fromEntries(range(11).map((n) => [`m${n + 10}/go.mod`, ""])),
  });
  expect(suggestions).toHaveLength(32);
  expect(suggestions.map(({ name }) => name)).toContain("test");
  expect(problems).toEqual(["At most 32 checks are suggested. Left out: m20:lint, m20:test."]);
});

test("past the limit of folders, what was found near the top stays", async () => {
  const dir = project({ "pytest.ini": "", "web/package.json": pkg({ test: "x" }) });
  for (const n of range(2000)) mkdirSync(join(dir, "data", String(n)), { recursive: true });
  const { suggestions, problems } = await suggestChecks(dir);
  expect(suggestions.map(({ name }) => name)).toEqual(["test", "web:test"]);
  expect(problems).toEqual([expect.stringContaining("first 2000 folders")]);
});

test("scripts that cannot be followed to their end are not suggested", async () => {
  const { suggestions, refused } = await suggested({
    "package.json": pkg({ test: "jest; npm test -- again", lint: "eslint" }),
  });
  expect(suggestions.map(({ name }) => name)).toEqual(["lint"]);
  expect(refused).toEqual([expect.stringContaining("over 50 deep")]);
});

test("a glob that could take for ever is named, and not tried", async () => {
  const { problems } = await suggested({
    "package.json": pkg({}, { workspaces: [`${"*a".repeat(40)}b`] }),
    [`${"a".repeat(60)}/x`]: "",
  });
  expect(problems).toEqual([expect.stringContaining("over 4 wildcards")]);
});
