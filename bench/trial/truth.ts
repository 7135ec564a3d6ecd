// What the project's own commands say of an edit. They run in a copy of their own, and nothing of the product reads them.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { stripVTControlCharacters } from "node:util";
import { apply } from "./copy.ts";
import type { Edit } from "./edits.ts";

const START_LIMIT_MS = 15 * 60_000;
const MIN_LIMIT_MS = 30_000;
const COMPLAINT = /\berror\b|\bfail(?:ed|ure)?\b|\bpanic|[\w/-]\.\w+[:(]\d/i;
const TALLY = /\d+ (?:passed|failed|errors?)\b/;

export interface Ran {
  command: string;
  /** Null if it was ended at its time limit. */
  code: number | null;
  ms: number;
  output: string;
}

export interface Truth {
  verdict: "break" | "harmless" | "hang";
  runs: Ran[];
}

export async function run(command: string, cwd: string, limitMs: number, signal: AbortSignal): Promise<Ran> {
  const start = performance.now();
  const env = { ...process.env, CI: "1" };
  const child = spawn("sh", ["-c", `exec 2>&1; ${command}`], { cwd, env, detached: true, stdio: ["ignore", "pipe"] });
  const chunks: Buffer[] = [];
  child.stdout?.on("data", (chunk) => chunks.push(chunk));
  const over = AbortSignal.any([signal, AbortSignal.timeout(Math.round(limitMs))]);
  const end = (): unknown => child.pid && process.kill(-child.pid, "SIGKILL");
  over.addEventListener("abort", end);
  const [code] = await once(child, "close");
  over.removeEventListener("abort", end);
  signal.throwIfAborted();
  return { command, code, ms: performance.now() - start, output: Buffer.concat(chunks).toString() };
}

/** The lines that complain, without what moves when code does. */
function complaints({ output }: Ran): string[] {
  return stripVTControlCharacters(output)
    .split("\n")
    .filter((line) => COMPLAINT.test(line) && !TALLY.test(line))
    .map((line) => line.replace(/\S*\/|0x[\da-f]+|[\d.]+/g, "").trim());
}

/** A command that failed before has a new failure if it ends with another code, has a complaint that it did not have, or has one more often. */
export function hasNewFailure(before: Ran, after: Ran): boolean {
  if (after.code === 0 || after.code !== before.code) return after.code !== 0;
  const [old, now] = [complaints(before), complaints(after)];
  const count = (lines: string[], line: string): number => lines.filter((other) => other === line).length;
  return now.some((line) => count(now, line) > count(old, line));
}

export class Oracle {
  readonly #dir: string;
  readonly #commands: string[];
  readonly #store: { dir: string; content: string };
  readonly #signal: AbortSignal;

  /** Runs are kept in the store's folder, by the checkout's content, the command and the edit. */
  constructor(dir: string, commands: string[], store: { dir: string; content: string }, signal: AbortSignal) {
    this.#dir = dir;
    this.#commands = commands;
    this.#store = store;
    this.#signal = signal;
  }

  async atStart(): Promise<Ran[]> {
    const runs: Ran[] = [];
    for (const command of this.#commands) runs.push(await this.#run(command, START_LIMIT_MS));
    return runs;
  }

  async judge(edit: Edit): Promise<Truth> {
    const runs: Ran[] = [];
    let isBreak = false;
    for (const before of await this.atStart()) {
      const after = await this.#run(before.command, Math.max(MIN_LIMIT_MS, before.ms * 5), edit);
      runs.push(after);
      if (after.code === null) return { verdict: "hang", runs };
      isBreak ||= hasNewFailure(before, after);
    }
    return { verdict: isBreak ? "break" : "harmless", runs };
  }

  async #run(command: string, limitMs: number, edit?: Edit): Promise<Ran> {
    const key = Bun.hash(JSON.stringify([this.#store.content, command, edit?.changes])).toString(16);
    const file = join(this.#store.dir, `${key}.json`);
    if (existsSync(file)) return JSON.parse(readFileSync(file, "utf8"));
    apply(this.#dir, edit?.changes ?? {});
    const ran = await run(command, this.#dir, limitMs, this.#signal);
    apply(this.#dir, edit?.undo ?? {});
    writeFileSync(file, JSON.stringify(ran));
    return ran;
  }
}
