// The agents' latest finishes in a checkout. The hook writes them, as only it knows how long an agent has waited.

import { appendFileSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { digest } from "../digest.ts";
import { notesDirectory } from "./event-log.ts";

const MAX_FINISHES = 5;
const MAX_BYTES = 16 * 1024;

/** Times are in ms. */
export interface Finish {
  at: number;
  agent: string;
  waited_ms: number;
  outcome: "sent back" | "let go" | "unanswered";
}

// The name changes with the format.
const pathOf = (home: string): string => join(notesDirectory(), `finishes-1-${digest(home)}`);

/** The latest first. */
export function readFinishes(home: string): Finish[] {
  const parse = (line: string): Finish[] => {
    try {
      return [JSON.parse(line)];
    } catch {
      return [];
    }
  };
  const path = pathOf(home);
  const text = statSync(path, { throwIfNoEntry: false }) ? readFileSync(path, "utf8") : "";
  return text.split("\n").flatMap(parse).slice(-MAX_FINISHES).reverse();
}

export function noteFinish(home: string, finish: Finish): void {
  // The first newline ends a line that a full disk has cut short.
  const lineOf = (one: Finish): string => `\n${JSON.stringify(one)}`;
  try {
    const path = pathOf(home);
    appendFileSync(path, lineOf(finish), { mode: 0o600 });
    if (statSync(path).size > MAX_BYTES) writeFileSync(path, readFinishes(home).reverse().map(lineOf).join(""));
  } catch {
    // The reply to the agent matters more.
  }
}
