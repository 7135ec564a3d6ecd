import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { accessSync, closeSync, constants, mkdtempSync, openSync, rmSync, statSync } from "node:fs";
import { constants as os, tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import process from "node:process";
import { messageOf, UserError } from "../../errors.ts";
import { quote } from "../../output/budget.ts";
import { missingDirectory, missingProgram } from "../launch-errors.ts";
import { endTree, TAG_VARIABLE, type Tree, type Watchdog } from "./tree.ts";

export interface Command {
  cmd: string[];
  cwd: string;
  /** Added to this process's environment. */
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

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export function checkDirectory(path: string): void {
  try {
    accessSync(`${path}/.`);
  } catch {
    throw missingDirectory(path);
  }
}

function findProgram({ cmd: [program = ""], cwd, env }: Command): string {
  const folders = program.includes("/") ? [""] : (env.PATH ?? process.env.PATH ?? "").split(delimiter);
  const found = folders.map((folder) => resolve(cwd, folder, program)).find(isProgram);
  if (found === undefined) throw missingProgram(program);
  return found;
}

/**
 * One real pipe for stdout and stderr, which keeps them in order. The runtimes offer only a socket for each, on which
 * `> /dev/stderr` fails, and not all of them can read a pipe of their own, so `cat` relays it.
 */
function openPipe(): { writeEnd: number; relay: ChildProcess } {
  const env = { PATH: `/usr/bin:/bin:${process.env.PATH}` };
  const folder = mkdtempSync(join(tmpdir(), "overseer-mcp-"));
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

  constructor(command: Command, watchdog: Watchdog, events: ChildEvents) {
    checkDirectory(command.cwd);
    const program = findProgram(command);
    const tag = watchdog.newTag();
    const { writeEnd, relay } = openPipe();
    const failure = (error: unknown): string => `${quote(program)} could not be started: ${messageOf(error)}`;
    try {
      this.#process = spawn(program, command.cmd.slice(1), {
        cwd: command.cwd,
        env: { ...process.env, PWD: command.cwd, ...command.env, [TAG_VARIABLE]: tag },
        detached: true,
        // stdin stays open: `esbuild --watch` exits when it closes.
        stdio: ["pipe", writeEnd, writeEnd],
      });
    } catch (error) {
      throw new UserError(failure(error));
    } finally {
      closeSync(writeEnd);
    }
    const { pid } = this.#process;
    this.#process.on("error", () => {}).stdin?.on("error", () => {});
    if (pid === undefined) throw new UserError(failure("check the interpreter on its #! line"));
    this.tree = { root: pid, tag };
    this.#relay = relay;
    watchdog.setRoot(pid, true);
    // Bun delivers a flood in bursts of many chunks, which would overrun the journal before any follower had a turn.
    relay.stdout?.on("data", (bytes: Buffer) => {
      events.output(bytes);
      relay.stdout?.pause();
      setImmediate(() => relay.stdout?.resume());
    });
    this.#drained = new Promise((done) => relay.on("close", () => done()).on("error", () => done()));
    this.#process.on("exit", (code, signal) => {
      this.tree.root = undefined;
      watchdog.setRoot(pid, false);
      const exit = signal ? { exitCode: 128 + os.signals[signal], signal } : { exitCode: code ?? 0 };
      void this.#drain().then(() => events.exit(exit));
    });
  }

  /** A pipe has no line discipline, so Ctrl-C and Ctrl-D get their meaning here. */
  send(text: string, enter: boolean): void {
    const { stdin } = this.#process;
    if (text === "\x03" && this.tree.root !== undefined) process.kill(-this.tree.root, "SIGINT");
    else if (!stdin?.writable) throw new UserError("The task's input is closed. Restart it to send more.");
    else if (text === "\x04") stdin.end();
    else if (stdin.writableLength > MAX_PENDING_INPUT) throw new UserError("The task is not reading its input.");
    else stdin.write(enter ? `${text}\n` : text);
  }

  /** Ends the whole tree, and returns the pids that could not be ended. */
  async end(): Promise<number[]> {
    const survivors = await endTree(this.tree);
    await this.#drain();
    this.#relay.kill("SIGKILL");
    this.#relay.stdout?.destroy();
    this.#process.stdin?.destroy();
    return survivors;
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
