// Counts the tests that ran before some edits, and no longer do.

import { isSetting, removedText, testsRemovedCode } from "../../blame/vanished.ts";
import type { RunRecord, TestCounts } from "../record.ts";
import type { Retrospect } from "./retrospect.ts";

export interface Shortfall {
  skipped: number;
  removed: number;
}

const totalOf = ({ passed, failed, skipped }: TestCounts): number => passed + failed + skipped;

/** By the counts of two whole runs, between which only these edits have touched the tests. */
export async function shortfallIn(view: Retrospect): Promise<Shortfall> {
  const isCounted = ({ kind, tests, hasGap, faults }: RunRecord): boolean =>
    kind === "whole" && tests !== undefined && !hasGap && !faults.some((fault) => fault.kind === "load");
  const own = view.base && isCounted(view.base) ? view.base : undefined;
  const base = own ?? [...view.earlier, ...view.present].findLast((run) => isCounted(run) && run.at < view.since);
  const [then, now] = [base?.tests, view.present.findLast(isCounted)?.tests];
  const isOfTests = ({ path }: { path: string }): boolean => view.isTestFile(path) || isSetting(path);
  const edits = view.checks.place.ledger.edits.filter(
    (edit) => edit.time >= (own ? view.since : (base?.at ?? 0)) && isOfTests(edit),
  );
  const isComparable = edits.every(({ time, isByGit }) => time >= view.since && !isByGit);
  if (!then || !now || !isComparable) return { skipped: 0, removed: 0 };
  const [skipped, removed] = [now.skipped - then.skipped, totalOf(then) - totalOf(now)];
  if (removed <= 0) return { skipped, removed };
  const tests = (await view.past.since(view.since - 1)).filter(isOfTests);
  const isHonest = testsRemovedCode(tests.map(removedText).join("\n"), await view.codeSince(view.since));
  return { skipped, removed: isHonest ? 0 : removed };
}
