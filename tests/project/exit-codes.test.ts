import { expect, test } from "bun:test";
import { stepsOf } from "../../src/project/commands/steps.ts";
import { Tree } from "../../src/project/folder.ts";
import { project } from "../support/system.ts";

// `false` stands for a failing check, and `true` for any other command.
test.each([
  "false; true",
  "true; false",
  "false && true",
  "false && true; true",
  "set -e; false; true",
  "set -e; set +e; false; true",
  "set -e; false && true; true",
  "set -e; true && false; true",
  "false | cat",
  "set -o pipefail; false | cat",
  "set -euo pipefail; false | cat; true",
  'false | cat; exit "${PIPESTATUS[0]}"',
  "false || true",
  "false || echo failed",
  "false || exit 0",
  "false || exit 1; true",
  "false || { echo failed; exit 1; }; true",
  "false || code=1; true; exit $code",
  "false && true || true",
  "false; code=$?; true; exit $code",
  "false; echo $?",
  "false; exit",
  "false; exit 0",
  "false & wait",
  "false & wait $!",
  "(false; true) && true",
  "set -e; (false); true",
  "{ false; } > /dev/null",
  "if false; then echo well; fi",
  "if ! false; then exit 1; fi; true",
  "if true; then false; fi",
  "if true; then false; fi; true",
  "set -e; for a in 1 2; do false; done",
  "for a in 1 2; do false || exit 1; done; true",
  "run() { false; }; run",
  "exec false; true",
  "bash -ec 'false; true'",
  "bash -c false; true",
])("a step counts if the real shell fails with it: %s", (source) => {
  const step = stepsOf(["bash", "-c", source], new Tree(project({})).top).find(({ words }) => words[0] === "false");
  const fails = Bun.spawnSync(["bash", "-c", source]).exitCode !== 0;
  expect(step).toMatchObject({ counts: fails, muted: !fails });
});
