// What has changed in one repository since the look before, and which of that is git's own doing.

import { lstatSync } from "node:fs";
import { join } from "node:path";
import { ABSENT, stampOf, stat } from "./files.ts";
import { type Git, gitAt } from "./git.ts";
import { within } from "./index-file.ts";
import { type Move, movesOf, readLog } from "./moves.ts";
import { type Snapshot, takeSnapshot } from "./snapshot.ts";
import { type Stashed, stashedAs } from "./stashes.ts";
import { filesBetween, filesIn } from "./status.ts";

const MAX_MOVES = 50;

export interface Change {
  path: string;
  before: string;
  after: string;
  /** A switch, pull, reset, merge, rebase, cherry-pick or sparse checkout made it. */
  isByGit?: boolean;
  /** It brings back what was put away, and is by whoever wrote that. */
  stashed?: Stashed;
  isUntracked?: boolean;
  /** It had happened by then, though the file may have changed again. */
  notAfter?: number;
}

/** One content that a file has had. */
type Stage = Pick<Change, "after" | "isByGit" | "stashed" | "notAfter">;
type Basis = Pick<Snapshot, "head" | "files" | "isMerging" | "hidden" | "stashes">;

// An old HEAD may have been pruned, or the repository made anew.
const between = (git: Git, from: string, to: string): ReturnType<typeof filesBetween> =>
  filesBetween(git, from, to).catch(() => new Map());

/** What HEAD has held of each file on its way. Of git's moves in a row, as in a rebase, only the end counts. */
async function stagesIn(git: Git, moves: Move[]): Promise<Map<string, Stage[]>> {
  const joined: Move[] = [];
  for (const move of moves) {
    const last = joined.at(-1);
    if (last && !last.isCommit && !move.isCommit) joined.splice(-1, 1, { ...move, from: last.from });
    else joined.push(move);
  }
  const stages = new Map<string, Stage[]>();
  for (const { from, to, time, isCommit } of joined.slice(-MAX_MOVES)) {
    for (const [path, [, after]] of await between(git, from, to))
      stages.set(path, [...(stages.get(path) ?? []), { after, isByGit: !isCommit || undefined, notAfter: time }]);
  }
  return stages;
}

function changesOf(path: string, first: string, stages: Stage[]): Change[] {
  const changes = stages
    .map((stage, index): Change => ({ path, before: stages[index - 1]?.after ?? first, ...stage }))
    .filter(({ before, after }) => before !== after);
  const last = changes.at(-1);
  // The file's own time says best when git wrote it last.
  if (last?.isByGit) last.notAfter = undefined;
  return changes;
}

async function changesBetween(git: Git, top: string, last: Basis, now: Snapshot, moves: Move[]): Promise<Change[]> {
  const [moved, passed] = [await between(git, last.head, now.head), await stagesIn(git, moves)];
  const [wasLeftOut, isLeftOut] = [within(last.hidden.leftOut), within(now.hidden.leftOut)];
  const isReshaped = last.hidden.leftOut.join("\0") !== now.hidden.leftOut.join("\0");
  const inHead = isReshaped ? await filesIn(git, now.head) : new Map<string, string>();
  const reshaped = [...inHead.keys()].filter((path) => wasLeftOut(path) !== isLeftOut(path));
  const hasMoved = moves.some(({ isCommit }) => !isCommit);
  const hasBegunMerging = now.isMerging && !last.isMerging;
  const wasHidden = new Set(last.hidden.listed.map(([path]) => path));
  const isHidden = new Set(now.hidden.listed.map(([path]) => path));
  const paths = new Set([...last.files.keys(), ...now.files.keys(), ...moved.keys(), ...reshaped]);
  return [...paths].flatMap((path): Change[] => {
    const [was, is] = [last.files.get(path), now.files.get(path)];
    const base = moved.get(path)?.[1] ?? is?.base ?? was?.base ?? inHead.get(path) ?? ABSENT;
    const before = wasLeftOut(path) ? ABSENT : (was?.content ?? moved.get(path)?.[0] ?? base);
    const after = isLeftOut(path) ? ABSENT : (is?.content ?? base);
    // A file can leave the list untouched: git now ignores it, or has committed it through a filter.
    if (before === after || (was && !is && was.stamp === stampOf(stat(join(top, path), lstatSync)))) return [];
    if (was?.isInConflict && after !== was.base) return [{ path, before, after }];
    // A sparse checkout takes a file away as it hides it, and shows it as it brings it back.
    const [hid, hides] = [wasLeftOut(path) || wasHidden.has(path), isLeftOut(path) || isHidden.has(path)];
    const isSparse = hides ? !hid && after === ABSENT : hid && before === ABSENT && after === base;
    if (isSparse) return [{ path, before, after, isByGit: true }];
    const stages = hid && before === ABSENT ? [] : (passed.get(path) ?? []);
    // A move leaves a file as the new HEAD has it, and a merge that has stopped leaves it staged.
    const isAsGitLeftIt = is ? hasBegunMerging && is.isStaged : hasMoved;
    // git moves a changed file and keeps the change only by way of a stash.
    const isCarried = was && was.content !== was.base && stages.length > 0 && stages.every(({ isByGit }) => isByGit);
    const isBack = is && (!was || was.content === was.base);
    const stashed = isBack
      ? stashedAs(last.stashes, now.stashes, path, is)
      : is && isCarried
        ? { content: before, time: Date.now() }
        : undefined;
    const changes = changesOf(path, before, [...stages, { after, isByGit: isAsGitLeftIt || undefined, stashed }]);
    const { isUntracked } = is ?? (after === ABSENT && was ? was : {});
    return changes.map((change) => ({ ...change, isUntracked }));
  });
}

/** Without a `last` look, the changes are what differs from the HEAD that the repository had at `since`. */
export async function lookAt(
  top: string,
  last: Snapshot | undefined,
  since: number,
): Promise<{ snapshot: Snapshot; changes: Change[] }> {
  const git = await gitAt(top);
  // Read first, so that a move during the look is in the next one's part of the log too.
  const { mark, entries, from } = await readLog(git, top, last?.log, since);
  const snapshot = await takeSnapshot(git, top, mark, last);
  const moves = await movesOf(git, top, { entries, from: last?.head ?? from }, snapshot.head, since);
  if (last) return { snapshot, changes: await changesBetween(git, top, last, snapshot, moves) };
  // What a sparse checkout has left out is no change.
  const hidden = new Set(snapshot.hidden.listed.map(([path]) => path));
  const absent = new Map([...snapshot.files].filter(([path, { content }]) => content === ABSENT && hidden.has(path)));
  const clean = (head: string): Basis => ({ ...snapshot, head, files: absent, isMerging: false });
  const sinceThen = await changesBetween(git, top, clean(moves[0]?.from ?? snapshot.head), snapshot, moves);
  // An edit may have undone one of those moves, and then shows only against the HEAD of now.
  const found = new Set(sinceThen.map(({ path }) => path));
  const sinceHead = await changesBetween(git, top, clean(snapshot.head), snapshot, []);
  return { snapshot, changes: [...sinceThen, ...sinceHead.filter(({ path }) => !found.has(path))] };
}
