// What a file holds, and when that last changed.

import { createHash } from "node:crypto";
import { lstatSync, type PathLike, readFileSync, readlinkSync, type Stats, statSync } from "node:fs";
import { dirname } from "node:path";
import { isPartOf } from "../checkout.ts";
import { MIB } from "../output/capture.ts";
import { rawPath } from "./raw-paths.ts";

/** The content of a file that does not exist. Any other is its mode and its object id, as git would have them. */
export const ABSENT = "";
/** A file's change time lags the clock by up to two ticks of the kernel, which are 4 ms on most. */
export const CTIME_LAG_MS = 10;
// A larger file is known by its size and its times.
const MAX_HASHED = 8 * MIB;
// A second write within one tick of the file system's clock leaves the times as they were.
const RACY_MS = 20;

export interface FileState {
  content: string;
  /** While this stays the same, so does the content. Empty if the file is too new to be sure of that. */
  stamp: string;
}

export const isMarkdown = (path: string): boolean => /\.(?:md|markdown)$/i.test(path);

export function stat(path: string, read: (path: PathLike) => Stats = statSync): Stats | undefined {
  try {
    const stats = read(rawPath(path));
    // Deno gives the change time in whole seconds. After a write, the modification time has the rest.
    if (stats.mtimeMs > stats.ctimeMs && stats.mtimeMs < stats.ctimeMs + 1000) stats.ctimeMs = stats.mtimeMs;
    return stats;
  } catch {
    return undefined;
  }
}

export const contentOf = (mode: string, id: string): string => (/^0+$/.test(mode) ? ABSENT : `${mode} ${id}`);

export function stampOf(stats: Stats | undefined): string {
  return stats ? `${stats.ino} ${stats.size} ${stats.ctimeMs} ${stats.mtimeMs}` : "absent";
}

function objectId(path: string, stats: Stats, algorithm: string): string | undefined {
  if (stats.size > MAX_HASHED || !(stats.isFile() || stats.isSymbolicLink())) return undefined;
  try {
    const bytes = stats.isFile() ? readFileSync(rawPath(path)) : readlinkSync(rawPath(path), "buffer");
    return createHash(algorithm).update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
  } catch {
    return undefined;
  }
}

/** `known` is its state at the last look, which spares reading it again. */
export function readState(path: string, known?: FileState, algorithm = "sha1"): FileState {
  const stats = stat(path, lstatSync);
  const stamp = stampOf(stats);
  if (known?.stamp === stamp) return { content: known.content, stamp };
  if (!stats || stats.isDirectory()) return { content: ABSENT, stamp };
  const mode = stats.isSymbolicLink() ? "120000" : stats.mode & 0o100 ? "100755" : "100644";
  const isRacy = Date.now() - stats.ctimeMs < RACY_MS;
  return { content: contentOf(mode, objectId(path, stats, algorithm) ?? stamp), stamp: isRacy ? "" : stamp };
}

/** A deletion changes the nearest directory that is left. */
export function deletedAt(path: string): number {
  return stat(dirname(path))?.ctimeMs ?? (dirname(path) === path ? 0 : deletedAt(dirname(path)));
}

/** Renaming a directory changes only its own change time, and leaves its modification time as it was. */
function movedAt(path: string, top: string): number {
  const folder = dirname(path);
  if (!folder.startsWith(`${top}/`)) return 0;
  const { ctimeMs = 0, mtimeMs = 0 } = stat(folder, lstatSync) ?? {};
  return Math.max(ctimeMs > mtimeMs ? ctimeMs : 0, movedAt(folder, top));
}

/** When a path under `top` last changed. That is the inode's time, as `mv` and `cp -p` keep an old modification time. */
export function changedAt(path: string, top: string): number {
  const own = stat(path, lstatSync);
  return Math.floor(own ? Math.max(own.ctimeMs, stat(path)?.ctimeMs ?? 0, movedAt(path, top)) : deletedAt(path));
}

/** Whether a path is an existing file of the checkout. */
export const isFileOf = (home: string, path: string): boolean => stat(path)?.isFile() === true && isPartOf(home, path);
