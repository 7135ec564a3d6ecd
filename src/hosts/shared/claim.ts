// Of several processes that start at once for one socket, exactly one gets it.

import { randomBytes } from "node:crypto";
import { chmodSync, linkSync, lstatSync, renameSync, rmSync } from "node:fs";
import { connect, createServer, type Server, type Socket } from "node:net";
import { dirname, join } from "node:path";
import { messageOf, UserError } from "../../errors.ts";
import { reasonFor } from "../remote/unreachable.ts";

const ATTEMPTS = 20;

export const inodeOf = (path: string): number | undefined => lstatSync(path, { throwIfNoEntry: false })?.ino;

/** Alive means that the socket answers. Only a refusal or its absence shows that it does not. */
export function isAlive(path: string): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect({ path });
    socket.on("connect", () => {
      socket.destroy();
      resolve(true);
    });
    socket.on("error", (error) => resolve(reasonFor(error, { path }) !== "absent"));
  });
}

function tryLink(from: string, to: string): boolean {
  try {
    linkSync(from, to);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
}

/** Gives the listening socket at `own` the name `path`, unless a live one has that. */
export async function claim(own: string, path: string): Promise<boolean> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    if (tryLink(own, path)) return true;
    const stale = inodeOf(path);
    if (stale === undefined) continue;
    if (await isAlive(path)) return false;
    // Two that both removed a stale socket could remove each other's. So the right to replace it is claimed first.
    const right = path.replace(/\.\w+$/, `.${stale.toString(36).slice(-9)}`);
    if (right === path || !(await claim(own, right))) return false;
    if (inodeOf(path) === stale && !(await isAlive(path))) {
      renameSync(right, path);
      return true;
    }
    rmSync(right);
  }
  return false;
}

/**
 * Listens at `path`, unless a live socket has that name. It binds under a private name and links that into place, so a
 * socket under the real name always answers.
 */
export async function listenAt(
  path: string,
  onConnection: (socket: Socket) => void,
): Promise<{ server: Server; inode: number } | undefined> {
  const own = join(dirname(path), `${randomBytes(8).toString("hex")}.new`);
  const server = createServer(onConnection);
  await new Promise<void>((resolve, reject) => {
    const fail = (error: Error): void =>
      reject(new UserError(`It cannot listen on a Unix socket (${messageOf(error)}).`, "NO_EDITOR"));
    server.on("error", fail).listen(own, resolve);
  });
  chmodSync(own, 0o600);
  const inode = inodeOf(own) ?? 0;
  if (await claim(own, path).finally(() => rmSync(own, { force: true }))) return { server, inode };
  server.close();
  return undefined;
}
