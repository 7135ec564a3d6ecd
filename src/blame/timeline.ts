// Lays a check's runs along the contents that its files have had. A run speaks for every time at which they held its content.

import { mix } from "../digest.ts";
import { shiftOf } from "../edits/content.ts";
import { matcherOf } from "../edits/pathspec.ts";
import type { Edit } from "./model.ts";

/** A time in which a check's files did not change. The present one has no end. */
export interface Stretch {
  content: string;
  from: number;
  until: number;
}

/** The edits that can change a check's result, oldest first. */
export function editsIn(edits: Edit[], paths: string[] | undefined): Edit[] {
  const matches = matcherOf(paths);
  return edits.filter(({ path, isOutput }) => !isOutput && matches(path));
}

/** Takes the edits back one by one from the present content. The latest stretch comes first. */
export function stretchesOf(edits: Edit[], present: string): Stretch[] {
  const stretches: Stretch[] = [];
  let [content, until] = [present, Number.POSITIVE_INFINITY];
  for (const edit of edits.toReversed()) {
    if (edit.time < until) stretches.push({ content, from: edit.time, until });
    [content, until] = [mix(content, shiftOf(edit)), edit.time];
  }
  return [...stretches, { content, from: 0, until }];
}

/** The files that hold something else after these edits than before them, the latest last. */
export function changedBy(edits: Edit[]): string[] {
  const shifts = new Map<string, string>();
  for (const edit of edits) {
    const shift = mix(shifts.get(edit.path) ?? "0", shiftOf(edit));
    shifts.delete(edit.path);
    shifts.set(edit.path, shift);
  }
  return [...shifts].flatMap(([path, shift]) => (shift === "0" ? [] : path));
}

/** What the files that these edits have renamed are called after them. */
export function renamesBy(edits: Edit[]): Map<string, string> {
  const moves = new Map<string, string>();
  for (const { renamedFrom, path } of edits.toReversed())
    if (renamedFrom) moves.set(renamedFrom, moves.get(path) ?? path);
  return moves;
}
