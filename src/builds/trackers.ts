import type { Markers, Task, TaskHost } from "../tasks/host.ts";
import { makeRules } from "./parse/rules.ts";
import { Tracker, type TrackerOptions } from "./tracker.ts";

const MAX_TRACKERS = 16;

interface Entry {
  id: number;
  key: string;
  tracker: Tracker;
}

/** One tracker for each task and way of cutting it, so that version numbers hold from call to call. */
export class Trackers {
  readonly #host: TaskHost;
  /** Least recently used first. */
  #entries: Entry[] = [];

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
    const entry = known ?? this.#attach(task, key, { rules });
    this.#entries = [...this.#entries.filter((other) => other !== entry), entry];
    if (this.#entries.length > MAX_TRACKERS) this.#entries.shift()?.tracker.close();
    return entry.tracker;
  }

  close(): void {
    for (const { tracker } of this.#entries) tracker.close();
  }

  #attach(task: Task, key: string, options: TrackerOptions): Entry {
    const entry = { id: task.id, key, tracker: new Tracker(this.#host, { ...options, wholeRuns: true }) };
    void entry.tracker.attach(task).then(() => {
      this.#entries = this.#entries.filter((other) => other !== entry);
    });
    return entry;
  }
}
