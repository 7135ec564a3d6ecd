import type { Socket } from "node:net";
import { decode, Encoder } from "@msgpack/msgpack";
import * as v from "valibot";
import { messageOf, UserError } from "../../errors.ts";
import { clip } from "../../output/budget.ts";
import { MIB } from "../../output/capture.ts";
import { Bell, Scope } from "../../scope.ts";
import { NOTIFICATION, REQUEST, RESPONSE } from "../remote/rpc.ts";
import { frames } from "./frames.ts";

type Requests = Record<string, v.GenericSchema>;

/** One function for each request of a protocol. */
export type Handlers<R extends Requests, C = Client> = {
  [M in keyof R]: (args: v.InferOutput<R[M]>, client: C, signal: AbortSignal) => unknown;
};

type Dispatch<C> = (method: string, args: unknown, client: C, signal: AbortSignal) => unknown;

/** Checks a request against its schema, and hands it to its handler. */
export function dispatcher<R extends Requests, C>(requests: R, handlers: Handlers<R, C>): Dispatch<C> {
  return (method, args, client, signal) => {
    const schema = Object.hasOwn(requests, method) ? requests[method] : undefined;
    if (!schema) throw new Error(`there is no method ${clip(method, 100)}`);
    return handlers[method as keyof R](v.parse(schema, args), client, signal);
  };
}

const MAX_UNSENT = 4 * MIB;
const MAX_OPEN_CALLS = 10_000;

const Message = v.union([
  v.tuple([v.literal(REQUEST), v.number(), v.string(), v.tuple([v.unknown()])]),
  v.tuple([v.literal(NOTIFICATION), v.literal("cancel"), v.tuple([v.number()])]),
]);

/** The serving end of one connection. Whatever the other end does, it costs only that connection. */
export class Client {
  readonly #socket: Socket;
  readonly #encoder = new Encoder({ ignoreUndefined: true });
  readonly #life = new Scope();
  readonly #calls = new Map<number, Scope>();
  readonly #flushed = new Bell();
  #unsent = 0;

  constructor(socket: Socket) {
    this.#socket = socket;
    socket.on("error", () => {}).on("close", this.#life.close);
  }

  /** Resolves when the connection has ended. */
  async serve(dispatch: Dispatch<this>): Promise<void> {
    try {
      for await (const frame of frames(this.#socket)) {
        const message = v.parse(Message, decode(frame));
        if (message[0] === NOTIFICATION) this.#calls.get(message[2][0])?.close();
        else if (this.#calls.size >= MAX_OPEN_CALLS) break;
        else void this.#answer(message[1], (signal) => dispatch(message[2], message[3][0], this, signal));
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

  async #answer(id: number, handle: (signal: AbortSignal) => unknown): Promise<void> {
    const scope = new Scope(this.#life.signal);
    this.#calls.set(id, scope);
    try {
      this.#send([RESPONSE, id, null, { value: await handle(scope.signal) }]);
    } catch (error) {
      if (error instanceof UserError)
        this.#send([RESPONSE, id, null, { refusal: { code: error.code, message: error.message } }]);
      else this.#send([RESPONSE, id, clip(messageOf(error), 1000), null]);
    } finally {
      scope.close();
      this.#calls.delete(id);
    }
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
