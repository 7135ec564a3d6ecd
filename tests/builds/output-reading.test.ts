import { expect, test } from "bun:test";
import { GENERAL, makeRules } from "../../src/builds/parse/rules.ts";
import { readOutput } from "../../src/builds/verdict/output.ts";

const EDIT = 10_000;
const TSC = makeRules({ preset: "tsc" });
let version = 0;

/** A build with a start line and an end line, at these times after the edit. */
const build = (ok, from, to, more = {}) => ({
  ok,
  version: ++version,
  start: "line",
  startedAt: EDIT + from,
  completedAt: EDIT + to,
  lastOutputAt: EDIT + to,
  ended: true,
  ...more,
});
const open = (from, more = {}) => build(null, from, from, { ended: false, version: 0, ...more });
const burst = (ok, from, to, more = {}) => build(ok, from, to, { start: "output", ended: false, ...more });
const tsc = (...builds) => ({ rules: TSC, builds, trusted: true });
const unknown = (...builds) => ({ rules: GENERAL, builds });
const response = (ok, at) => ({
  ...unknown(build(ok, at, at, { start: "run" })),
  proof: true,
  passing: true,
  trusted: true,
});
const vite = (...builds) => ({ rules: makeRules({ preset: "vite-dev" }), builds });

// What the watchers did, and the verdict, from when it holds, and whether the tree must be idle.
test.each([
  ["a pass waits for a second build of the same save", [tsc(build(true, 100, 200))], [true, 450, false]],
  ["a start within the file clock's lag waits longer", [tsc(build(true, 8, 200))], [true, 800, true]],
  [
    "and longer still if the watcher may be slow to start again",
    [{ ...tsc(build(true, 8, 8)), rules: makeRules({ preset: "esbuild" }) }],
    [true, 2008, true],
  ],
  ["a build from before the edit is no answer", [tsc(build(true, -100, 200))], undefined],
  ["nor is one with another open behind it", [tsc(build(true, 100, 200), open(250))], undefined],
  [
    "a watcher that never pauses is answered",
    [tsc(build(true, 100, 200), build(false, 2100, 2300), open(2300))],
    [false, -EDIT, false],
  ],
  ["one that never settles is too", [tsc(build(true, 100, 200), build(true, 2000, 2150))], [true, 2200, false]],
  ["so is a start that came with its end", [{ ...tsc(build(true, 500, 500)), buffersMs: 2400 }], [true, 3500, true]],
  [
    "a program that is not in the tree may be one step",
    [{ ...tsc(build(true, 100, 200)), trusted: false }],
    [true, 450, true],
  ],
  [
    "another watcher is given time to react",
    [tsc(build(true, 100, 200)), tsc(build(true, -900, -800))],
    [true, 1250, true],
  ],
  ["its old failure stands", [tsc(build(true, 100, 200)), tsc(build(false, -900, -800))], [false, 2000, true]],
  ["while it builds there is no pass", [tsc(build(true, 100, 200)), tsc(open(150))], undefined],
  ["but there is a failure", [tsc(build(false, 100, 200)), tsc(open(150))], [false, 450, false]],
  [
    "a part that was not built again still fails",
    [{ ...tsc(build(true, 100, 200)), standing: [build(false, -9, -8)] }],
    [false, 450, false],
  ],
  ["output that tells nothing", [unknown(burst(null, 100, 200))], [null, 3000, true]],
  ["an unknown tool's success needs quiet", [unknown(burst(true, 100, 200))], [true, 2200, true]],
  [
    "and does not undo a failure of the same edit",
    [unknown(burst(false, 100, 200, { ended: true }), burst(true, 4000, 4000))],
    [false, 4400, false],
  ],
  ["a server that compiles on request cannot tell", [vite(burst(null, -900, -800))], [null, 2800, true]],
  [
    "its good response clears its old failure",
    [vite(burst(false, -900, -800)), response(true, 600)],
    [true, 850, false],
  ],
  ["but not another watcher's", [vite(), tsc(build(false, -900, -800)), response(true, 600)], [false, 2000, true]],
])("%s", (_, strands, wanted) => {
  const ruling = readOutput(strands, { editAt: EDIT, afterVersion: 0, askedAt: EDIT });
  expect(ruling && [ruling.ok, ruling.at - EDIT, ruling.needsIdle]).toEqual(wanted);
});
