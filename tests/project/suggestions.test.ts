import { expect, test } from "bun:test";
import { type Files, lines, pkg, suggested } from "./support.ts";

const json = JSON.stringify;
const TYPESCRIPT = { devDependencies: { typescript: "5" } };
const GO = ["types: go build -o /dev/null ./...", "lint: go vet ./...", "test: go test ./..."];
const MEMBERS = {
  "packages/a/package.json": pkg({ test: "vitest" }, { name: "@s/a" }),
  "packages/b/package.json": pkg({ test: "jest" }, { name: "@s/b" }),
};
const workspace = (scripts: Files): Files => ({
  "package.json": pkg(scripts, { workspaces: ["packages/*"] }),
  ...MEMBERS,
});

const CASES: [string, Files, string[]][] = [
  ["nothing", { "README.md": "" }, []],
  [
    "scripts, quick kinds first",
    {
      "package.json": pkg({ test: "vitest", lint: "eslint .", "type-check": "tsc --noEmit", build: "x" }),
      "yarn.lock": "",
    },
    ["types: yarn run type-check", "lint: yarn run lint", "test: yarn run test"],
  ],
  [
    "packageManager over a lock",
    { "package.json": pkg({ test: "x" }, { packageManager: "bun@1" }), "yarn.lock": "" },
    ["test: bun run test"],
  ],
  [
    "the next usual name, where the first is unfit",
    {
      "package.json": pkg({
        lint: "eslint --fix .",
        "lint:check": "eslint .",
        test: "jest --watch",
        "test:ci": "jest",
      }),
    },
    ["lint: npm run lint:check", "test: npm run test:ci"],
  ],
  [
    "tsc without a script",
    { "package.json": pkg({ types: "wrangler types" }, TYPESCRIPT), "tsconfig.json": "{}" },
    ["types: node_modules/.bin/tsc --noEmit"],
  ],
  [
    "no tsc beside a script that runs it",
    { "package.json": pkg({ lint: "vue-tsc && eslint" }), "tsconfig.json": "{}" },
    ["lint: npm run lint"],
  ],
  [
    "a tsconfig.json that only lists others, and a script that runs tsc on it",
    {
      "tsconfig.json": json({
        files: [],
        references: [{ path: "./tsconfig.app.json" }, { path: "./tsconfig.node.json" }],
      }),
      "tsconfig.app.json": json({ include: ["src"] }),
      "tsconfig.node.json": json({ include: ["vite.config.ts"] }),
      "package.json": pkg({ typecheck: "tsc --noEmit" }),
    },
    ["types: tsc --noEmit -p tsconfig.app.json", "types-node: tsc --noEmit -p tsconfig.node.json"],
  ],
  [
    "a workspace's base tsconfig.json",
    {
      "package.json": pkg({}, { workspaces: ["a"], ...TYPESCRIPT }),
      "tsconfig.json": "{}",
      "a/package.json": "{}",
      "a/tsconfig.json": "{}",
    },
    ["a:types: ../node_modules/.bin/tsc --noEmit (a)"],
  ],
  ["a workspace's members", workspace({}), ["a:test: npm run test (packages/a)", "b:test: npm run test (packages/b)"]],
  ...[
    "npm test --workspaces",
    "pnpm -r --if-present test",
    "pnpm --filter './packages/*' run test",
    "yarn workspaces foreach -A run test",
    "turbo run test -- --reporter dot",
    "nx run-many -t test",
    "lerna run test",
    "npm -w @s/a test && (cd packages/b && npm test)",
  ].map((test): [string, Files, string[]] => [
    `a root that runs its members by ${test}`,
    workspace({ test }),
    ["test: npm run test"],
  ]),
  ...["yarn workspace @s/a test", "vitest run"].map((test): [string, Files, string[]] => [
    `a root that reaches one member by ${test}`,
    workspace({ test }),
    ["test: npm run test", "b:test: npm run test (packages/b)"],
  ]),
  [
    "the fit members of a root that is not",
    { ...workspace({ test: "turbo test" }), "packages/b/package.json": pkg({ test: "playwright test" }) },
    ["a:test: npm run test (packages/a)"],
  ],
  [
    "deno",
    { "deno.jsonc": '{ "tasks": { "test": "deno run -A test.ts" } }' },
    ["types: deno check .", "lint: deno lint", "test: deno task test"],
  ],
  [
    "Python through uv",
    {
      "pyproject.toml":
        "[tool.ruff]\nfix = true\n[tool.mypy]\nfiles = ['a']\n[tool.pyright]\n[tool.pytest.ini_options]\n",
      "uv.lock": "",
    },
    [
      "types: uv run --no-sync mypy",
      "types-pyright: uv run --no-sync pyright",
      "lint: uv run --no-sync ruff check --no-fix",
      "test: uv run --no-sync pytest --continue-on-collection-errors",
    ],
  ],
  [
    "Python in a .venv",
    { "setup.cfg": "[mypy]\nstrict = True\n[tool:pytest]\nfiles = x\n", "ruff.toml": "", ".venv/bin/pytest": "" },
    ["types: .venv/bin/mypy .", "lint: ruff check --no-fix", "test: .venv/bin/pytest --continue-on-collection-errors"],
  ],
  [
    "unittest in a package of tests",
    { "setup.py": "", "tests/__init__.py": "", "tests/test_a.py": "import unittest\n" },
    ["test: python3 -m unittest"],
  ],
  [
    "unittest in a plain folder",
    { "pyproject.toml": "", ".venv/bin/python3": "", "test/test_a.py": "from unittest import TestCase\n" },
    ["test: .venv/bin/python3 -m unittest discover -s test"],
  ],
  [
    "unittest that make runs",
    { "setup.py": "", "tests/test_a.py": "import unittest\n", Makefile: "test:\n\tpython -m unittest -v\n" },
    ["test: make test"],
  ],
  [
    "pytest's tests inside a package, and mypy for that package alone",
    {
      "pyproject.toml": "[tool.mypy]",
      "requirements/test.txt": "pytest",
      "graph/__init__.py": "",
      "graph/paths/tests/test_a.py": "class TestA:\n    def test_a(self): ...",
      "examples/test_b.py": "def test_b(): ...",
    },
    ["types: mypy graph", "test: pytest --continue-on-collection-errors graph"],
  ],
  [
    "unittest's tests inside a package",
    { "setup.py": "", "src/a/__init__.py": "", "src/a/b_test.py": "import unittest" },
    ["test: python3 -m unittest discover -s src -p *_test.py"],
  ],
  [
    "Django",
    { "manage.py": "", "shop/__init__.py": "", "shop/tests.py": "class A(TestCase):\n    def test_a(self): ..." },
    ["migrations: python3 manage.py makemigrations --check --dry-run", "test: python3 manage.py test --noinput"],
  ],
  [
    "Django's tests that make runs",
    { "manage.py": "", "tests/test_a.py": "import unittest", Makefile: "test:\n\tcoverage run -m manage test\n" },
    ["migrations: python3 manage.py makemigrations --check --dry-run", "test: make test"],
  ],
  ["Python with no tool set up", { "pyproject.toml": "[project]\nname = 'a'\n" }, []],
  ["Go", { "go.mod": "module a" }, GO],
  [
    "a Cargo workspace",
    {
      "Cargo.toml": "[workspace]\nmembers = ['a']\n[workspace.lints.clippy]\nall = 'deny'",
      "a/Cargo.toml": "[package]",
    },
    ["types: cargo check --workspace", "lint: cargo clippy --workspace", "test: cargo test --workspace --no-fail-fast"],
  ],
  [
    "Maven with modules, beside Gradle",
    { "pom.xml": "<module>a</module>", mvnw: "", "a/pom.xml": "", "build.gradle": "" },
    ["test: ./mvnw --batch-mode test"],
  ],
  [
    "Gradle",
    { "settings.gradle.kts": "", gradlew: "", "app/build.gradle.kts": "" },
    ["test: ./gradlew test --console=plain --no-daemon"],
  ],
  [
    "make, without what only gathers, and without its parts",
    { Makefile: "check: lint test\nlint:\n\tcppcheck .\ntest: a\n\t./a\n", "lib/Makefile": "test:\n\t./b\n" },
    ["lint: make lint", "test: make test"],
  ],
  [
    "make that calls npm",
    { Makefile: "test:\n\t@npm test\n", "package.json": pkg({ test: "node t.js" }) },
    ["test: npm run test"],
  ],
  [
    "make's own way to run go",
    { Makefile: "GO ?= go\ntest:\n\t$(GO) test -v ./...\n", "go.mod": "" },
    [...GO.slice(0, 2), "test: make test"],
  ],
  [
    "just, without a recipe that needs an argument",
    {
      justfile: "lint file:\n  x {{file}}\ntest *args:\n  uv run {{ if a { 'b' } else { '' } }} pytest {{args}}\n",
      "pytest.ini": "",
    },
    ["test: just test"],
  ],
  [
    "projects in subfolders, and none in foreign ones",
    {
      ".gitignore": "/tmp/\n",
      "api/pytest.ini": "",
      "my web.ü/package.json": pkg({ test: "x" }),
      ...Object.fromEntries(
        ["tmp", "ci/a", "examples/a", "node_modules/a", "tests/fixtures/a", "sub", "a/b/c/d/e"].map((dir) => [
          `${dir}/go.mod`,
          "",
        ]),
      ),
      "sub/.git": "gitdir: x",
    },
    ["api:test: pytest --continue-on-collection-errors (api)", "my-web:test: npm run test (my web.ü)"],
  ],
  [
    "names that would be equal",
    { "a/app/pytest.ini": "", "b/app/pytest.ini": "", "b/app/package.json": pkg({ test: "x" }) },
    [
      "a-app:test: pytest --continue-on-collection-errors (a/app)",
      "b-app:test: npm run test (b/app)",
      "b-app:test-pytest: pytest --continue-on-collection-errors (b/app)",
    ],
  ],
];

test.each(CASES)("suggestions for %s", async (_, files, expected) => {
  expect(await lines(files)).toEqual(expected);
  const windows = Object.entries(files).map(([name, text]) => [name, `\ufeff${text.replaceAll("\n", "\r\n")}`]);
  expect(await lines(Object.fromEntries(windows))).toEqual(expected);
});

test.each<[string, Files, Record<string, string[] | undefined>]>([
  ["a test may read Markdown", { "go.mod": "" }, { types: ["*.md"], lint: undefined, test: undefined }],
  [
    "a test may read another language, and a type checker cannot",
    { "web/package.json": pkg({ typecheck: "tsc", test: "jest" }), "api/pyrightconfig.json": "{}" },
    { "api:types": ["*.md", "*.ts", "*.tsx", "*.js", "*.jsx"], "web:types": ["*.md", "*.py"], "web:test": undefined },
  ],
])("paths leave out what cannot matter: %s", async (_, files, excluded) => {
  const { suggestions } = await suggested(files);
  expect(suggestions.map(({ name, paths }) => [name, paths])).toEqual(
    Object.entries(excluded).map(([name, globs]) => [name, globs?.map((glob) => `:(exclude)${glob}`)]),
  );
});
