import type { NetConnectOpts } from "node:net";
import process from "node:process";
import type { Peer } from "../remote/rpc.ts";
import { inSandbox, USE_THE_TOOLS } from "../sandbox.ts";

// What a client passes on when it does not expand its configuration.
const UNEXPANDED = /^(?:\$NVIM|\$\{(?:env:)?NVIM(?::?-)?\}|\{env:NVIM\})$/;

export const CODEX_DAEMON =
  "Interactive Codex starts servers from one shared daemon, which keeps the $NVIM of the first Codex: run `codex --no-daemon`.";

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

export function neovimAt(address: string): Peer {
  return {
    address: connectOptions(address),
    unreachable: (cause) =>
      `Cannot connect to Neovim at ${address} (${cause}). It may have quit: start again from a terminal buffer of a running Neovim. ${inSandbox() ? USE_THE_TOOLS : CODEX_DAEMON}`,
    lost: (cause) =>
      `The connection to Neovim at ${address} was lost${cause}. If it has quit, start again inside a running one.`,
  };
}
