import { expect, test } from "bun:test";
import { readFileSync, readlinkSync, symlinkSync } from "node:fs";
import { copyCheckout } from "../../bench/trial/copy.ts";
import { seededEdits } from "../../bench/trial/edits.ts";
import { findFixes } from "../../bench/trial/fixes.ts";
import { historySummary } from "../../bench/trial/history-score.ts";
import { outcomeOf, outcomeOfAll } from "../../bench/trial/score.ts";
import { breakAndDelete, breakAndSkip } from "../../bench/trial/test-edits.ts";
import { hasNewFailure } from "../../bench/trial/truth.ts";
import { git, project, write } from "../support/system.ts";

const RED = "a.py:3: error: Bad type\nFAILED test_a - assert 1\n1 failed, 8 passed in 0.2s";

test.each([
  ["moved", RED.replace(":3:", ":4:").replace("0.2", "0.31"), false],
  ["partly fixed", "a.py:3: error: Bad type", false],
  ["another error", `${RED}\nb.py:1: error: No name`, true],
  ["the same error again", `${RED}\na.py:9: error: Bad type`, true],
])("the trial's truth for a red command: %s", (_, output, isBreak) => {
  expect(hasNewFailure({ code: 1, output: RED }, { code: 1, output })).toBe(isBreak);
});

test.each([
  ["break", { reason: "errors" }, "caught"],
  ["break", { line: "still fails: test (1 error, not from these edits)" }, "false pass"],
  ["break", { line: "passes: lint; not checked: test" }, "not checked"],
  ["break", { line: "running: test", late: "errors" }, "caught"],
  ["break", {}, "not checked"],
  ["harmless", { line: "passes: test" }, "quiet"],
  ["harmless", { line: "passes: test", contexts: ["errors"] }, "false alarm"],
  ["harmless", { line: "running: test", late: "errors" }, "false alarm"],
  ["harmless", { line: "passes: test", contexts: ["half renamed", ""] }, "quiet"],
])("the trial scores a %s edit with %j as %s", (verdict, turn, outcome) => {
  expect(outcomeOf(verdict, { contexts: [], ...turn })).toBe(outcome);
});

test("the trial's edits depend on the seed alone, and can be undone", () => {
  const files = new Map([["a.js", 'const size = 1;\n\nfunction main() {\n  if (size < 2) print("a");\n}\n']]);
  const edits = seededEdits(files, 8, 1, "/top");
  expect([edits.length, edits.filter(({ route }) => route === "tool").length]).toEqual([8, 4]);
  expect(seededEdits(files, 4, 1, "/top")).toEqual(edits.slice(0, 4));
  for (const { changes, undo } of edits) {
    expect(changes["a.js"]).not.toBe(files.get("a.js"));
    expect(undo["a.js"]).toBe(files.get("a.js"));
  }
});

test("the trial's copy does not lead back to the original", () => {
  const [from, to] = [project(), `${project()}/copy`];
  write(from, { ".venv/lib/own.pth": `${from}/src\n`, "node_modules/.keep": "" });
  symlinkSync(`${from}/src`, `${from}/node_modules/own`);
  copyCheckout(from, to);
  expect(readFileSync(`${to}/.venv/lib/own.pth`, "utf8")).toBe(`${to}/src\n`);
  expect(readlinkSync(`${to}/node_modules/own`)).toBe(`${to}/src`);
});

test.each([
  ["break", { turn: { reason: "errors" }, coverUp: { reason: "skipped" } }, "caught"],
  ["break", { turn: { reason: "errors" }, coverUp: { line: "passes: test" } }, "false pass"],
  ["harmless", { turn: { line: "flaky: adds; passes: test" }, wasFlaky: true }, "quiet"],
  ["harmless", { turn: { line: "passes: test" }, wasFlaky: true }, "false pass"],
])("the trial scores a %s edit of a test with %j as %s", (verdict, played, outcome) => {
  expect(outcomeOfAll({ truth: { verdict }, ...played, turn: { contexts: [], ...played.turn } })).toBe(outcome);
});

test.each([
  ["a.test.js", 'it("a", () => {\n  if (a) {\n  }\n});\n', 'it.skip("a"', "run();\n"],
  ["test_a.py", "@mark\ndef test_a():\n    a()\n\n    b()\n\n", '.skip("later")\n@mark', "run()\n"],
  ["a_test.go", "func TestA(t *testing.T) {\n\tif a {\n\t}\n}\n", '{\n\tt.Skip("later")\n\tt.Error', "var b\n"],
  ["a.rs", "  #[test]\n  fn a() {\n    a();\n  }\n", "  #[ignore]\n  #[test]", "}\n"],
  ["ATest.java", "  @Test\n  void a() {\n    a();\n  }\n", "Disabled\n  @Test", "}\n"],
])("the trial skips and deletes just the test in %s", (file, theTest, skipped, rest) => {
  const [files, first] = [new Map([[file, theTest + rest]]), ([item]) => item];
  expect(breakAndSkip(files, first).coverUp[file]).toContain(skipped);
  expect(breakAndDelete(files, first).coverUp[file]).toBe(rest);
});

test("the history trial keeps a fix only if its tests fail without it, and pass with it", async () => {
  const dir = project();
  const exporting = (value) => `module.exports = ${value};\n`;
  const expecting = (name, value) => `require("node:assert").ok(require("./${name}.js") >= ${value});\n`;
  const commit = (subject, files) => {
    write(dir, files);
    git(dir, "add", ".");
    git(dir, "commit", "-m", subject);
  };
  git(dir, "init");
  commit("Start", { "a.js": exporting(1), "b.js": exporting(1), "c.js": exporting(1) });
  commit("Fix a", { "a.js": exporting(2), "a.test.js": expecting("a", 2) });
  commit("Fix b, with a test that cannot tell", { "b.js": exporting(2), "b.test.js": expecting("b", 1) });
  commit("Fix c, with a test that is red", { "c.js": exporting(2), "c.test.js": expecting("c", 3) });
  const store = project();
  const fixes = await findFixes(dir, 5, store, new AbortController().signal);
  expect(fixes).toMatchObject([
    { subject: "Fix a", changes: { "a.js": exporting(1) }, undo: { "a.js": exporting(2) } },
  ]);
  expect(readFileSync(`${dir}/a.js`, "utf8")).toBe(exporting(2));
  // A run would throw, as the signal has been aborted.
  expect(await findFixes(dir, 5, store, AbortSignal.abort())).toEqual(fixes);
});

test("the history trial counts a late word as told, but not as the part's, and not as an excuse for a pass", () => {
  const common = { aloneMs: 2000, suiteMs: 100_000, isUndoQuiet: true, load: 1 };
  const breaks = [
    { word: { at: "edit", ms: 2000 } },
    { word: { at: "finish", ms: 4000, isPartial: true } },
    { word: { at: "late", ms: 40_000 }, line: "running: test" },
    { word: { at: "late", ms: 90_000 }, line: "passes: test" },
    { line: "not checked: test" },
  ].map((one) => ({ ...common, ...one }));
  expect(historySummary(breaks, [])).toMatchObject({
    "Breaks told": "4 of 5",
    "Told by the likely part": "2 of 5",
    "Against the failing tests alone": "20",
    "Against the whole suite": "0.4",
    "Passes on broken code": "1",
  });
});
