import type { Build } from "../parse/build.ts";
import type { Tracker } from "../tracker.ts";
import { type Strand, standingFailures } from "./judge.ts";
import type { Judged } from "./strands.ts";
import { NEVER } from "./timing.ts";

export interface Answer {
  build: Build;
  /** The verdict on the whole task, where that is more than this build. */
  ok?: boolean | null;
  /** Every build whose failure stands. */
  failing?: Build[];
  notes?: string[];
  /** The build is a request of ours, or the like, and no part of the output. */
  isProof?: boolean;
  skipped?: number;
  deleted?: string[];
}

function failingBuilds(strands: Strand<Judged>[]): Build[] {
  return strands.flatMap(standingFailures).map(({ build }) => build);
}

/** A build as things stand: the task fails while any of its watchers does. */
export function withStanding(tracker: Tracker, build: Build): Answer {
  if (build !== tracker.latest || build === tracker.wholeRun) return { build };
  const failing = failingBuilds(tracker.strands(NEVER));
  return failing.length > 0 ? { build, ok: false, failing } : { build };
}

/** The task's verdict as things stand, if it has had a build in this run. */
export function standing(tracker: Tracker): Answer | undefined {
  if (tracker.wholeRun) return { build: tracker.wholeRun };
  const strands = tracker.strands(NEVER);
  const failing = failingBuilds(strands);
  if (failing[0]) return { build: failing[0], ok: false, failing };
  const latest = strands.flatMap(
    ({ builds }) => builds.findLast(({ version, superseded }) => version > 0 && !superseded) ?? [],
  );
  const best = latest.find(({ ok }) => ok) ?? latest.find(({ build }) => !build.mended);
  return best && { build: best.build };
}
