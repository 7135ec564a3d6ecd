import type { Member } from "../../tasks/host.ts";
import type { Cutter } from "../parse/cutter.ts";
import { GENERAL } from "../parse/rules.ts";
import type { ProcessTree } from "./processes.ts";

/** An edit, as a tracker first heard of it. */
export interface SeenEdit {
  time: number;
  /** The processes that were silently at work then. Absent unless they were looked for before any more output came. */
  workers?: Member[];
}

/** Of a watcher that does not say when it begins: the processes that were silently at work when the edit came. */
export function workersAt(tree: ProcessTree | undefined, cutter: Cutter, editAt: number): Member[] {
  const general = cutter.readers.filter(({ rules }) => rules === GENERAL);
  const spokeAt = Math.max(
    ...general.flatMap(({ builds }) => builds.map(({ lastOutputAt }) => lastOutputAt).filter((time) => time < editAt)),
  );
  if (!tree || !Number.isFinite(spokeAt)) return [];
  const [sinceOutput, sinceEdit] = [tree.startedSince(spokeAt), tree.startedSince(editAt - 20)];
  return tree.workers.filter((member) => sinceOutput.includes(member) && !sinceEdit.includes(member));
}
