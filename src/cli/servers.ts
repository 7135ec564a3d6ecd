import process from "node:process";
import { UserError } from "../errors.ts";
import { chooseHost, type HostName } from "../hosts/choose.ts";
import { editorAddress, NO_ADDRESS } from "../hosts/nvim/address.ts";
import { serve } from "../mcp/serve.ts";
import { MIB } from "../output/capture.ts";
import { overseerServer } from "../overseer/server.ts";
import { configure, type Flags } from "../watch/config.ts";
import { watchServer } from "../watch/server.ts";
import { Watcher } from "../watch/watcher.ts";
import { complain, EXIT } from "./terminal.ts";

export interface ServerFlags {
  host: HostName;
  socket?: string;
}

// The watch server reads its task's journal once, as it fills, and keeps what it needs itself.
const WATCH_JOURNAL_BYTES = 2 * MIB;

export async function overseerCommand(flags: ServerFlags): Promise<number> {
  const host = await chooseHost(flags.host, editorAddress(flags.socket));
  if (!host)
    await complain("$NVIM is not set, so no tools are offered. Run the client inside Neovim, or pass --host auto.");
  await serve(host && overseerServer(host));
  return EXIT.ok;
}

export async function watchCommand(words: string[], flags: ServerFlags & Flags): Promise<number> {
  const config = configure(words, flags, process.env);
  const follows = "task" in config.target;
  if (follows && flags.host === "local")
    throw new UserError("--task follows a task in Neovim, so it cannot go with --host local.");
  const host = await chooseHost(follows ? "nvim" : flags.host, editorAddress(flags.socket), WATCH_JOURNAL_BYTES);
  if (!host) throw new UserError(NO_ADDRESS, "NO_EDITOR");
  await serve(watchServer(await Watcher.open(host, config)));
  return EXIT.ok;
}
