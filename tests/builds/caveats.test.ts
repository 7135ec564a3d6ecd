import { expect, test } from "bun:test";
import { verdict } from "../support/edits.ts";
import { openShared } from "../support/hosts.ts";
import { standingAfter } from "../support/transcript.ts";

const noted = (ok, words) => ({ ok, note: expect.stringContaining(words) });
const watching = (count) => `Watching ${count} directories. Use Ctrl-c to to stop a run or exit.`;
const goRun = (part, result = "DONE 1 tests in 1.1s") => `Running tests in ${part}\n${result}`;
const GO_FAILED = "DONE 1 tests, 1 failure in 1.1s";

test.each([
  ["one package of several", "gotestsum --watch", [watching(2), goRun("./a")], noted(null, "Only ./a ran")],
  ["the only package", "gotestsum --watch", [watching(1), goRun("./.")], { ok: true, note: "" }],
  ["every package, by its flag", "gotestsum --watch --packages ./...", [watching(2), goRun("./a")], { ok: true }],
  [
    "every package, by its key",
    "gotestsum --watch",
    [watching(2), goRun("./b", GO_FAILED), goRun("./...")],
    { ok: true },
  ],
  [
    "a failure elsewhere",
    "gotestsum --watch",
    [watching(2), goRun("./b", GO_FAILED), goRun("./a")],
    { ok: false, note: "" },
  ],
  [
    "a watcher's run with no tests",
    "watchexec go test",
    ["[Running: go test]\nok  \tex.com/a\t0.007s [no tests to run]\n[Command was successful]"],
    noted(null, "No test ran"),
  ],
  ["a server that has started", "node app.js", ["listening on 3000"], noted(true, "only that the server has started")],
  [
    "one under a watcher",
    "node --watch app.js",
    ["listening on 3000"],
    noted(true, "only that the server has started"),
  ],
  ["a script that has ended", "node --watch app.js", ["Completed running 'app.js'"], { ok: true, note: "" }],
])("what a pass leaves open: %s", (_, command, steps, wanted) => {
  expect(standingAfter(command, steps)).toMatchObject(wanted);
});

test.each([
  ["node --watch app.js", [], "node-watch"],
  ["sh -c tsc && PORT=1 node --env-file=.env --watch-path=src app.js", [], "node-watch"],
  ["npm run dev", ["> app@1.0.0 dev\n> node --watch app.js"], "node-watch"],
  ["npx tsx watch app.ts", [], "tsx"],
  ["node --watch --test", [], undefined],
  ["node node_modules/.bin/jest --watch", [], undefined],
  ["node build.js --watch", [], undefined],
  ["sh -c tsc -w & node --watch app.js", [], undefined],
])("%s is known before it names itself, or not at all", (command, steps, preset) => {
  expect(standingAfter(command, steps).preset).toBe(preset);
});

test("a command that found no tests is null, unless something else made it fail", async () => {
  const s = await openShared();
  for (const [script, wanted] of [
    ["echo 'ok  ex.com/a 0.007s [no tests to run]'", noted(null, "No test ran")],
    ["echo 'no tests ran in 0.01s'; exit 5", noted(null, "No test ran")],
    ["echo '?   ex.com/a [no test files]'; exit 1", { ok: false }],
  ]) {
    await s.sh(script, { timeout_ms: 30_000 });
    expect(await verdict(s)).toMatchObject(wanted);
  }
});
