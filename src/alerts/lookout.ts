import { recall } from "../builds/evidence/recall.ts";
import { Tracker } from "../builds/tracker.ts";
import { type Answer, standing } from "../builds/verdict/answer.ts";
import { catchUp } from "../builds/verdict/await.ts";
import { NEVER } from "../builds/verdict/timing.ts";
import { Scope } from "../scope.ts";
import type { Task, TaskHost } from "../tasks/host.ts";
import { changesOf, troubleBetween } from "./trouble.ts";

// More than this since the last look is a flood, which has no verdict yet.
const MAX_GROWTH = 1024 * 1024;

async function standingOnceRead(tracker: Tracker, signal: AbortSignal): Promise<Answer | undefined> {
  await catchUp(tracker, signal);
  if (standing(tracker)?.ok === false) await recall(tracker, NEVER);
  return standing(tracker);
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
    for await (const [before, now] of changesOf(host, first, this.#scope.signal)) {
      // The editor sees an exit for itself.
      if (now.status !== "RUNNING" || now.end.offset - before.end.offset > MAX_GROWTH) continue;
      const state = (await troubleBetween(host, before, now)) ? "crashed" : await this.#verdict(now);
      if (state) await host.editor?.report(now.id, state).catch(() => {});
    }
  }

  async #verdict(task: Task): Promise<"failing" | "well" | undefined> {
    const tracker = new Tracker(this.#host, { skims: true });
    void tracker.attach(task);
    const answer = await standingOnceRead(tracker, this.#scope.signal).finally(() => tracker.close());
    if (!answer) return undefined;
    const { ok, diagnostics } = tracker.assess(answer.failing?.[0] ?? answer.build);
    // A word of failure in the log of an unknown program is too little to disturb the user with.
    return ok ? "well" : ok === false && (tracker.cutter.rules || diagnostics.length > 0) ? "failing" : undefined;
  }
}
