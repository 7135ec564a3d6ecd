import { listSome } from "../output/budget.ts";
import type { Task, TaskHost } from "../tasks/host.ts";
import { claimForReply } from "./told.ts";
import { troubleBetween } from "./trouble.ts";

/** Tells the agent once, in whatever reply comes next, of trouble in its own tasks. */
export class Alerts {
  readonly #host: TaskHost;
  /** Each of its tasks, as the agent last heard of it. */
  readonly #known = new Map<number, Task>();
  #queue: Promise<unknown> = Promise.resolve();

  constructor(host: TaskHost) {
    this.#host = host;
  }

  /** The alert for a reply that shows these tasks as they are. A failure to look costs only the alert. */
  after(...shown: Task[]): Promise<string | undefined> {
    const alert = this.#queue.then(() => this.#collect(shown)).catch(() => undefined);
    this.#queue = alert;
    return alert;
  }

  async #collect(shown: Task[]): Promise<string | undefined> {
    const own = shown.filter(({ owner }) => owner === "self");
    const failed = own.filter(({ id, status }) => status === "FAILURE" && this.#known.get(id)?.status !== "FAILURE");
    for (const task of own) this.#known.set(task.id, task);
    await claimForReply(
      this.#host,
      failed.map(({ id, run }) => `${id} ${run}`),
    );
    const isShown = (id: number): boolean => shown.some((task) => task.id === id);
    const hasOthers =
      [...this.#known.keys()].some((id) => !isShown(id)) || own.some(({ children }) => children.length > 0);
    if (!hasOthers) return undefined;
    const tasks = (await this.#host.list()).filter(({ owner }) => owner === "self").reverse();
    const others = tasks.filter(({ id }) => !isShown(id));
    const troubles = await Promise.all(
      others.map((task) => troubleBetween(this.#host, this.#known.get(task.id), task)),
    );
    for (const id of this.#known.keys()) if (!tasks.some((task) => task.id === id)) this.#known.delete(id);
    for (const task of others) this.#known.set(task.id, task);
    const untold = await claimForReply(
      this.#host,
      troubles.flatMap((trouble) => trouble?.key ?? []),
    );
    return (
      listSome(troubles.flatMap((trouble) => (trouble && untold.includes(trouble.key) ? trouble.text : []))) ||
      undefined
    );
  }
}
