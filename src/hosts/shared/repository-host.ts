// Each worktree has a supervisor of its own, and any of them may have a task that runs in another worktree.

import { belongsTo } from "../../checkout.ts";
import { UserError } from "../../errors.ts";
import type { Bound, Page } from "../../output/journal.ts";
import { Scope } from "../../scope.ts";
import type { Cursor, Holder, Launch, Launched, Marks, Processes, Task, TaskHost, Update } from "../../tasks/host.ts";
import { runningSupervisor, SharedHost } from "./host.ts";
import { Supervisors } from "./supervisors.ts";

const ENDED = "The supervisor has ended, and its tasks with it.";

/**
 * The supervisors of a repository as one host. It starts tasks under that of its own checkout. It lists the tasks that
 * run there, whichever supervisor has them, and an id reaches any task of the repository.
 */
export class RepositoryHost implements TaskHost {
  readonly kind = "shared";
  readonly gatherMs = 0;
  readonly #supervisors: Supervisors;
  /** For each task that has been seen, the checkout whose supervisor has it. */
  readonly #holders = new Map<number, string>();
  readonly #revisions = new WeakMap<TaskHost, number>();
  #revision = 0;

  /** Without `own`, it only visits what is running. */
  constructor(home: string, own?: SharedHost) {
    this.#supervisors = new Supervisors(home, own);
  }

  /** Undefined where the checkout has no supervisor, and no task under another. It starts none. */
  static async find(home: string, visitor: boolean): Promise<RepositoryHost | undefined> {
    const own = visitor ? undefined : await runningSupervisor(home, false);
    const host = new RepositoryHost(home, own && new SharedHost("user", own));
    if ((await host.hasOwnSupervisor()) || (await host.list()).length > 0) return host;
    await host.close();
    return undefined;
  }

  get loss(): string | undefined {
    return this.#supervisors.own?.loss;
  }

  /** Every supervisor that it knew has ended. */
  get isGone(): boolean {
    return this.#supervisors.isEmpty;
  }

  async hasOwnSupervisor(): Promise<boolean> {
    await this.#supervisors.survey();
    return this.#supervisors.own !== undefined;
  }

  /** The tasks that it leaves behind stay in the list. */
  moveTo(home: string): void {
    this.#supervisors.moveTo(home);
    this.#revision++;
  }

  async list(): Promise<Task[]> {
    const { homes } = this.#supervisors;
    const isListed = (home: string, { cwd }: Task): boolean =>
      homes.includes(home) || homes.some((one) => belongsTo(one, cwd));
    const lists = await this.#supervisors.each((host) => host.list());
    for (const [home, tasks] of lists) for (const { id } of tasks) this.#holders.set(id, home);
    return lists.flatMap(([home, tasks]) => tasks.filter((task) => isListed(home, task))).sort((a, b) => b.id - a.id);
  }

  async get(id: number): Promise<Task> {
    return (await this.#route(id)).get(id);
  }

  async lastId(): Promise<number> {
    return Math.max(0, ...(await this.#supervisors.each((host) => host.lastId())).map(([, id]) => id));
  }

  async nextList(revision: number, signal: AbortSignal): Promise<number> {
    // A supervisor that is new here answers at once, and all of those make one change.
    await this.#supervisors.each(async (host) => this.#revisions.has(host) || this.#followList(host, signal));
    while (revision === this.#revision) {
      const scope = new Scope(signal);
      const changes = (await this.#supervisors.survey()).map(([, host]) =>
        this.#supervisors
          .unlessEnded(host, this.#followList(host, scope.signal))
          .then((isAlive) => isAlive ?? this.#revision++),
      );
      if (changes.length === 0) throw new UserError(ENDED, "NO_EDITOR");
      const arrival = this.#supervisors.arrivals.next(scope.signal);
      await Promise.race([...changes, arrival]).finally(scope.close);
    }
    return this.#revision;
  }

  async read(id: number, from: Bound, to: Bound): Promise<Page> {
    return (await this.#route(id)).read(id, from, to);
  }

  async next(id: number, cursor: Cursor, signal: AbortSignal): Promise<Update> {
    return (await this.#route(id)).next(id, cursor, signal);
  }

  async start(launch: Launch): Promise<Launched> {
    await this.#supervisors.survey();
    const { own } = this.#supervisors;
    if (!own) throw new UserError(ENDED, "NO_EDITOR");
    const startOn = async (host: SharedHost, dryRun?: boolean): Promise<Launched> => {
      const launched = await host.start({ ...launch, dryRun });
      for (const task of [launched.started, launched.duplicate]) if (task) this.#holders.set(task.id, host.checkout);
      return launched;
    };
    const others = await this.#supervisors.each<Launched>(async (host) => (host === own ? {} : startOn(host, true)));
    const duplicate = others.find(([, found]) => found.duplicate)?.[1].duplicate;
    if (duplicate && launch.duplicate === "reuse") return { duplicate };
    const launched = await startOn(own, launch.dryRun);
    return { ...launched, duplicate: launched.duplicate ?? duplicate };
  }

  async stop(...[id, ...rest]: Parameters<TaskHost["stop"]>): ReturnType<TaskHost["stop"]> {
    return (await this.#route(id)).stop(id, ...rest);
  }

  async rerun(...[id, ...rest]: Parameters<TaskHost["rerun"]>): ReturnType<TaskHost["rerun"]> {
    return (await this.#route(id)).rerun(id, ...rest);
  }

  async send(id: number, text: string, enter: boolean): Promise<Task> {
    return (await this.#route(id)).send(id, text, enter);
  }

  async mark(id: number, marks: Marks): Promise<void> {
    await (await this.#route(id)).mark(id, marks);
  }

  async processes(ids: number[], details?: boolean): Promise<Map<number, Processes>> {
    const found = await this.#supervisors.each(async (host) => {
      const own = ids.filter((id) => this.#holders.get(id) === host.checkout);
      return own.length > 0 ? [...(await host.processes(own, details))] : [];
    });
    return new Map(found.flatMap(([, trees]) => trees));
  }

  async holder(port: number): Promise<Holder | undefined> {
    const found = (await this.#supervisors.each((host) => host.holder(port))).map(([, holder]) => holder);
    return found.find((holder) => holder?.taskId !== undefined) ?? found[0];
  }

  /** A member begins with a task's id, and is kept by the supervisor that has the task. */
  async remember(name: string, add: string[] = []): Promise<string[]> {
    const under = (home: string): string[] =>
      add.filter((member) => this.#holders.get(Number.parseInt(member, 10)) === home);
    const sets = await this.#supervisors.each((host) => host.remember(name, under(host.checkout)));
    return sets.flatMap(([, members]) => members);
  }

  close(): Promise<void> {
    return this.#supervisors.close();
  }

  /** The supervisor that has a task. */
  async #route(id: number): Promise<TaskHost> {
    if (!this.#holders.has(id)) await this.list();
    const home = this.#holders.get(id);
    const host = home && this.#supervisors.of(home);
    if (!host) throw new UserError(`Task ${id} no longer exists. List the tasks.`, "NOT_FOUND");
    return host;
  }

  /** Waits for a change in one supervisor's list. */
  async #followList(host: TaskHost, signal: AbortSignal): Promise<true> {
    const revision = await host.nextList(this.#revisions.get(host) ?? -1, signal);
    if (revision !== this.#revisions.get(host)) this.#revision++;
    this.#revisions.set(host, revision);
    return true;
  }
}
