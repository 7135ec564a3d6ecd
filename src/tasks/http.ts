import { connect, isIPv4, type Socket } from "node:net";
import { UserError } from "../errors.ts";
import { quote } from "../output/budget.ts";

const MAX_URL = 2000;
const MAX_HEAD = 16 * 1024;
// A server whose reader hangs up early logs an error, which would read as the task's failure.
const DRAIN_MS = 5000;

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

  /** The status of a GET, or undefined if nothing answers. A bare socket knows no proxy, DNS or redirect. */
  async status(signal: AbortSignal, accept = "text/html,*/*"): Promise<number | undefined> {
    const { pathname, search, host } = this.#url;
    const head = [`GET ${pathname}${search} HTTP/1.1`, `Host: ${host}`, `Accept: ${accept}`, "Connection: close"];
    for (const address of this.#addresses) {
      signal.throwIfAborted();
      const status = await exchange(await this.#open(address), `${head.join("\r\n")}\r\n\r\n`, signal);
      if (status !== undefined) return status;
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

function exchange(socket: Socket, request: string, signal: AbortSignal): Promise<number | undefined> {
  return new Promise((resolve) => {
    let head = "";
    const hangUp = (): void => void socket.destroy();
    const read = (data: Buffer): void => {
      head += data.toString("latin1");
      // A status below 200, such as 103 Early Hints, comes before the real one.
      const status = /^HTTP\/[\d.]+ ([2-9]\d\d)/m.exec(head)?.[1];
      if (!status && head.length > MAX_HEAD) hangUp();
      if (!status) return;
      signal.removeEventListener("abort", hangUp);
      socket.off("data", read).resume();
      setTimeout(hangUp, DRAIN_MS).unref();
      resolve(Number(status));
    };
    signal.addEventListener("abort", hangUp);
    socket.on("data", read).on("error", hangUp);
    socket.on("close", () => {
      signal.removeEventListener("abort", hangUp);
      resolve(undefined);
    });
    socket.write(request);
  });
}

export function optionalUrl(text: string | undefined, argument: string): LocalUrl | undefined {
  return text === undefined ? undefined : new LocalUrl(text, argument);
}
