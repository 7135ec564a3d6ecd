// `check` as the documented pre-commit hook, under real commits.

import { expect, test } from "bun:test";
import { BINARY } from "../../scripts/toolbox.ts";
import { openRepository } from "../support/repository.ts";
import { script, start } from "../support/system.ts";

const FILES = {
  "package.json": "{}",
  "src/a.js": "exports.a = 1;\n",
  "src/a.test.js": 'require("node:test")("a", () => require("node:assert").equal(require("./a.js").a, 1));\n',
  "src/NOTES.md": "",
  "tool.py": "",
};
const AUTHOR = { GIT_AUTHOR_NAME: "t", GIT_COMMITTER_NAME: "t", EMAIL: "t@example.invalid" };
const write = (file, text) => `echo '${text}' > ${file}`;
const BROKEN = write("src/a.js", "exports.a = 2;");
const FINE = write("src/a.js", "exports.a = 1; // fine");

async function commitAfter(steps) {
  const s = await openRepository(FILES);
  await s.shell("checks", "add", "test", "--path", "src", "--", "node", "--test");
  script(s.dir, ".git/hooks/pre-commit", `#!/bin/sh\nexec ${BINARY} check --host shared`);
  return start(["sh", "-ec", steps.join("; ")], { cwd: s.dir, env: AUTHOR }).done;
}

test.each([
  ["a bug that is fixed only in the working tree", [BROKEN, "git add .", FINE, "git commit -m a"], "src/a.js"],
  [
    "a module that is not tracked",
    [write("src/b.js", "exports.a = 1;"), write("src/a.js", 'module.exports = require("./b");'), "git commit -am a"],
    "src/b.js",
  ],
  [
    "data that is not tracked",
    [
      write("src/one.txt", "1"),
      write("src/a.js", 'exports.a = +require("fs").readFileSync("src/one.txt");'),
      "git commit -am a",
    ],
    "src/one.txt",
  ],
  [
    "a staged file that it leaves out",
    [FINE, write("tool.py", "1"), "git add .", "git commit -m a tool.py"],
    "src/a.js",
  ],
])("a commit is refused for %s", async (_, steps, file) => {
  const { code, stderr } = await commitAfter(steps);
  expect([code, stderr]).toEqual([1, expect.stringMatching(new RegExp(`not checked.*"${file}".*git add.*git stash`))]);
});

test("a commit of a bug is refused with the error", async () => {
  const { code, stderr } = await commitAfter([BROKEN, "git commit -am a"]);
  expect([code, stderr]).toEqual([1, expect.stringContaining("src/a.test.js:1")]);
});

test.each([
  ["with -a", [FINE, "git commit -am a"]],
  ["of a file outside all paths", [write("tool.py", "1"), "git commit -am a"]],
  [
    "beside notes, and a file outside all paths, that are not staged",
    [
      FINE,
      "git add .",
      ...["src/NOTES.md", "src/todo.txt", "tool.py"].map((file) => write(file, "1")),
      "git commit -m a",
    ],
  ],
  ["after the cure", [FINE, "git add .", BROKEN, "git stash --keep-index --include-untracked", "git commit -m a"]],
])("a sound commit %s goes through", async (_, steps) => {
  expect(await commitAfter(steps)).toMatchObject({ code: 0 });
});
