// What the checks have lost sight of by some edits: errors that have vanished, and other tests that no longer run.

import type { Environment } from "../../tasks/environment.ts";
import type { CheckSet } from "../check-set.ts";
import { Retrospect } from "./retrospect.ts";
import { type Shortfall, shortfallIn } from "./shortfall.ts";
import { type How, type Vanished, vanishedIn } from "./vanished.ts";

/** Its counts leave out the tests that have vanished with an error. */
export interface Losses extends Shortfall {
  vanished: Vanished[];
}

async function lossesIn(view: Retrospect): Promise<Losses> {
  const vanished = await vanishedIn(view);
  const { skipped, removed } = await shortfallIn(view);
  const named = (...ways: How[]): number => vanished.filter(({ how }) => ways.includes(how)).length;
  return {
    vanished,
    skipped: Math.max(0, skipped - named("skipped")),
    removed: Math.max(0, removed - named("deleted", "no longer collected")),
  };
}

export async function lossesSince(checks: CheckSet, env: Environment, since: number): Promise<Losses> {
  const all = await Promise.all(checks.on.map((check) => lossesIn(new Retrospect(checks, check, env, since))));
  const sum = (key: keyof Shortfall): number => all.reduce((total, losses) => total + losses[key], 0);
  return { vanished: all.flatMap(({ vanished }) => vanished), skipped: sum("skipped"), removed: sum("removed") };
}
