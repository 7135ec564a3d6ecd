import process from "node:process";
import { messageOf, UserError } from "../../errors.ts";
import { quote } from "../../output/budget.ts";
import { checkDirectory } from "../../tasks/directory.ts";
import type { Ended } from "../../tasks/host.ts";
import type { Link, LinkEvents } from "./link.ts";
import { PipeLink } from "./pipe.ts";
import { findProgram } from "./program.ts";
import { openTerminal } from "./terminal.ts";
import { Tree, type Watchdog } from "./tree.ts";

export interface Command {
  cmd: string[];
  cwd: string;
  /** The caller's environment. */
  inherited: Record<string, string>;
  defaults?: Record<string, string>;
  /** What the caller added to it. */
  env: Record<string, string>;
  terminal?: boolean;
  /** The caller's, where that is another process. */
  umask?: number;
  /** What gives it the caller's `nice` value and limits. */
  prefix: string[];
}

// How long output may still arrive after an exit, when a grandchild keeps the pipe from closing.
const DRAIN_MS = 200;
const MAX_UNREAD = 1024 * 1024;
// The line discipline drops the rest in silence.
const TERMINAL_LINE = process.platform === "linux" ? 4095 : 1023;

/** One run of a command, in a session of its own. */
export class Child {
  readonly tree: Tree;
  readonly link: Link;
  /** Resolves once the tree knows what the leader left behind. */
  #settled: Promise<void> = Promise.resolve();
  #ending: Promise<Ended> | undefined;
  /** A stop has ended the whole tree. */
  isOver = false;
  /** The leader's, while it lives. */
  pid: number | undefined;

  /** `events.exit` comes after the output that the program wrote before it. */
  constructor(command: Command, watchdog: Watchdog, events: LinkEvents) {
    const { cwd, terminal, umask } = command;
    checkDirectory(cwd);
    const env: Record<string, string> = { ...command.inherited, ...command.defaults, PWD: cwd, ...command.env };
    const whose = command.env.PATH === undefined ? "the caller's PATH (the agent's own)" : "the PATH given in env";
    const [name = "", ...args] = command.cmd;
    const program = findProgram(name, cwd, env.PATH ?? "", whose);
    const relayed: LinkEvents = {
      output: events.output,
      exit: (exit) => {
        this.pid = undefined;
        // A stop that is under way follows the tree by itself.
        const look = (): Promise<void> => this.tree.leaderExited();
        this.#settled = this.#ending ? this.#ending.then(() => {}, look) : look();
        void this.#drain().then(async () => {
          events.exit(exit);
          // A machine has few terminals. This one is needed for as long as a process that was left behind holds it.
          await this.link.drained;
          this.link.close();
        });
      },
    };
    this.tree = new Tree(watchdog);
    const ownUmask = umask === undefined ? undefined : process.umask(umask);
    try {
      const spawn = { ...this.tree.mark([...command.prefix, program, ...args], env), cwd };
      this.link = (terminal ? openTerminal(spawn, relayed) : undefined) ?? new PipeLink(spawn, relayed);
    } catch (error) {
      this.tree.discard();
      throw error instanceof UserError
        ? error
        : new UserError(`${quote(program)} could not be started: ${messageOf(error)}`);
    } finally {
      if (ownUmask !== undefined) process.umask(ownUmask);
    }
    this.pid = this.link.pid;
    this.tree.started(this.pid);
  }

  send(text: string, enter: boolean): void {
    const { link, pid } = this;
    const longest = text.split(/[\r\n]/).reduce((most, line) => Math.max(most, Buffer.byteLength(line)), 0);
    // A pipe has no line discipline, so Ctrl-C and Ctrl-D get their meaning here.
    if (!link.isTerminal && text === "\x03" && pid !== undefined) process.kill(-pid, "SIGINT");
    else if (!link.isTerminal && text === "\x04") link.closeInput?.();
    else if (link.isTerminal && longest > TERMINAL_LINE) {
      throw new UserError(
        `A terminal takes at most ${TERMINAL_LINE} bytes on a line, not ${longest}. Send shorter lines, or use a file.`,
      );
    } else if (link.unread > MAX_UNREAD) {
      throw new UserError(
        "The task has not read its input, and over 1 MiB is waiting, which is the limit. Nothing was sent.",
      );
    } else link.write(Buffer.from(text + (enter ? (link.isTerminal ? "\r" : "\n") : "")));
  }

  /** Ends the whole tree. */
  async end(graceMs: number): Promise<Ended> {
    this.link.hold?.(false);
    await this.#settled;
    this.#ending = this.tree.end(graceMs);
    const ended = await this.#ending.finally(() => {
      this.#ending = undefined;
    });
    await this.#drain();
    this.link.close();
    this.isOver = true;
    return ended;
  }

  async #drain(): Promise<void> {
    this.link.hold?.(false);
    let timer: ReturnType<typeof setTimeout> | undefined;
    // The second step lets output through that piled up while this process was busy.
    const waited = new Promise((done) => {
      timer = setTimeout(() => setTimeout(done, 20), DRAIN_MS);
    });
    await Promise.race([this.link.drained, waited]);
    clearTimeout(timer);
  }
}
