import type { Socket } from "node:net";
import process from "node:process";
import { UserError } from "../../errors.ts";
import { Scope } from "../../scope.ts";
import { GRACE_MS, type Task } from "../../tasks/host.ts";
import { VERSION } from "../../version.ts";
import { LocalHost } from "../local/host.ts";
import { Client, dispatcher, type Handlers } from "./client.ts";
import { IdCounter } from "./id-counter.ts";
import { Post } from "./post.ts";
import { PROTOCOL, REQUESTS } from "./protocol.ts";

export const IDLE_MS = 10 * 60_000;
const LAST_REPLIES_MS = 50;

class TaskClient extends Client {
  /** Absent for the shell commands, which act for the user. */
  agent: string | undefined;
  /** Until it has said hello, it counts as one. */
  visitor = true;
  /** The tasks that end with it. */
  readonly attached = new Set<number>();
}

/** The local host behind a socket, for all agents and shells of one checkout. */
export class Supervisor {
  readonly #ids: IdCounter;
  readonly #host: LocalHost;
  readonly #life = new Scope();
  readonly #clients = new Set<TaskClient>();
  /** The agent that started each task. The user's have none. */
  readonly #owners = new Map<number, string>();
  readonly #checkout: string;
  readonly #post: Post;
  readonly #idleMs: number;
  #cancelIdle: (() => void) | undefined;
  #ending: Promise<void> | undefined;
  #ended = (): void => {};
  /** Resolves once it has no task and no socket left. */
  readonly done = new Promise<void>((resolve) => {
    this.#ended = resolve;
  });

  constructor(checkout: string, idleMs: number) {
    this.#checkout = checkout;
    this.#ids = new IdCounter(checkout);
    this.#host = new LocalHost(undefined, () => this.#reconsider(), this.#ids);
    this.#idleMs = idleMs;
    this.#post = new Post(checkout, {
      connection: (socket) => void this.#serve(socket),
      restored: () => this.#ids.restore(),
      lost: () => this.quit(),
    });
  }

  /** False if the checkout has a supervisor already. */
  async open(): Promise<boolean> {
    if (!(await this.#post.take())) return false;
    this.#reconsider();
    return true;
  }

  /** Stops every task. From its first moment on, a new client gets a new supervisor. */
  end(): Promise<void> {
    this.#ending ??= (async () => {
      this.#life.close();
      const idsAreInUse = [...this.#clients].some(({ agent }) => agent !== undefined);
      if (!idsAreInUse && this.#post.isHeld) this.#ids.release();
      this.#post.leave();
      await this.#host.close();
    })().finally(() => {
      setTimeout(() => {
        for (const client of this.#clients) client.close();
        this.#ended();
      }, LAST_REPLIES_MS);
    });
    return this.#ending;
  }

  /** The same, with nobody to tell of a failure. The watchdog then tries once more. */
  quit(): void {
    this.end().catch(() => {});
  }

  async #isEmpty(except?: TaskClient): Promise<boolean> {
    const tasks = await this.#host.list();
    if (tasks.some(({ active }) => active) || (await this.#host.processes(tasks.map(({ id }) => id))).size > 0)
      return false;
    return [...this.#clients].every((client) => client.visitor || client === except);
  }

  /** Starts the time of idleness anew. */
  #reconsider(): void {
    this.#cancelIdle?.();
    this.#cancelIdle = this.#life.after(this.#idleMs, async () => {
      const timer = this.#cancelIdle;
      if ((await this.#isEmpty().catch(() => false)) && timer === this.#cancelIdle) this.quit();
      else this.#reconsider();
    });
  }

  async #serve(socket: Socket): Promise<void> {
    const client = new TaskClient(socket);
    this.#clients.add(client);
    await client.serve(dispatcher(REQUESTS, this.#handlers));
    this.#clients.delete(client);
    if (!client.visitor) this.#reconsider();
    await Promise.allSettled([...client.attached].map((id) => this.#host.stop(id, "disposed", GRACE_MS)));
  }

  /** A task as one client sees it. */
  #seenBy({ agent }: TaskClient, task: Task): Task {
    const owner = this.#owners.get(task.id);
    const isConnected = (): boolean => [...this.#clients].some((client) => client.agent === owner);
    return {
      ...task,
      owner: owner === undefined ? "user" : owner === agent ? "self" : isConnected() ? "agent" : "departed",
    };
  }

  #refuseIfEnding(): void {
    if (this.#ending)
      throw new UserError("The supervisor is shutting down. Try again, which starts a new one.", "NO_EDITOR");
  }

  readonly #handlers: Handlers<typeof REQUESTS, TaskClient> = {
    hello: ({ agent, visitor = false }, client) => {
      Object.assign(client, { agent, visitor });
      return { protocol: PROTOCOL, version: VERSION, pid: process.pid, checkout: this.#checkout };
    },
    retire: async (_, client) => {
      const isEmpty = await this.#isEmpty(client);
      if (isEmpty) await this.end();
      return isEmpty;
    },
    down: () => this.end(),
    list: async (_, client) => (await this.#host.list()).map((task) => this.#seenBy(client, task)),
    get: async ({ id }, client) => this.#seenBy(client, await this.#host.get(id)),
    last_id: () => this.#host.lastId(),
    next_list: ({ revision }, _, signal) => this.#host.nextList(revision, signal),
    read: ({ id, from, to }) => this.#host.read(id, from, to),
    next: async ({ id, ...cursor }, client, signal) => {
      if (client.attached.has(id)) this.#host.pace(id, cursor.from.offset ?? 0);
      const update = await this.#host.next(id, cursor, signal);
      return { ...update, task: this.#seenBy(client, update.task) };
    },
    start: async ({ cmd, ...launch }, client) => {
      this.#refuseIfEnding();
      const { started, duplicate, notes } = await this.#host.start({ ...launch, source: { cmd } });
      if (started && client.agent) this.#owners.set(started.id, client.agent);
      if (started && launch.attached) {
        client.attached.add(started.id);
        this.#host.pace(started.id, 0);
      }
      return {
        started: started && this.#seenBy(client, started),
        duplicate: duplicate && this.#seenBy(client, duplicate),
        notes,
      };
    },
    stop: async ({ id, reason, graceMs }) => {
      const stopped = await this.#host.stop(id, reason, graceMs);
      if (reason === "disposed") this.#owners.delete(id);
      return stopped;
    },
    rerun: async ({ id, env, callers }, client) => {
      this.#refuseIfEnding();
      return this.#seenBy(client, await this.#host.rerun(id, env, callers));
    },
    send: async ({ id, text, enter }, client) => this.#seenBy(client, await this.#host.send(id, text, enter)),
    processes: async ({ ids, details }) => [...(await this.#host.processes(ids, details))],
    mark: ({ id, marks }) => this.#host.mark(id, marks),
    remember: ({ name, add }) => this.#host.remember(name, add),
    holder: ({ port }) => this.#host.holder(port),
  };
}
