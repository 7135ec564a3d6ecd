import * as v from "valibot";
import type { Bound, Page } from "../../output/journal.ts";
import type * as tasks from "../../tasks/host.ts";
import { Bridge } from "./bridge.ts";
import * as replies from "./replies.ts";

/** Tasks in overseer.nvim. It connects at the first call, and again at the first one after a failure. */
export class NvimHost implements tasks.TaskHost {
  readonly kind = "nvim";
  // Each answer takes the editor's time, however little it holds.
  readonly gatherMs = 25;
  readonly editor: tasks.Editor = {
    describe: () => this.#call(replies.Editor, "editor", {}),
    templates: (cwd, wanted) => this.#call(replies.Catalogue, "templates", { cwd, wanted }),
    findings: (id) => this.#call(replies.Findings, "findings", { id }),
  };
  readonly #address: string;
  readonly #agent: string | undefined;
  #bridge: Promise<Bridge> | undefined;

  /** The tasks of a host that acts for the user are the user's. */
  constructor(address: string, actor: "agent" | "user") {
    this.#address = address;
    this.#agent = actor === "agent" ? crypto.randomUUID() : undefined;
  }

  list(): Promise<tasks.Task[]> {
    return this.#call(v.array(replies.Task), "list", {});
  }

  get(id: number): Promise<tasks.Task> {
    return this.#call(replies.Task, "get", { id });
  }

  nextList(revision: number, signal: AbortSignal): Promise<number> {
    return this.#call(v.number(), "next_list", { revision }, signal);
  }

  read(id: number, from: Bound, to: Bound): Promise<Page> {
    return this.#call(replies.Page, "read", { id, from, to });
  }

  next(id: number, cursor: tasks.Cursor, signal: AbortSignal): Promise<tasks.Update> {
    return this.#call(replies.Update, "next", { id, ...cursor }, signal);
  }

  start({ source, ...options }: tasks.Launch): Promise<tasks.Launched> {
    return this.#call(replies.Launched, "start", { ...source, ...options });
  }

  stop(id: number, reason: Exclude<tasks.Outcome, "exited">): Promise<number[]> {
    return this.#call(v.array(v.number()), "stop", { id, reason });
  }

  rerun(id: number): Promise<tasks.Task> {
    return this.#call(replies.Task, "rerun", { id });
  }

  send(id: number, text: string, enter: boolean): Promise<tasks.Task> {
    return this.#call(replies.Task, "send", { id, text, enter });
  }

  listens(id: number, port: number): Promise<boolean> {
    return this.#call(v.boolean(), "listens", { id, port });
  }

  async close(): Promise<void> {
    void this.#bridge?.then(
      (bridge) => bridge.close(),
      () => {},
    );
  }

  #connect(): Promise<Bridge> {
    if (this.#bridge) return this.#bridge;
    const forget = (): void => {
      if (this.#bridge === opening) this.#bridge = undefined;
    };
    const opening: Promise<Bridge> = Bridge.open(this.#address, this.#agent, forget);
    opening.catch(forget);
    this.#bridge = opening;
    return opening;
  }

  async #call<T>(schema: v.GenericSchema<unknown, T>, method: string, args: object, signal?: AbortSignal): Promise<T> {
    const bridge = await this.#connect();
    const result = v.safeParse(schema, await bridge.call(method, args, signal));
    if (!result.success) throw new Error(`unexpected reply to ${method}: ${v.summarize(result.issues)}`);
    return result.output;
  }
}
