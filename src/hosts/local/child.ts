import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { closeSync, mkdtempSync, openSync, rmSync } from "node:fs";
import { constants as os, tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { messageOf, UserError } from "../../errors.ts";
import { quote } from "../../output/budget.ts";
import type { Ended } from "../../tasks/host.ts";
import { checkDirectory, findProgram } from "./program.ts";
import { Tree, type Watchdog } from "./tree.ts";

export interface Command {
  cmd: string[];
  cwd: string;
  /** The caller's environment with the defaults. */
  inherited: Record<string, string>;
  /** What the caller added to it. */
  env: Record<string, string>;
}

export interface Exit {
  exitCode: number;
  signal?: string;
}

export interface ChildEvents {
  output(bytes: Buffer): void;
  /** After the output that the program wrote before it. */
  exit(exit: Exit): void;
}

// How long output may still arrive after an exit, when a grandchild keeps the pipe from closing.
const DRAIN_MS = 200;
const MAX_PENDING_INPUT = 1024 * 1024;

function unreadInput(): UserError {
  return new UserError(
    "The task has not read its input, and over 1 MiB is waiting, which is the limit. Nothing was sent.",
  );
}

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

/** One run of a command, in a session of its own. */
export class Child {
  readonly tree: Tree;
  readonly #process: ChildProcess;
  readonly #relay: ChildProcess;
  readonly #drained: Promise<void>;
  #pendingInput = 0;
  /** The leader's, while it lives. */
  pid: number | undefined;
  /** Resolves once the tree knows what the leader left behind. */
  settled: Promise<void> = Promise.resolve();

  constructor(command: Command, watchdog: Watchdog, events: ChildEvents) {
    checkDirectory(command.cwd);
    const env: Record<string, string> = { ...command.inherited, PWD: command.cwd, ...command.env };
    const whose = command.env.PATH === undefined ? "the caller's PATH (the agent's own)" : "the PATH given in env";
    const [name = "", ...args] = command.cmd;
    const program = findProgram(name, command.cwd, env.PATH ?? "", whose);
    const { writeEnd, relay } = openPipe();
    this.tree = new Tree(watchdog);
    try {
      const marked = this.tree.mark([program, ...args], env);
      this.#process = spawn(marked.cmd[0] ?? "", marked.cmd.slice(1), {
        cwd: command.cwd,
        env: marked.env,
        detached: true,
        // stdin stays open: `esbuild --watch` exits when it closes.
        stdio: ["pipe", writeEnd, writeEnd],
      });
      this.#process.on("error", () => {}).stdin?.on("error", () => {});
      if (this.#process.pid === undefined) throw new Error("the system refused it");
      this.pid = this.#process.pid;
      this.tree.started(this.pid);
    } catch (error) {
      this.tree.discard();
      throw new UserError(`${quote(program)} could not be started: ${messageOf(error)}`);
    } finally {
      closeSync(writeEnd);
    }
    this.#relay = relay;
    // Bun delivers a flood in bursts of many chunks, which would overrun the journal before any follower had a turn.
    relay.stdout?.on("data", (bytes: Buffer) => {
      events.output(bytes);
      relay.stdout?.pause();
      setImmediate(() => relay.stdout?.resume());
    });
    this.#drained = new Promise((done) => relay.on("close", () => done()).on("error", () => done()));
    this.#process.on("exit", (code, signal) => {
      this.pid = undefined;
      this.settled = this.tree.leaderExited();
      const exit = signal ? { exitCode: 128 + os.signals[signal], signal } : { exitCode: code ?? 0 };
      void this.#drain().then(() => events.exit(exit));
    });
  }

  /** A pipe has no line discipline, so Ctrl-C and Ctrl-D get their meaning here. */
  send(text: string, enter: boolean): void {
    const { stdin } = this.#process;
    if (text === "\x03" && this.pid !== undefined) process.kill(-this.pid, "SIGINT");
    else if (!stdin?.writable) throw new UserError("The task's input is closed. Restart it to send more.");
    else if (text === "\x04") stdin.end();
    else if (this.#pendingInput > MAX_PENDING_INPUT) throw unreadInput();
    else {
      // Bun's writableLength stays 0, however much is queued.
      const bytes = Buffer.from(enter ? `${text}\n` : text);
      this.#pendingInput += bytes.length;
      stdin.write(bytes, () => {
        this.#pendingInput -= bytes.length;
      });
    }
  }

  /** Ends the whole tree. */
  async end(graceMs: number): Promise<Ended> {
    await this.settled;
    const ended = await this.tree.end(graceMs);
    await this.#drain();
    this.#relay.kill("SIGKILL");
    this.#relay.stdout?.destroy();
    this.#process.stdin?.destroy();
    return ended;
  }

  async #drain(): Promise<void> {
    let timer: ReturnType<typeof setTimeout> | undefined;
    // The second step lets output through that piled up while this process was busy.
    const waited = new Promise((done) => {
      timer = setTimeout(() => setTimeout(done, 20), DRAIN_MS);
    });
    await Promise.race([this.#drained, waited]);
    clearTimeout(timer);
  }
}
