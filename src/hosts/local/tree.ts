import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { randomInt } from "node:crypto";
import process from "node:process";
import type { Ended } from "../../tasks/host.ts";
import { readEnded, readKnown } from "../trees/report.ts";
import { TREE_SCRIPT } from "../trees/script.ts";
import { inTurn } from "./turns.ts";

const TAG_VARIABLE = "OVERSEER_MCP_TASK";
const PRLIMIT = "/usr/bin/prlimit";

function start(args: string[], input: "pipe" | "ignore"): ChildProcess {
  const output = input === "pipe" ? "ignore" : "pipe";
  return spawn("/bin/sh", ["-c", TREE_SCRIPT, "overseer-mcp", ...args], {
    cwd: "/",
    detached: true,
    stdio: [input, output, "ignore"],
  });
}

type Mode = "look" | "end" | "holder";

/** Runs tree.sh, and returns what it printed. */
export function ask(mode: Mode, trees: Tree[], argument = 0): Promise<string> {
  return inTurn(async () => {
    const endedMeanwhile = mode === "look" && trees.every((tree) => tree.ended);
    return endedMeanwhile ? "" : run(mode, trees, argument);
  });
}

function run(mode: Mode, trees: Tree[], argument: number): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = start([mode, String(process.pid), trees.join(";"), String(argument)], "ignore");
    let output = "";
    child.stdout?.on("data", (data: Buffer) => {
      output += data.toString();
    });
    child.on("error", reject).on("close", () => resolve(output));
  });
}

/** A shell blocked on a pipe from this process. However this process ends, the shell then ends every task. */
export class Watchdog {
  readonly #trees = new Set<Tree>();
  #process: ChildProcess | undefined;

  /** Tells it of a new tree, or of a change in one. */
  guard(tree: Tree): void {
    this.#trees.add(tree);
    const news = this.#process ? [tree] : [...this.#trees];
    if (!this.#process) {
      this.#process = start(["guard"], "pipe");
      const lost = (): void => {
        this.#process = undefined;
      };
      this.#process.on("error", lost).on("exit", lost).stdin?.on("error", lost);
    }
    this.#process.stdin?.write(`${news.join("\n")}\n`);
  }

  forget(tree: Tree): void {
    if (this.#trees.delete(tree)) this.#process?.stdin?.write(`${tree.tag}\n`);
  }

  close(): void {
    this.#process?.stdin?.end();
  }
}

let canSetLimit: boolean | undefined;

/** The processes of one run. docs/architecture.md explains how they are told from others. */
export class Tree {
  readonly #watchdog: Watchdog;
  #leader: number | undefined;
  #live = false;
  #known: string[] = [];
  /** Eighteen digits, so that it can be the value of a resource limit. */
  readonly tag = `2${randomInt(1e8, 1e9)}${randomInt(1e7, 1e8)}`;
  ended = false;
  /** A look has found no process in it, so ending it takes no shell. */
  isEmpty = false;

  /** The watchdog knows the tag before any process carries it. */
  constructor(watchdog: Watchdog) {
    this.#watchdog = watchdog;
    watchdog.guard(this);
  }

  /** The command and its environment, with the tag in both. The tags of tasks around this process stay. */
  mark(cmd: string[], env: Record<string, string>): { cmd: string[]; env: Record<string, string> } {
    const limit = [`--rss=${this.tag}:`, "--"];
    canSetLimit ??= spawnSync(PRLIMIT, [...limit, "/bin/sh", "-c", ":"]).status === 0;
    const tags = [this.tag, process.env[TAG_VARIABLE]].filter(Boolean).join(":");
    return { cmd: canSetLimit ? [PRLIMIT, ...limit, ...cmd] : cmd, env: { ...env, [TAG_VARIABLE]: tags } };
  }

  started(leader: number): void {
    this.#leader = leader;
    this.#live = true;
    this.#watchdog.guard(this);
  }

  /** The leader's pid is free to be used again, so what it left behind has to be known by other means from now on. */
  async leaderExited(): Promise<void> {
    const output = await ask("look", [this]).catch(() => "");
    this.#live = false;
    this.#known = readKnown(output);
    if (!this.ended) this.#watchdog.guard(this);
  }

  async end(graceMs: number): Promise<Ended> {
    const output = this.isEmpty ? "" : await ask("end", [this], graceMs);
    this.discard();
    return readEnded(output);
  }

  discard(): void {
    this.ended = true;
    this.#watchdog.forget(this);
  }

  /** As tree.sh takes it. */
  toString(): string {
    return [this.tag, this.#leader ?? "-", Number(this.#live), ...this.#known].join(" ");
  }
}
