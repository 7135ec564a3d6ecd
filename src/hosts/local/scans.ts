// Runs tree.sh. Each run reads the table of all processes, so looks that overlap share one, and so do stops.
// scans.lua is its twin in Neovim.

import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import process from "node:process";
import { messageOf } from "../../errors.ts";
import type { Ended } from "../../tasks/host.ts";
import { readEnded, readKnown, scanFailure, WANTED } from "../trees/report.ts";
import { TREE_COMMAND } from "../trees/script.ts";
import { Turns } from "./turns.ts";

// A stop that sits out its grace period must not hold up the others.
const STOP_TURN_MS = 150;

/** Its string is as tree.sh takes it. */
export interface Scanned {
  readonly ended: boolean;
  /** Hears of each look at it, with the ids of its members, or with nothing if it has no process at all. */
  saw(ids: string[] | undefined): void;
}

export interface Sight {
  output: string;
  /** In the order of their numbers in `output`. Some may be another caller's. */
  trees: Scanned[];
}

interface Job<T> {
  resolve(result: T): void;
  reject(error: Error): void;
}

export function startScript(args: string[], stdio: StdioOptions): ChildProcess {
  const [shell = "", ...words] = TREE_COMMAND.words;
  const env = { ...process.env, ...TREE_COMMAND.env };
  return spawn(shell, [...words, ...args], { cwd: "/", detached: true, stdio, env });
}

/** Resolves with what the script said on stderr if it has failed. */
function run(
  mode: string,
  trees: Scanned[],
  argument: string,
  onLine: (line: string) => void,
): Promise<string | undefined> {
  return new Promise<string | undefined>((resolve, reject) => {
    const child = startScript([mode, String(process.pid), trees.join(";"), argument], ["ignore", "pipe", "pipe"]);
    child.on("error", reject);
    let [unfinished, said] = ["", ""];
    child.stdout?.setEncoding("utf8").on("data", (text: string) => {
      const lines = (unfinished + text).split("\n");
      unfinished = lines.pop() ?? "";
      lines.forEach(onLine);
    });
    child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      said += text;
    });
    child.on("close", (code) => resolve(code === 0 ? undefined : said));
  }).catch(messageOf);
}

const looks = new Turns<Job<Sight> & { trees: Scanned[]; wanted: number }>(async (jobs) => {
  const trees = [...new Set(jobs.flatMap((job) => job.trees))].filter((tree) => !tree.ended);
  const wanted = jobs.reduce((most, job) => Math.max(most, job.wanted), 0);
  const lines: string[] = [];
  const isNeedless = trees.length === 0 && wanted < WANTED.holders;
  const said = isNeedless ? undefined : await run("look", trees, String(wanted), (line) => lines.push(line));
  if (said !== undefined) {
    for (const job of jobs) job.reject(scanFailure("look", said));
    return;
  }
  const output = lines.join("\n");
  const known = readKnown(output);
  for (const [index, tree] of trees.entries()) tree.saw(known.get(index + 1));
  for (const job of jobs) job.resolve({ output, trees });
});

const stops = new Turns<Job<Ended> & { tree: Scanned; graceMs: number }>(async (jobs) => {
  const reports = jobs.map((): string[] => []);
  const trees = jobs.map(({ tree }) => tree);
  const said = await run("end", trees, jobs.map(({ graceMs }) => graceMs).join(" "), (line) => {
    const [kind, tree] = line.split(" ");
    const index = Number(tree) - 1;
    reports[index]?.push(line);
    if (kind === "ended") jobs[index]?.resolve(readEnded(reports[index]?.join("\n") ?? ""));
  });
  // Those that have ended are settled already.
  for (const job of jobs) job.reject(scanFailure("end", said ?? ""));
}, STOP_TURN_MS);

/** The scan begins after this call. */
export function look(trees: Scanned[], wanted: number): Promise<Sight> {
  return new Promise((resolve, reject) => looks.add({ trees, wanted, resolve, reject }));
}

/** Resolves as soon as this tree is over, whatever the others of its run do. */
export function end(tree: Scanned, graceMs: number): Promise<Ended> {
  return new Promise((resolve, reject) => stops.add({ tree, graceMs, resolve, reject }));
}
