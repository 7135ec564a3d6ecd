import { messageOf } from "../../errors.ts";
import { MIB } from "../../output/capture.ts";
import { isBlank } from "../../output/clean.ts";
import { Journal, type Position } from "../../output/journal.ts";
import { Modes } from "../../output/modes.ts";
import { Bell } from "../../scope.ts";
import type { Cursor, Ended, Ending, Marks, Outcome, Task, Update } from "../../tasks/host.ts";
import { Answers } from "./answers.ts";
import { Child, type Command } from "./child.ts";
import { TERMINAL_SIZE } from "./link.ts";
import type { Watchdog } from "./tree.ts";

type Identity = Pick<Task, "id" | "name" | "check">;

interface Run {
  number: number;
  start: Position;
  time: number;
  ending?: Ending;
  /** The offset at which its output ended. */
  stop?: number;
  modes: Modes;
  answers?: Answers;
}

export interface Surroundings {
  watchdog: Watchdog;
  journalBytes: number;
  grew(bytes: number): void;
  ended?(): void;
}

const MAX_RUNS = 100;
// Half of what a journal holds.
const MAX_LEAD = 8 * MIB;
const NOTHING: Ended = { survivors: [], killed: [], spared: [] };
const seconds = (): number => Math.floor(Date.now() / 1000);

/** A command with its runs and its journal. */
export class LocalTask {
  command: Command;
  readonly journal: Journal;
  readonly marks: Marks = {};
  readonly bell = new Bell();
  readonly #surroundings: Surroundings;
  readonly #runs: Run[] = [];
  #run: Run = { number: 0, start: { offset: 0, line: 0 }, time: 0, stop: 0, modes: new Modes() };
  #state: Pick<Task, "status" | "exitCode" | "signal" | "timeStart" | "timeEnd" | "error"> = { status: "PENDING" };
  #revision = 0;
  #readerOffset: number | undefined;
  #stopping: Promise<Ended> | undefined;
  readonly #identity: Identity;
  child: Child | undefined;
  /** The reason of the latest stop. Nothing undoes a dispose. */
  stoppedFor: Outcome | undefined;

  constructor(identity: Identity, command: Command, surroundings: Surroundings) {
    this.#identity = identity;
    this.command = command;
    this.#surroundings = surroundings;
    this.journal = new Journal(surroundings.journalBytes);
  }

  get id(): number {
    return this.#identity.id;
  }

  get running(): boolean {
    return this.#state.status === "RUNNING";
  }

  summary(): Task {
    const terminal = this.child?.link.isTerminal ?? false;
    return {
      ...this.#identity,
      ...this.#state,
      marks: { ...this.marks },
      cmd: this.command.cmd,
      cwd: this.command.cwd,
      owner: "self",
      children: [],
      active: this.running,
      pid: this.child?.pid,
      terminal,
      size: terminal ? TERMINAL_SIZE : undefined,
      screenOffset: this.#run.modes.screenOffset,
      run: this.#run.number,
      runStart: this.#run.start.line,
      dropped: this.journal.start.line,
      end: { ...this.journal.end },
    };
  }

  /** A command that cannot start does not replace the one before. */
  start(command = this.command): void {
    this.#finishLine();
    const run: Run = {
      number: this.#run.number + 1,
      start: { ...this.journal.end },
      time: Date.now(),
      modes: new Modes(),
    };
    this.#run = run;
    if (this.#runs.push(run) > MAX_RUNS) this.#runs.shift();
    this.stoppedFor = undefined;
    try {
      this.child = new Child(command, this.#surroundings.watchdog, {
        output: (bytes) => this.#take(bytes, run),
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
    if (!this.#stopping && (!this.child || this.child.isOver)) return Promise.resolve(NOTHING);
    this.#stopping ??= (this.child?.end(graceMs) ?? Promise.resolve(NOTHING))
      .catch((error: unknown) => {
        // No restart or dispose follows a stop that has failed.
        this.stoppedFor = "stopped";
        throw error;
      })
      .finally(() => {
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

  /** Holds a pipe back while its one reader is far behind, which is now at `offset`. */
  pace(offset: number | undefined): void {
    this.#readerOffset = offset;
    const lead = offset === undefined ? 0 : this.journal.end.offset - Math.max(offset, this.#run.start.offset);
    this.child?.link.hold?.(lead > MAX_LEAD && this.child.pid !== undefined && this.running);
  }

  #take(bytes: Buffer, run: Run): void {
    const { offset } = this.journal.end;
    const link = this.child?.link;
    this.journal.append(bytes, Date.now());
    if (link?.isTerminal) {
      // A program may go on asking, and read no answer.
      const listens = (): boolean => this.child?.link === link && this.running && link.unread < MIB;
      const reply = (text: string): void => void (listens() && link.write(Buffer.from(text)));
      run.modes.scan(bytes, offset);
      run.answers ??= new Answers(this.journal, run.start.offset, reply);
      run.answers.scan(bytes, offset);
    }
    if (this.#readerOffset !== undefined) this.pace(this.#readerOffset);
    this.#surroundings.grew(bytes.length);
    this.bell.ring();
  }

  #finish(state: Pick<Task, "status" | "exitCode" | "signal" | "error">, outcome: Outcome): void {
    this.#state = { timeStart: this.#state.timeStart, timeEnd: seconds(), ...state };
    this.#run.ending = { outcome, time: Date.now(), exitCode: state.exitCode, signal: state.signal };
    this.#surroundings.ended?.();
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
    if (short && isBlank(journal.read({ offset: journal.lineStart }, {}).bytes)) return;
    journal.append(Buffer.from("\n"), Date.now());
  }

  #changed(): void {
    this.#revision++;
    this.bell.ring();
  }
}
