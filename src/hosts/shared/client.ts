import type { Socket } from "node:net";
import { decode, Encoder } from "@msgpack/msgpack";
import * as v from "valibot";
import { messageOf, UserError } from "../../errors.ts";
import { clip } from "../../output/budget.ts";
import { MIB } from "../../output/capture.ts";
import { Bell, Scope } from "../../scope.ts";
import { NOTIFICATION, REQUEST, RESPONSE } from "../remote/rpc.ts";
import { frames } from "./frames.ts";
import { type Arguments, type Method, REQUESTS } from "./protocol.ts";

export type Handlers = { [M in Method]: (args: Arguments<M>, client: Client, signal: AbortSignal) => unknown };

const MAX_UNSENT = 4 * MIB;
const MAX_OPEN_CALLS = 10_000;

const Message = v.union([
  v.tuple([v.literal(REQUEST), v.number(), v.string(), v.tuple([v.unknown()])]),
  v.tuple([v.literal(NOTIFICATION), v.literal("cancel"), v.tuple([v.number()])]),
]);

const isMethod = (name: string): name is Method => Object.hasOwn(REQUESTS, name);

/** The supervisor's end of one connection. Whatever the other end does, it costs only that connection. */
export class Client {
  readonly #socket: Socket;
  readonly #handlers: Handlers;
  readonly #encoder = new Encoder({ ignoreUndefined: true });
  readonly #life = new Scope();
  readonly #calls = new Map<number, Scope>();
  readonly #flushed = new Bell();
  #unsent = 0;
  /** Absent for the shell commands, which act for the user. */
  agent: string | undefined;
  /** Until it has said hello, it counts as one. */
  visitor = true;
  /** The tasks that end with it. */
  readonly attached = new Set<number>();

  constructor(socket: Socket, handlers: Handlers) {
    this.#socket = socket;
    this.#handlers = handlers;
    socket.on("error", () => {}).on("close", this.#life.close);
  }

  /** Resolves when the connection has ended. */
  async serve(): Promise<void> {
    try {
      for await (const frame of frames(this.#socket)) {
        const message = v.parse(Message, decode(frame));
        if (message[0] === NOTIFICATION) this.#calls.get(message[2][0])?.close();
        else if (this.#calls.size >= MAX_OPEN_CALLS) break;
        else void this.#answer(message[1], message[2], message[3][0]);
        // An answer that is ready at once is counted before the next request is taken.
        await new Promise((resolve) => setImmediate(resolve));
        while (this.#unsent > MAX_UNSENT) await this.#flushed.next(this.#life.signal);
      }
    } catch {
      // It has gone, or does not speak our protocol.
    }
    this.close();
  }

  close(): void {
    this.#life.close();
    this.#socket.destroy();
  }

  async #answer(id: number, method: string, args: unknown): Promise<void> {
    const scope = new Scope(this.#life.signal);
    this.#calls.set(id, scope);
    try {
      if (!isMethod(method)) throw new Error(`there is no method ${clip(method, 100)}`);
      this.#send([RESPONSE, id, null, { value: await this.#handle(method, args, scope.signal) }]);
    } catch (error) {
      if (error instanceof UserError)
        this.#send([RESPONSE, id, null, { refusal: { code: error.code, message: error.message } }]);
      else this.#send([RESPONSE, id, clip(messageOf(error), 1000), null]);
    } finally {
      scope.close();
      this.#calls.delete(id);
    }
  }

  #handle<M extends Method>(method: M, args: unknown, signal: AbortSignal): unknown {
    return this.#handlers[method](v.parse(REQUESTS[method], args), this, signal);
  }

  #send(message: unknown[]): void {
    if (this.#life.signal.aborted) return;
    const bytes = this.#encoder.encode(message);
    this.#unsent += bytes.length;
    this.#socket.write(bytes, () => {
      this.#unsent -= bytes.length;
      this.#flushed.ring();
    });
  }
}
