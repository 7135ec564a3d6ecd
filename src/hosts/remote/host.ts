import * as v from "valibot";
import type { Bound, Page } from "../../output/journal.ts";
import type { Cursor, Launch, Outcome, TaskHost } from "../../tasks/host.ts";
import * as schemas from "../../tasks/schemas.ts";
import { RecentOutput } from "./recent.ts";

/** One connection to the process that has the tasks. */
export interface Connection {
  /** With a signal the call is a subscription, which waits without limit until that aborts. */
  call(method: string, args: object, signal?: AbortSignal): Promise<unknown>;
  close(): void;
}

/** Whose tasks a connection starts. */
export type Actor = "agent" | "user";

/** Tasks in another process. It connects at the first call, and again at the first one after a failure. */
export abstract class RemoteHost implements TaskHost {
  abstract readonly kind: TaskHost["kind"];
  abstract readonly gatherMs: number;
  /** It outlasts a connection, so that this process's tasks are still its own on the next. */
  readonly #agent: string | undefined;
  #connection: Promise<Connection> | undefined;
  #recent = new RecentOutput();

  constructor(actor: Actor) {
    this.#agent = actor === "agent" ? crypto.randomUUID() : undefined;
  }

  protected abstract open(agent: string | undefined, onClose: () => void): Promise<Connection>;

  list(): Promise<schemas.Task[]> {
    return this.call(v.array(schemas.Task), "list", {});
  }

  get(id: number): Promise<schemas.Task> {
    return this.call(schemas.Task, "get", { id });
  }

  lastId(): Promise<number> {
    return this.call(v.number(), "last_id", {});
  }

  nextList(revision: number, signal: AbortSignal): Promise<number> {
    return this.call(v.number(), "next_list", { revision }, signal);
  }

  async read(id: number, from: Bound, to: Bound): Promise<Page> {
    return this.#recent.read(id, from, to) ?? this.call(schemas.Page, "read", { id, from, to });
  }

  async next(id: number, cursor: Cursor, signal: AbortSignal): Promise<schemas.Update> {
    const update = await this.call(schemas.Update, "next", { id, ...cursor }, signal);
    this.#recent.keep(id, cursor.from, update);
    return update;
  }

  start({ source, ...options }: Launch): Promise<schemas.Launched> {
    return this.call(schemas.Launched, "start", { ...source, ...options });
  }

  stop(id: number, reason: Exclude<Outcome, "exited">, graceMs: number): Promise<schemas.Stopped> {
    return this.call(schemas.Stopped, "stop", { id, reason, graceMs });
  }

  rerun(id: number, env?: Record<string, string>, callers?: Record<string, string>): Promise<schemas.Rerun> {
    return this.call(schemas.Rerun, "rerun", { id, env, callers });
  }

  send(id: number, text: string, enter: boolean): Promise<schemas.Task> {
    return this.call(schemas.Task, "send", { id, text, enter });
  }

  async processes(ids: number[], details = false): Promise<Map<number, schemas.Processes>> {
    return new Map(await this.call(v.array(v.tuple([v.number(), schemas.Processes])), "processes", { ids, details }));
  }

  async holder(port: number): Promise<schemas.Holder | undefined> {
    return (await this.call(v.nullish(schemas.Holder), "holder", { port })) ?? undefined;
  }

  async mark(id: number, marks: schemas.Marks): Promise<void> {
    await this.call(v.unknown(), "mark", { id, marks });
  }

  remember(name: string, add: string[] = []): Promise<string[]> {
    return this.call(v.array(v.string()), "remember", { name, add });
  }

  async close(): Promise<void> {
    void this.#connection?.then(
      (connection) => connection.close(),
      () => {},
    );
  }

  protected async call<T>(
    schema: v.GenericSchema<unknown, T>,
    method: string,
    args: object,
    signal?: AbortSignal,
  ): Promise<T> {
    const connection = await this.#connect();
    const result = v.safeParse(schema, await connection.call(method, args, signal));
    if (!result.success) throw new Error(`unexpected reply to ${method}: ${v.summarize(result.issues)}`);
    return result.output;
  }

  #connect(): Promise<Connection> {
    if (this.#connection) return this.#connection;
    // Another editor or supervisor may have given the same id to another task.
    this.#recent = new RecentOutput();
    const forget = (): void => {
      if (this.#connection === opening) this.#connection = undefined;
    };
    const opening: Promise<Connection> = this.open(this.#agent, forget);
    opening.catch(forget);
    this.#connection = opening;
    return opening;
  }
}
