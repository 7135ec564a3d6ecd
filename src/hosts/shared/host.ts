import { existsSync } from "node:fs";
import { resolve } from "node:path";
import process from "node:process";
import type { Launch, Launched } from "../../tasks/host.ts";
import { ownAllowance } from "../local/allowance.ts";
import { type Actor, type Connection, RemoteHost } from "../remote/host.ts";
import { inSandbox } from "../sandbox.ts";
import { allSockets, existingSocketFor, homeOf } from "./address.ts";
import { SupervisorConnection } from "./connection.ts";

const LOSS = "The earlier supervisor was killed or shut down, and its tasks ended with it. Start again what you need.";
const SANDBOX_NOTE =
  "Its supervisor was started in a sandbox, and ends with that: in an agent's shell, when this command does. For a task that lasts, use the overseer_run tool";

/** Tasks under the supervisor of this process's checkout, which starts when it is first needed. */
export class SharedHost extends RemoteHost {
  readonly kind = "shared";
  readonly gatherMs = 0;
  readonly checkout: string;
  readonly #actor: Actor;
  readonly #given: SupervisorConnection | undefined;
  #latest: SupervisorConnection | undefined;
  loss: string | undefined;

  /** With `connection` it uses that one, and never starts a supervisor. */
  constructor(actor: Actor, connection?: SupervisorConnection) {
    super(actor);
    this.#actor = actor;
    this.#given = connection;
    this.checkout = connection?.greeting.checkout ?? homeOf(process.cwd());
  }

  override async start(launch: Launch): Promise<Launched> {
    const { cwd = ".", attached, terminal = !attached } = launch;
    const full = /^~(?:\/|$)/.test(cwd) ? resolve(`${process.env.HOME}${cwd.slice(1)}`) : resolve(cwd);
    // Reading the mask means setting it, and putting it back.
    const umask = process.umask(0o077);
    process.umask(umask);
    const { notes = [], ...launched } = await super.start({
      ...launch,
      cwd: full,
      terminal,
      umask,
      allowance: ownAllowance(),
    });
    const isDoomed = this.#actor === "user" && this.#latest?.launched && inSandbox();
    return { ...launched, notes: isDoomed ? [...notes, SANDBOX_NOTE] : notes };
  }

  protected async open(agent: string | undefined, onClose: () => void): Promise<Connection> {
    if (this.#given && !this.#given.isCompatible) throw this.#given.mismatch;
    const connection = this.#given ?? (await SupervisorConnection.open(this.checkout, agent, onClose));
    if (this.#latest && this.#latest.greeting.pid !== connection.greeting.pid) this.loss = LOSS;
    this.#latest = connection;
    return connection;
  }
}

/** The supervisor of a directory's checkout, if one is running. */
export async function runningSupervisor(cwd: string, visitor: boolean): Promise<SupervisorConnection | undefined> {
  const path = existingSocketFor(homeOf(cwd));
  return path ? SupervisorConnection.find(path, { visitor }) : undefined;
}

/** For a checkout that has none running. One that ends in any other way removes its socket. */
export function wasKilled(cwd: string): boolean {
  return existsSync(existingSocketFor(homeOf(cwd)) ?? "");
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
