// What git's index says beyond its status: the files that it does not look at, and those that only a filter could compare.

import { lstatSync } from "node:fs";
import { dirname, join } from "node:path";
import { gitDirectoryOf } from "../checkout.ts";
import { contentOf, stampOf, stat } from "./files.ts";
import type { Git } from "./git.ts";
import { GITLINK, type Listed } from "./status.ts";

/** The files that git has been told not to look at, as of one state of the index. */
export interface Hidden {
  indexStamp: string;
  listed: [string, Listed][];
  /** The topmost folders of such files that do not exist, as in a sparse checkout. Their files are too many to list. */
  leftOut: string[];
}

export const indexOf = (top: string): string => join(gitDirectoryOf(top), "index");

/** Tells whether a path lies in one of some folders. */
export function within(folders: string[]): (path: string) => boolean {
  const all = new Set(folders);
  const isInside = (path: string): boolean => path.includes("/") && (all.has(dirname(path)) || isInside(dirname(path)));
  return all.size === 0 ? () => false : isInside;
}

export async function readHidden(git: Git, top: string, known: Hidden | undefined): Promise<Hidden> {
  const indexStamp = stampOf(stat(indexOf(top)));
  const exists = (path: string): boolean => stat(join(top, path), lstatSync) !== undefined;
  if (known?.indexStamp === indexStamp && !known.leftOut.some(exists)) return known;
  const gaps = new Map<string, string | undefined>([[".", undefined]]);
  const gapAt = (folder: string): string | undefined => {
    if (!gaps.has(folder)) gaps.set(folder, gapAt(dirname(folder)) ?? (exists(folder) ? undefined : folder));
    return gaps.get(folder);
  };
  const listed = (await git("ls-files", "-z", "-v", "-s")).flatMap((record): [string, Listed][] => {
    const [, mode = "", id = "", path] = /^[a-zS] (\d+) (\w+) \d\t(.*)/s.exec(record) ?? [];
    return path && mode !== GITLINK && !gapAt(dirname(path)) ? [[path, { base: contentOf(mode, id) }]] : [];
  });
  // Such a folder may also have held files that git does look at. Those are absent all the same.
  return { indexStamp, listed, leftOut: [...new Set(gaps.values())].filter((gap) => gap !== undefined) };
}

/**
 * git compares a file anew if it was written in the same second as the index. Without its filter, such as that of LFS,
 * the file then looks changed. This corrects those that have not been touched since git recorded them.
 */
export async function settleFiltered(
  git: Git,
  top: string,
  listed: Map<string, Listed>,
  index = indexOf(top),
): Promise<void> {
  const writtenAt = stat(index)?.mtimeMs ?? 0;
  const isRacy = ([path, { isStaged, isUntracked }]: [string, Listed]): boolean => {
    const stats = isStaged || isUntracked ? undefined : stat(join(top, path), lstatSync);
    return stats !== undefined && stats.ctimeMs <= writtenAt && stats.mtimeMs > writtenAt - 1000;
  };
  if (git.filters.length === 0 || ![...listed].some(isRacy)) return;
  const output = await git(
    "ls-files",
    "-z",
    "-s",
    "--debug",
    "--",
    ...git.filters.map((name) => `:(attr:filter=${name})`),
  );
  const entries = output.join("\0").matchAll(/^(\d+) (\w+) 0\t([^\0]*)\0 +ctime: (\d+):(\d+)$/gm);
  for (const [, mode = "", id = "", path = "", seconds, nanoseconds] of entries) {
    const file = listed.get(path);
    const recordedAt = Number(seconds) * 1000 + Number(nanoseconds) / 1e6;
    if (!file || Math.abs((stat(join(top, path), lstatSync)?.ctimeMs ?? 0) - recordedAt) >= 1) continue;
    if (file.base === contentOf(mode, id)) listed.delete(path);
    else file.isStaged = true;
  }
}
