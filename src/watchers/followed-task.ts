import type { Reported } from "../blame/reported.ts";
import { type Build, firstProbe, makeRules, NEVER, Tracker } from "../builds/index.ts";
import { Scope } from "../scope.ts";
import type { Markers, Task, TaskHost } from "../tasks/host.ts";

/** One task, as the checker follows it. */
export class FollowedTask {
  readonly #scope = new Scope();
  readonly #first: Task;
  #notedUntil = 0;
  /** The start of the run whose server has been asked how it stands. */
  #probedRun: number | undefined;
  readonly tracker: Tracker;
  /** Its name in the ledger, which the next task with its command inherits. */
  readonly key: string;
  readonly markers: Markers;
  /** The errors of each of its lanes, as of the latest verdict there. */
  readonly lanes = new Map<string, { state: string; startedAt: number; errors: Reported[] }>();
  /** The times of the last two edits that it has given a verdict on. */
  answered: [earlier: number, latest: number] = [0, 0];

  /** `onVerdict` hears of each build that ends, also when nobody is asking. */
  constructor(host: TaskHost, task: Task, key: string, markers: Markers, onVerdict: () => void) {
    this.#first = task;
    this.key = key;
    this.markers = markers;
    this.tracker = new Tracker(host, { rules: makeRules(markers), wholeRuns: true, allErrors: true });
    void this.tracker.attach(task);
    // It ends when the scope is closed.
    this.#watch(onVerdict).catch(() => {});
  }

  get task(): Task {
    return this.tracker.task ?? this.#first;
  }

  /** Tells the tracker of these edits, so that output after each counts as its answer. */
  noteEdits(times: number[]): void {
    const { tracker } = this;
    if (!tracker.caughtUp || tracker.exit) return;
    const fresh = times.filter((time) => time > Math.max(this.#notedUntil, tracker.runTime));
    for (const time of fresh) tracker.settle(time);
    // Whether a run was due at an edit depends on the one before it.
    for (const time of fresh.slice(-2)) void tracker.noteEdit(time, []);
    this.#notedUntil = fresh.at(-1) ?? this.#notedUntil;
  }

  /** Asks a server that can tell how it stands, once in each run. */
  async probeOnce(): Promise<Build | undefined> {
    const { tracker } = this;
    const isServer = tracker.cutter.readers.some(({ rules, address }) => rules.onRequest && address);
    if (!isServer || !tracker.caughtUp || tracker.exit) return undefined;
    await tracker.meetProcesses();
    const probe = this.#probedRun === tracker.runTime ? undefined : firstProbe(tracker, this.#scope.signal);
    if (probe) this.#probedRun = tracker.runTime;
    return probe;
  }

  close(): void {
    this.#scope.close();
    this.tracker.close();
  }

  async #watch(onVerdict: () => void): Promise<void> {
    const { tracker } = this;
    for (let before: string | undefined; ; ) {
      const until = tracker.undecidedUntil;
      await tracker.bell.next(this.#scope.signal, until === NEVER ? undefined : until - Date.now());
      if (!tracker.caughtUp) continue;
      tracker.settle();
      const now = [tracker.latest?.version, tracker.latest?.said, tracker.exit?.time].join();
      if (before !== undefined && now !== before) onVerdict();
      before = now;
    }
  }
}
