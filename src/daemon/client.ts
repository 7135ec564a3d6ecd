// The way to a checker, for the hook, the shell commands and the server.

import process from "node:process";
import * as v from "valibot";
import { Checker } from "../checker/checker.ts";
import { STATUS_LOOK_MS, Status } from "../checker/status.ts";
import { gitVariables } from "../edits/git.ts";
import { hasCode, UserError } from "../errors.ts";
import { Rpc } from "../hosts/remote/rpc.ts";
import { Unreachable } from "../hosts/remote/unreachable.ts";
import { privateDirectory } from "../hosts/shared/address.ts";
import { dispatcher } from "../hosts/shared/client.ts";
import { launch, variables } from "../hosts/shared/launch.ts";
import { valueIn } from "../hosts/shared/protocol.ts";
import type { TaskHost } from "../tasks/host.ts";
import { type CheckerAddress, socketOf, socketsOf, statePathOf } from "./address.ts";
import { hostsOf, oneHost } from "./hosts.ts";
import { Greeting, REQUESTS } from "./protocol.ts";
import { handlersOf } from "./server.ts";

const ATTEMPTS = 4;
const ANSWER_MS = 3000;
// Where the checks are kept, and what git needs to find the user's own ignore rules.
const KEPT = ["XDG_STATE_HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"];

type Method = keyof typeof REQUESTS;
type Arguments<M extends Method> = v.InferInput<(typeof REQUESTS)[M]>;

/** Undefined where none is running. */
async function connect(path: string): Promise<Rpc | undefined> {
  const peer = {
    address: { path },
    unreachable: (cause: string) => `The checker cannot be reached (${cause}). Try again.`,
    lost: (cause: string) => `The connection to the checker was lost${cause}. Try again, which starts a new one.`,
  };
  return Rpc.open(peer, { notification() {}, closed() {} }).catch((error: unknown) =>
    error instanceof Unreachable && error.reason === "absent" ? undefined : Promise.reject(error),
  );
}

const parsed = <T>(schema: v.GenericSchema<unknown, T>, json: unknown): T => v.parse(schema, JSON.parse(String(json)));

export class CheckerLink {
  readonly address: CheckerAddress;
  #own: Checker | undefined;

  /** With a `local` host, whose tasks no other process can see, the checker runs in this one. */
  constructor(address: CheckerAddress, local?: TaskHost) {
    this.address = address;
    this.#own = local && new Checker(address.home, oneHost(local));
  }

  /** Starts the checker if there is none, and again if it dies before it has answered. */
  async ask<M extends Method, T>(
    method: M,
    args: Arguments<M>,
    schema: v.GenericSchema<unknown, T>,
    signal: AbortSignal,
  ): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      const rpc = this.#own ? undefined : await this.#reach();
      if (!rpc) {
        this.#own ??= new Checker(this.address.home, hostsOf(this.address), statePathOf(this.address));
        const handlers = handlersOf(this.#own, () => {});
        const reply = await dispatcher(REQUESTS, handlers)(method, args, undefined, signal);
        this.#own.save();
        return parsed(schema, reply);
      }
      try {
        const reply = await rpc.request(method, [args], signal).catch((error: unknown) => {
          if (attempt === ATTEMPTS || !hasCode(error, "NO_EDITOR")) throw error;
        });
        if (reply !== undefined) return parsed(schema, valueIn(reply));
      } finally {
        rpc.close();
      }
    }
  }

  close(): void {
    this.#own?.close();
  }

  /** Undefined where no process can be started. */
  async #reach(): Promise<Rpc | undefined> {
    const { home, editor } = this.address;
    const running = await connect(socketOf(this.address));
    if (running) return running;
    const env = {
      ...variables(KEPT),
      ...gitVariables(),
      PATH: `${process.env.PATH ?? ""}:/usr/bin:/bin`,
      OVERSEER_MCP_DIR: privateDirectory(),
    };
    await launch("checker", ["checker", home, ...(editor === undefined ? [] : [editor])], env).catch(() => {});
    return connect(socketOf(this.address));
  }
}

/** Makes a request of a checkout's checkers, of every host and build. */
async function askAll(
  home: string | undefined,
  request: (rpc: Rpc, signal: AbortSignal, socket: string) => Promise<unknown>,
  ms = ANSWER_MS,
): Promise<void> {
  const ask = async (path: string): Promise<void> => {
    const rpc = await connect(path);
    if (!rpc) return;
    const signal = AbortSignal.timeout(ms);
    try {
      const greeting = parsed(Greeting, valueIn(await rpc.request("hello", [{}], signal)));
      if (home === undefined || greeting.home === home) await request(rpc, signal, path);
    } finally {
      rpc.close();
    }
  };
  // One that is just ending by itself does not answer.
  await Promise.allSettled(socketsOf(home).map(ask));
}

/** Without `home`, those of every checkout. */
export function endCheckers(home?: string): Promise<void> {
  return askAll(home, (rpc, signal) => rpc.request("down", [{}], signal).then(() => rpc.closed));
}

/** Has them read the file of checks again, which ends the runs of those that are off. */
export function refreshCheckers(home: string): Promise<void> {
  return askAll(home, (rpc, signal) => rpc.request("states", [{ look: true }], signal));
}

/** What each of them has to show, by its socket. */
export async function statusesOf(home: string): Promise<Map<string, Status>> {
  const statuses = new Map<string, Status>();
  const ask = async (rpc: Rpc, signal: AbortSignal, socket: string): Promise<void> => {
    try {
      statuses.set(socket, parsed(Status, valueIn(await rpc.request("status", [{}], signal))));
    } catch (error) {
      const cause = error instanceof UserError ? error.message : "It is stuck, or of another version.";
      const problem = `A checker did not answer. ${cause} If that lasts, run \`overseer-mcp down\`.`;
      statuses.set(socket, { checks: [], tasks: [], problem });
    }
  };
  await askAll(home, ask, STATUS_LOOK_MS + ANSWER_MS);
  return statuses;
}
