// Which checks make the builds that others import, as their latest whole runs have shown.

import { isCovered } from "../blame/first-seen.ts";
import type { CheckSet } from "./check-set.ts";
import type { Check } from "./config.ts";
import { type BuildUse, hasResult, type RunRecord } from "./record.ts";

const NONE: BuildUse = { makes: [], reads: [] };

const useOf = (checks: CheckSet, check: Check): BuildUse =>
  checks.guideOf(check).runs.findLast(({ builds }) => builds)?.builds ?? NONE;

export const makesBuilds = (checks: CheckSet, check: Check): boolean => useOf(checks, check).makes.length > 0;

const makesAnyOf = ({ makes }: BuildUse, dirs: string[]): boolean => dirs.some((dir) => isCovered(makes, dir));

/** Whether one check makes a build that another imports, or makes too. */
export function disturbs(checks: CheckSet, one: Check, other: Check): boolean {
  const { makes, reads } = useOf(checks, other);
  const dirs = [...makes, ...reads];
  return one.name !== other.name && dirs.length > 0 && makesAnyOf(useOf(checks, one), dirs);
}

/** The other checks that make a build which this one imports. */
export function makersOf(checks: CheckSet, check: Check): Check[] {
  const { reads } = useOf(checks, check);
  if (reads.length === 0) return [];
  return checks.all.filter((other) => other.name !== check.name && makesAnyOf(useOf(checks, other), reads));
}

/** Whether a run imported an old build, which another check has made anew since. */
export function isRebuiltSince(checks: CheckSet, check: Check, { output, at }: RunRecord): boolean {
  const hasRunSince = (maker: Check): boolean =>
    checks.store.historyOf(maker).runs.some((run) => hasResult(run) && run.endedAt > at);
  return output?.hadOldBuild === true && makersOf(checks, check).some(hasRunSince);
}
