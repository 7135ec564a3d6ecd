import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as v from "valibot";
import { hasCode, OtherVersion, UserError } from "../../errors.ts";
import { quote } from "../../output/budget.ts";
import { Scope } from "../../scope.ts";
import { usersProcesses } from "../ps.ts";
import type { Connection } from "../remote/host.ts";
import { Rpc } from "../remote/rpc.ts";
import { Unreachable } from "../remote/unreachable.ts";
import { withSandboxAdvice } from "../sandbox.ts";
import { existingSocketFor, socketFor } from "./address.ts";
import { launchSupervisor } from "./launch.ts";
import { type Arguments, Greeting, PROTOCOL, valueIn } from "./protocol.ts";

const ANSWER_MS = 15_000;
const HELLO_MS = 5000;
const RETRY_MS = 25;
const ATTEMPTS = 40;

/** One that does not answer cannot say its pid, but its command line ends in its checkout. */
async function pidBehind(socket: string): Promise<number | undefined> {
  const serves = (checkout: string | undefined): boolean => !!checkout && existingSocketFor(checkout) === socket;
  return (await usersProcesses()).find(({ command }) => serves(/ supervise (\/.*)$/.exec(command)?.[1]))?.pid;
}

/** One connection to a supervisor. */
export class SupervisorConnection implements Connection {
  readonly #rpc: Rpc;
  readonly #path: string;
  greeting: Greeting = { protocol: 0, version: "", pid: 0, checkout: "" };
  /** This process started it. */
  launched = false;

  private constructor(rpc: Rpc, path: string) {
    this.#rpc = rpc;
    this.#path = path;
  }

  /** Undefined only where the socket is missing or dead. It may speak another release's protocol. */
  static find(
    path: string,
    hello: Arguments<"hello">,
    onClose = (): void => {},
  ): Promise<SupervisorConnection | undefined> {
    // One that hangs up may be just shutting down, and then its socket is gone by now.
    return SupervisorConnection.#greet(path, hello, onClose).catch((error: unknown) =>
      hasCode(error, "NO_EDITOR") ? SupervisorConnection.#greet(path, hello, onClose) : Promise.reject(error),
    );
  }

  static async #greet(
    path: string,
    hello: Arguments<"hello">,
    onClose: () => void,
  ): Promise<SupervisorConnection | undefined> {
    let greeted = false;
    const peer = {
      address: { path },
      unreachable: (cause: string) =>
        withSandboxAdvice(`The supervisor cannot be reached (${cause}), and its tasks may be running. Try again.`),
      lost: (cause: string) =>
        greeted
          ? `The connection to the supervisor was lost${cause}. Its tasks have ended with it, and the next call starts a new one.`
          : `What listens on ${quote(path)} hangs up at once${cause}. If that is no supervisor, remove that file.`,
    };
    const rpc = await Rpc.open(peer, { notification() {}, closed: () => greeted && onClose() }).catch(
      (error: unknown) =>
        error instanceof Unreachable && error.reason === "absent" ? undefined : Promise.reject(error),
    );
    if (!rpc) return undefined;
    const connection = new SupervisorConnection(rpc, path);
    try {
      connection.greeting = v.parse(Greeting, await connection.#within(HELLO_MS, "hello", hello));
    } catch (error) {
      rpc.close();
      throw error instanceof UserError
        ? error
        : new UserError(`What listens on ${quote(path)} is no supervisor. Remove that file.`, "NO_EDITOR");
    }
    greeted = true;
    return connection;
  }

  /** Connects to a checkout's supervisor, and starts one where there is none. */
  static async open(checkout: string, agent: string | undefined, onClose: () => void): Promise<SupervisorConnection> {
    let launched = false;
    let current: SupervisorConnection | undefined;
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const found: SupervisorConnection | undefined = await SupervisorConnection.find(
        socketFor(checkout),
        { agent },
        () => {
          if (current === found) onClose();
        },
      );
      if (found?.isCompatible) {
        current = found;
        found.launched = launched;
        return found;
      }
      if (found) {
        found.close();
        throw found.mismatch;
      }
      if (!launched || attempt % 10 === 0) await launchSupervisor(checkout, dirname(socketFor(checkout)));
      else await sleep(RETRY_MS);
      launched = true;
    }
    throw new UserError(
      `A supervisor was started for ${quote(checkout)}, but its socket does not answer.`,
      "NO_EDITOR",
    );
  }

  get closed(): Promise<void> {
    return this.#rpc.closed;
  }

  get isCompatible(): boolean {
    return this.greeting.protocol === PROTOCOL;
  }

  get mismatch(): OtherVersion {
    const { checkout, pid } = this.greeting;
    return new OtherVersion(
      `The supervisor of ${quote(checkout)} (pid ${pid}) was started by another version of overseer-mcp. Run \`overseer-mcp down\` there, which ends its tasks, and start them again.`,
    );
  }

  call(method: string, args: object & { graceMs?: number }, signal?: AbortSignal): Promise<unknown> {
    return signal ? this.#request(method, args, signal) : this.#within(ANSWER_MS + (args.graceMs ?? 0), method, args);
  }

  close(): void {
    this.#rpc.close();
  }

  async #within(ms: number, method: string, args: object): Promise<unknown> {
    const scope = new Scope();
    scope.after(ms, scope.close);
    try {
      return await this.#request(method, args, scope.signal);
    } catch (error) {
      if (!scope.signal.aborted) throw error;
      const pid = this.greeting.pid || (await pidBehind(this.#path));
      const [subject, remedy] = pid
        ? [`The supervisor (pid ${pid})`, `, which kill -CONT ${pid} undoes`]
        : ["The supervisor", ""];
      throw new UserError(
        `${subject} did not answer "${method}" in ${ms / 1000} s. It may be suspended${remedy}; a change may still happen.`,
        "TIMEOUT",
      );
    } finally {
      scope.close();
    }
  }

  async #request(method: string, args: object, signal: AbortSignal): Promise<unknown> {
    return valueIn(await this.#rpc.request(method, [args], signal));
  }
}
