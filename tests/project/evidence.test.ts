import { expect, test } from "bun:test";
import { commit } from "../support/repository.ts";
import { cli, npmBin, project, start, write } from "../support/system.ts";
import { type Files, lines, pkg, suggested } from "./support.ts";

const json = JSON.stringify;
const ci = (...steps: (string | object)[]): Files => ({
  ".github/workflows/ci.yml": `on: [push]\njobs: ${json({ a: { steps: steps.map((run) => (typeof run === "string" ? { run } : run)) } })}`,
});
const SUITES = "unit-test:\n\tgo test -short ./...\ne2e:\n\tgo test ./e2e\ntest: unit-test e2e\n";
const INTEGRATION = {
  "package.json": pkg({ test: "run-s test:*", "test:unit": "jest a", "test:integration": "jest b" }),
};

test.each<[string, Files, string[]]>([
  ["one route, and no end-to-end suite", { justfile: SUITES, Makefile: SUITES }, ["test: just unit-test"]],
  ["integration tests", INTEGRATION, ["test: npm run test"]],
  [
    "integration tests that AGENTS.md sets apart",
    { ...INTEGRATION, "AGENTS.md": "Run\n```sh\n$ npm run test:unit\n```" },
    ["test: npm run test:unit"],
  ],
  [
    "tests under a name that only CI tells",
    { "package.json": pkg({ verify: "vitest run", bench: "vitest run b" }), ...ci("npm run bench", "npm run verify") },
    ["test: npm run verify"],
  ],
  ["a runner that only CI starts", { "package.json": "{}", ...ci("node --test lib") }, ["test: node --test lib"]],
  [
    "the format check that CI enforces",
    {
      "package.json": pkg({ lint: "eslint .", fmt: "prettier -w .", style: "prettier --check ." }),
      ...ci("npm run fmt", "npm run lint && npm run style"),
    },
    ["lint: npm run lint", "format: npm run style"],
  ],
  [
    "CI's own arguments, without its format of output",
    {
      "api/pyproject.toml": "[tool.mypy]\n[tool.ruff]",
      "api/uv.lock": "",
      ...ci({ run: "uv run mypy -p api\nruff check --output-format github src", "working-directory": "api" }),
    },
    ["api:types: uv run --no-sync mypy -p api (api)", "api:lint: uv run --no-sync ruff check src (api)"],
  ],
  [
    "the values that a workflow gives its variables, and the action of a linter",
    {
      "pyproject.toml": "",
      "go.mod": "",
      ".github/workflows/ci.yml": json({
        on: "push",
        env: { FLAGS: "--strict" },
        jobs: {
          a: {
            strategy: { matrix: { dir: ["app", "docs"] } },
            steps: [
              { run: "mypy ${{ env.FLAGS }} ${{ matrix.dir }}\nflake8 --exit-zero" },
              { uses: "golangci/golangci-lint-action@v9" },
            ],
          },
        },
      }),
    },
    [
      "types: mypy --strict app",
      "types-go: go build -o /dev/null ./...",
      "lint: golangci-lint run",
      "lint-vet: go vet ./...",
      "test: go test ./...",
    ],
  ],
  [
    "nothing that CI does not enforce, or that needs its variables",
    {
      "pyproject.toml": "",
      ...ci("mypy ${{ matrix.dir }}", "flake8 || true", { run: "black --check .", "continue-on-error": true }),
    },
    [],
  ],
  [
    "the projects of vitest that need no browser",
    {
      "package.json": pkg({ test: "vitest", "test:unit": "vitest --project 'unit*'" }),
      "vitest.config.ts": "[{ name: 'unit-a' }, { name: 'ui', browser: { enabled: true } }]",
    },
    ["test: npm run test:unit"],
  ],
  [
    "the tsconfig that has the tests",
    {
      "tsconfig.json": json({ include: ["src"], exclude: ["**/*.test.ts"] }),
      "tsconfig.spec.json": json({ include: ["src"] }),
    },
    ["types: tsc --noEmit -p tsconfig.spec.json"],
  ],
  [
    "a tsconfig for the tests alone",
    { "tsconfig.json": json({ include: ["src"] }), "tsconfig.test.json": json({ include: ["test"] }) },
    ["types: tsc --noEmit", "types-test: tsc --noEmit -p tsconfig.test.json"],
  ],
  ...["", "members = ['a', 'b']\ndefault-members = ['a']"].map((members): [string, Files, string[]] => [
    `all of a Cargo workspace with ${json(members)}`,
    { "Cargo.toml": `[workspace]\n${members}` },
    ["types: cargo check --workspace", "test: cargo test --workspace --no-fail-fast"],
  ]),
])("a maintainer's pick: %s", async (_, files, expected) => {
  expect(await lines(files)).toEqual(expected);
});

async function checksIn(files: Files, env = {}): Promise<string> {
  const { stdout, stderr } = await cli(["checks"], { cwd: committed(files), env });
  return stdout + stderr;
}

function committed(files: Files): string {
  const dir = project(files);
  commit(dir);
  return dir;
}

test("a project without tests is named", async () => {
  const api = { "api/pyproject.toml": "[tool.mypy]" };
  expect(await checksIn(api)).toContain("No tests were found");
  expect(await checksIn({ ...api, "package.json": pkg({ test: "jest" }) })).toContain("found for Python in api.");
  expect(await checksIn({ ...api, "api/pytest.ini": "" })).not.toContain("No tests");
});

test.if(process.platform === "linux")("-race is not suggested without cgo", async () => {
  const text = await checksIn({ "go.mod": "", Makefile: "test:\n\tgo test -race ./...\n" }, { CGO_ENABLED: "0" });
  expect(text).toMatch(/test +go test \.\/\.\.\.\n.*make test needs cgo/s);
});

const options = { composite: true, outDir: "dist", types: [], lib: ["es5"] };
const member = (name: string, source: string, references: object[]): Files => ({
  [`${name}/package.json`]: "{}",
  [`${name}/tsconfig.json`]: json({ files: [], references: [{ path: "./tsconfig.lib.json" }] }),
  [`${name}/tsconfig.lib.json`]: json({ compilerOptions: options, include: ["*.ts"], references }),
  [`${name}/index.ts`]: source,
});
const REFERENCES = {
  "package.json": pkg({}, { workspaces: ["a", "b"] }),
  "tsconfig.json": json({ files: [], references: [{ path: "./a" }, { path: "./b" }] }),
  ...member("a", "export const a = 1;", []),
  ...member("b", 'import { a } from "../a/index";\nexport const b: number = a;', [{ path: "../a/tsconfig.lib.json" }]),
};

test.each<[string, Files]>([
  ["references between packages", { ...REFERENCES, ".gitignore": "dist\n" }],
  ["a composite project", { "tsconfig.json": json({ compilerOptions: options }), "a/index.ts": "" }],
])("the types check of %s passes, fails at an error, and leaves nothing for git to show", async (_, files) => {
  const dir = committed(files);
  const { suggestions } = await suggested(files);
  expect(suggestions).toHaveLength(1);
  const run = () => start([npmBin("tsc"), ...suggestions[0].cmd.slice(1)], { cwd: dir }).done;
  expect(await run()).toMatchObject({ code: 0 });
  expect((await start(["git", "status", "--porcelain"], { cwd: dir }).done).stdout).toBe("");
  write(dir, { "a/index.ts": 'export const a: number = "";' });
  expect((await run()).stdout).toContain("TS2322");
});

test("references whose outputs git would show give no check", async () => {
  const { suggestions, refused } = await suggested(REFERENCES);
  expect([suggestions, refused]).toEqual([[], [expect.stringContaining("writes files that git does not ignore")]]);
});
