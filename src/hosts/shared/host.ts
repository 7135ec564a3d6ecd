import { resolve } from "node:path";
import process from "node:process";
import type { Launch, Launched } from "../../tasks/host.ts";
import { type Actor, type Connection, RemoteHost } from "../remote/host.ts";
import { allSockets, existingSocketFor, homeOf } from "./address.ts";
import { SupervisorConnection } from "./connection.ts";

/** Tasks under the supervisor of this process's checkout, which starts when it is first needed. */
export class SharedHost extends RemoteHost {
  readonly kind = "shared";
  readonly gatherMs = 0;
  readonly checkout: string;
  #given: SupervisorConnection | undefined;

  /** With `connection` it uses that one, and never starts a supervisor. */
  constructor(actor: Actor, connection?: SupervisorConnection) {
    super(actor);
    this.#given = connection;
    this.checkout = connection?.greeting.checkout ?? homeOf(process.cwd());
  }

  override start(launch: Launch): Promise<Launched> {
    const { cwd = ".", attached, terminal = !attached } = launch;
    const full = /^~(?:\/|$)/.test(cwd) ? resolve(`${process.env.HOME}${cwd.slice(1)}`) : resolve(cwd);
    // Reading the mask means setting it, and putting it back.
    const umask = process.umask(0o077);
    process.umask(umask);
    return super.start({ ...launch, cwd: full, terminal, umask });
  }

  protected async open(agent: string | undefined, onClose: () => void): Promise<Connection> {
    if (this.#given && !this.#given.isCompatible) throw this.#given.mismatch;
    return this.#given ?? SupervisorConnection.open(this.checkout, agent, onClose);
  }
}

/** The supervisor of a directory's checkout, if one is running. */
export async function runningSupervisor(cwd: string, visitor: boolean): Promise<SupervisorConnection | undefined> {
  const path = existingSocketFor(homeOf(cwd));
  return path ? SupervisorConnection.find(path, { visitor }) : undefined;
}

/** Those of every checkout, and the error of each that does not answer. */
export async function allSupervisors(): Promise<{ found: SupervisorConnection[]; errors: unknown[] }> {
  const results = await Promise.allSettled(
    allSockets().map((path) => SupervisorConnection.find(path, { visitor: true })),
  );
  const found = results.flatMap((result) => (result.status === "fulfilled" ? (result.value ?? []) : []));
  const errors = results.flatMap((result) => (result.status === "rejected" ? [result.reason] : []));
  return { found: found.sort((a, b) => a.greeting.checkout.localeCompare(b.greeting.checkout)), errors };
}
