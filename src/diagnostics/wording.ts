// Makes a message the same from run to run, and a detail short.

import { clip } from "../output/budget.ts";
import { anyOf, indentOf } from "./patterns.ts";

export const MAX_MESSAGE = 300;
const MAX_DETAIL_LINES = 8;
const MAX_DETAIL = 600;
const MAX_DETAIL_LINE = 240;

/** A port that the system chose, or where an object lay. No fix needs them. */
const ACCIDENT = /((?:127\.0\.0\.1|localhost|\[::1\]):)[3-6]\d{4}\b|(\b(?:at|address|addr) 0x)[\da-f]{8,}/g;
/** These differ between runs too, but may be the very values that a test compares. */
const VOLATILE = anyOf(
  "g",
  /\b\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?Z?|\b1\d{12}\b/,
  /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\b0x[\da-f]{9,}/,
  /(?:\/private)?\/(?:tmp|var\/folders)\/[^\s'"`:,)]+/,
  /\b\d+\.\d+ ?(?:[mµn]?s|seconds)\b|\btook \d+ ?m?s\b|\bon line \d+/,
);
const POSITION =
  / \(\d+:\d+\)$| @\d+:\d+| at \S+\.(?:java|kt|rs):\d+(?::\d+)?$| \((?:at )?line \d+,? column \d+\)| (?:at|@) (?:position \d+|line \d+(?:, column \d+)?)/g;
const UNSTEADY = anyOf("", ACCIDENT, VOLATILE, POSITION);
const CHANGED = /^\s*[+<>-](?!-)/;

/** `original` is given where it has values that the message has lost. */
export function steady(text: string): { message: string; original?: string } {
  const line = text.trim();
  if (!UNSTEADY.test(line)) return { message: clip(line, MAX_MESSAGE) };
  const plain = line.replace(ACCIDENT, "$1$2…").replace(POSITION, "").trimEnd();
  const message = plain.replace(VOLATILE, "…");
  return { message: clip(message, MAX_MESSAGE), original: message === plain ? undefined : plain };
}

/** Of a diff that is too long, the lines that are the same on both sides go. */
function withoutContext(lines: string[]): string[] {
  const first = lines.findIndex((line) => CHANGED.test(line));
  if (first < 0) return lines;
  const isContext = (line: string): boolean => !CHANGED.test(line) && indentOf(line) > indentOf(lines[first] ?? "");
  return [...new Set(lines.filter((line) => !isContext(line)))];
}

export function dedented(lines: string[]): string[] {
  const margin = lines.reduce((least, line) => Math.min(least, indentOf(line)), Number.POSITIVE_INFINITY);
  return lines.map((line) => line.slice(margin));
}

export function detailOf(notes: string[]): string | undefined {
  if (notes.length === 0) return undefined;
  const lines = notes.length > MAX_DETAIL_LINES ? withoutContext(notes) : notes;
  const shown = lines.slice(0, lines.length > MAX_DETAIL_LINES ? MAX_DETAIL_LINES - 1 : undefined);
  const kept = dedented(shown).map((line) => clip(line, MAX_DETAIL_LINE));
  const text = (): string =>
    [...kept, ...(kept.length < lines.length ? [`[… ${lines.length - kept.length} more lines]`] : [])].join("\n");
  while (text().length > MAX_DETAIL) kept.pop();
  return text();
}
