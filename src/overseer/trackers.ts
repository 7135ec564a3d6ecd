import { type Markers, makeRules } from "../builds/rules.ts";
import { Tracker } from "../builds/tracker.ts";
import type { Task, TaskHost } from "../tasks/host.ts";

const MAX_TRACKERS = 16;

/** One tracker for each task and way of cutting it, so that version numbers hold from call to call. */
export class Trackers {
  readonly #host: TaskHost;
  /** Least recently used first. */
  #entries: { id: number; key: string; tracker: Tracker }[] = [];

  constructor(host: TaskHost) {
    this.#host = host;
  }

  /** A call without markers goes on with those last given for the task. */
  for(task: Task, markers: Markers): Tracker {
    const rules = makeRules(markers);
    const key = JSON.stringify(markers);
    const known = this.#entries.findLast(({ id, key: other, tracker }) => {
      const recognised =
        other === "{}" && !markers.end && !markers.fail && tracker.cutter.rules?.preset === rules?.preset;
      return id === task.id && (!rules || other === key || recognised);
    });
    const entry = known ?? { id: task.id, key, tracker: new Tracker(this.#host, { rules, wholeRuns: true }) };
    this.#entries = [...this.#entries.filter((other) => other !== entry), entry];
    if (this.#entries.length > MAX_TRACKERS) this.#entries.shift()?.tracker.close();
    if (!known) {
      void entry.tracker.attach(task).then(() => {
        this.#entries = this.#entries.filter((other) => other !== entry);
      });
    }
    return entry.tracker;
  }

  close(): void {
    for (const { tracker } of this.#entries) tracker.close();
  }
}
