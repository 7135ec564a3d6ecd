import { expect, test } from "bun:test";
import fc from "fast-check";
import { diagnose } from "../../src/diagnostics/diagnostics.ts";
import { failureExcerpt } from "../../src/diagnostics/excerpt.ts";
import { GENERAL_FORMATS } from "../../src/diagnostics/formats.ts";
import { loosePlaces } from "../../src/diagnostics/loose-places.ts";
import { prose } from "../../src/diagnostics/notes.ts";
import { Places } from "../../src/diagnostics/places.ts";
import { detailOf, steady } from "../../src/diagnostics/wording.ts";
import { project } from "../support/system.ts";
import { read, runsIn } from "./one-shot.ts";

const told = (lines: string[], cwd = "/srv/app") => diagnose(lines, GENERAL_FORMATS, new Places(cwd)).diagnostics;
const numbered = (count: number, text: string): string[] => Array.from({ length: count }, (_, n) => `${text} ${n}`);

test.each([
  ["connect ECONNREFUSED 127.0.0.1:41828", "connect ECONNREFUSED 127.0.0.1:…", false],
  ["assert <Cart object at 0x7fed07ba3680> is None", "assert <Cart object at 0x…> is None", false],
  ["Unexpected token (12:4)", "Unexpected token", false],
  ["no such file '/tmp/pytest-7/a.txt'", "no such file '…'", true],
  ["expected 2031-05-06T07:08:09.123Z to be null", "expected … to be null", true],
  ["the query took 1.52s", "the query took …", true],
  ["localhost:5432 timed out after 50ms", "localhost:5432 timed out after 50ms", false],
])("%s is the same in the next run", (printed, message, keepsValues) => {
  expect(steady(printed)).toEqual({ message, original: keepsValues ? printed : undefined });
});

test("a long detail keeps what differs, and counts what it leaves out", () => {
  expect(detailOf([...numbered(20, "  same"), "- ada", "+ grace", ...numbered(20, "  also")])).toBe("- ada\n+ grace");
  expect(detailOf(numbered(20, "note"))).toBe([...numbered(7, "note"), "[… 13 more lines]"].join("\n"));
});

test("a value that is underlined in a comparison is no quoted code", () => {
  const sides = ["++one    (Expected)", "--two    (Actual)"];
  expect(prose([...sides, "  ^^^", "--count;", "^"])).toEqual(sides);
});

test("a toolchain's frame is not the place, wherever that is installed", () => {
  const [cwd, toolchain] = [project({ "cart.go": "" }), project({ "testing.go": "" })];
  const stack = ["testing.run()", `\t${toolchain}/testing.go:9 +0x1`, "shop.Total(...)", `\t${cwd}/cart.go:4`];
  expect(told(["panic: no", "", "goroutine 6 [running]:", ...stack], cwd)).toMatchObject([{ file: "cart.go" }]);
});

test("a handler's panic is not blamed on the test that failed before it", () => {
  const panic = ["2031/05/06 07:08:09 http: panic serving 127.0.0.1:41828: no", "shop.Total(...)", "\t/srv/app/a.go:4"];
  expect(told(["--- FAIL: TestFirst (0.00s)", "    a_test.go:9: EOF", ...panic])).toMatchObject([
    { file: "a.go", test: undefined },
    { file: "a_test.go", test: "TestFirst" },
  ]);
});

test("a server's log is no part of an error before it", () => {
  const frame = "    at save (/srv/app/a.js:1:2)";
  expect(told(["Error: no", "POST /login?user=ada 200", "Trace", frame])).toEqual([]);
  expect(told(["Error: no", frame, "  hello, ada"])).toMatchObject([{ message: "Error: no", detail: undefined }]);
});

test("the reason counts, and not a title before the code", () => {
  const lines = [" ⨯ ./app/page.js:1:10", "Ecmascript file had an error", "> 1 | import a", "    | ^", "", "Mark it."];
  expect(told(lines)).toMatchObject([{ file: "app/page.js", message: "Mark it." }]);
});

test("an exception that a page throws is read beside a compiler's error", () => {
  const lines = ["a.ts(1,2): error TS1: no", "⨯ ReferenceError: lost is not defined", "    at Page (app/page.js:2:14)"];
  expect(told(lines)[1]).toMatchObject({ file: "app/page.js", message: "ReferenceError: lost is not defined" });
});

test("an error in quoted code is none", () => {
  expect(told(["a.c:1:2: error: no", '    1 | puts("b.c:3:4: error: no");'])).toMatchObject([{ file: "a.c" }]);
});

test("a count of failures is neither a test's name nor a file's fault", () => {
  expect(told(["16 tests", "FAILED: 0", "a.c:1:2: error: no"])).toMatchObject([{ file: "a.c", test: undefined }]);
  const places = new Places(project({ "a.test.js": "" }));
  expect(loosePlaces([" ❯ a.test.js (1 test | 1 failed) 43ms"], places)).toEqual([]);
});

test("the excerpt of a long failure has the cause and the end, without a wrapper's words", () => {
  const lines = [
    ...numbered(30, "step"),
    "error: no disk",
    ...numbered(30, "undo"),
    "make: *** [Makefile:2: a] Error 1",
  ];
  const end = numbered(30, "undo").slice(-3);
  expect(failureExcerpt(lines).split("\n")).toEqual(["error: no disk", ...numbered(5, "undo"), "…", ...end]);
  expect(failureExcerpt(["make: *** [Makefile:2: a] Error 1"])).toBe("make: *** [Makefile:2: a] Error 1");
});

test("any mixture of real lines gives diagnostics and an excerpt within their limits", () => {
  const real = runsIn("one-shot").flatMap((run) => read(run).lines);
  const piece = fc.tuple(fc.nat(real.length), fc.nat(12)).map(([from, count]) => real.slice(from, from + count));
  const outputs = fc.sample(fc.array(piece, { minLength: 10 }), { seed: 3, numRuns: 150 }).map((all) => all.flat());
  const found = outputs.flatMap((lines) => [...told(lines), ...loosePlaces(lines, new Places("/srv/app"))]);
  expect(found.length).toBeGreaterThan(300);
  const faulty = found.filter(({ line, message, detail = "" }) => {
    return !Number.isInteger(line) || !message || message.length > 300 || detail.length > 600;
  });
  expect(faulty).toEqual([]);
  expect(outputs.map(failureExcerpt).filter((text) => text.length > 500 || text.split("\n").length > 10)).toEqual([]);
});

test.each([
  ["F401 [*] `os` is unused\n --> a.py:1:8", "F401"],
  ["a.py:1:8: F401 [*] `os` is unused", "F401"],
  ["a.py:1:8: unused-import: [*] `os` is unused", "unused-import"],
  ["a.py:1: [F401] `os` is unused", "F401"],
  ["a.py:\n  1:8  F401 [*] `os` is unused", "F401"],
  ["::error title=ruff (F401),file=/srv/app/a.py,line=1,col=8::a.py:1:8: F401 `os` is unused%0A  help: No", "F401"],
  [
    "##vso[task.logissue type=error;sourcepath=/srv/app/a.py;linenumber=1;columnnumber=8;code=F401;]`os` is unused",
    "F401",
  ],
])("ruff's rule is the code of %j", (output, code) => {
  expect(told(output.split("\n"))).toMatchObject([{ file: "a.py", line: 1, code, message: "`os` is unused" }]);
});

test.each([
  ["its package's name", " @shop/web ", "adds"],
  ["its folder's name", "|web|", "adds"],
  ["the test's title", "|unit|", "cart > is empty"],
])("a failure in a project of vitest is placed by %s", (_, label, name) => {
  const cwd = project({
    "index.test.ts": 'test("adds")',
    "packages/api/index.test.ts": 'test("adds")',
    "packages/web/index.test.ts": 'test("adds")\ntest("is empty")',
    "packages/web/package.json": '{"name":"@shop/web"}',
  });
  const lines = [` FAIL  ${label} index.test.ts > ${name}`, "AssertionError: no", " ❯ index.test.ts:2:12"];
  expect(told(lines, cwd)).toMatchObject([{ file: "packages/web/index.test.ts", line: 2, test: name }]);
});
