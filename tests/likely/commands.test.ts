import { expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { concerns, likelyParts, warmingPart } from "../../src/checks/likely/index.ts";
import { npmBin } from "../support/system.ts";
import { committed, run, scripts, shown } from "./clues.ts";

const partsOf = async (clues) => (await likelyParts(clues)).map(shown);
const SOURCES = { "src/a.ts": "export const a = 1;\n", "src/a.test.ts": 'import { a } from "./a.ts";\n' };
const EDIT = { "src/a.ts": "export const a = 2;\n" };

test("a test part leaves out what only looks, keeps what builds, and is never judged as the whole", async () => {
  const after = committed(SOURCES);
  const cases = [
    [{ test: "vitest run" }, ".: vitest run"],
    [{ test: "publint && X='a b' vitest run && attw" }, ".: env X='a b' vitest run"],
    [{ pretest: "npm run build", build: "tsc", test: "publint && vitest" }, ".: (tsc) && vitest"],
    [
      { test: "cross-env TZ=UTC npm run unit -- --bail 1", unit: "c8 --100 vitest" },
      ".: cross-env TZ=UTC vitest --bail 1",
    ],
    [{ test: "vitest && node check-coverage.js" }, ".: vitest"],
    [{ test: "export A=1 && publint && vitest" }, ".: npm run test"],
    [{ test: "export A=1 && c8 --100 vitest" }],
    [{ test: "vitest; nyc check-coverage" }],
    [{ test: "mkdir out && vitest && rm -r out" }],
  ];
  for (const [all, ...expected] of cases) {
    const clues = after("npm test", { ...EDIT, "package.json": scripts(all) }, { edited: ["src/a.ts"] });
    expect([all, ...(await partsOf(clues))]).toEqual([all, ...expected]);
  }
  const reading = { "src/a.ts": "process.env.npm_package_version;", "package.json": scripts({ test: "vitest" }) };
  expect(await partsOf(after("npm test", reading))).toEqual([".: npm test"]);
  const wired = scripts({ test: "wireit" }, { wireit: { test: { command: "vitest" } } });
  expect(await partsOf(after("npm test", { ...EDIT, "package.json": wired }))).toEqual([]);
});

test("a make target is followed only where its text tells all, and a stamp gets no part", async () => {
  const after = committed({ "a.py": "", "test_a.py": "" });
  const cases = [
    [
      "test: lint\n\tuv run pytest -q\nlint:\n\t@ruff check\n",
      ".: uv run pytest -q",
      ".: ruff check --force-exclude a.py",
    ],
    ["export A=1\ntest: lint\n\tpytest\nlint:\n\truff check\n", ".: make test"],
    ["test: .tested\n.tested: a.py\n\tpytest > $@\n"],
    ["export A=1\ntest: a.py\n\tpytest\n\ttouch test\n"],
  ];
  for (const [Makefile, ...expected] of cases) {
    const clues = after("make test", { Makefile }, { edited: ["a.py"] });
    expect([Makefile, ...(await partsOf(clues))]).toEqual([Makefile, ...expected]);
  }
});

test("a linter gets only the edited files that its command covers", async () => {
  const after = committed({
    "go.mod": "module m\n",
    ".flake8": "[flake8]\nexclude =\n  generated,\n",
    "eslint.config.js": "",
    "node_modules/eslint/package.json": '{ "version": "9.1.0" }',
  });
  const cases = [
    [
      "eslint --max-warnings 0 src",
      ["src/a.ts", "b.ts", "src/x.md"],
      "eslint --max-warnings 0 --no-warn-ignored src/a.ts",
    ],
    ["eslint src/**/*.ts", ["src/a/b.ts", "src/a/b/c.ts"], "eslint --no-warn-ignored src/a/b.ts"],
    ["eslint --unheard-of src lib", ["lib/a.ts"]],
    ["eslint src || true", ["src/a.ts"]],
    ["prettier -c '**/*.md' '!docs/**'", ["it's.md", "docs/a.md"], "prettier -c --ignore-unknown 'it'\\''s.md'"],
    ["flake8", ["a.py", "generated/b.py"], "flake8 a.py"],
    ["go build ./...", ["cmd/main.go", "testdata/a.go", "win/a_windows.go"], "go build -o /dev/null ./cmd"],
    ["go vet ./cmd/...", ["other/a.go"]],
  ];
  for (const [line, files, ...expected] of cases) {
    const clues = after(["sh", "-c", line], Object.fromEntries(files.map((file) => [file, ""])));
    expect([line, ...(await partsOf(clues))]).toEqual([line, ...expected.map((one) => `.: ${one}`)]);
  }
});

test("biome finds in the edited files what the whole finds, and passes over an ignored one", async () => {
  const after = committed({ "biome.json": '{ "files": { "includes": ["**", "!made.js"] } }', "old.js": "debugger;\n" });
  const command = [npmBin("biome"), "lint", "--reporter=github"];
  const ignored = after(command, { "made.js": "debugger;\n" });
  expect(run(ignored, (await likelyParts(ignored))[0]).status).toBe(0);
  const clues = after(command, { "new.js": "debugger;\n" });
  const errors = (part) => run(clues, part).output.match(/^::error.*/gm);
  const whole = errors(clues.check);
  expect(whole).toHaveLength(2);
  expect(errors((await likelyParts(clues))[0])).toEqual(whole.filter((line) => line.includes("new.js")));
});

test("tsc starts from a state outside the checkout, and words its errors as the whole does", async () => {
  const after = committed({
    "tsconfig.json": '{ "compilerOptions": { "types": [], "lib": ["es5"] } }',
    "a.ts": "export const a = 1;\n",
    "b.ts": 'import { a } from "./a";\nexport const b: number = a;\n',
  });
  const before = after([npmBin("tsc"), "--noEmit"]);
  expect(run(before, warmingPart(before)).status).toBe(0);
  expect(readdirSync(before.cache)).toHaveLength(1);
  const clues = after(before.check.cmd, { "a.ts": 'export const a = "1";\n' });
  const { output } = run(clues, (await likelyParts(clues))[0]);
  expect(output).toContain("b.ts(2,14): error TS2322");
  expect(output).toBe(run(clues, clues.check).output);
  expect(readdirSync(clues.cache)).toHaveLength(1);
  expect(after(before.check.cmd).files).toEqual(before.files);
  expect(existsSync(join(clues.home, "a.js"))).toBe(false);
});

const member = (name, dependencies = {}) => ({
  [`${name}/package.json`]: scripts({ build: "tsup", types: "svelte-check", test: "vitest" }, { name, dependencies }),
  [`${name}/src/index.ts`]: Object.keys(dependencies)
    .map((one) => `import "${one}";\n`)
    .join(""),
  [`${name}/src/index.test.ts`]: 'import "./index.ts";\n',
});
const MONOREPO = {
  "package.json": JSON.stringify({ workspaces: ["*"] }),
  "turbo.json": JSON.stringify({ tasks: { test: { dependsOn: ["^build"] }, build: {} } }),
  ...member("app", { core: "*" }),
  ...member("core"),
  ...member("other"),
};

test("a monorepo runs the edited package, then its dependents, and no other", async () => {
  const after = committed(MONOREPO);
  const edit = { "core/src/index.ts": "export const changed = 1;\n" };
  const partsFor = (command) => partsOf(after(command, edit, { wholeMs: 15_000 }));
  expect(await partsFor("pnpm -r types")).toEqual(["core: svelte-check", "app: svelte-check"]);
  expect(await partsFor("npm test --workspaces")).toEqual(["core: vitest", "app: vitest"]);
  expect(await partsFor("nx run-many -t test")).toEqual(["core: vitest", "app: vitest"]);
  expect(await partsFor("turbo run test")).toEqual([
    "core: vitest",
    "app: (cd './..' && turbo run build '--filter=app^...' --output-logs=errors-only) && vitest",
  ]);
  expect(await partsFor("turbo run test --filter=[main]")).toEqual([]);
});

test("an edit concerns a check unless its language, its package or its being prose says otherwise", () => {
  const after = committed({ ...MONOREPO, "app/src/docs.test.ts": 'read("GUIDE.md");\n' });
  const cases = [
    ["eslint src", ".", "README.md", false],
    ["eslint src", ".", "tool.py", false],
    ["eslint src", ".", "eslint.config.js", true],
    ["prettier --check .", ".", "README.md", true],
    ["./unknown", ".", "README.md", true],
    ["npm test", "app", "README.md", false],
    ["npm test", "app", "GUIDE.md", true],
    ["npm test", "app", "other/src/index.ts", false],
    ["npm test", "app", "core/src/index.ts", true],
    ["npm test", "app", "tsconfig.json", true],
  ];
  for (const [command, dir, file, expected] of cases) {
    expect([command, file, concerns(after(command, {}, { dir, edited: [file] }))]).toEqual([command, file, expected]);
  }
});
