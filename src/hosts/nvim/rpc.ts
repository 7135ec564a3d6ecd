import { connect, type Socket } from "node:net";
import { decodeMultiStream, Encoder } from "@msgpack/msgpack";
import { messageOf, UserError } from "../../errors.ts";
import { connectOptions } from "./address.ts";

const REQUEST = 0;
const RESPONSE = 1;
const NOTIFICATION = 2;
const CONNECT_MS = 2000;

interface Pending {
  method: string;
  resolve(value: unknown): void;
  reject(error: Error): void;
}

export interface RpcEvents {
  notification(method: string, args: unknown[]): void;
  closed(error: UserError): void;
}

/**
 * Lua strings are bytes, and decoding a task's output here would garble split characters. So every string arrives
 * raw, and all become text except those under a `bytes` key.
 */
function revive(value: unknown, key?: string): unknown {
  if (value instanceof Uint8Array) {
    const bytes = Buffer.from(value.buffer, value.byteOffset, value.length);
    return key === "bytes" ? bytes : bytes.toString();
  }
  if (Array.isArray(value)) return value.map((item) => revive(item));
  if (value === null || typeof value !== "object") return value;
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, revive(item, name)]));
}

/** One msgpack-RPC connection to Neovim. */
export class Rpc {
  readonly #socket: Socket;
  readonly #encoder = new Encoder({ ignoreUndefined: true });
  readonly #pending = new Map<number, Pending>();
  #lastId = 0;
  #failure: UserError | undefined;

  private constructor(socket: Socket, address: string, events: RpcEvents) {
    this.#socket = socket;
    const finish = (cause: string): void => {
      const message = `The connection to Neovim at ${address} was lost${cause}. If it has quit, start again inside a running one.`;
      this.#failure = new UserError(message, "NO_EDITOR");
      socket.destroy();
      for (const pending of this.#pending.values()) pending.reject(this.#failure);
      this.#pending.clear();
      events.closed(this.#failure);
    };
    this.#receive(events).then(
      () => finish(""),
      (error: unknown) => finish(` (${messageOf(error)})`),
    );
  }

  static open(address: string, events: RpcEvents): Promise<Rpc> {
    return new Promise((resolve, reject) => {
      const fail = (error: unknown): void => {
        const advice = "It may have quit: start again from a terminal buffer of a running Neovim.";
        reject(new UserError(`Cannot connect to Neovim at ${address} (${messageOf(error)}). ${advice}`, "NO_EDITOR"));
      };
      try {
        const socket = connect(connectOptions(address));
        const timer = setTimeout(() => socket.destroy(new Error("timed out")), CONNECT_MS);
        socket.on("error", fail).on("close", () => clearTimeout(timer));
        socket.on("connect", () => {
          clearTimeout(timer);
          resolve(new Rpc(socket, address, events));
        });
      } catch (error) {
        fail(error);
      }
    });
  }

  request(method: string, args: unknown[]): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (this.#failure) throw this.#failure;
      const id = ++this.#lastId;
      this.#socket.write(this.#encoder.encode([REQUEST, id, method, args]));
      this.#pending.set(id, { method, resolve, reject });
    });
  }

  notify(method: string, args: unknown[]): void {
    if (!this.#failure) this.#socket.write(this.#encoder.encode([NOTIFICATION, method, args]));
  }

  close(): void {
    this.#socket.destroy();
  }

  async #receive(events: RpcEvents): Promise<void> {
    for await (const raw of decodeMultiStream<undefined>(this.#socket, { rawStrings: true })) {
      const message = revive(raw);
      if (!Array.isArray(message)) throw new Error("it does not speak msgpack-RPC");
      const [type, id, first, second] = message;
      if (type === NOTIFICATION && Array.isArray(first)) events.notification(String(id), first);
      const pending = type === RESPONSE ? this.#pending.get(id) : undefined;
      if (!pending) continue;
      this.#pending.delete(id);
      if (first === null) pending.resolve(second);
      else pending.reject(new Error(`${pending.method} failed: ${Array.isArray(first) ? first[1] : first}`));
    }
  }
}
