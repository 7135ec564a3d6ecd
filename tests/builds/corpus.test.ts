import { describe, expect, test } from "bun:test";
import { corpus, NO_PRESETS, replay, score } from "../support/replay.ts";
import { project } from "../support/system.ts";

const isMonorepo = ({ name }) => name.includes("two-tsc");
const recordings = (folder) => corpus(folder).filter((entry) => !isMonorepo(entry));

test("with presets, the tools of eight languages get true verdicts", () => {
  const { misses, ...count } = score(recordings("by-edit"), {});
  // There, tsx is silent for five seconds before its error, which only a busy tree would sit out.
  expect(misses).toEqual([expect.stringContaining("tsx.pipe.cast #1: null")]);
  expect(count).toMatchObject({ falsePasses: 0, falseAlarms: 0, failures: 80, caught: 79 });
});

test.each(["by-edit", "unknown"])("without presets, %s meets the floor for any tool", (folder) => {
  const count = score(recordings(folder), NO_PRESETS);
  expect(count.falsePasses).toBe(0);
  expect(count.caught / count.failures).toBeGreaterThanOrEqual(0.85);
  expect(count.placed / count.placeable).toBeGreaterThanOrEqual(0.7);
  expect(count.falseAlarms / count.passes).toBeLessThanOrEqual(0.1);
});

test("behind each runner's prefixes, a failure stands and is placed in its package", () => {
  const files = ["apps/admin/src/App.tsx", "packages/a/src/index.ts", "packages/b/src/index.ts"];
  const cwd = project(Object.fromEntries(files.map((file) => [file, ""])));
  const entries = [...corpus("by-edit"), ...corpus("faults")].filter(isMonorepo);
  expect([entries.length, score(entries, {}, cwd).misses]).toEqual([5, []]);
  expect(replay("by-edit/turbo-two-tsc.pty.cast", {}, cwd)[2].diagnostics).toMatchObject([
    { source: "admin:typecheck" },
  ]);
});

describe("recordings of what once gave a wrong verdict, or none", () => {
  // What the output alone cannot tell. Tests with live processes cover the rest of these.
  const UNTOLD = {
    "webpack-errors-only.pipe": ["#0: undefined"],
    "webpack-two-unnamed.pipe": ["#3: false"],
    "node-no-newline-alive.pipe": ["#0: undefined", "#1: undefined", "#4: undefined"],
    "vite-dev.pipe": ["#1: null"],
    "vitest-no-tests.pipe": ["#2: undefined"],
  };
  test.each(recordings("faults").map((entry) => [entry.name, entry]))("%s", (name, entry) => {
    const untold = UNTOLD[name.slice("faults/".length, -".cast".length)] ?? [];
    expect(score([entry], {}).misses).toEqual(untold.map((miss) => expect.stringContaining(miss)));
  });
});
