// What stands of earlier failures, under a watcher that builds only the parts of a project that an edit touches.

import { screenLines } from "../../output/clean.ts";
import { type Build, SIGN } from "./build.ts";
import { withoutPrefix } from "./channels.ts";
import type { Rules } from "./rules.ts";

const MAX_STANDING = 32;

/** The part that a line names: null if it only ends one, undefined if it says nothing of parts. */
function partIn(text: string, pattern: RegExp | undefined): string | null | undefined {
  const match = pattern?.exec(text);
  if (!match) return undefined;
  return match.slice(1).find(Boolean)?.trim().replace(/\s+/g, " ") ?? null;
}

/** The lines that are about these parts. Parts that are named one below the other share what follows. */
function linesAbout(build: Build, wanted: Set<string>): string[] {
  const { part, partNamedLast } = build.rules;
  const lines = screenLines(build.output.text());
  let isWanted = false;
  let wasName = false;
  const kept = (partNamedLast ? lines.reverse() : lines).filter((line) => {
    const name = partIn(withoutPrefix(build.channel, line), part);
    const namesWanted = typeof name === "string" && wanted.has(name);
    if (name !== undefined) isWanted = namesWanted || (wasName && isWanted && name !== null);
    wasName = typeof name === "string";
    return name === undefined ? isWanted : namesWanted;
  });
  return partNamedLast ? kept.reverse() : kept;
}

const failedParts = ({ parts }: Build): string[] => [...parts].flatMap(([name, failed]) => (failed ? name : []));

/** Follows the parts of one watcher from build to build. */
export class Parts {
  /** The part that the lines are about now. */
  #current: string | undefined;
  /** The parts whose earlier failure the open build has repeated. */
  readonly #reminded = new Set<string>();
  /** The most reports that a build has had. */
  #reports = 0;

  /** Takes a line of a build, with the signs that the watcher's own words give it. */
  read(build: Build, { part, reminder, end, trailer }: Rules, text: string, signs: number): void {
    if (!part) return;
    const name = partIn(text, part);
    if (name !== undefined) this.#current = name ?? undefined;
    const reminded = partIn(text, reminder);
    if (reminded) this.#reminded.add(reminded);
    // An end line speaks of all parts, unless the build had only one.
    const isOfPart = !end?.(text) || build.parts.size === 1;
    const current = this.#current;
    if (current && isOfPart) build.parts.set(current, build.parts.get(current) || (signs & SIGN.fail) !== 0);
    if (trailer?.(text)) build.reports++;
  }

  /** A build has ended. It learns what still stands of `earlier`, and all failures that stand now are returned. */
  after(build: Build, earlier: Build[]): Build[] {
    this.#reports = Math.max(this.#reports, build.reports);
    build.standing = earlier.flatMap((old) => this.#remainder(old, build) ?? []).slice(-MAX_STANDING);
    this.#current = undefined;
    this.#reminded.clear();
    const stands = build.parts.size > 0 ? failedParts(build).length > 0 : this.#reports > 1;
    return [...build.standing, ...(build.said === false && stands ? [build] : [])];
  }

  #remainder(old: Build, later: Build): Build | undefined {
    if (later.rules.narrow && later.parts.has(later.rules.narrow.all)) return undefined;
    if (old.parts.size === 0) return later.reports < this.#reports ? old.excerpt() : undefined;
    const listsFailures = later.rules.reminder !== undefined && later.said !== null;
    const left = failedParts(old).filter(
      (name) => !later.parts.has(name) && (!listsFailures || this.#reminded.has(name)),
    );
    if (left.length === 0) return undefined;
    return old.isExcerpt && left.length === old.parts.size ? old : old.excerpt(left, linesAbout(old, new Set(left)));
  }
}
