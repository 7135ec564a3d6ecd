// A check that builds may delete the build first, so no other that imports or makes it may run meanwhile.

import type { CheckSet } from "./check-set.ts";
import type { Check } from "./config.ts";
import type { BuildUse } from "./record.ts";

const NONE: BuildUse = { makes: [], reads: [] };

const useOf = (checks: CheckSet, check: Check): BuildUse =>
  checks.guideOf(check).runs.findLast(({ builds }) => builds)?.builds ?? NONE;

export const usesBuilds = (checks: CheckSet, check: Check): boolean => useOf(checks, check) !== NONE;

function makesAnyOf({ makes }: BuildUse, dirs: string[]): boolean {
  return makes.some((made) => dirs.some((dir) => made === "." || `${dir}/`.startsWith(`${made}/`)));
}

/** `running` are under way, and `due` are about to start. A check that only imports a build comes after its maker. */
export function mustWaitForBuild(checks: CheckSet, check: Check, running: Check[], due: Check[]): boolean {
  const own = useOf(checks, check);
  const usesOf = (some: Check[]): BuildUse[] =>
    some.filter(({ name }) => name !== check.name).map((other) => useOf(checks, other));
  const disturbs = (a: BuildUse, b: BuildUse): boolean => makesAnyOf(a, [...b.reads, ...b.makes]);
  return (
    usesOf(running).some((other) => disturbs(other, own) || disturbs(own, other)) ||
    (own.makes.length === 0 && usesOf(due).some((other) => disturbs(other, own)))
  );
}

/** Whether another check makes a build that this one imports. */
export function hasMaker(checks: CheckSet, check: Check): boolean {
  const { reads } = useOf(checks, check);
  return checks.all.some((other) => other.name !== check.name && makesAnyOf(useOf(checks, other), reads));
}
