// What makes two errors the same one.

import { digest } from "../digest.ts";

// What differs from run to run: places and times of day, addresses, durations and temporary files.
const VOLATILE = /\d+(?::\d+)+|0x[\da-f]{6,}|\b\d+(?:\.\d+)? ?m?s\b|\/(?:tmp|var\/folders)\/[^\s'"]+/gi;

/** An error, as it is told apart from others. */
export interface Fault {
  /** From the top of the checkout. Empty for a failure with no place. */
  file: string;
  /** A digest of its test's name, or else of its code and its message. */
  what: string;
  /** A runner's report has it: as a test that failed, or as a file or package whose tests did not run. */
  kind?: "test" | "load";
  /** Of a test, a digest of its message. It is no part of its identity, and only tells it again under a new name. */
  says?: string;
}

export const PLACELESS: Fault = { file: "", what: "failing" };

export const digestOf = (label: string, text: string): string => digest(`${label}\0${text.replace(VOLATILE, "")}`);

/** A failing test is never known by its message, which may hold the time, a pid or a set in any order. */
export function faultOf(
  file: string,
  { test, code, message }: { test?: string; code?: string; message: string },
): Fault {
  return { file, what: test === undefined ? digestOf(code ?? "", message) : digestOf("test", test) };
}

/** Equal errors are numbered, so that one more of them is one new key. */
export function keysOf(faults: Fault[]): string[] {
  const counts = new Map<string, number>();
  return faults.map(({ file, what }) => {
    const count = (counts.get(`${what} ${file}`) ?? 0) + 1;
    counts.set(`${what} ${file}`, count);
    return `${what} ${count} ${file}`;
  });
}
