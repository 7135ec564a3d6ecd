import { type ChildProcess, spawnSync } from "node:child_process";
import { randomInt } from "node:crypto";
import process from "node:process";
import type { Ended } from "../../tasks/host.ts";
import { WANTED } from "../trees/report.ts";
import { PRLIMIT } from "./allowance.ts";
import { end, look, type Scanned, startScript } from "./scans.ts";

const TAG_VARIABLE = "OVERSEER_MCP_TASK";

/** A shell blocked on a pipe from this process. However this process ends, the shell then ends every task. */
export class Watchdog {
  readonly #trees = new Set<Tree>();
  #process: ChildProcess | undefined;

  /** Tells it of a new tree, or of a change in one. */
  guard(tree: Tree): void {
    this.#trees.add(tree);
    const news = this.#process ? [tree] : [...this.#trees];
    if (!this.#process) {
      this.#process = startScript(["guard"], ["pipe", "ignore", "ignore"]);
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
export class Tree implements Scanned {
  readonly #watchdog: Watchdog;
  #leader: number | undefined;
  #live = false;
  #known: string[] = [];
  /** The ids of its members at the latest look. */
  #seen: string[] = [];
  #emptyLooks = 0;
  /** Eighteen digits, so that it can be the value of a resource limit. */
  readonly tag = `2${randomInt(1e8, 1e9)}${randomInt(1e7, 1e8)}`;
  ended = false;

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
    if (this.ended) return;
    await look([this], WANTED.members).catch(() => {});
    this.#live = false;
    this.#known = this.#seen;
    if (!this.ended) this.#watchdog.guard(this);
  }

  /** One look can miss a daemon, if that forks and exits just then. After two, the tree needs no scan ever again. */
  saw(ids: string[] | undefined): void {
    this.#seen = ids ?? [];
    this.#emptyLooks = ids ? 0 : this.#emptyLooks + 1;
    if (this.#emptyLooks >= 2 && !this.#live) this.discard();
  }

  /** If it fails, the tree stays open for another try. */
  async end(graceMs: number): Promise<Ended> {
    const ended = this.ended ? { survivors: [], killed: [], spared: [] } : await end(this, graceMs);
    this.discard();
    return ended;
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
