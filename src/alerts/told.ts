// A client may hear of a trouble from its server, in a reply, and from its monitor. The host keeps who has been told.
// A client is known by its pid: it is the server's parent, and one of the monitor's ancestors.

import process from "node:process";
import { unlessBusy } from "../errors.ts";
import type { TaskHost } from "../tasks/host.ts";

const SHOWN = "shown";

const toldTo = (key: string, pid: number): string => `${key} to ${pid}`;

/** For the server whose tasks they are. It returns the keys that its client's monitor has not printed. */
export async function claimForReply(host: TaskHost, keys: string[]): Promise<string[]> {
  const before = keys.length > 0 ? await unlessBusy(host.remember(SHOWN, keys)) : [];
  return keys.filter((key) => !before?.includes(toldTo(key, process.ppid)));
}

/** False if a reply has shown it, or this monitor has. Another agent's monitor silences nobody else. */
export async function claimForMonitor(host: TaskHost, key: string, ancestors: number[]): Promise<boolean> {
  const marks = [process.pid, ...ancestors].map((pid) => toldTo(key, pid));
  const before = await host.remember(SHOWN, marks);
  return !before.includes(key) && !before.includes(toldTo(key, process.pid));
}
