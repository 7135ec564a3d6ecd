import { catchUp, diagnosticsOf, standing, Tracker } from "../builds/index.ts";
import { Scope } from "../scope.ts";
import type { Task, TaskHost } from "../tasks/host.ts";
import { changesOf, troubleBetween } from "./trouble.ts";

// More than this since the last look is a flood, which has no verdict yet.
const MAX_GROWTH = 1024 * 1024;

function stateOf(tracker: Tracker, since: number): "failing" | "well" | undefined {
  const answer = standing(tracker);
  if (answer.ok !== false) return answer.ok ? "well" : undefined;
  // A request of the checker's may have shown since that an older failure is over.
  const isRecent = answer.failing.some(({ lastOutputAt }) => lastOutputAt >= since);
  // A word of failure in the log of an unknown program is too little to disturb the user with.
  return isRecent && (tracker.cutter.rules || diagnosticsOf(tracker, answer).length > 0) ? "failing" : undefined;
}

/** Tells the editor when one of the agent's tasks crashes or starts to fail, also if nobody asks for a verdict. */
export class Lookout {
  readonly #host: TaskHost;
  readonly #scope = new Scope();
  readonly #watched = new Set<number>();

  constructor(host: TaskHost) {
    this.#host = host;
  }

  watch(tasks: Task[]): void {
    for (const task of this.#host.editor ? tasks : []) {
      if (task.owner !== "self" || this.#watched.has(task.id)) continue;
      this.#watched.add(task.id);
      // It ends with an error: the task is gone, or the editor, or this server.
      void this.#follow(task).catch(() => this.#watched.delete(task.id));
    }
  }

  close(): void {
    this.#scope.close();
  }

  async #follow(first: Task): Promise<void> {
    const host = this.#host;
    const { signal } = this.#scope;
    let tracker: Tracker | undefined;
    let reportedAt = 0;
    try {
      for await (const [before, now] of changesOf(host, first, signal)) {
        // The editor sees an exit for itself.
        if (now.status !== "RUNNING" || now.end.offset - before.end.offset > MAX_GROWTH) {
          tracker?.close();
          tracker = undefined;
          continue;
        }
        if (!tracker) {
          tracker = new Tracker(host, {});
          void tracker.attach(now);
        }
        await catchUp(tracker, signal);
        const state = (await troubleBetween(host, before, now)) ? "crashed" : stateOf(tracker, reportedAt);
        if (!state) continue;
        reportedAt = Date.now();
        await host.editor?.report(now.id, state).catch(() => {});
      }
    } finally {
      tracker?.close();
    }
  }
}
