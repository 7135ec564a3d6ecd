// A linter may pass with hundreds of warnings, of which only those that came with the edits are news.

import { type Diagnostic, isError } from "../diagnostics/diagnostics.ts";
import { isListed } from "../edits/working-tree.ts";
import type { CheckSet } from "./check-set.ts";
import { isWholeResult } from "./record.ts";

/** An edit moves the lines below it. */
const keyOf = ({ file, code, message }: Diagnostic): string => `${file}\0${code}\0${message}`;

function countsOf(warnings: Diagnostic[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const key of warnings.map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return counts;
}

/** Those of a check's diagnostics that are warnings, and were there before. */
export function oldWarnings(checks: CheckSet, name: string | undefined, diagnostics: Diagnostic[]): Set<Diagnostic> {
  const check = checks.all.find((one) => one.name === name);
  const warnings = diagnostics.filter((one) => !isError(one));
  if (!check || warnings.length === 0) return new Set();
  const known = checks.store.historyOf(check).runs.filter((run) => run.output && isWholeResult(run));
  const earlier = known.find(({ isFirst, fingerprint }) => isFirst || fingerprint.content !== checks.contentOf(check));
  // Warnings are not stored, so after a restart all that is known is which files differ from the commit.
  if (!earlier) return new Set(warnings.filter(({ file }) => !(checks.tree && isListed(checks.tree, file))));
  const [before, now] = [countsOf(earlier.output?.warnings ?? []), countsOf(warnings)];
  // Nothing tells which of several equal warnings is the new one.
  return new Set(warnings.filter((one) => (now.get(keyOf(one)) ?? 0) <= (before.get(keyOf(one)) ?? 0)));
}
