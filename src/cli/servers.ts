import process from "node:process";
import { CheckerLink } from "../daemon/client.ts";
import { UserError } from "../errors.ts";
import { type Choice, chooseHost, type HostKind, hostKinds } from "../hosts/choose.ts";
import { editorAddress, NO_ADDRESS } from "../hosts/nvim/address.ts";
import { homeOf } from "../hosts/shared/address.ts";
import type { ServerDefinition } from "../mcp/definitions.ts";
import { MIB } from "../output/capture.ts";
import { overseerServer } from "../overseer/server.ts";
import type { TaskHost } from "../tasks/host.ts";
import { configure, type Flags } from "../watch/config.ts";
import { watchServer } from "../watch/server.ts";
import { Watcher } from "../watch/watcher.ts";
import { checkerFor } from "./hosts.ts";
import { complain, EXIT } from "./terminal.ts";

export interface ServerFlags {
  host: string;
  socket?: string;
}

// The watch server reads its task's journal once, as it fills, and keeps what it needs itself.
const WATCH_JOURNAL_BYTES = 2 * MIB;

/** Loading the SDK takes a third of a start, and only the servers need it. */
async function serve<Context>(definition: ServerDefinition<Context> | undefined): Promise<void> {
  await (await import("../mcp/serve.ts")).serve(definition);
}

async function agentsHost(kinds: HostKind[], flags: ServerFlags, journalBytes?: number): Promise<Choice> {
  const { host, passedOver } = await chooseHost(kinds, {
    address: editorAddress(flags.socket),
    actor: "agent",
    journalBytes,
  });
  // Outside Neovim, `auto` is meant to be the local host, and that needs no word.
  const causes = flags.host === "auto" ? [] : passedOver;
  for (const cause of causes) await complain(cause);
  return { host, passedOver: causes };
}

function checkerOf(host: TaskHost, flags: ServerFlags): CheckerLink {
  return host.kind === "local" ? new CheckerLink({ home: homeOf(process.cwd()) }, host) : checkerFor(host, flags);
}

export async function overseerCommand(flags: ServerFlags): Promise<number> {
  const { host, passedOver } = await agentsHost(hostKinds(flags.host), flags);
  if (!host)
    await complain(
      "$NVIM is not set, so no tools are offered. Run the client inside Neovim, or pass --host nvim,shared.",
    );
  await serve(host && overseerServer(host, () => checkerOf(host, flags), passedOver));
  return EXIT.ok;
}

export async function watchCommand(words: string[], flags: ServerFlags & Flags): Promise<number> {
  const config = configure(words, flags, process.env);
  const kinds = hostKinds(flags.host).filter((kind) => kind !== "local" || !("task" in config.target));
  if (kinds.length === 0)
    throw new UserError("--task follows a task in Neovim or on the shared host, so it cannot go with --host local.");
  // A terminal cannot be held back, so its journal has to take up more of a flood.
  const { host } = await agentsHost(kinds, flags, flags.terminal ? undefined : WATCH_JOURNAL_BYTES);
  if (!host) throw new UserError(NO_ADDRESS, "NO_EDITOR");
  await serve(watchServer(await Watcher.open(host, config)));
  return EXIT.ok;
}
