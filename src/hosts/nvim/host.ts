import * as v from "valibot";
import type { Environment } from "../../tasks/environment.ts";
import type { Editor, Launch, Outcome } from "../../tasks/host.ts";
import * as schemas from "../../tasks/schemas.ts";
import { type Actor, type Connection, RemoteHost } from "../remote/host.ts";
import { readEnded, readHolder, readProcesses, WANTED } from "../trees/report.ts";
import { connectOptions } from "./address.ts";
import { Bridge } from "./bridge.ts";
import { directoryFor, isThisMachine, Place } from "./place.ts";

// The bridge passes on what tree.sh printed, with the task of each tree that it was given.
const Trees = v.object({ output: v.string(), owners: v.array(v.number()) });
const StoppedTrees = v.object({ output: v.string(), status: v.picklist(schemas.STATUSES) });

/** Tasks in overseer.nvim. */
export class NvimHost extends RemoteHost {
  readonly kind = "nvim";
  // Each answer takes the editor's time, however little it holds.
  readonly gatherMs = 25;
  readonly editor: Editor = {
    describe: () => this.call(schemas.EditorFacts, "editor", {}),
    templates: async (cwd, wanted) =>
      this.call(schemas.Catalogue, "templates", { cwd: directoryFor(await this.#place(), cwd), wanted }),
    findings: (id) => this.call(v.optional(schemas.Findings), "findings", { id }),
    report: async (id, state, errors) => void (await this.call(v.unknown(), "report", { id, state, errors })),
  };
  readonly #address: string;

  constructor(address: string, actor: Actor) {
    super(actor);
    this.#address = address;
  }

  override async start({ source, inherited, ...options }: Launch): Promise<schemas.Launched> {
    const place = await this.#place();
    const launch = { ...options, cwd: directoryFor(place, options.cwd), inherited: this.#ifTrusted(place, inherited) };
    return this.call(schemas.Launched, "start", { ...source, ...launch });
  }

  override async rerun(id: number, env?: Environment, callers?: Environment): Promise<schemas.Rerun> {
    return super.rerun(id, env, callers && this.#ifTrusted(await this.#place(), callers));
  }

  override async stop(id: number, reason: Exclude<Outcome, "exited">, graceMs: number): Promise<schemas.Stopped> {
    const { output, status } = await this.call(StoppedTrees, "stop", { id, reason, graceMs });
    return { ...readEnded(output), status };
  }

  override async processes(ids: number[], details = false): Promise<Map<number, schemas.Processes>> {
    const { output, owners } = await this.call(Trees, "look", {
      ids,
      wanted: details ? WANTED.details : WANTED.members,
    });
    return readProcesses(output, owners);
  }

  override async holder(port: number): Promise<schemas.Holder | undefined> {
    const { output, owners } = await this.call(Trees, "look", { wanted: WANTED.holders });
    return readHolder(output, owners, port);
  }

  protected open(agent: string | undefined, onClose: () => void): Promise<Connection> {
    return Bridge.open(this.#address, agent, onClose);
  }

  /** A TCP address has no authentication, and another machine has no use for our paths. */
  #ifTrusted(place: Place, environment: Environment): Environment | undefined {
    return "path" in connectOptions(this.#address) && isThisMachine(place) ? environment : undefined;
  }

  #place(): Promise<Place> {
    return this.call(Place, "place", {});
  }
}
