// Each worktree has a supervisor of its own, and any of them may have a task that runs in another worktree.

import { belongsTo } from "../../checkout.ts";
import { UserError } from "../../errors.ts";
import type { Bound, Page } from "../../output/journal.ts";
import { Scope } from "../../scope.ts";
import type { Cursor, Holder, Launch, Launched, Processes, Task, TaskHost, Update } from "../../tasks/host.ts";
import { runningSupervisor, SharedHost } from "./host.ts";
import { IdTable } from "./id-table.ts";
import { Supervisors } from "./supervisors.ts";

const LEADING_ID = /^\d+/;
const ENDED = "The supervisor has ended, and its tasks with it.";

/**
 * The supervisors of a repository as one host. It starts tasks under that of its own checkout. It lists the tasks that
 * run there, whichever supervisor has them, and an id reaches any task of the repository.
 */
export class RepositoryHost implements TaskHost {
  readonly kind = "shared";
  readonly gatherMs = 0;
  readonly #supervisors: Supervisors;
  readonly #ids = new IdTable();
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
    return lists
      .flatMap(([home, tasks]) => tasks.map((task) => ({ home, task, shown: this.#shown(home, task) })))
      .filter(({ home, task }) => isListed(home, task))
      .sort((a, b) => b.task.id - a.task.id)
      .map(({ shown }) => shown);
  }

  async get(id: number): Promise<Task> {
    const [host, own] = await this.#route(id);
    return { ...(await host.get(own)), id };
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
    const [host, own] = await this.#route(id);
    return host.read(own, from, to);
  }

  async next(id: number, cursor: Cursor, signal: AbortSignal): Promise<Update> {
    const [host, own] = await this.#route(id);
    const update = await host.next(own, cursor, signal);
    return { ...update, task: { ...update.task, id } };
  }

  async start(launch: Launch): Promise<Launched> {
    await this.#supervisors.survey();
    const { own } = this.#supervisors;
    if (!own) throw new UserError(ENDED, "NO_EDITOR");
    const startOn = async (host: SharedHost, dryRun?: boolean): Promise<Launched> => {
      const lingering = this.#ids.under(host.checkout, launch.lingering ?? []);
      const { started, duplicate, ...rest } = await host.start({ ...launch, lingering, dryRun });
      const shown = (task: Task | undefined): Task | undefined => task && this.#shown(host.checkout, task);
      return { ...rest, started: shown(started), duplicate: shown(duplicate) };
    };
    const others = await this.#supervisors.each<Launched>(async (host) => (host === own ? {} : startOn(host, true)));
    const duplicate = others.find(([, found]) => found.duplicate)?.[1].duplicate;
    if (duplicate && launch.duplicate === "reuse") return { duplicate };
    const launched = await startOn(own, launch.dryRun);
    return { ...launched, duplicate: launched.duplicate ?? duplicate };
  }

  async stop(...[id, ...rest]: Parameters<TaskHost["stop"]>): ReturnType<TaskHost["stop"]> {
    const [host, own] = await this.#route(id);
    return host.stop(own, ...rest);
  }

  async rerun(...[id, ...rest]: Parameters<TaskHost["rerun"]>): ReturnType<TaskHost["rerun"]> {
    const [host, own] = await this.#route(id);
    return { ...(await host.rerun(own, ...rest)), id };
  }

  async send(id: number, text: string, enter: boolean): Promise<Task> {
    const [host, own] = await this.#route(id);
    return { ...(await host.send(own, text, enter)), id };
  }

  async processes(ids: number[], details?: boolean): Promise<Map<number, Processes>> {
    const found = await this.#supervisors.each(async (host) => {
      const own = this.#ids.under(host.checkout, ids);
      return own.length > 0 ? [...(await host.processes(own, details))] : [];
    });
    return new Map(found.flatMap(([home, trees]) => trees.map(([id, tree]) => [this.#ids.shown(home, id), tree])));
  }

  async holder(port: number): Promise<Holder | undefined> {
    const found = await this.#supervisors.each((host) => host.holder(port));
    for (const [home, holder] of found) {
      if (holder?.taskId !== undefined) return { ...holder, taskId: this.#ids.shown(home, holder.taskId) };
    }
    return found[0]?.[1];
  }

  /** A member begins with a task's id, and is kept by the supervisor that has the task. */
  async remember(name: string, add: string[] = [], remove: string[] = []): Promise<string[]> {
    const under = (home: string, members: string[]): string[] =>
      members.flatMap((member) =>
        this.#ids.under(home, [Number.parseInt(member, 10)]).map((id) => member.replace(LEADING_ID, String(id))),
      );
    const sets = await this.#supervisors.each((host) =>
      host.remember(name, under(host.checkout, add), under(host.checkout, remove)),
    );
    return sets.flatMap(([home, members]) =>
      members.map((member) => member.replace(LEADING_ID, (id) => String(this.#ids.shown(home, Number(id))))),
    );
  }

  close(): Promise<void> {
    return this.#supervisors.close();
  }

  #shown(home: string, task: Task): Task {
    return { ...task, id: this.#ids.shown(home, task.id) };
  }

  /** The supervisor that has a task, and its own id for that. */
  async #route(id: number): Promise<[TaskHost, number]> {
    if (!this.#ids.origin(id)) await this.list();
    const origin = this.#ids.origin(id);
    const host = origin && this.#supervisors.of(origin.home);
    if (!host) throw new UserError(`Task ${id} no longer exists. List the tasks.`, "NOT_FOUND");
    return [host, origin.id];
  }

  /** Waits for a change in one supervisor's list. */
  async #followList(host: TaskHost, signal: AbortSignal): Promise<true> {
    const revision = await host.nextList(this.#revisions.get(host) ?? -1, signal);
    if (revision !== this.#revisions.get(host)) this.#revision++;
    this.#revisions.set(host, revision);
    return true;
  }
}
