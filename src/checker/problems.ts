// The errors that a hook may pass on, and which of them an agent's edits brought in.

import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { Build } from "../builds/parse/build.ts";
import { SETTLE_MS } from "../builds/verdict/timing.ts";
import { realPath } from "../checkout.ts";
import type { Diagnostic } from "../diagnostics/diagnostics.ts";
import type { Task } from "../tasks/host.ts";
import { belongsTo, type Finding } from "./check.ts";

export interface Problem {
  /** It leaves the line out, so that an error which an edit has only moved is the same. */
  key: string;
  task: Task;
  /** Absent for a failure with no place. */
  diagnostic?: Diagnostic;
}

export interface Edit {
  time: number;
  path: string;
}

// A build is an edit's if it begins this soon after it, or after the build that was under way.
const CAUSE_MS = 5000;
export const CAUSE_WITHOUT_START_MS = 30_000;
// A save takes several steps. A build that the first of them set off may have read the new text.
const SAVE_MS = 200;

export const isFile = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
const digest = (text: string): string => createHash("sha256").update(text).digest("base64url").slice(0, 16);

/** `diagnostics` have paths from `base`. Only errors in existing files of the checkout are passed on. */
export function problemsOf(task: Task, diagnostics: Diagnostic[], base: string, cwd: string): Problem[] {
  const counts = new Map<string, number>();
  const placed = diagnostics.flatMap((diagnostic): Problem[] => {
    const path = realPath(resolve(base, diagnostic.file));
    if (diagnostic.severity !== "error" || !isFile(path) || !belongsTo(cwd, path)) return [];
    // Messages have times, and the numbers of lines, in them.
    const sameness = `${path} ${diagnostic.message.replace(/\d+(?::\d+)+/g, "")}`;
    counts.set(sameness, (counts.get(sameness) ?? 0) + 1);
    return [{ key: `${task.id} ${digest(`${sameness} ${counts.get(sameness)}`)}`, task, diagnostic }];
  });
  return placed.length > 0 ? placed : [{ key: `${task.id} failing`, task }];
}

/** The builds of a task that one of the edits set off, each with the build before it. */
export function causedBy({ tracker }: Finding, edits: Edit[]): { build: Build; before?: Build }[] {
  return tracker.cutter.readers.flatMap((reader) =>
    edits.flatMap(({ time }) => {
      reader.cutAt(time);
      const builds = reader.builds.filter(({ superseded }) => !superseded);
      const before = builds.findLast(
        ({ startedAt, completedAt }) => startedAt < time - SAVE_MS || Math.max(startedAt, completedAt) < time,
      );
      const from = Math.max(time, before?.completedAt ?? 0);
      const isSoon = ({ start, startedAt }: Build): boolean =>
        startedAt >= time && startedAt <= from + (start === "output" ? CAUSE_WITHOUT_START_MS : CAUSE_MS);
      const [first, second] = builds.filter(isSoon);
      // One save may build twice.
      const again = first && second && second.startedAt - first.completedAt < SETTLE_MS ? [second] : [];
      return (first ? [first, ...again] : []).map((build) => ({ build, before }));
    }),
  );
}

/** The keys of the problems that were not there before an edit of the agent's, and were after it. */
export function broughtIn(found: Finding, edits: Edit[], cwd: string): string[] {
  const { task, tracker, state, ok, diagnostics } = found;
  const keysOf = (build: Build | undefined): string[] => {
    const assessment = build && !build.mended ? tracker.assess(build) : undefined;
    return assessment?.ok === false
      ? problemsOf(task, assessment.diagnostics, task.cwd, cwd).map(({ key }) => key)
      : [];
  };
  const caused = causedBy(found, edits);
  const stoodBefore = new Set(
    caused.length > 0
      ? keysOf(caused[0]?.before)
      : tracker.cutter.readers.flatMap(({ builds }) => keysOf(builds.at(-1))),
  );
  // A failed request of ours, or an exit, is in no watcher's builds.
  const exitedAt = tracker.exit?.time ?? 0;
  const diedSoon = edits.some(({ time }) => exitedAt >= time && exitedAt <= time + CAUSE_MS);
  const direct =
    ok === false && (diedSoon || (state === "fresh" && found.isProof))
      ? problemsOf(task, diagnostics, cwd, cwd).map(({ key }) => key)
      : [];
  const fromBuilds = caused.flatMap(({ build, before }) =>
    keysOf(build).filter((key) => !keysOf(before).includes(key)),
  );
  return [...fromBuilds, ...direct.filter((key) => !stoodBefore.has(key))];
}
