import { EditorBusy } from "../errors.ts";
import type { TaskHost } from "../tasks/host.ts";
import { LocalHost } from "./local/host.ts";
import { NvimHost } from "./nvim/host.ts";

export const HOSTS = ["nvim", "local", "auto"] as const;
export type HostName = (typeof HOSTS)[number];

/** An agent's host, or undefined for `nvim` without an address. */
export async function chooseHost(
  name: HostName,
  address: string | undefined,
  journalBytes?: number,
): Promise<TaskHost | undefined> {
  const nvim = address === undefined || name === "local" ? undefined : new NvimHost(address, "agent");
  if (name === "nvim") return nvim;
  try {
    if (await nvim?.editor.describe()) return nvim;
  } catch (error) {
    // An editor that stands at a prompt is there all the same.
    if (error instanceof EditorBusy && error.prompting) return nvim;
  }
  await nvim?.close();
  return new LocalHost(journalBytes);
}
