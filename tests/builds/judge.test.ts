import { expect, test } from "bun:test";
import { GENERAL, makeRules } from "../../src/builds/parse/rules.ts";
import { judge } from "../../src/builds/verdict/judge.ts";
import { judgeStanding } from "../../src/builds/verdict/standing.ts";

// All times count from the edit.
const EDIT = 100_000;
const DEADLINE = 30_000;
const build = (ok, from, to, more = {}) => ({
  ok,
  version: 1,
  start: "line",
  startedAt: EDIT + from,
  completedAt: EDIT + to,
  lastOutputAt: EDIT + to,
  ended: true,
  ...more,
});
const tsc = (...builds) => [{ rules: makeRules({ preset: "tsc" }), builds, trusted: true }];
const unknown = (...builds) => [{ rules: GENERAL, builds }];
const PASS = tsc(build(true, 100, 200));
const OLD = tsc(build(true, -900, -800));
const BURST = unknown(build(true, 100, 200, { start: "output", ended: false }));
const UNTRUSTED = [{ ...PASS[0], trusted: false }];
const exit = (code, at = 300) => ({ code, time: EDIT + at });
const run = (ok, from, to) => ({ strands: [], wholeRun: build(ok, from, to), exit: exit(ok ? 0 : 1, to) });
const idle = (more = {}) => ({ isIdle: true, ...more });
const BUSY = { isIdle: false };

function ruling(evidence, now, inquiry = {}) {
  const question = { editAt: EDIT, afterVersion: 0, askedAt: EDIT, deadline: EDIT + DEADLINE, ...inquiry };
  const found = judge(evidence, question, EDIT + now);
  return found.state === "verdict" ? found.ok : found.state === "wait" ? found.until - EDIT : found.state;
}

// The evidence, the time, and the verdict, the time at which to ask again, or another ruling.
test.each([
  ["a pass waits for its time", { strands: PASS }, 300, 450],
  ["and holds then", { strands: PASS }, 450, true],
  ["unread output comes first", { strands: PASS, isBehind: true }, 450, DEADLINE],
  ["a non-zero exit after a pass fails", { strands: PASS, exit: exit(2) }, 300, false],
  ["a clean exit leaves it", { strands: PASS, exit: exit(0) }, 300, true],
  ["an exit with no build after the edit", { strands: OLD, exit: exit(1) }, 300, "exited"],
  ["an exit in the middle of a build", { strands: BURST, exit: exit(0) }, 300, "exited"],
  ["no reaction", { strands: OLD }, 5000, DEADLINE],
  ["no reaction when the time is up", { strands: OLD }, DEADLINE, "timeout"],
  ["a pass that may be one step needs a look", { strands: UNTRUSTED }, 450, "look"],
  ["it holds in an idle tree", { strands: UNTRUSTED, tree: idle() }, 450, true],
  ["it waits in a busy one", { strands: UNTRUSTED, tree: BUSY }, 450, 600],
  ["and is no pass if that is busy to the end", { strands: UNTRUSTED, tree: BUSY }, DEADLINE, null],
  ["output without an end line is still open then", { strands: BURST, tree: BUSY }, DEADLINE, "timeout"],
  ["a pass that came just in time", { strands: tsc(build(true, 29_900, 29_950)) }, DEADLINE, true],
  ["a program that has gone", { strands: BURST, tree: idle({ programExited: true }) }, 3000, null],
  ["a run of the old files", { strands: BURST, tree: idle({ mayBeEarlierRun: true }) }, 3000, null],
  ["a later step", { strands: BURST, tree: idle({ stepSince: EDIT + 200 }) }, 3000, 3150],
  ["one that runs on", { strands: BURST, tree: idle({ stepSince: EDIT + 200 }) }, 10_200, null],
  ["one that has just ended", { strands: BURST, tree: idle({ stepEndedAt: EDIT + 2900 }) }, 3000, 3150],
  ["and a moment later", { strands: BURST, tree: idle({ stepEndedAt: EDIT + 2900 }) }, 3400, true],
  ["a pass waits for the URL", { strands: PASS, probe: "unanswered" }, 450, DEADLINE],
  ["and is none without it", { strands: PASS, probe: "pending" }, DEADLINE, null],
  ["a failure does not", { strands: tsc(build(false, 100, 200)), probe: "pending" }, 450, false],
  ["a run after the edit", run(true, 100, 200), 200, true],
  ["a run across it cannot pass", run(true, -100, 200), 200, null],
  ["but can fail", run(false, -100, 200), 200, false],
  ["a run before it", run(true, -200, -100), 0, "exited"],
  ["unless overseer starts it again", { ...run(true, -200, -100), restartsOnSave: true }, 0, 2000],
])("%s", (_, evidence, now, wanted) => {
  expect(ruling(evidence, now)).toEqual(wanted);
});

test.each([
  ["a watcher gets its time to react", { strands: OLD }, 1000, 1500],
  ["and is then left", { strands: OLD }, 1500, "unmoved"],
  ["but not while it stirs", { strands: OLD, stirsUntil: EDIT + 2800 }, 1500, 2800],
  ["nor while a request is under way", { strands: OLD, probe: "pending" }, 1500, DEADLINE],
  ["one with no start line may be at work", { strands: unknown() }, 1500, "look"],
  ["and is, if its tree is busy", { strands: unknown(), tree: BUSY }, 1500, 1650],
  ["or else it is not", { strands: unknown(), tree: idle() }, 1500, "unmoved"],
])("with patience: %s", (_, evidence, now, wanted) => {
  expect(ruling(evidence, now, { patienceMs: 1500 })).toEqual(wanted);
});

test.each([
  ["a pass after the edit", { strands: PASS }, "settled", true],
  ["a pass before it", { strands: OLD }, "settled", null],
  ["a failure before it", { strands: tsc(build(false, -900, -800)) }, "settled", false],
  ["a pass with another build open", { strands: PASS, isBuilding: true }, "building", null],
  ["a pass and then a crash", { strands: PASS, exit: exit(1) }, "settled", false],
  ["a run that failed before the edit", run(false, -200, -100), "exited", null],
  ["a run that passed across it", run(true, -100, 100), "settled", null],
])("as it stands: %s", (_, evidence, state, ok) => {
  expect(judgeStanding(evidence, EDIT)).toMatchObject({ state, ok });
});
