// The ledger's log of edits.

import { mix } from "../digest.ts";
import { shiftOf } from "../edits/content.ts";
import { isMarkdown } from "../edits/files.ts";
import { type FileChange, UNKNOWN } from "../edits/working-tree.ts";
import { authorship } from "./authors.ts";
import type { Edit, Ledger } from "./model.ts";

const MAX_EDITS = 5000;
// A pull must not push an agent's edits out of the log.
const MAX_BY_GIT = 200;
// How much later than a file's time a look may date the same edit.
const SAME_EDIT_MS = 50;
const FIRST_CONTENT = "0";

/** What comes back from a stash is git's doing, unless an agent wrote it: a break is not undone by putting it away. */
function isOthersWork(ledger: Ledger, { path, stashed }: FileChange): boolean {
  if (!stashed) return false;
  const written = ledger.edits.findLast((edit) => edit.path === path && edit.after === stashed.content);
  const unseen = { path, time: stashed.time, before: UNKNOWN, after: stashed.content, content: "" };
  return authorship(ledger)(written ?? unseen).agents.length === 0;
}

export function addChanges(ledger: Ledger, changes: FileChange[]): void {
  let content = ledger.edits.at(-1)?.content ?? FIRST_CONTENT;
  const edits = changes.map((change): Edit => {
    if (!isMarkdown(change.path)) content = mix(content, shiftOf(change));
    return { ...change, content, ...(isOthersWork(ledger, change) && { isByGit: true }) };
  });
  const surplus = new Set(edits.filter(({ isByGit }) => isByGit).slice(0, -MAX_BY_GIT));
  const all = [...ledger.edits, ...edits.filter((edit) => !surplus.has(edit))];
  ledger.edits = all.sort((a, b) => a.time - b.time).slice(-MAX_EDITS);
}

/** Equal for two times if the files held the same then, as far as is known. */
export function contentAt({ edits }: Ledger, time: number): string {
  return edits.findLast((edit) => edit.time <= time)?.content ?? FIRST_CONTENT;
}

/**
 * An agent's tool has named a file, which it left at this change time. With `isUnseen`, no look came between the
 * tool's call and its event, so the file may have changed though no edit of it is known.
 */
export function nameEdit(ledger: Ledger, agent: string, path: string, time: number, isUnseen: boolean): void {
  const own = ledger.agents.get(agent);
  const next = ledger.edits.find((one) => one.path === path && one.time >= time);
  // The look that found it dates it after the look before, which is nearer the truth than the file's time.
  const found = next && next.time - time < SAME_EDIT_MS ? next : undefined;
  if ((found?.time ?? time) < (ledger.agents.get(own?.session ?? agent)?.turnAt ?? 0)) return;
  // Its first event may be the one that follows this edit.
  if (own) own.firstAt = Math.min(own.firstAt, time - 1);
  if (found) found.namedBy = [...new Set([...(found.namedBy ?? []), agent])];
  else if (next || isUnseen) {
    const named = { path, time, before: UNKNOWN, after: UNKNOWN, namedBy: [agent], content: contentAt(ledger, time) };
    ledger.edits = [...ledger.edits, named].sort((a, b) => a.time - b.time);
  }
}

/** The edits without the outputs of checks, and of builds: untracked files that two of those and nothing else have written. */
export function withoutOutputs(edits: Edit[]): Edit[] {
  const builds = new Map<string, Set<number | undefined>>();
  for (const { path, namedBy, duringBuild } of edits) {
    builds.set(path, (builds.get(path) ?? new Set()).add(namedBy ? undefined : duringBuild));
  }
  const isOutput = (writers = new Set()): boolean => writers.size > 1 && !writers.has(undefined);
  return edits.filter((edit) => !(edit.isOutput && !edit.namedBy) && !isOutput(builds.get(edit.path)));
}
