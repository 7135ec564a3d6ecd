import { expect, test } from "bun:test";
import { faultOf } from "../../src/blame/error-id.ts";
import { withRun } from "../../src/checks/history.ts";
import { depthOn, idOf, plan } from "../../src/checks/plan.ts";
import { standingOf } from "../../src/checks/standing.ts";
import { mayBeQuick, usualMs } from "../../src/checks/usual-time.ts";

const partOf = (file) => ({ cmd: ["t"], dir: ".", only: [{ file }], covers: [file], label: file });
const PARTS = { a: partOf("a"), b: partOf("b") };
const ENDS = ["killed", "cancelled", "void", "unfit"];

/** Runs such as `whole`, `a` (a part) or `retry`, each with how it ended or with its failing tests, all of which are in `a`. */
function runsOf(text, content = "now", from = 100) {
  return text
    .split("; ")
    .filter(Boolean)
    .map((one, index) => {
      const [what, ...words] = one.split(" ");
      const tests = words.filter((word) => /^t\d$/.test(word));
      const part = PARTS[what === "retry" ? "a" : what];
      const request = { kind: what === "whole" || what === "retry" ? what : "part", part };
      const errors = tests.map((name) => ({ test: name, fault: { ...faultOf("a", { test: name }), kind: "test" } }));
      const output = { request, errors, isReceived: words.includes("received") };
      return {
        ...{ kind: request.kind, part: part && idOf(part), covers: part?.covers, fingerprint: { content } },
        ...{ at: from + 2 * index, endedAt: from + 2 * index + 1, tests: {}, faults: errors.map(({ fault }) => fault) },
        end: words.find((word) => ENDS.includes(word)) ?? (tests.length > 0 ? "failed" : "passed"),
        output: words.includes("stored") ? undefined : output,
      };
    });
}

function next(runs, wish = {}, earlier = "whole") {
  const situation = { runs: runsOf(runs), earlier: runsOf(earlier, "then", 0), parts: Object.values(PARTS), check: {} };
  const request = plan(situation, { depth: "whole", askedAt: 50, retriesBefore: 0, ...wish });
  return request?.kind === "part" ? request.part.label : request?.kind;
}

const LATER = { askedAt: 200, retriesBefore: 200 };

test.each(
  [
    ["", "a"],
    ["a", "b"],
    ["a; b", "whole"],
    ["a; b", undefined, { depth: "likely" }],
    ["a unfit", "b"],
    ["whole", undefined, LATER],
    ["whole", "whole", { ...LATER, isRerun: true }],
    // A run that says nothing of the content
    ["a; b; whole killed", undefined],
    ["a; b; whole killed received", "whole", LATER],
    ["a cancelled", "a"],
    ["a void", "a"],
    ["a void; a void", undefined],
    // A failure is returned once, and then runs again.
    ["a t1; b; whole t1", undefined, LATER, "whole t1"],
    ["a t1; b; whole t1 received", "whole", LATER, "whole t1"],
    ["a t1; b; whole t1 stored", "whole", { askedAt: 200 }, "whole t1"],
    // Only a newly failing test runs again by itself.
    ["a t1", "b", {}, "whole t1"],
    ["a t1", "b", {}, ""],
    ["a t1", "retry"],
    ["a t1; retry t1", "b"],
    ["a t1; retry unfit", "b"],
    ["a t1; retry cancelled", "retry"],
    ["a t1; retry", "a"],
    ["a t1; retry; a", "b"],
    ["a t1; retry; a unfit", "b"],
    ["whole t1; retry", "whole"],
    ["whole t1; retry; whole t1", undefined],
    ["whole t1; retry t1", "retry", {}, "whole t1; whole"],
    ["whole t1; retry t1; retry t1; retry t1", undefined, {}, "whole t1; whole"],
  ].map(([runs, expected, wish = {}, earlier = "whole"]) => [runs, expected, wish, earlier]),
)("after %j comes %s", (runs, expected, wish, earlier) => {
  expect(next(runs, wish, earlier)).toBe(expected);
});

test.each([
  ["whole t1", "whole", { toRetry: ["t1"] }],
  ["whole t1; retry t1", "whole", { errors: ["t1"] }],
  ["whole t1; retry", "whole", { toRepeat: ["t1"] }],
  ["whole t1; retry; whole", "whole", { flaky: ["t1"] }],
  ["a t1; retry; a", "whole", { flaky: ["t1"] }],
  ["whole; whole t1", "", { toRetry: ["t1"] }],
  // It fails only after another test.
  ["whole t1; retry; whole t1", "whole", { errors: ["t1"] }],
  // It has been flaky, and now fails every time.
  ["whole t1; retry t1; retry t1; retry t1", "whole t1; whole", { errors: ["t1"] }],
  // It fails only by itself, so the whole run decides.
  ["a t1", "a t1; retry t1; whole", {}],
  ["whole t1 t2", "whole t1", { errors: ["t1"], toRetry: ["t2"] }],
])("%j after %j", (runs, earlier, expected) => {
  const { errors, toRetry, toRepeat, flaky } = standingOf(runsOf(runs), runsOf(earlier, "then", 0));
  const lists = Object.entries({ errors, toRetry, toRepeat, flaky }).filter(([, some]) => some.length > 0);
  expect(Object.fromEntries(lists.map(([name, some]) => [name, some.map((one) => one.test)]))).toEqual(expected);
});

test.each([
  [undefined, 1000, ["whole", "whole", "whole"]],
  [undefined, 3_000_000, ["likely", "whole", "whole"]],
  [undefined, undefined, ["likely", "whole", "whole"]],
  ["edit", 3_000_000, ["whole", "whole", "whole"]],
  ["finish", 1000, [undefined, "whole", "whole"]],
  ["ask", 1000, [undefined, undefined, "whole"]],
])("with when %s and %p ms, an edit, a finish and a request run %j", (when, ms, depths) => {
  expect(["edit", "finish", "ask"].map((occasion) => depthOn(occasion, { when }, ms))).toEqual(depths);
});

const passed = (ms, more = {}) => ({ kind: "whole", end: "passed", ms, faults: [], fingerprint: {}, ...more });
const failed = (ms, what) => passed(ms, { end: "failed", faults: [{ file: "a", what }] });
const first = (ms) => passed(ms, { isFirst: true });

test.each([
  ["a quick failure", [first(60), failed(1, "x")], 60],
  ["a check that has always failed so", [{ ...failed(60, "x"), isFirst: true }, failed(40, "x")], 40],
  ["one cached run among others", [passed(60), passed(1)], 60],
  ["cached tests", [first(60), passed(1, { testsMs: 100 })], 50],
  ["a cold first build", [first(100), passed(2)], 2],
  ["a run that was stopped", [passed(2), passed(90, { end: "cancelled" })], 2],
  ["no run", [], undefined],
])("the usual time after %s", (_, runs, ms) => {
  expect(usualMs(runs, 2)).toBe(ms);
});

test("a slow first run leaves open whether a check is quick, until a later one has been slow too", () => {
  const stopped = (ms) => passed(ms, { end: "void" });
  expect([[], [stopped(500)], [stopped(9000)]].map((more) => mayBeQuick([first(60_000), ...more]))).toEqual([
    true,
    true,
    false,
  ]);
});

test("a history keeps its commits' results through any number of other runs", () => {
  const commit = { ...failed(1, "old"), isCommitted: true };
  const others = Array.from({ length: 300 }, (_, index) => (index % 2 ? passed(1) : failed(1, `${index}`)));
  const runs = others.reduce(withRun, [commit]);
  expect([runs[0], runs.length, runs.at(-1)]).toEqual([commit, 71, others.at(-1)]);
});
