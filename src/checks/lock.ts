import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { digest } from "../digest.ts";
import { privateDirectory } from "../hosts/shared/address.ts";
import { inodeOf, listenAt } from "../hosts/shared/claim.ts";

const RETRY_MS = 100;

/** Runs a step while no other process runs one of that name. The lock is a socket, so it ends with its holder. */
export async function alone<T>(name: string, signal: AbortSignal, step: () => Promise<T>): Promise<T> {
  const path = join(privateDirectory(), `${digest(name)}.lock`);
  for (;;) {
    // Where no socket may be made, as in a sandbox, no other process could be met either.
    const held = await listenAt(path, (socket) => socket.destroy()).catch(() => "nowhere" as const);
    if (held === "nowhere") return step();
    if (held) {
      return step().finally(() => {
        if (inodeOf(path) === held.inode) rmSync(path);
        held.server.close();
      });
    }
    await sleep(RETRY_MS, undefined, { signal });
  }
}
