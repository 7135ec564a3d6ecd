import { expect, test } from "bun:test";
import { type Files, lines, pkg, suggested } from "./support.ts";

const script = (test: string, more: Files = {}): Files => ({ "package.json": pkg({ test, ...more }) });
const FIX = { "x:a": "eslint --fix ." };

const REFUSED: Record<string, Files[]> = {
  "rewrites files": [
    ...[
      "prettier -w .",
      "npx jest -u",
      "cross-env A=1 biome check --write",
      "sh -c 'jest; gofmt -l -w .'",
      "uv run --with a black .",
      "cargo fmt",
      'test -z "$(go fmt ./...)"',
      "if true; then pnpm exec eslint . --fix; fi",
    ].map((source) => script(source)),
    ...[
      "npm run x:a",
      "yarn x:a",
      "run-s x:*",
      "concurrently -n a 'npm:x:*'",
      'conc "npm run x:a"',
      "pnpm run /^x:/",
      "node --run x:a",
    ].map((source) => script(source, FIX)),
    script("jest", { pretest: "prettier --write ." }),
    script("jest", { posttest: "npm run format -- -w", format: "prettier ." }),
    { "package.json": pkg({ test: "wireit" }, { wireit: { test: { command: "jest -u" } } }) },
    { ...script("./scripts/test.sh"), "scripts/test.sh": "#!/bin/bash\nfor f in *; do\n  sed -i s/a/b/ $f\ndone\n" },
    { ...script("ruff check"), "ruff.toml": "fix = true" },
    { ...script("make -C sub go ARGS=--fix"), "sub/Makefile": "go:\n\teslint $(ARGS)\n" },
    { Makefile: "include a.mk\ntest: fmt\n\t./t\n", "a.mk": "F := -w\nRUN = gofmt $(F)\nfmt:\n\t@$(RUN) \\\n\t  .\n" },
    { Makefile: "define tidy\nisort .\nendef\ntest:\n\t$(call tidy)\n" },
    { justfile: "flag := '--fix'\ntest: (tidy 'a')\n  ./t\ntidy a:\n  #!/usr/bin/env bash\n  ruff check {{flag}}\n" },
    { "pom.xml": "<goal>apply</goal>" },
  ],
  "wipes or migrates a database": [
    ...[
      "prisma migrate reset --force",
      "dotenv -e .env -- prisma db push",
      "dropdb app",
      "knex migrate:latest",
      "bundle exec rails db:test:prepare",
      "uv run python manage.py flush",
      "alembic upgrade head",
      `psql -c 'DROP SCHEMA public CASCADE'`,
      "rm -f prisma/dev.db",
      "tsx src/db/seed.ts",
    ].map((pretest) => script("jest", { pretest })),
    script("jest", { posttest: "npm run db:reset", "db:reset": "node tools/x.js" }),
  ],
  "fails on any uncommitted edit": [
    script("node gen.js && git diff --exit-code"),
    script('jest && test -z "$(git status --porcelain)"'),
  ],
  "throws an exit code away": [
    ...["jest || true", "eslint .; exit 0", "node --test | tap-spec", "node t.js | grep -v ok", "tsc; jest"].map(
      (source) => script(source),
    ),
    { Makefile: "test:\n\t-./t\n" },
    { Makefile: ".ONESHELL:\ntest:\n\t./t\n\techo done\n" },
  ],
  "deploys or publishes": [
    script("jest && npm publish"),
    script("jest && git push"),
    { Makefile: "test: deploy-staging\n\t./t\ndeploy-staging:\n\t./x\n" },
  ],
  "drives a browser": [
    ...[
      "playwright test",
      "dotenv -e .env -- cypress run",
      "ng test",
      "node env.js karma start",
      "vitest --browser=chromium",
    ].map((source) => script(source)),
    { ...script("vitest"), "vitest.config.ts": "export default { test: { browser: { enabled: true } } }" },
    { "pytest.ini": "", "requirements-dev.txt": "pytest-playwright" },
  ],
  "serves or watches": [
    "jest --watchAll",
    "vitest watch",
    "tsc -w",
    "next dev & jest",
    "nodemon -x mocha",
    "docker compose up -d && jest",
  ].map((source) => script(source)),
  "is not sure to check anything": [script('echo "Error: no test specified" && exit 1'), script("npm test")],
};

test.each(Object.entries(REFUSED).flatMap(([reason, all]) => all.map((files) => [reason, files] as const)))(
  "what %s is not suggested: %j",
  async (reason, files) => {
    const { suggestions, refused } = await suggested(files);
    expect(suggestions.filter(({ name }) => name === "test")).toEqual([]);
    expect(refused).toEqual([expect.stringContaining(reason)]);
  },
);

test.each([
  "vitest",
  "react-scripts test --watchAll=false",
  "jest -w 2",
  "mocha -u tdd",
  "eslint --fix-dry-run .",
  "black --check . && cargo fmt -- --check && gofmt -l .",
  "echo 'run with --fix' && jest",
  "jest || (echo failed; exit 1)",
  "cargo test --release",
  "node test/deploy.test.js",
  "node test/publish.js",
  "prisma generate && rm -f test.db && jest src/db/migrate.test.ts",
  "bash -o pipefail -c 'jest | tee log'",
])("%s only looks unfit", async (source) => {
  expect(await lines(script(source))).toEqual(["test: npm run test"]);
});

test.each<Files>([
  { Makefile: "SHELL := bash\n.SHELLFLAGS := -eu -o pipefail -c\ntest:\n\tpytest | tee log; echo done\n" },
  { justfile: 'set shell := ["bash", "-euo", "pipefail", "-c"]\ntest:\n  pytest | tee log\n' },
  { ...script("./t.sh"), "t.sh": "#!/bin/sh -e\njest\necho done\n" },
])("a shell's options keep the exit code: %j", async (files) => {
  expect(await suggested(files)).toMatchObject({ suggestions: [{ name: "test" }], refused: [] });
});
