import { expect, test } from "bun:test";
import fc from "fast-check";
import { clip, clipBytes } from "../../src/output/budget.ts";
import { Capture } from "../../src/output/capture.ts";
import { clean } from "../../src/output/clean.ts";
import { Journal } from "../../src/output/journal.ts";
import { LineReader } from "../../src/output/lines.ts";
import { rechunk } from "../support/recordings.ts";

const check = (...parts) => fc.assert(fc.property(...parts), { seed: 7, numRuns: 300 });
const pieces = [
  "a",
  "é",
  "😀",
  " ",
  "\n",
  "\r\n",
  "\r",
  "\b",
  "\0",
  "\x1b",
  "[",
  "31m",
  "\x1b[K",
  "\x1b[2K",
  "\x1b]0;",
  "\x07",
  "\x1bc",
];
const text = fc.string({ unit: fc.constantFrom(...pieces), size: "medium" });
const sizes = fc.array(fc.integer({ min: 1, max: 20 }), { minLength: 1 });
const chunks = (whole, lengths) => rechunk([[0, Buffer.from(whole)]], lengths).map(([, bytes]) => bytes);

test.each([
  ["\x1b[1;31merror\x1b[0m", "error"],
  ["10%\r50%\r100%\r", "100%"],
  ["spinner\r\x1b[K", ""],
  ["old\x1b[2K\x1b[1Gnew", "new"],
  ["\x1b]8;;http://a/\x1b\\link\x1b]8;;\x07", "link"],
  ["abc\b\bX", "aX"],
  ["a\tb\0", "a\tb"],
])("%j reads %j", (raw, shown) => {
  expect(clean(raw)).toBe(shown);
});

test("a clean line has no control character", () => {
  check(text, (raw) => void expect(clean(raw.replaceAll("\n", ""))).not.toMatch(/\p{Cc}/u));
});

test("lines are the same however the bytes are split", () => {
  check(text, sizes, (whole, lengths) => {
    const [journal, reader] = [new Journal(1e6), new LineReader()];
    const lines = chunks(whole, lengths).flatMap((bytes) => {
      const { offset } = journal.end;
      journal.append(bytes, 0);
      return reader.push(journal.read({ offset }, {})).lines;
    });
    expect([...lines, reader.take()]).toEqual(whole.split("\n").map(clean));
  });
});

test("a full journal keeps each line's number", () => {
  check(fc.nat(300), fc.nat(300), sizes, (count, after, lengths) => {
    const journal = new Journal(200);
    for (const bytes of chunks(Array.from({ length: count }, (_, index) => `${index + 1}\n`).join(""), lengths))
      journal.append(bytes, 0);
    const { first, lines } = new LineReader().push(journal.read({ line: after }, {}));
    expect(first + lines.length - 1).toBe(count);
    expect(first - 1).toBe(Math.min(count, Math.max(after, journal.start.line)));
    for (const [index, line] of lines.entries())
      if (!line.includes("dropped")) expect(line).toBe(String(first + index));
  });
});

test("a capture keeps the start and the end, and counts the rest", () => {
  check(fc.string({ size: "medium" }), sizes, (whole, lengths) => {
    const capture = new Capture(10, 15);
    for (const bytes of chunks(whole, lengths)) capture.append(bytes);
    const kept = `${whole.slice(0, 10)}[… ${whole.length - 25} bytes dropped …]${whole.slice(-15)}`;
    expect(capture.text()).toBe(whole.length > 25 ? kept : whole);
  });
});

test("a capture that has shrunk is as one that was always that small", () => {
  check(fc.string({ size: "medium" }), fc.string({ size: "medium" }), (first, second) => {
    const [shrunk, small] = [new Capture(20, 20), new Capture(5, 5)];
    for (const capture of [shrunk, small]) {
      capture.append(Buffer.from(first));
      capture.shrink(5);
      capture.append(Buffer.from(second));
    }
    expect(shrunk.text()).toBe(small.text());
  });
});

test("clipping keeps to its limit, and splits no character", () => {
  check(text, fc.nat(80), (whole, max) => {
    expect(clip(whole, max).length).toBeLessThanOrEqual(max);
    expect(Buffer.byteLength(clipBytes(whole, max))).toBeLessThanOrEqual(max);
    expect([clip(whole, max).isWellFormed(), clipBytes(whole, max).isWellFormed()]).toEqual([true, true]);
  });
});
