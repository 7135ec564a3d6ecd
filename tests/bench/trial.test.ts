import { expect, test } from "bun:test";
import { readFileSync, readlinkSync, symlinkSync } from "node:fs";
import { copyCheckout } from "../../bench/trial/copy.ts";
import { seededEdits } from "../../bench/trial/edits.ts";
import { outcomeOf } from "../../bench/trial/score.ts";
import { hasNewFailure } from "../../bench/trial/truth.ts";
import { project, write } from "../support/system.ts";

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
  ["break", {}, "not checked"],
  ["harmless", { line: "passes: test" }, "quiet"],
  ["harmless", { line: "passes: test", contexts: ["errors"] }, "false alarm"],
  ["harmless", { line: "passes: test", contexts: ["half renamed", ""] }, "quiet"],
])("the trial scores a %s edit with %j as %s", (verdict, turn, outcome) => {
  expect(outcomeOf(verdict, { contexts: [], ...turn })).toBe(outcome);
});

test("the trial's edits depend on the seed alone, and can be undone", () => {
  const files = new Map([["a.js", 'const size = 1;\n\nfunction main() {\n  if (size < 2) print("a");\n}\n']]);
  const edits = seededEdits(files, 8, 1);
  expect([edits.length, edits.filter(({ route }) => route === "tool").length]).toEqual([8, 4]);
  expect(seededEdits(files, 4, 1)).toEqual(edits.slice(0, 4));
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
