import { expect, test } from "bun:test";
import { rankTests } from "../../src/checks/likely/rank.ts";
import { cut, cutWide, testFiles } from "../../src/checks/likely/test-parts.ts";
import { committed } from "./clues.ts";

const ranking = async (clues) => (await rankTests(clues, testFiles(clues))).map(({ file }) => file);

// In each, only the last test file leads to the first file, and neither its name nor its words say so.
test.each([
  ["vitest", { "a.ts": "", "b.ts": 'import "./a.js";', "x.test.ts": "", "y.test.ts": 'import "./b";' }],
  ["vitest", { "src/u/a.ts": "", "x.test.ts": "", "y.test.ts": 'import "@/u/a";' }],
  ["vitest", { "a.js": "", "package.json": '{ "main": "a.js" }', "t/x.test.js": "", "t/y.test.js": 'require("..")' }],
  ["vitest", { "p/src/index.ts": "", "p/package.json": '{ "name": "@o/q" }', "y.test.ts": 'import "@o/q";' }],
  ["vitest", { "rows.csv": "", "x.test.ts": "", "y.test.ts": 'read("rows.csv");' }],
  ["pytest", { "src/p/a.py": "", "src/p/b.py": "from . import a", "test_x.py": "", "test_y.py": "import p.b" }],
  ["go test", { "a/a.go": "", "go.mod": "module o/m\n", "x/x_test.go": "", "y/y_test.go": 'import "o/m/a"\n' }],
  ["cargo test", { "src/a.rs": "", "Cargo.toml": 'name = "o-m"', "tests/x.rs": "", "tests/y.rs": "use o_m::a::B;" }],
  ["mvn", { "src/o/A.java": "", "XTest.java": "", "YTest.java": "import static o.A.b;" }],
])("under %s, a test is found through what it loads: %j", async (command, files) => {
  const [edited, ...others] = Object.keys(files);
  expect(await ranking(committed(files)(command, { [edited]: "1\n" }))).toEqual(others.slice(-1));
});

test("of the tests that import everything, the first have failed, were edited, or share a name or words", async () => {
  const source = (value) => `export function parseDate() {\n  return ${value};\n}\n`;
  const tests = { other: "", words: "parseDate();", calendar: "", failed: "", edited: "" };
  const after = committed({
    "calendar.ts": source(1),
    "index.ts": 'export * from "./calendar.ts";',
    ...Object.fromEntries(Object.entries(tests).map(([name, text]) => [`${name}.test.ts`, `import ".";\n${text}`])),
  });
  const clues = after("vitest", { "calendar.ts": source(2), "edited.test.ts": "" }, { failed: ["failed.test.ts"] });
  const [first, second, ...rest] = (await ranking(clues)).map((file) => file.replace(".test.ts", ""));
  expect([first, second, rest.slice(0, 2).sort(), rest[2]]).toEqual([
    "failed",
    "edited",
    ["calendar", "words"],
    "other",
  ]);
});

test("an edited module's own tests come first only where much of the suite is inside the source", async () => {
  const after = committed({ "cart.py": "", "test_cart.py": "import cart" });
  const firstWith = async (ms) => {
    const testMs = new Map(Object.entries({ "cart.py": ms, "test_cart.py": 1000 }));
    return (await ranking(after("pytest", { "cart.py": "1\n" }, { testMs })))[0];
  };
  expect([await firstWith(2), await firstWith(1000)]).toEqual(["test_cart.py", "cart.py"]);
});

test.each([
  ["a clear favourite runs alone first", [9, 1, 1], [100, 100, 100], 60_000, [[0], [1, 2]]],
  ["close and quick ones run together", [9, 8, 1], [100, 100, 100], 60_000, [[0, 1], [2]]],
  ["a slow file gives way to quick ones behind it", [9, 8, 1], [100, 20_000, 100], 60_000, [[0], [2]]],
  ["a file that is most of the suite is left to the whole", [9], [40_000], 60_000, []],
])("the cut: %s", (_, scores, times, wholeMs, parts) => {
  const ranked = scores.map((score, file) => ({ file, score }));
  expect(cut(ranked, (file) => times[file], wholeMs)).toEqual(parts);
});

test("the wide parts have the likeliest files that fit into a third of the suite", () => {
  const times = [50_000, 20_000, 20_000, 100];
  const ranked = times.map((_, file) => ({ file, score: 1 }));
  expect(cutWide(ranked, (file) => times[file], 100_000)).toEqual([[1], [3]]);
});

test("a test file that no run has had counts only where the runs end early", () => {
  const after = committed({ "a.test.ts": "", "b.test.ts": "" });
  const filesWith = (hasGap) => testFiles(after("vitest", {}, { testMs: new Map([["a.test.ts", 1]]), hasGap }));
  expect([filesWith(false), filesWith(true)]).toEqual([["a.test.ts"], ["a.test.ts", "b.test.ts"]]);
});
