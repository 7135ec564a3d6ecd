import { expect, test } from "bun:test";
import { failureExcerpt } from "../../src/diagnostics/excerpt.ts";
import { foundNoTests } from "../../src/diagnostics/no-tests.ts";
import { read, runsIn, score } from "./one-shot.ts";

const USUAL = runsIn("one-shot");
const OTHERS = runsIn("one-shot-aside");
const toolOf = (miss: string): string => miss.replace(/^.*?\/|\..*/gs, "");
const errorsOf = (name: string) => read(USUAL.find((run) => run.name === `one-shot/${name}.cast`)).errors;

test("the failures of the usual tools are told with what a fix needs, and nothing else is", () => {
  const { missed, spare } = score(USUAL);
  // That Gradle prints a task's name and the first error on one line.
  expect([missed.map(toolOf), spare]).toEqual([["gradle-compile"], []]);
});

test("so are most of those of other tools", () => {
  const { missed, spare } = score(OTHERS);
  // These give a test's name or its values apart from the failure.
  expect([[...new Set(missed.map(toolOf))], spare]).toEqual([["catch2", "cmocka", "tape"], []]);
});

test("every diagnostic is short, and has no frame, excerpt or path of the machine", () => {
  const runs = [...USUAL, ...OTHERS].map((run) => ({ run, ...read(run) }));
  const noise = /node_modules|site-packages|node:internal|^\s*at |^\s*>? ?\d+ ?[|│]|\^\^|\/omcp-|ELIFECYCLE/m;
  const faulty = runs
    .flatMap(({ errors }) => errors)
    .filter(({ message, detail = "" }) => {
      const isLong = message.length > 300 || detail.length > 600 || detail.split("\n").length > 8;
      return isLong || message.includes("\n") || noise.test(`${message}\n${detail}`);
    });
  expect(faulty).toEqual([]);
  const excerpts = runs.map(({ lines }) => failureExcerpt(lines));
  expect(excerpts.filter((text) => text.length > 500 || text.split("\n").length > 10)).toEqual([]);
  expect(runs.filter(({ run, lines }) => foundNoTests(lines) !== (run.noTests ?? false))).toEqual([]);
});

test.each(["tsc", "vitest", "jest", "mocha", "node-test", "bun-test", "pytest", "go-test", "cargo-test", "maven-test"])(
  "%s has the same errors in two runs, on a pipe and on a terminal",
  (tool) => {
    const known = (name: string) =>
      errorsOf(name).map(({ file, test, code, message }) => [file, test, code, message].join());
    expect(known(`${tool}.pty`).sort()).toEqual(known(`${tool}.pipe`).sort());
  },
);

test.each([
  ["cargo-check.pipe", 0, { code: "E0425", detail: "help: a local variable with a similar name exists\n+ total" }],
  [
    "cargo-test.pipe",
    0,
    { test: "tests::adds", message: "assertion `left == right` failed", detail: " left: 41\nright: 42" },
  ],
  ["go-handler.pipe", 1, { test: "TestServes", message: 'Get "http://127.0.0.1:…": EOF' }],
  ["gradle-test.pipe", 1, { line: 8, message: "java.lang.AssertionError" }],
  ["pytest-short.pipe", 0, { test: "test_author_required", message: "assert 401 == 403", detail: undefined }],
  ["pytest-config.pipe", 0, { line: 3, column: 25, message: "Expected ']' at the end of a table declaration" }],
  ["turbo.pipe", 0, { file: "packages/api/src/cart.ts", source: "api:check" }],
  ["vite-config.pipe", 0, { file: "vite.config.js", message: "ReferenceError: reactt is not defined" }],
])("%s, error %d", (name, index, fields) => {
  expect(errorsOf(name)[index]).toMatchObject(fields);
});
