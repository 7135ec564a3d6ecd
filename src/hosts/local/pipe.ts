import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { closeSync, mkdtempSync, openSync, rmSync } from "node:fs";
import { constants as os, tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { messageOf, UserError } from "../../errors.ts";
import { quote } from "../../output/budget.ts";
import type { Link, LinkEvents, Spawn } from "./link.ts";

function privateFolder(): string {
  try {
    return mkdtempSync(join(tmpdir(), "overseer-mcp-"));
  } catch (error) {
    throw new UserError(
      `The temporary directory ${quote(tmpdir())} cannot be written (${messageOf(error)}). Create it, or correct TMPDIR in the server's environment.`,
    );
  }
}

/**
 * One real pipe for stdout and stderr, which keeps them in order. The runtimes offer only a socket for each, on which
 * `> /dev/stderr` fails, and not all of them can read a pipe of their own, so `cat` relays it.
 */
function openPipe(): { writeEnd: number; relay: ChildProcess } {
  const env = { PATH: `/usr/bin:/bin:${process.env.PATH}` };
  const folder = privateFolder();
  try {
    const path = join(folder, "pipe");
    execFileSync("mkfifo", [path], { env });
    // Held open, so that opening each end does not block on the other.
    const both = openSync(path, "r+");
    const readEnd = openSync(path, "r");
    const writeEnd = openSync(path, "w");
    const relay = spawn("cat", [], { env, cwd: "/", detached: true, stdio: [readEnd, "pipe", "ignore"] });
    closeSync(both);
    closeSync(readEnd);
    return { writeEnd, relay };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** A process in a session of its own, on pipes. */
export class PipeLink implements Link {
  readonly #process: ChildProcess;
  readonly #relay: ChildProcess;
  #held = false;
  readonly pid: number;
  readonly isTerminal: boolean;
  readonly drained: Promise<void>;
  unread = 0;

  /** With `isTerminal`, the command is one that puts a terminal behind the pipes. */
  constructor({ cmd: [program = "", ...args], cwd, env }: Spawn, events: LinkEvents, isTerminal = false) {
    const { writeEnd, relay } = openPipe();
    try {
      // stdin stays open: `esbuild --watch` exits when it closes.
      this.#process = spawn(program, args, { cwd, env, detached: true, stdio: ["pipe", writeEnd, writeEnd] });
    } finally {
      closeSync(writeEnd);
    }
    this.#process.on("error", () => {}).stdin?.on("error", () => {});
    if (this.#process.pid === undefined) throw new Error("the system refused it");
    this.pid = this.#process.pid;
    this.isTerminal = isTerminal;
    this.#relay = relay;
    // Bun delivers a flood in bursts of many chunks, which would overrun the journal before any follower had a turn.
    relay.stdout?.on("data", (bytes: Buffer) => {
      events.output(bytes);
      relay.stdout?.pause();
      setImmediate(() => this.hold(this.#held));
    });
    this.drained = new Promise((done) => relay.on("close", () => done()).on("error", () => done()));
    this.#process.on("exit", (code, signal) => {
      events.exit(signal ? { exitCode: 128 + os.signals[signal], signal } : { exitCode: code ?? 0 });
    });
  }

  write(bytes: Buffer): void {
    const { stdin } = this.#process;
    if (!stdin?.writable) throw new UserError("The task's input is closed. Restart it to send more.");
    // Bun's writableLength stays 0, however much is queued.
    this.unread += bytes.length;
    stdin.write(bytes, () => {
      this.unread -= bytes.length;
    });
  }

  hold(held: boolean): void {
    this.#held = held;
    if (!held) this.#relay.stdout?.resume();
  }

  closeInput(): void {
    this.#process.stdin?.end();
  }

  close(): void {
    this.#relay.kill("SIGKILL");
    this.#relay.stdout?.destroy();
    this.#process.stdin?.destroy();
  }
}
