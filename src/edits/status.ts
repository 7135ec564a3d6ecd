// Reads how one repository's files differ from its HEAD.

import { basename } from "node:path";
import { ABSENT, contentOf } from "./files.ts";
import type { Git } from "./git.ts";

export const NO_COMMIT = "(initial)";
export const GITLINK = "160000";

/** A file that may differ from HEAD. */
export interface Listed {
  /** Its content in HEAD. */
  base: string;
  /** It is as a merge or a reset would leave it: the same as in the index, or in conflict. */
  isStaged?: boolean;
  isInConflict?: boolean;
  isUntracked?: boolean;
}

export interface Status {
  head: string;
  listed: Map<string, Listed>;
  /** Ignored files, ignored folders and nested repositories, of which git says no more. A folder ends in a slash. */
  unseen: string[];
}

/** The last of a record's fields, which is a path and may have spaces. */
const pathAfter = (fields: string[], count: number): string => fields.slice(count).join(" ");

export async function readStatus(git: Git): Promise<Status> {
  // Submodules have filters of their own, so each is asked by itself.
  const flags = [
    "--branch",
    "--no-ahead-behind",
    "-uall",
    "--ignored=matching",
    "--no-renames",
    "--ignore-submodules=all",
  ];
  const status: Status = { head: NO_COMMIT, listed: new Map(), unseen: [] };
  for (const record of await git("status", "--porcelain=v2", "-z", ...flags)) {
    const fields = record.split(" ");
    const [kind, states = "", id = "", headMode = ""] = fields;
    const path = record.slice(2);
    if (kind === "#" && states === "branch.oid") status.head = id;
    else if (kind === "1" && !id.startsWith("S")) {
      status.listed.set(pathAfter(fields, 8), {
        base: contentOf(headMode, fields[6] ?? ""),
        isStaged: states[1] === ".",
      });
    } else if (kind === "u") {
      status.listed.set(pathAfter(fields, 10), {
        base: contentOf(fields[4] ?? "", fields[8] ?? ""),
        isStaged: true,
        isInConflict: true,
      });
    } else if (kind === "?" || kind === "!") {
      const isUnseen = path.endsWith("/") || (kind === "!" && !basename(path).startsWith(".env"));
      if (isUnseen) status.unseen.push(path);
      // After `git rm --cached`, a file is listed both as deleted and as untracked.
      else status.listed.set(path, { base: status.listed.get(path)?.base ?? ABSENT, isUntracked: true });
    }
  }
  return status;
}

/** Each file of a commit, with its content. */
export async function filesIn(git: Git, commit: string): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  for (const record of commit === NO_COMMIT ? [] : await git("ls-tree", "-r", "-z", commit)) {
    const [, mode = "", id = "", path = ""] = /^(\d+) \w+ (\w+)\t(.*)/s.exec(record) ?? [];
    if (mode !== GITLINK) files.set(path, contentOf(mode, id));
  }
  return files;
}

/** Each file that differs between two commits, with its content in either. */
export async function filesBetween(git: Git, from: string, to: string): Promise<Map<string, [string, string]>> {
  if (from === NO_COMMIT) return new Map([...(await filesIn(git, to))].map(([path, now]) => [path, [ABSENT, now]]));
  if (to === NO_COMMIT) return new Map([...(await filesIn(git, from))].map(([path, was]) => [path, [was, ABSENT]]));
  const records =
    from === to ? [] : await git("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=all", from, to);
  const files = new Map<string, [string, string]>();
  for (let index = 0; index < records.length; index += 2) {
    const [oldMode = "", newMode = "", oldId = "", newId = ""] = records[index]?.slice(1).split(" ") ?? [];
    files.set(records[index + 1] ?? "", [contentOf(oldMode, oldId), contentOf(newMode, newId)]);
  }
  return files;
}
