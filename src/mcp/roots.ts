import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { Server } from "@modelcontextprotocol/sdk/server/index.js";

const ANSWER_MS = 2000;

/** Asks the client for its folders. One that has let a question go unanswered is not waited for until it answers one. */
export function rootsOf(server: Server): () => Promise<string[]> {
  let asking: Promise<string[]> | undefined;
  let isSilent = false;
  const ask = async (): Promise<string[]> => {
    const { roots } = await server.listRoots();
    isSilent = false;
    return roots.map(({ uri }) => fileURLToPath(uri));
  };
  return async () => {
    if (!server.getClientCapabilities()?.roots) return [];
    asking ??= ask()
      .catch(() => [])
      .finally(() => {
        asking = undefined;
      });
    const folders = isSilent ? undefined : await Promise.race([asking, sleep(ANSWER_MS, undefined, { ref: false })]);
    isSilent = folders === undefined;
    return folders ?? [];
  };
}
