import { messageOf } from "../../errors.ts";
import { clean } from "../../output/clean.ts";
import { Journal, type Position } from "../../output/journal.ts";
import { Bell } from "../../scope.ts";
import type { Cursor, Ended, Ending, Outcome, Task, Update } from "../../tasks/host.ts";
import { Child, type Command } from "./child.ts";
import type { Watchdog } from "./tree.ts";

interface Run {
  number: number;
  start: Position;
  time: number;
  ending?: Ending;
  /** The offset at which its output ended. */
  stop?: number;
}

export interface Surroundings {
  watchdog: Watchdog;
  journalBytes: number;
  grew(bytes: number): void;
}

const MAX_RUNS = 100;
const NOTHING: Ended = { survivors: [], killed: [], spared: [] };
const seconds = (): number => Math.floor(Date.now() / 1000);

/** A command with its runs and its journal. */
export class LocalTask {
  command: Command;
  readonly journal: Journal;
  readonly bell = new Bell();
  readonly #surroundings: Surroundings;
  readonly #runs: Run[] = [];
  #run: Run = { number: 0, start: { offset: 0, line: 0 }, time: 0, stop: 0 };
  #state: Pick<Task, "status" | "exitCode" | "signal" | "timeStart" | "timeEnd" | "error"> = { status: "PENDING" };
  #revision = 0;
  #stopping: Promise<Ended> | undefined;
  readonly id: number;
  readonly name: string;
  child: Child | undefined;
  /** The reason of the latest stop. Nothing undoes a dispose. */
  stoppedFor: Outcome | undefined;

  constructor(id: number, name: string, command: Command, surroundings: Surroundings) {
    this.id = id;
    this.name = name;
    this.command = command;
    this.#surroundings = surroundings;
    this.journal = new Journal(surroundings.journalBytes);
  }

  get running(): boolean {
    return this.#state.status === "RUNNING";
  }

  summary(): Task {
    return {
      id: this.id,
      name: this.name,
      ...this.#state,
      cmd: this.command.cmd,
      cwd: this.command.cwd,
      owner: "self",
      children: [],
      active: this.running,
      pid: this.child?.pid,
      terminal: false,
      run: this.#run.number,
      runStart: this.#run.start.line,
      dropped: this.journal.start.line,
      end: { ...this.journal.end },
    };
  }

  /** A command that cannot start does not replace the one before. */
  start(command = this.command): void {
    this.#finishLine();
    const run: Run = { number: this.#run.number + 1, start: { ...this.journal.end }, time: Date.now() };
    this.#run = run;
    if (this.#runs.push(run) > MAX_RUNS) this.#runs.shift();
    this.stoppedFor = undefined;
    try {
      this.child = new Child(command, this.#surroundings.watchdog, {
        output: (bytes) => {
          this.journal.append(bytes, Date.now());
          this.#surroundings.grew(bytes.length);
          this.bell.ring();
        },
        exit: (exit) => {
          if (run.ending) return;
          this.#finish({ status: exit.exitCode === 0 ? "SUCCESS" : "FAILURE", ...exit }, "exited");
          this.#close(run);
        },
      });
    } catch (error) {
      this.#finish({ status: "FAILURE", error: messageOf(error) }, "exited");
      this.#close(run);
      throw error;
    }
    this.command = command;
    this.#state = { status: "RUNNING", timeStart: seconds() };
    this.#changed();
  }

  stop(reason: Outcome, graceMs: number): Promise<Ended> {
    const run = this.#run;
    if (this.stoppedFor !== "disposed") this.stoppedFor = reason;
    if (!run.ending) this.#finish({ status: "CANCELED" }, reason);
    // A later stop has nothing to report, but one that overlaps this waits for the same end.
    if (!this.#stopping && (!this.child || this.child.tree.ended)) return Promise.resolve(NOTHING);
    this.#stopping ??= (this.child?.end(graceMs) ?? Promise.resolve(NOTHING)).finally(() => {
      this.#stopping = undefined;
      this.#close(run);
    });
    return this.#stopping;
  }

  /** The follower's next update, or undefined if it has seen everything. */
  update({ run: number, from, revision }: Cursor): Update | undefined {
    const run = this.#runs.find((candidate) => candidate.number >= number) ?? this.#run;
    const early = (from.offset ?? Number.POSITIVE_INFINITY) < run.start.offset;
    const page = this.journal.read(early ? { offset: run.start.offset } : from, { offset: run.stop });
    if (page.bytes.length === 0 && revision === this.#revision) return undefined;
    const ending = page.more ? undefined : run.ending && { ...run.ending };
    return { ...page, task: this.summary(), revision: this.#revision, run: run.number, runTime: run.time, ending };
  }

  #finish(state: Pick<Task, "status" | "exitCode" | "signal" | "error">, outcome: Outcome): void {
    this.#state = { timeStart: this.#state.timeStart, timeEnd: seconds(), ...state };
    this.#run.ending = { outcome, time: Date.now(), exitCode: state.exitCode, signal: state.signal };
    this.#changed();
  }

  #close(run: Run): void {
    if (run.stop !== undefined || !run.ending) return;
    run.stop = this.journal.end.offset;
    this.#finishLine();
    run.ending.total = this.journal.end.line;
    this.#changed();
  }

  /** Counts a last line that has no newline, unless it holds nothing but escape sequences. journal.lua does the same. */
  #finishLine(): void {
    const { journal } = this;
    const short = journal.end.offset - journal.lineStart <= 256;
    if (short && clean(journal.read({ offset: journal.lineStart }, {}).bytes.toString("latin1")) === "") return;
    journal.append(Buffer.from("\n"), Date.now());
  }

  #changed(): void {
    this.#revision++;
    this.bell.ring();
  }
}
