import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import process from "node:process";
import script from "../tree.sh" with { type: "text" };

export const TAG_VARIABLE = "OVERSEER_MCP_TASK";

/** A task's processes: its leader while that lives, and the tag that all of them inherit. */
export interface Tree {
  root: number | undefined;
  tag: string;
}

function start(args: string[], input: "pipe" | "ignore"): ChildProcess {
  const output = input === "pipe" ? "ignore" : "pipe";
  return spawn("/bin/sh", ["-c", script, "overseer-mcp", ...args], {
    cwd: "/",
    detached: true,
    stdio: [input, output, "ignore"],
  });
}

function ask(mode: string, { root, tag }: Tree, port = ""): Promise<{ ok: boolean; output: string }> {
  return new Promise((resolve, reject) => {
    const child = start([mode, String(process.pid), String(root ?? ""), tag, port], "ignore");
    let output = "";
    child.stdout?.on("data", (data: Buffer) => {
      output += data.toString();
    });
    child.on("error", reject);
    child.on("close", (code) => resolve({ ok: code === 0, output }));
  });
}

/** Resolves when the tree is gone, with the pids that outlived SIGKILL. */
export async function endTree(tree: Tree): Promise<number[]> {
  const { output } = await ask("end", tree);
  return (output.match(/\d+/g) ?? []).map(Number);
}

export async function treeListens(tree: Tree, port: number): Promise<boolean> {
  return (await ask("listens", tree, String(port))).ok;
}

/** A shell blocked on a pipe from this process. However this process ends, the shell then ends every task. */
export class Watchdog {
  readonly #prefix = randomUUID();
  readonly #roots = new Set<number>();
  #process: ChildProcess | undefined;
  #tags = 0;

  /** A tag for one run. The watchdog is up before any process carries it. */
  newTag(): string {
    if (!this.#process) {
      this.#process = start(["guard", this.#prefix], "pipe");
      const lost = (): void => {
        this.#process = undefined;
      };
      this.#process.on("error", lost).on("exit", lost).stdin?.on("error", lost);
    }
    return `${this.#prefix}.${++this.#tags}.`;
  }

  setRoot(pid: number, alive: boolean): void {
    if (alive) this.#roots.add(pid);
    else this.#roots.delete(pid);
    this.#process?.stdin?.write(`${[...this.#roots].join(" ")}\n`);
  }

  close(): void {
    this.#process?.stdin?.end();
  }
}
