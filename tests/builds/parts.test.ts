import { expect, test } from "bun:test";
import { assess } from "../../src/builds/parse/assess.ts";
import { Cutter } from "../../src/builds/parse/cutter.ts";

/** The places that each build is known to have, read after all of them have ended. */
function placesByBuild(outputs: string[][]): string[] {
  const cutter = new Cutter();
  cutter.reset(0, 0);
  for (const [index, lines] of outputs.entries()) cutter.feed(Buffer.from(`${lines.join("\n")}\n`), index * 5000);
  cutter.settle(Number.MAX_SAFE_INTEGER);
  return cutter.builds.map((build) =>
    [build, ...build.standing]
      .flatMap((one) => assess(one, "/srv/app").diagnostics.map(({ file, line }) => `${file}:${line}`))
      .sort()
      .join(" "),
  );
}

/** Each tool's output for a build of some parts, of which some fail. `old` have failed before, and are not built. */
const TOOLS = {
  vitest: (built, failed, old) => [
    " RERUN  x.js x1",
    ...[...old, ...failed].map((name) => ` ❯ ${name}.js (1 test | 1 failed) 14ms`),
    ...built.filter((name) => !failed.includes(name)).map((name) => ` ✓ ${name}.js (1 test) 5ms`),
    ...failed.flatMap((name) => [` FAIL  ${name}.js > adds`, "Error: wrong", ` ❯ ${name}.js:3:5`, "⎯⎯⎯⎯[1/2]⎯"]),
    old.length + failed.length > 0 ? " Test Files  1 failed | 1 passed (2)" : " Test Files  1 passed (1)",
    failed.length > 0 ? " FAIL  Tests failed. Watching for file changes..." : " PASS  Waiting for file changes...",
  ],
  webpack: (built, failed) =>
    built.flatMap((name) => [
      `${name}:`,
      ...(failed.includes(name) ? [`  ERROR in ./${name}.js 3:17`, "  Module parse failed: Unexpected token"] : []),
      `  ${name} (webpack 5.1.3) compiled ${failed.includes(name) ? "with 1 error" : "successfully"} in 76 ms`,
      "",
    ]),
  rollup: (built, failed) => [
    ...built.flatMap((name) => [
      `bundles ${name}.js → dist/${name}.js...`,
      ...(failed.includes(name)
        ? [`[!] RollupError: ${name}.js (3:17): Expression expected`, `${name}.js (3:17)`]
        : [`created dist/${name}.js in 92ms`]),
    ]),
    "[2026-12-26 08:58:35] waiting for changes...",
  ],
  deno: (built, failed) => [
    "Watcher Test started.",
    ...built.flatMap((name) => [
      `running 1 test from ./${name}.js`,
      `adds ... ${failed.includes(name) ? "FAILED" : "ok"} (2ms)`,
    ]),
    ...failed.flatMap((name) => [
      `adds => ./${name}.js:2:6`,
      "error: Error: wrong",
      `    at file:///srv/app/${name}.js:3:30`,
    ]),
    ...(failed.length > 0 ? [" FAILURES ", ...failed.map((name) => `adds => ./${name}.js:2:6`)] : []),
    `Watcher Test ${failed.length > 0 ? "failed" : "finished"}. Restarting on file change...`,
  ],
};

test.each(Object.entries(TOOLS))("under %s, a part's error stands until that part is built again", (_, output) => {
  const builds = [
    output(["a", "b", "c"], ["a", "c"], []),
    output(["b"], [], ["a", "c"]),
    output(["a"], [], ["c"]),
    output(["b"], ["b"], ["c"]),
    output(["c"], [], ["b"]),
    output(["b"], [], []),
  ];
  expect(placesByBuild(builds)).toEqual(["a.js:3 c.js:3", "a.js:3 c.js:3", "c.js:3", "b.js:3 c.js:3", "b.js:3", ""]);
});

test("an error that test files share stands while one of them fails", () => {
  const shared = [" FAIL  a.js [ a.js ]", " FAIL  b.js [ b.js ]", "Error: x", " ❯ lib.js:1:7", "⎯⎯⎯⎯[1/2]⎯"];
  const first = [" RERUN  lib.js", ...shared, " FAIL  Tests failed. Watching for file changes..."];
  const builds = [first, TOOLS.vitest(["b"], [], ["a"]), TOOLS.vitest(["a"], [], [])];
  expect(placesByBuild(builds)).toEqual(["lib.js:1", "lib.js:1", ""]);
});

test("a failure of Node.js 22's runner keeps its place, wherever a busy machine stalls its output", () => {
  const counts = (fail) => ["ℹ tests 1", `ℹ pass ${1 - fail}`, `ℹ fail ${fail}`, "ℹ duration_ms 165.2"];
  const report = "\n✖ failing tests:\n\ntest at a.js:1:1\n✖ a (8.1ms)\n  Error: no\n      at run (/srv/app/a.js:3:5)";
  const failure = ["✖ a (8.1ms)", ...counts(1), report];
  const places = failure.map((_, stalled) => {
    const cutter = new Cutter();
    cutter.reset(0, 0);
    for (const [index, text] of failure.entries()) cutter.feed(Buffer.from(`${text}\n`), index < stalled ? 0 : 1000);
    cutter.feed(Buffer.from(`${["✔ b (1.2ms)", ...counts(0)].join("\n")}\n`), 5000);
    cutter.settle(Number.MAX_SAFE_INTEGER);
    return cutter.builds.map((build) =>
      [build, ...build.standing].flatMap((one) => assess(one, "/srv/app").diagnostics.map(({ line }) => line)),
    );
  });
  expect(places).toEqual(failure.map(() => [[3], [3]]));
});
