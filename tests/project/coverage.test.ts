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
