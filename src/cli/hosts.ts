// The host that a shell command acts on.

import { resolve } from "node:path";
import process from "node:process";
import { CheckerLink } from "../daemon/client.ts";
import { UserError } from "../errors.ts";
import { chooseHost, type HostKind, hostKinds } from "../hosts/choose.ts";
import { LocalHost } from "../hosts/local/host.ts";
import { connectOptions, editorAddress, NO_ADDRESS } from "../hosts/nvim/address.ts";
import { homeOf } from "../hosts/shared/address.ts";
import { SharedHost, wasKilled } from "../hosts/shared/host.ts";
import { RepositoryHost } from "../hosts/shared/repository-host.ts";
import type { TaskHost } from "../tasks/host.ts";
import type { ShellFlags } from "./options.ts";
import { complain } from "./terminal.ts";

const KILLED = "This checkout's supervisor was killed, and its tasks ended with it.";

export interface Need {
  /** It starts a task, and so a supervisor if there is none. */
  starts?: boolean;
  /** It only looks, and keeps no idle supervisor alive. */
  visits?: boolean;
  quiet?: boolean;
}

/** Without --host: the editor if there is an address, or else this checkout's supervisor if one is running. */
async function shellKinds({ host, socket }: ShellFlags): Promise<HostKind[]> {
  if (host === undefined) {
    const shared = editorAddress(socket) === undefined && (await RepositoryHost.find(homeOf(process.cwd()), true));
    if (shared) await shared.close();
    return [shared ? "shared" : "nvim"];
  }
  const kinds = hostKinds(host).filter((kind) => kind !== "local");
  if (kinds.length === 0)
    throw new UserError("The local host's tasks are private to its server. Use --host shared or nvim.");
  return kinds;
}

function whyNoHost({ host }: ShellFlags): string {
  if (host !== undefined) return `${NO_ADDRESS} Without Neovim, use --host shared.`;
  return wasKilled(process.cwd())
    ? `${KILLED} Start them again with run --host shared.`
    : "This checkout has no tasks. Start one with `overseer-mcp run --host shared -- COMMAND`. To reach an editor's tasks, run this in its terminal.";
}

/** The shell commands act for the user. */
export async function usersHost(flags: ShellFlags, { starts, visits = false, quiet }: Need = {}): Promise<TaskHost> {
  const shared = async (): Promise<TaskHost> => {
    const home = homeOf(process.cwd());
    if (starts) return new RepositoryHost(home, new SharedHost("user"));
    const found = await RepositoryHost.find(home, visits);
    if (!found && !quiet && wasKilled(process.cwd())) await complain(KILLED);
    // With no supervisor there are no tasks, as in a local host that has just been made.
    return found ?? new LocalHost();
  };
  const { host, passedOver } = await chooseHost(await shellKinds(flags), {
    address: editorAddress(flags.socket),
    actor: "user",
    shared,
  });
  for (const cause of quiet ? [] : passedOver) await complain(cause);
  if (!host) throw new UserError(whyNoHost(flags), "NO_EDITOR");
  return host;
}

/** Neovim's address, in a form that holds in any directory. */
export function editorOf({ socket }: ShellFlags): string | undefined {
  const address = editorAddress(socket);
  return address !== undefined && "path" in connectOptions(address) ? resolve(address) : address;
}

/** The checker of this directory on a host. */
export function checkerFor(host: TaskHost, flags: ShellFlags): CheckerLink {
  return new CheckerLink({ home: homeOf(process.cwd()), editor: host.editor && editorOf(flags) });
}

/** Checks need no host to be running: without --host they run in the editor, or else under a supervisor. */
export function forChecks(flags: ShellFlags): ShellFlags & { host: string } {
  return { ...flags, host: flags.host ?? (editorOf(flags) === undefined ? "shared" : "nvim") };
}
