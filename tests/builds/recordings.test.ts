import { describe, expect, test } from "bun:test";
import fc from "fast-check";
import { PRESET_NAMES } from "../../src/builds/parse/presets/index.ts";
import { makeRules } from "../../src/builds/parse/rules.ts";
import { cut, EXPECTED, load, RECORDINGS, rechunk } from "../support/recordings.ts";
import { corpus } from "../support/replay.ts";

// In these, one save sometimes builds twice.
const DOUBLE = /^tsc7(-double|\.pty)/;
const expected = (name) => EXPECTED[name.replace(/(-double)?\..*/, "")];

test("every preset has a recording", () => {
  const elsewhere = [...corpus("by-edit"), ...corpus("faults")].map(({ name }) => cut(load(name).writes).rules?.preset);
  expect([...RECORDINGS.map((name) => expected(name).preset), ...elsewhere]).toContainValues(PRESET_NAMES);
});

describe.each(RECORDINGS)("%s", (name) => {
  const { writes, edits } = load(name);
  const { preset, errors: wanted } = expected(name);

  test("gives each edit its verdict and its errors, from a build that started after it", () => {
    const { builds } = cut(writes, makeRules({ preset }));
    const byEdit = Object.values(
      Object.groupBy(builds, (build) => edits.findLastIndex((time) => time <= build.startedAt) + 1),
    );
    const answers = byEdit.map((group) => group.at(-1));
    expect(answers.map((build) => build.diagnostics.map(({ file, line }) => `${file}:${line}`))).toEqual(wanted);
    expect(answers.map(({ ok }) => ok)).toEqual(wanted.map((places) => places.length === 0));
    expect(builds.length > wanted.length).toBe(DOUBLE.test(name));
    expect(builds.filter((build) => build.superseded || build.start === "output")).toEqual([]);
  });

  test("is recognised from its output, first build included", () => {
    const { builds, rules } = cut(writes);
    const verdicts = (list) => list.map(({ ok, output, completedAt }) => ({ ok, output, completedAt }));
    expect(rules.preset).toBe(preset);
    expect(verdicts(builds)).toEqual(verdicts(cut(writes, makeRules({ preset })).builds));
  });

  test("gives the same builds however it is chunked", () => {
    const { builds } = cut(writes);
    const sizes = fc.array(fc.integer({ min: 1, max: 300 }), { minLength: 1 });
    fc.assert(
      fc.property(sizes, (pieces) => void expect(cut(rechunk(writes, pieces)).builds).toEqual(builds)),
      { seed: 1, numRuns: 20, examples: [[[1]], [[1e6]]] },
    );
  });
});

test.each([
  ["tsc5.pty.cast", { column: 14, code: "TS2322", message: "Type 'string' is not assignable to type 'number'." }],
  ["esbuild.pipe.cast", { column: 19, message: 'Could not resolve "./missing-a.js"' }],
  ["rollup.pipe.cast", { column: 10, message: expect.stringMatching(/^"nope1" is not exported/) }],
  ["webpack.pty.cast", { column: 1, message: expect.stringContaining("Can't resolve './missing-a.js'") }],
  ["vite.pty.cast", { column: 10, code: "MISSING_EXPORT" }],
  [
    "vitest.pty.cast",
    { column: 17, test: "adds one", message: expect.stringMatching(/^AssertionError: expected 1 to be 91/) },
  ],
  ["watchexec-cargo.pty.cast", { column: 18, code: "E0308", message: "mismatched types" }],
  ["node-watch.pipe.cast", { column: 11, message: "ReferenceError: missing1 is not defined" }],
])("%s has its error's message, and a column that counts from 1", (name, fields) => {
  const { builds } = cut(load(name).writes);
  expect(builds[1].diagnostics).toMatchObject([{ severity: "error", ...fields }]);
});
