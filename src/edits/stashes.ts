// What the stashes hold, so that a file which comes back from one is not taken for a new edit.

import { repositoryOf } from "../checkout.ts";
import { ABSENT } from "./files.ts";
import type { Git } from "./git.ts";
import { logStamp, reflogOf, writtenAt } from "./moves.ts";
import { filesBetween, filesIn } from "./status.ts";

const MAX_STASHES = 5;
const MAX_FILES = 1000;

interface Stash {
  id: string;
  time: number;
  /** Each file's content in the HEAD of that time, and as it was put away. */
  files: Map<string, [string, string]>;
}

export interface Stashes {
  stamp: string;
  all: Stash[];
}

/** The content that a file was put away with, and when. */
export interface Stashed {
  content: string;
  time: number;
}

export async function readStashes(git: Git, top: string, known: Stashes | undefined): Promise<Stashes> {
  const stamp = logStamp(repositoryOf(top), "refs/stash");
  if (known?.stamp === stamp) return known;
  const entries = stamp === "absent,absent" ? [] : await reflogOf(git, "refs/stash", MAX_STASHES);
  const all = entries.map(async (entry): Promise<Stash> => {
    const {
      id,
      parents: [base = id, , untracked],
    } = entry;
    const read = async (): Promise<Stash> => {
      const files = await filesBetween(git, base, id);
      for (const [path, content] of untracked ? await filesIn(git, untracked) : []) files.set(path, [ABSENT, content]);
      return { id, time: writtenAt(top, entry), files: new Map([...files].slice(0, MAX_FILES)) };
    };
    return known?.all.find((one) => one.id === id) ?? read();
  });
  return { stamp, all: await Promise.all(all) };
}

/** Where a file has come from, if that is a stash. `base` and `content` are what HEAD and the file hold now. */
export function stashedAs(
  last: Stashes,
  now: Stashes,
  path: string,
  file: { base: string; content: string; isInConflict?: boolean },
): Stashed | undefined {
  for (const { id, time, files } of last.all) {
    const [base, content] = files.get(path) ?? [];
    // On another base git merges, and the result is known only by the stash having gone.
    const isMerged = base !== file.base && (file.isInConflict || !now.all.some((one) => one.id === id));
    if (content !== undefined && (content === file.content || isMerged)) return { content, time };
  }
  return undefined;
}
