// Finds the checkers for an event, on the host that the hook's flags name.

import { setTimeout as sleep } from "node:timers/promises";
import { type Note, type Places, placesOf } from "../checker/event-log.ts";
import type { CheckerAddress } from "../daemon/address.ts";
import { checkedAddresses, editorAddresses, sharedAddresses } from "../daemon/route.ts";
import { EditorBusy, OtherVersion } from "../errors.ts";
import { hostKinds } from "../hosts/choose.ts";
import { editorOf } from "./hosts.ts";
import type { ShellFlags } from "./options.ts";

// An editor that has not listed its tasks by then is busy.
const CONTACT_MS = 800;

/**
 * Those of the first host that works, as for the shell commands. Checks need no host to be running.
 * `onOtherVersion` hears of a host that is passed over until its user restarts it.
 */
export async function addressesFor(
  { kind, session, cwd, files }: Note,
  flags: ShellFlags,
  onOtherVersion: (error: OtherVersion) => void = () => {},
): Promise<CheckerAddress[]> {
  // A finish answers for every checkout that the session has worked in.
  const earlier = kind === "finish" ? placesOf(session) : { directories: [], files: [] };
  const places: Places = {
    directories: [...new Set([cwd, ...earlier.directories])],
    files: [...new Set([...files.map(([path]) => path), ...earlier.files])],
  };
  const editor = editorOf(flags);
  for (const host of hostKinds(flags.host ?? (editor ? "nvim" : "shared"))) {
    if (host === "shared")
      return sharedAddresses(places).catch((error: unknown) => {
        if (!(error instanceof OtherVersion)) throw error;
        onOtherVersion(error);
        return checkedAddresses(places);
      });
    if (host !== "nvim" || editor === undefined) continue;
    const addresses = editorAddresses(places, editor).catch((error: unknown) => {
      if (error instanceof OtherVersion) onOtherVersion(error);
      return error instanceof EditorBusy ? "busy" : undefined;
    });
    const found = await Promise.race([addresses, sleep(CONTACT_MS, "busy" as const)]);
    if (found) return found === "busy" ? checkedAddresses(places, editor) : found;
  }
  return checkedAddresses(places);
}
