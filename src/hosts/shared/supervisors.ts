import { existsSync } from "node:fs";
import { worktreesOf } from "../../checkout.ts";
import { hasCode } from "../../errors.ts";
import { Bell } from "../../scope.ts";
import type { TaskHost } from "../../tasks/host.ts";
import { existingSocketFor } from "./address.ts";
import { runningSupervisor, SharedHost } from "./host.ts";

const hasSocket = (home: string): boolean => existsSync(existingSocketFor(home) ?? "");

/** The connections to the supervisors of a repository's worktrees. */
export class Supervisors {
  /** Those of the checkouts that the caller has worked in. They know it as the owner of its tasks. */
  readonly #joined = new Map<string, SharedHost>();
  /** A visit keeps no idle supervisor alive. */
  readonly #visited = new Map<string, SharedHost>();
  #surveying: Promise<unknown> | undefined;
  /** The caller's checkout, and then those that it has left. */
  homes: string[];
  /** Rings for each new supervisor. */
  readonly arrivals = new Bell();

  constructor(home: string, own: SharedHost | undefined) {
    this.homes = [home];
    if (own) this.#joined.set(home, own);
  }

  get own(): SharedHost | undefined {
    return this.of(this.homes[0] ?? "");
  }

  get isEmpty(): boolean {
    return this.#joined.size + this.#visited.size === 0;
  }

  of(home: string): SharedHost | undefined {
    const joined = this.#joined.get(home);
    // A call would start a supervisor anew, which is wanted only where the caller is.
    return joined && (home === this.homes[0] || hasSocket(home)) ? joined : this.#visited.get(home);
  }

  moveTo(home: string): void {
    this.homes = [...new Set([home, ...this.homes])];
    if (!this.#joined.has(home)) this.#joined.set(home, new SharedHost("agent"));
    this.arrivals.ring();
  }

  /** Each that is running now, with its checkout. The caller's own come first. */
  async survey(): Promise<[string, SharedHost][]> {
    const homes = [...new Set([...this.homes, ...worktreesOf(this.homes[0] ?? ""), ...this.#visited.keys()])];
    const unknown = (): string[] => homes.filter((home) => !this.of(home) && hasSocket(home));
    while (this.#surveying) await this.#surveying;
    if (unknown().length > 0) {
      this.#surveying = Promise.all(unknown().map((home) => this.#visit(home)));
      await this.#surveying.finally(() => {
        this.#surveying = undefined;
      });
    }
    return homes.flatMap((home): [string, SharedHost][] => {
      const host = this.of(home);
      return host ? [[home, host]] : [];
    });
  }

  /** The answer of each, with its checkout. */
  async each<T>(ask: (host: SharedHost) => Promise<T>): Promise<[string, T][]> {
    const answers = (await this.survey()).map(([home, host]) =>
      this.unlessEnded(
        host,
        ask(host).then((answer): [string, T] => [home, answer]),
      ),
    );
    return (await Promise.all(answers)).filter((answer) => answer !== undefined);
  }

  /** The end of another checkout's supervisor is no error here. */
  unlessEnded<T>(host: TaskHost, call: Promise<T>): Promise<T | undefined> {
    const isOwn = host === this.own;
    return call.catch((error: unknown) => (!isOwn && hasCode(error, "NO_EDITOR") ? undefined : Promise.reject(error)));
  }

  async close(): Promise<void> {
    await Promise.all([...this.#joined.values(), ...this.#visited.values()].map((host) => host.close()));
  }

  async #visit(home: string): Promise<void> {
    const connection = await runningSupervisor(home, true);
    // Another release's supervisor is an error only in its own checkout.
    if (!connection || (!connection.isCompatible && home !== this.homes[0])) return connection?.close();
    this.#visited.set(home, new SharedHost("user", connection));
    void connection.closed.then(() => this.#visited.delete(home));
    this.arrivals.ring();
  }
}
