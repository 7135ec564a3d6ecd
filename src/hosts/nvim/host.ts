import * as v from "valibot";
import type { Bound, Page } from "../../output/journal.ts";
import type * as tasks from "../../tasks/host.ts";
import { readEnded, readHolder, readProcesses } from "../trees/report.ts";
import { connectOptions } from "./address.ts";
import { Bridge } from "./bridge.ts";
import { directoryFor, isThisMachine, type Place } from "./place.ts";
import * as replies from "./replies.ts";

/** Tasks in overseer.nvim. It connects at the first call, and again at the first one after a failure. */
export class NvimHost implements tasks.TaskHost {
  readonly kind = "nvim";
  // Each answer takes the editor's time, however little it holds.
  readonly gatherMs = 25;
  readonly editor: tasks.Editor = {
    describe: () => this.#call(replies.Editor, "editor", {}),
    templates: async (cwd, wanted) =>
      this.#call(replies.Catalogue, "templates", { cwd: directoryFor(await this.#place(), cwd), wanted }),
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

  lastId(): Promise<number> {
    return this.#call(v.number(), "last_id", {});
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

  async start({ source, inherited, ...options }: tasks.Launch): Promise<tasks.Launched> {
    const place = await this.#place();
    // A TCP address has no authentication, and another machine has no use for our paths.
    const trusted = "path" in connectOptions(this.#address) && isThisMachine(place);
    const launch = { ...options, cwd: directoryFor(place, options.cwd), inherited: trusted ? inherited : undefined };
    return this.#call(replies.Launched, "start", { ...source, ...launch });
  }

  async stop(id: number, reason: Exclude<tasks.Outcome, "exited">, graceMs: number): Promise<tasks.Stopped> {
    const { output, status } = await this.#call(replies.Stopped, "stop", { id, reason, graceMs });
    return { ...readEnded(output), status };
  }

  rerun(id: number, env?: Record<string, string>): Promise<tasks.Task> {
    return this.#call(replies.Task, "rerun", { id, env });
  }

  send(id: number, text: string, enter: boolean): Promise<tasks.Task> {
    return this.#call(replies.Task, "send", { id, text, enter });
  }

  async processes(ids: number[], details = false): Promise<Map<number, tasks.Processes>> {
    const { output, owners } = await this.#call(replies.Trees, "processes", { ids, argument: Number(details) });
    return readProcesses(output, owners);
  }

  async holder(port: number): Promise<tasks.Holder | undefined> {
    const { output, owners } = await this.#call(replies.Trees, "holder", { argument: port });
    return readHolder(output, owners);
  }

  async close(): Promise<void> {
    void this.#bridge?.then(
      (bridge) => bridge.close(),
      () => {},
    );
  }

  #place(): Promise<Place> {
    return this.#call(replies.Place, "place", {});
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
