// A check that builds may delete the build first, so no other that imports or makes it may run meanwhile.

import type { CheckSet } from "./check-set.ts";
import type { Check } from "./config.ts";
import type { Goal, Need } from "./goal.ts";
import type { Run } from "./run.ts";
import { disturbs, makersOf, makesBuilds } from "./shared-builds.ts";

/** The runs that are under way, by their checks' names. */
type Active = ReadonlyMap<string, { run: Run; isSlow: boolean }>;

/** `due` are the checks with a quick run to start. One that makes a build goes before one that only imports it. */
export function waitsForBuild(checks: CheckSet, check: Check, due: Check[], active: Active): boolean {
  const running = [...active.values()].flatMap(({ run, isSlow }) =>
    isSlow && run.order.isLowPriority ? [] : run.order.check,
  );
  return (
    running.some((other) => disturbs(checks, other, check) || disturbs(checks, check, other)) ||
    due.some((other) => disturbs(checks, other, check) && !makesBuilds(checks, check))
  );
}

/**
 * What keeps a goal open while a slow check is making the build that it imports, or has yet to and is known to be needed.
 * `needs` are those of all goals by themselves.
 */
export function needAfterBuild(
  checks: CheckSet,
  goal: Goal,
  needs: Map<Goal, Need | undefined>,
  active: Active,
): Need | undefined {
  const { check, env, wait, isFirst } = goal;
  const makers = isFirst || active.has(check.name) ? [] : makersOf(checks, check).map(({ name }) => name);
  if (makers.length === 0) return undefined;
  const hadOldBuild = checks.runsOf(check, env).runs.at(-1)?.output?.hadOldBuild;
  const isInTheWay = ({ name }: Check): boolean =>
    makers.includes(name) && Boolean(needs.get(goal) ? active.get(name)?.isSlow : hadOldBuild);
  const others = [...needs].flatMap(([other, need]) => (need && isInTheWay(other.check) ? need : []));
  const isAwaited = wait !== undefined && others.some((need) => need.isAwaited);
  return others.length > 0 ? { isSlow: true, isAwaited, hasParts: true } : undefined;
}
