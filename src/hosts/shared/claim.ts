// Of several supervisors that start at once for one checkout, exactly one gets its socket.

import { linkSync, lstatSync, renameSync, rmSync } from "node:fs";
import { connect } from "node:net";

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
    socket.on("error", ({ code }: NodeJS.ErrnoException) =>
      resolve(!["ECONNREFUSED", "ENOENT", "ENOTSOCK"].includes(code ?? "")),
    );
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
