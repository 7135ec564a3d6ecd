import type { NetConnectOpts } from "node:net";
import process from "node:process";

// What a client passes on when it does not expand its configuration.
const UNEXPANDED = /^(?:\$NVIM|\$\{(?:env:)?NVIM(?::?-)?\}|\{env:NVIM\})$/;

export const NO_ADDRESS =
  "$NVIM is not set, so there is no Neovim to talk to. Start this from a terminal buffer in Neovim, or pass --socket.";

/** `--socket`, or else `$NVIM`. No socket is ever searched for: it could be some other editor's. */
export function editorAddress(socket: string | undefined): string | undefined {
  return [socket, process.env.NVIM].map((value) => value?.trim()).find((value) => value && !UNEXPANDED.test(value));
}

export function connectOptions(address: string): NetConnectOpts {
  const [, host, port] = /^\[?([^/[\]]+?)\]?:(\d{1,5})$/.exec(address) ?? [];
  return host ? { host, port: Number(port), noDelay: true } : { path: address };
}
