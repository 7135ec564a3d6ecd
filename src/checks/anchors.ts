// Tells a repository that was deleted from one whose disk is not mounted. Either way its path leads nowhere.

import { type Stats, statSync } from "node:fs";
import { stat } from "node:fs/promises";
import { dirname } from "node:path";

/** A device's number may be another after a reboot, so it is no part of this. */
const identityOf = ({ ino, birthtimeMs }: Stats): string => `${ino} ${Math.floor(birthtimeMs)}`;

/** The identities of a folder and of those around it on the same file system, the innermost first. */
export function anchorsOf(path: string): string[] {
  const own = statSync(path);
  const isOutermost = dirname(path) === path || statSync(dirname(path)).dev !== own.dev;
  return [identityOf(own), ...(isOutermost ? [] : anchorsOf(dirname(path)))];
}

/** Any other failure says nothing of whether it exists. A mount that hangs must not block the process. */
export const statOrAbsent = (path: string): Promise<Stats | undefined> =>
  stat(path).catch((error: NodeJS.ErrnoException) =>
    error.code === "ENOENT" || error.code === "ENOTDIR" ? undefined : Promise.reject(error),
  );

/**
 * Whether a folder that was there at `seenAt` is surely no longer: one around it is the very same as then,
 * and what that held is gone or has been made anew.
 */
export async function isDeleted(path: string, anchors: string[], seenAt: number): Promise<boolean> {
  const [, ...outer] = anchors;
  if (outer.length === 0) return false;
  const [own, parent] = [await statOrAbsent(path), await statOrAbsent(dirname(path))];
  if (!parent || identityOf(parent) !== outer[0]) return isDeleted(dirname(path), outer, seenAt);
  // An older folder is a mount point, which has come to light.
  return !own || (own.dev === parent.dev && own.birthtimeMs > seenAt);
}
