// Brings the ledger's agents and edits up to date, from the hook's notes and a look at the working tree.

import { relative } from "node:path";
import { takeEvent } from "../blame/authors.ts";
import { addChanges, nameEdit } from "../blame/edit-log.ts";
import { checkoutOf, isPartOf } from "../checkout.ts";
import { undoneChanges } from "../edits/content.ts";
import { GitError } from "../edits/git.ts";
import { findChanges } from "../edits/working-tree.ts";
import { type Note, readNotes } from "./event-log.ts";
import type { CheckerState } from "./state-file.ts";

export const LATE = "the look at the checkout has not finished in time";

export interface Observation {
  hasNews: boolean;
  /** Why edits may have gone unseen. */
  blindness?: string;
}

/** The notes of the agents that work here, with only this checkout's files, from its top. */
function ownNotes(home: string, stored: CheckerState, notes: Note[]): Note[] {
  const agents = new Set(stored.ledger.agents.keys());
  const known = new Map<string, boolean>();
  const isNear = (cwd: string): boolean => {
    const answer = known.get(cwd) ?? (isPartOf(home, cwd) || isPartOf(checkoutOf(cwd) ?? cwd, home));
    known.set(cwd, answer);
    return answer;
  };
  return notes.flatMap((note): Note[] => {
    const files = note.files.filter(([path]) => path.startsWith(`${home}/`) && isPartOf(home, path));
    if (files.length > 0 || isNear(note.cwd)) agents.add(note.agent);
    if (!agents.has(note.agent)) return [];
    // What an agent does in another checkout still closes its calls in this one, but opens none.
    const elsewhere = isNear(note.cwd) ? {} : { kind: note.kind === "before" ? "after" : note.kind, isCall: false };
    return [{ ...note, ...elsewhere, files: files.map(([path, time]) => [relative(home, path), time]) }];
  });
}

export interface Looking {
  /** Further files to look at, from the top. */
  named: string[];
  readsNotes: boolean;
  /** A task has been running since then, and no checker may have been there to see the files change. */
  unwatchedSince?: number;
}

/** The state changes only once all is known, in one step. */
export async function observe(
  home: string,
  stored: CheckerState,
  { named, readsNotes, unwatchedSince }: Looking,
): Promise<Observation> {
  const { notes: all, cursor } = readsNotes ? readNotes(stored.cursor) : { notes: [], cursor: undefined };
  const notes = ownNotes(home, stored, all);
  const paths = [...notes.flatMap(({ files }) => files.map(([path]) => path)), ...named];
  const since = Math.min(notes[0]?.at ?? Date.now(), unwatchedSince ?? Date.now());
  const look = async (): ReturnType<typeof findChanges> => {
    const { state, changes } = await findChanges(home, stored.tree, paths, since);
    if (unwatchedSince === undefined) return { state, changes };
    const undone = await undoneChanges(home, state, changes, Math.max(unwatchedSince, stored.tree?.lookedAt ?? 0));
    return { state, changes: [...changes, ...undone].sort((a, b) => a.time - b.time) };
  };
  const found = await look().catch((error: unknown) => (error instanceof GitError ? error : Promise.reject(error)));
  const isBlind = found instanceof GitError;
  const isUnseen = isBlind || stored.tree === undefined;
  if (!isBlind) {
    stored.tree = found.state;
    addChanges(stored.ledger, found.changes);
  }
  for (const note of notes) {
    takeEvent(stored.ledger, note);
    for (const [path, time] of note.files) nameEdit(stored.ledger, note.agent, path, time, isUnseen);
  }
  stored.cursor = cursor;
  return {
    hasNews: isUnseen || notes.length > 0 || found.changes.length > 0,
    blindness: isBlind ? found.message : undefined,
  };
}
