import type { Task, TaskHost } from "../tasks/host.ts";
import { type Markers, makeRules } from "./rules.ts";
import { Tracker } from "./tracker.ts";

const MAX_TRACKERS = 16;
const MAX_SKIMMERS = 100;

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
  /** Those that began near the end of a long journal, for callers that need no version numbers. */
  #skimmers: Entry[] = [];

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
    const entry = known ?? this.#attach(task, key, new Tracker(this.#host, { rules, wholeRuns: true }));
    this.#entries = [...this.#entries.filter((other) => other !== entry), entry];
    if (this.#entries.length > MAX_TRACKERS) this.#entries.shift()?.tracker.close();
    return entry.tracker;
  }

  /** The task's tracker if it has one, or else one that is quick to catch up. */
  any(task: Task): Tracker {
    const known = [...this.#skimmers, ...this.#entries].findLast(({ id }) => id === task.id);
    if (known) return known.tracker;
    const entry = this.#attach(task, "", new Tracker(this.#host, { wholeRuns: true, skims: true }));
    if (this.#skimmers.push(entry) > MAX_SKIMMERS) this.#skimmers.shift()?.tracker.close();
    return entry.tracker;
  }

  close(): void {
    for (const { tracker } of [...this.#entries, ...this.#skimmers]) tracker.close();
  }

  #attach(task: Task, key: string, tracker: Tracker): Entry {
    const entry = { id: task.id, key, tracker };
    void tracker.attach(task).then(() => {
      this.#entries = this.#entries.filter((other) => other !== entry);
      this.#skimmers = this.#skimmers.filter((other) => other !== entry);
    });
    return entry;
  }
}
