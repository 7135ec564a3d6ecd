import { expect, test } from "bun:test";
import fc from "fast-check";
import { Cutter } from "../../src/builds/parse/cutter.ts";
import { PRESETS } from "../../src/builds/parse/presets/index.ts";
import { makeRules } from "../../src/builds/parse/rules.ts";
import { diagnose } from "../../src/diagnostics/diagnostics.ts";
import { GENERAL_FORMATS } from "../../src/diagnostics/formats.ts";
import { Places } from "../../src/diagnostics/places.ts";
import { cut, rechunk } from "../support/recordings.ts";

const outputs = (text, markers) => cut([[0, Buffer.from(text)]], makeRules(markers)).builds.map(({ output }) => output);
const places = (...lines) => diagnose(lines, GENERAL_FORMATS, new Places("/app")).diagnostics;

const noise = ["\n", "\n", "\r\n", "\r", " ", "é", "😀", "\x1b[31m", "\x1b[2J\x1b[H", "\x1b", "\0", "x".repeat(700)];
const stream = (words) =>
  fc
    .array(
      fc.oneof(
        fc.constantFrom(...words, ...noise).map((word) => Buffer.from(word)),
        fc.uint8Array({ maxLength: 1 }),
      ),
      { size: "large" },
    )
    .map((parts) => Buffer.concat(parts));
const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });

test.each([
  ["literal markers", { start: "START", end: "END", fail: "BAD" }],
  ["patterns", { start: "^START", end: "END$", fail: "B.D", regex: true }],
  ["one marker for both", { start: "END", end: "END" }],
  ["no markers", {}],
])("with %s, the builds are the same however the bytes are split", (_, markers) => {
  const words = ["START", "END", "BAD", "STA", "RT", "\n[watch] build started", "\n[watch] build finished"];
  let seen = 0;
  fc.assert(
    fc.property(stream(words), sizes, (bytes, pieces) => {
      const whole = cut([[0, bytes]], makeRules(markers)).builds;
      seen += whole.length;
      expect(cut(rechunk([[0, bytes]], pieces), makeRules(markers)).builds).toEqual(whole);
    }),
    { seed: 3, numRuns: 100 },
  );
  expect(seen).toBeGreaterThan(100);
});

test("any text gives diagnostics with a place and a bounded message", () => {
  const words = [
    "a.ts",
    ":1",
    ":2",
    "(3,4)",
    ": ",
    " - ",
    "error",
    "warning",
    " TS1: ",
    "Error: ",
    "    at ",
    "file://",
    "%",
    "\na.c:1:2: error: ",
  ];
  const formats = [...GENERAL_FORMATS, ...Object.values(PRESETS).flatMap((preset) => preset.formats ?? [])];
  const found = fc
    .sample(stream(words), { seed: 5, numRuns: 100 })
    .flatMap((bytes) => diagnose(bytes.toString().split("\n"), formats, new Places("/app")).diagnostics);
  expect(found.length).toBeGreaterThan(100);
  expect(found.filter(({ file, line, message }) => !file || !Number.isInteger(line) || message.length > 300)).toEqual(
    [],
  );
});

test("a marker is literal, and is found through escape sequences", () => {
  const build = "\x1b[1mgo\x1b[0m (.*)\nwork\n[done]\n";
  expect(outputs(`go (x)\nd\n${build}after\n`, { start: "go (.*)", end: "[done]" })).toEqual([build]);
});

test("where one marker is a part of the other, a line is the longer one's", () => {
  expect(outputs("build\n1\nbuild done\nbuild\n2\nbuild done\n", { start: "build", end: "build done" })).toEqual([
    "build\n1\nbuild done\n",
    "build\n2\nbuild done\n",
  ]);
});

test("a fail marker adds to a preset", () => {
  const text = Buffer.from("[watch] build started\nTODO\n[watch] build finished\n");
  expect(cut([[0, text]], makeRules({ preset: "esbuild", fail: "TODO" })).builds).toMatchObject([{ ok: false }]);
});

test("an end marker with no open build closes nothing", () => {
  expect(outputs("END\nSTART\nEND\nEND\n", { start: "START", end: "END" })).toEqual(["START\nEND\n"]);
});

test.each([
  ["src/a.c:3:5: error: bad", { file: "src/a.c", line: 3, column: 5, severity: "error", message: "bad" }],
  ["src/a.c:3: warning: odd", { line: 3, column: undefined, severity: "warning" }],
  ["./main.go:7:2: undefined: x", { file: "main.go", line: 7, column: 2, message: "undefined: x" }],
  ["/app/my dir/a b.ts(1,2): error TS1: no", { file: "my dir/a b.ts", code: "TS1" }],
  ["app/(shop)/[id]/page.tsx(4,9): error TS2: no", { file: "app/(shop)/[id]/page.tsx", line: 4 }],
  ["ERROR a.c:1:2: error: x", { file: "a.c" }],
  ["[tsc] src/a.ts:4:9 - error TS2: no", { file: "src/a.ts", line: 4 }],
])("%s is a diagnostic", (line, fields) => {
  expect(places(line, line)).toMatchObject([fields]);
});

test.each([
  "src/a.c:3:5: note: declared here",
  "node_modules/x/i.d.ts(1,2): error TS1: no",
  "/usr/include/stdio.h:1:1: error: no",
  "12:30:45 listening on 127.0.0.1:80",
  "connected to 10.0.0.1:80:443 fine",
])("%s is none", (line) => {
  expect(places(line)).toEqual([]);
});

test("an exception is placed at the first frame in the user's own files", () => {
  const frames = [
    "node:internal/x:1:1",
    "/app/node_modules/x/i.js:2:2",
    "file:///app/my%20app.js:3:4",
    "/app/b.js:5:6",
  ];
  expect(places("TypeError: no", ...frames.map((frame) => `    at f (${frame})`))).toMatchObject([
    { file: "my app.js", line: 3, column: 4 },
  ]);
});

test("after lost output, an end marker closes no build that began before the loss", () => {
  const cutter = new Cutter({ chosen: makeRules({ start: "START", end: "END", fail: "BAD" }) });
  cutter.reset(0, 0);
  cutter.feed(Buffer.from("START\n"), 1);
  cutter.reset(1000);
  cutter.feed(Buffer.from("END\n"), 2);
  expect([cutter.latest, cutter.builds.map(({ superseded }) => superseded)]).toEqual([undefined, [true]]);
});

test.each([
  ["api-1  | ", "web-1  | "],
  ["[0] ", "[1] "],
  ["@shop/api:dev: ", "@shop/web:dev: "],
])("%j and %j are two watchers", (first, second) => {
  const cutter = new Cutter();
  const lines = ["Starting compilation in watch mode...", "Found 0 errors. Watching for file changes."];
  for (const line of lines) cutter.feed(Buffer.from(`${first}${line}\n${second}${line}\n`), 0);
  expect(cutter.builds.map(({ channel, said }) => [channel.prefix, said])).toEqual([
    [first, true],
    [second, true],
  ]);
});

test("a syntax error in a required file is not also an error of the file that required it", () => {
  const stack = ["SyntaxError: Unexpected token '='", "    at Object.<anonymous> (/app/app.js:1:1)"];
  expect(places("/app/m.js:3", "const = ;", "      ^", "", ...stack)).toMatchObject([{ file: "m.js", line: 3 }]);
  expect(places("<anonymous_script>:1", "{", " ^", "", ...stack)).toMatchObject([{ file: "app.js", line: 1 }]);
});

test("with endBytes, a tool's last two builds keep more than a MiB at either end", () => {
  const cutter = new Cutter({ chosen: makeRules({ start: "START", end: "END" }), endBytes: 2 ** 21 });
  const build = Buffer.from(`START\n${`${"x".repeat(999)}\n`.repeat(3000)}END\n`);
  for (const time of [0, 5000, 10_000]) cutter.feed(build, time);
  expect(cutter.builds.map(({ output }) => output.dropped > 0)).toEqual([true, false, false]);
});
