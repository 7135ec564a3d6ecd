import { expect, test } from "bun:test";
import { coversFile } from "../../src/project/commands/coverage.ts";
import { stepsOf } from "../../src/project/commands/steps.ts";
import { Tree } from "../../src/project/folder.ts";
import { project } from "../support/system.ts";
import { pkg } from "./support.ts";

const FILES = {
  "package.json": pkg({}, { workspaces: ["apps/*", "packages/*"] }),
  "tsconfig.json": '{ "include": ["scripts"] }',
  "scripts/a.ts": "",
  "apps/a/package.json": pkg({}, { name: "a", dependencies: { "@s/ui": "*" } }),
  "apps/a/tsconfig.json": '{ "extends": "../../tsconfig.json", "include": ["src"] }',
  "apps/b/package.json": pkg({}, { name: "b" }),
  "apps/b/tsconfig.json": '{ "files": [] }',
  "packages/ui/package.json": pkg({}, { name: "@s/ui", dependencies: { util: "*" } }),
  "packages/util/package.json": pkg({}, { name: "util" }),
  "api/go.mod": "replace example.com/lib => ../lib",
  "api/plugin/go.mod": "",
  "lib/go.mod": "",
};

test.each<[string, string, string, boolean]>([
  ["node --test", ".", "tool.py", false],
  ["node --test", ".", "gone/a.js", true],
  ["node --test", ".", "data.json", true],
  ["./run-tests", ".", "tool.py", true],
  ["codespell", ".", "tool.py", false],
  ["tsc --noEmit", "apps/a", "apps/a/src/x.ts", true],
  ["tsc --noEmit", "apps/a", "apps/b/x.ts", false],
  ["tsc --noEmit", "apps/a", "packages/util/x.ts", true],
  ["tsc --noEmit", "apps/b", "apps/b/x.ts", false],
  ["tsc --noEmit", ".", "apps/b/x.ts", false],
  ["tsc --noEmit", "apps/a", "apps/a/tools/x.ts", false],
  ["tsc --noEmit", ".", "scripts/deep/x.ts", true],
  ["mypy scripts", ".", "tool.py", false],
  ["mypy scripts tool.py", ".", "tool.py", true],
  ["pytest scripts", ".", "tool.py", true],
  ["node t.js", "apps/a", "apps/b/x.ts", false],
  ["eslint .", ".", "apps/b/x.ts", true],
  ["eslint apps/a", ".", "apps/b/x.ts", false],
  ["go test ./...", "api", "lib/x.go", true],
  ["go test ./...", "api", "api/plugin/x.go", false],
  ["go test ./...", "lib", "api/x.go", false],
])("`%s` in %s covers %s: %p", (command, dir, file, covers) => {
  const { top } = new Tree(project(FILES));
  expect(coversFile(stepsOf(command.split(" "), top.at(dir) ?? top), file)).toBe(covers);
});

const [ELSEWHERE, HERE] = ["plan9", process.platform];

test.each<[string, string, string, boolean]>([
  ["go test ./...", `a_${ELSEWHERE}.go`, "", false],
  ["go test ./...", `a_${ELSEWHERE}_test.go`, "", false],
  ["go test ./...", `a_${HERE}.go`, "", true],
  ["go test ./...", `a_${HERE}_s390x.go`, "", false],
  ["go test ./...", `${ELSEWHERE}.go`, "", true],
  ["go test ./...", `testdata/a_${ELSEWHERE}.go`, "", true],
  ["go test ./...", "a.go", "//go:build integration", false],
  ["go test ./...", "a.go", "// Copyright.\r\n\r\n//go:build ignore\r", false],
  ["go test ./...", "a.go", "package a\n//go:build ignore", true],
  ["go test ./...", "a.go", `//go:build ${ELSEWHERE} || unix && !purego`, true],
  ["go test ./...", "a.go", `//go:build (${ELSEWHERE} || unix) && purego`, false],
  ["go test ./...", "a.go", "//go:build !cgo || !go1.21", true],
  ["go test ./...", "a.go", "//go:build race", false],
  ["go test -race ./...", "a.go", "//go:build race", true],
  ["go test -tags=slow,integration ./...", "a.go", "//go:build integration", true],
  ["go vet -tags integration ./...", "a.go", "//go:build !integration", false],
  ["go test -tags $TAGS ./...", "a.go", "//go:build integration", true],
  [`env GOOS=${ELSEWHERE} go vet ./...`, `a_${ELSEWHERE}.go`, "", true],
  ["make cross", `a_${ELSEWHERE}.go`, "", true],
  ["golangci-lint run", "a.go", "//go:build integration", true],
  ["go build ./...", "a_test.go", "", false],
  ["go vet ./...", "a_test.go", "", true],
])("`%s` covers the Go file %s that begins with %j: %p", (command, file, head, covers) => {
  const { top } = new Tree(
    project({
      "go.mod": "",
      Makefile: `cross:\n\tGOOS=${ELSEWHERE} go vet ./...\n`,
      ".golangci.yml": "run:\n  build-tags: [integration]\n",
      [file]: `${head}\n\npackage a\n`,
    }),
  );
  expect(coversFile(stepsOf(command.split(" "), top), file)).toBe(covers);
});

const CRATE = {
  "Cargo.toml": '[[bin]]\npath = "src/tool.rs"\n',
  "src/lib.rs": 'pub mod a;\nmod r#type;\n// mod old;\n#[path = "x/other.rs"]\nmod renamed;\nmod tests;\nmod many;\n',
  "src/a.rs": "pub(crate) mod b;\n",
  "src/many/mod.rs": 'automod::dir!("src/many");\n',
  "src/lost/mod.rs": "mod inner;\n",
  "src/x/mod.rs": "",
};

test.each<[string, boolean]>([
  ["src/lib.rs", true],
  ["src/a.rs", true],
  ["src/a/b.rs", true],
  ["src/type.rs", true],
  ["src/tool.rs", true],
  ["src/x/other.rs", true],
  ["src/many/any.rs", true],
  ["src/bin/one.rs", true],
  ["src/bin/two/main.rs", true],
  ["tests/new.rs", true],
  ["src/new.rs", false],
  ["src/old.rs", false],
  ["src/a/tests.rs", false],
  ["src/lost/mod.rs", false],
  ["src/lost/inner.rs", false],
])("Cargo builds %s: %p", (file, covers) => {
  const { top } = new Tree(project({ [file]: "", ...CRATE }));
  expect(coversFile(stepsOf(["cargo", "test"], top), file)).toBe(covers);
});
