import { connect, type NetConnectOpts, type Socket } from "node:net";
import { decodeMultiStream, Encoder } from "@msgpack/msgpack";
import { messageOf, UserError } from "../../errors.ts";
import { Unreachable } from "./unreachable.ts";

export const REQUEST = 0;
export const RESPONSE = 1;
export const NOTIFICATION = 2;
const CONNECT_MS = 2000;

interface Pending {
  method: string;
  resolve(value: unknown): void;
  reject(error: Error): void;
}

/** The other end, and what to say when it is not there. */
export interface Peer {
  address: NetConnectOpts;
  unreachable(cause: string): string;
  lost(cause: string): string;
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

/** One msgpack-RPC connection. */
export class Rpc {
  readonly #socket: Socket;
  readonly #encoder = new Encoder({ ignoreUndefined: true });
  readonly #pending = new Map<number, Pending>();
  readonly closed: Promise<void>;
  #lastId = 0;
  #failure: UserError | undefined;

  private constructor(socket: Socket, peer: Peer, events: RpcEvents) {
    this.#socket = socket;
    const finish = (cause: string): void => {
      this.#failure = new UserError(peer.lost(cause), "NO_EDITOR");
      socket.destroy();
      for (const pending of this.#pending.values()) pending.reject(this.#failure);
      this.#pending.clear();
      events.closed(this.#failure);
    };
    this.closed = this.#receive(events).then(
      () => finish(""),
      (error: unknown) => finish(` (${messageOf(error)})`),
    );
  }

  /** It fails with `Unreachable`. */
  static open(peer: Peer, events: RpcEvents): Promise<Rpc> {
    return new Promise((resolve, reject) => {
      const fail = (error: unknown): void => {
        reject(new Unreachable(error, peer.address, peer.unreachable));
      };
      try {
        const socket = connect(peer.address);
        const giveUp = (): void => void socket.destroy(new Error("timed out"));
        // A Unix socket answers at once. On a busy machine, a timer could still fire before this process hears of it.
        const timer = "path" in peer.address ? undefined : setTimeout(giveUp, CONNECT_MS);
        socket.on("error", fail).on("close", () => clearTimeout(timer));
        socket.on("connect", () => {
          clearTimeout(timer);
          resolve(new Rpc(socket, peer, events));
        });
      } catch (error) {
        fail(error);
      }
    });
  }

  /** An abort of `signal` tells the other end, which only a supervisor understands. */
  request(method: string, args: unknown[], signal?: AbortSignal): Promise<unknown> {
    const id = ++this.#lastId;
    const cancel = (): void => {
      this.#pending.get(id)?.reject(signal?.reason);
      this.#pending.delete(id);
      this.notify("cancel", [id]);
    };
    return new Promise((resolve, reject) => {
      if (this.#failure) throw this.#failure;
      signal?.throwIfAborted();
      signal?.addEventListener("abort", cancel);
      this.#socket.write(this.#encoder.encode([REQUEST, id, method, args]));
      this.#pending.set(id, { method, resolve, reject });
    }).finally(() => signal?.removeEventListener("abort", cancel));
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
