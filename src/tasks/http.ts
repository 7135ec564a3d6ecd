import { connect, isIPv4, type Socket } from "node:net";
import { UserError } from "../errors.ts";
import { quote } from "../output/budget.ts";

const MAX_URL = 2000;
const MAX_HEAD = 16 * 1024;
const MAX_BODY = 8 * 1024 * 1024;
// A server whose reader hangs up early logs an error, which would read as the task's failure.
const DRAIN_MS = 5000;

export interface Reply {
  status: number;
  /** For our own checks, where it was asked for. It never goes into a tool's reply. */
  body?: Buffer;
}

/** A URL on this machine's loopback interface. Nothing else is ever requested. */
export class LocalUrl {
  readonly #url: URL;
  readonly #addresses: string[];

  constructor(text: string, argument: string) {
    const given = text.trim();
    const full = given.includes("://") ? given : `http://${given}`;
    if (given.length > MAX_URL) throw new UserError(`${argument} is over ${MAX_URL} characters. Shorten it.`);
    if (!URL.canParse(full)) throw new UserError(`${argument} ${quote(text)} is no URL. Write http://localhost:PORT/.`);
    this.#url = new URL(full);
    const { protocol, hostname } = this.#url;
    if (/(?:^|\.)localhost$/.test(hostname)) this.#addresses = ["127.0.0.1", "::1"];
    else if (hostname === "[::1]") this.#addresses = ["::1"];
    else this.#addresses = isIPv4(hostname) && hostname.startsWith("127.") ? [hostname] : [];
    if (this.#addresses.length === 0 || !/^https?:$/.test(protocol)) {
      throw new UserError(
        `${argument} ${quote(text)} is not an http or https URL on loopback. Use localhost, *.localhost, 127.x.x.x or [::1].`,
      );
    }
  }

  get href(): string {
    return this.#url.href;
  }

  get port(): number {
    return Number(this.#url.port || (this.#url.protocol === "https:" ? 443 : 80));
  }

  /** Undefined if nothing answers. A bare socket knows no proxy, DNS or redirect. */
  get(signal: AbortSignal, { accept = "text/html,*/*", body = false } = {}): Promise<Reply | undefined> {
    const { pathname, search } = this.#url;
    return this.#send([`GET ${pathname}${search} HTTP/1.1`, `Accept: ${accept}`], "", body, signal);
  }

  /** In HTTP/1.0, a stream of events comes without chunks, and ends with the connection. */
  post(json: unknown, signal: AbortSignal): Promise<Reply | undefined> {
    const text = JSON.stringify(json);
    const head = [
      `POST ${this.#url.pathname} HTTP/1.0`,
      "Accept: application/json, text/event-stream",
      "Content-Type: application/json",
      `Content-Length: ${Buffer.byteLength(text)}`,
    ];
    return this.#send(head, text, true, signal);
  }

  async #send(head: string[], text: string, wantsBody: boolean, signal: AbortSignal): Promise<Reply | undefined> {
    const request = [...head, `Host: ${this.#url.host}`, "Connection: close", "", text].join("\r\n");
    for (const address of this.#addresses) {
      signal.throwIfAborted();
      const reply = await exchange(await this.#open(address), request, wantsBody, signal);
      if (reply) return reply;
    }
    return undefined;
  }

  async #open(host: string): Promise<Socket> {
    const { protocol, hostname } = this.#url;
    if (protocol === "http:") return connect({ host, port: this.port });
    // Dev servers sign their own certificates, and nothing is sent or read that needs protecting.
    const servername = hostname.endsWith("localhost") ? hostname : undefined;
    return (await import("node:tls")).connect({ host, port: this.port, servername, rejectUnauthorized: false });
  }
}

/** A status below 200, such as 103 Early Hints, comes before the real one. */
function parse(bytes: Buffer): Reply | undefined {
  const [text = "", status] =
    /^HTTP\/[\d.]+ ([2-9]\d\d)(?:.*\r\n(?:.+\r\n)*\r\n)?/m.exec(bytes.toString("latin1", 0, MAX_HEAD)) ?? [];
  const length = /^content-length: *(\d+)/im.exec(text)?.[1];
  const isUnframed = length === undefined && !/^transfer-encoding:/im.test(text);
  const isWhole = isUnframed ? bytes.length <= MAX_BODY : Number(length) === bytes.length - text.length;
  return status ? { status: Number(status), body: isWhole ? bytes.subarray(text.length) : undefined } : undefined;
}

function exchange(
  socket: Socket,
  request: string,
  wantsBody: boolean,
  signal: AbortSignal,
): Promise<Reply | undefined> {
  return new Promise((resolve) => {
    let bytes = Buffer.alloc(0);
    const hangUp = (): void => void socket.destroy();
    const finish = (): void => {
      signal.removeEventListener("abort", hangUp);
      socket.off("data", read).resume();
      setTimeout(hangUp, DRAIN_MS).unref();
      resolve(parse(bytes));
    };
    const read = (data: Buffer): void => {
      bytes = Buffer.concat([bytes, data]);
      if (wantsBody ? bytes.length > MAX_BODY : bytes.length > MAX_HEAD || parse(bytes)) finish();
    };
    signal.addEventListener("abort", hangUp);
    socket.on("data", read).on("error", hangUp).on("close", finish);
    socket.write(request);
  });
}

export function optionalUrl(text: string | undefined, argument: string): LocalUrl | undefined {
  return text === undefined ? undefined : new LocalUrl(text, argument);
}
