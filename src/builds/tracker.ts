import { explain } from "../errors.ts";
import { Capture } from "../output/capture.ts";
import { spent } from "../output/garbage.ts";
import { Bell, Scope } from "../scope.ts";
import { follow } from "../tasks/follow.ts";
import type { Ending, Task, TaskHost, Update } from "../tasks/host.ts";
import { type Build, Cutter, QUIET_MS } from "./cutter.ts";
import type { Rules } from "./rules.ts";

export const KEPT_BUILDS = 20;
const RECENT_BYTES = 16 * 1024;

export type State = "starting" | "running" | "idle" | "exited";

/** Why no more builds are to be expected, unless the task starts again. */
export interface Exit extends Partial<Ending> {
  error?: string;
}

/** Follows one task, across its restarts, and keeps its latest builds. */
export class Tracker {
  readonly #scope = new Scope();
  readonly #onOutput: ((bytes: Buffer) => void) | undefined;
  #run = 0;
  /** The bytes of output read so far. */
  offset = 0;
  #cancelQuiet: (() => void) | undefined;
  readonly host: TaskHost;
  readonly cutter: Cutter;
  readonly bell = new Bell();
  readonly builds: Build[] = [];
  readonly recent = new Capture(0, RECENT_BYTES);
  /** The newest build that was not cut short. */
  latest: Build | undefined;
  task: Task | undefined;
  /** The latest run's, also after it has ended. */
  pid: number | undefined;
  /** When the run began. Output that was not recorded as it came has this time too. */
  runTime = 0;
  exit: Exit | undefined;
  /** It has read all that the task had printed when it began. */
  caughtUp = false;
  /** Bytes that left the journal before they were read. */
  missedBytes = 0;

  constructor(host: TaskHost, rules: Rules | undefined, onOutput?: (bytes: Buffer) => void) {
    this.host = host;
    this.#onOutput = onOutput;
    this.cutter = new Cutter(rules, (build) => this.#keep(build));
  }

  get state(): State {
    if (this.exit) return "exited";
    return this.cutter.open ? "running" : this.latest ? "idle" : "starting";
  }

  /** Reads the task's current run from its start, and all that comes after. */
  async attach(pending: Task | Promise<Task>): Promise<void> {
    try {
      const task = await pending;
      this.task = task;
      this.pid = task.pid;
      for await (const update of follow(this.host, task.id, task.run, { offset: 0 }, this.#scope.signal)) {
        this.#take(update);
      }
      this.exit = { ...this.exit, outcome: "disposed" };
    } catch (error) {
      this.exit = { error: this.#scope.signal.aborted ? "This watcher is no longer followed." : explain(error) };
    }
    this.caughtUp = true;
    this.bell.ring();
  }

  close(): void {
    this.#scope.close();
  }

  #take(update: Update): void {
    const { bytes, times, ending, task } = update;
    this.#cancelQuiet?.();
    this.task = task;
    this.pid = task.pid ?? this.pid;
    if (update.run !== this.#run) this.cutter.reset(update.offset, update.runTime);
    else if (update.offset !== this.offset) {
      this.missedBytes += update.offset - this.offset;
      this.cutter.reset(update.offset);
    }
    // Output that the journal had dropped before the first page was a part of this run too.
    if (this.#run === 0 && task.dropped > task.runStart) this.cutter.reset(update.offset);
    this.#run = update.run;
    this.runTime = update.runTime;
    this.offset = update.offset + bytes.length;
    this.recent.append(bytes);
    this.#onOutput?.(bytes);
    spent(bytes.length);
    for (let index = 0; index < times.length; index += 2) {
      this.cutter.feed(bytes.subarray(times[index - 2] ?? 0, times[index]), times[index + 1] ?? 0);
    }
    const silentMs = update.more ? 0 : Date.now() - (times.at(-1) ?? Date.now());
    if (ending || (!this.caughtUp && silentMs >= QUIET_MS)) this.cutter.quiet();
    else if (this.cutter.undecided && !update.more) {
      this.#cancelQuiet = this.#scope.after(QUIET_MS, () => {
        this.cutter.quiet();
        this.bell.ring();
      });
    }
    const over = ending && ending.outcome !== "restarted" && update.run === task.run;
    this.exit = over || (task.error && !update.more) ? { ...ending, error: task.error } : undefined;
    this.caughtUp ||= !update.more && update.run === task.run;
    this.bell.ring();
  }

  #keep(build: Build): void {
    if (!build.superseded) this.latest = build;
    this.builds.push(build);
    if (this.builds.length <= KEPT_BUILDS) return;
    const [expired] = this.builds.splice(this.builds[0] === this.latest ? 1 : 0, 1);
    if (expired) this.cutter.recycle(expired);
  }
}
