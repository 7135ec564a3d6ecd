// One run of a check: what was asked for, on what, and what came of it. Nothing changes a record once it is made.

import * as v from "valibot";
import { type Fault, keysOf } from "../blame/error-id.ts";
import type { Sighting } from "../blame/first-seen.ts";
import type { Diagnostic } from "../diagnostics/diagnostics.ts";
import type { Attempts } from "./confine/refusals.ts";
import type { Part } from "./likely/part.ts";
import type { TestResult } from "./runners/runner.ts";

/**
 * `whole` is the user's command, and alone gives a pass. With `after`, it is the rest of that failed run, and its record
 * stands for both. `retry` runs newly failing tests by themselves.
 */
export type RunRequest =
  { kind: "whole"; part?: undefined; after?: RunRecord } | { kind: "part" | "retry"; part: Part; after?: undefined };

/** The steps that a failure has kept from running. */
export interface Rest {
  /** Runs them from the top of the checkout, each whatever became of the one before. Absent where none can be. */
  cmd?: string[];
  /** That leaves none out. */
  isAll: boolean;
}

/** A rest's command never exits with 0, since its task stands for a check that fails. It stops if a build fails. */
export const REST_CODES = { passed: 122, stopped: 123 };

export type Fingerprint = v.InferOutput<typeof Fingerprint>;
/** Digests of all that a result rests on. A result of the first stored format has only the content. */
const Fingerprint = v.object({
  content: v.string(),
  dependencies: v.optional(v.string()),
  environment: v.optional(v.string()),
});

export type TestCounts = v.InferOutput<typeof TestCounts>;
export const TestCounts = v.object({ passed: v.number(), failed: v.number(), skipped: v.number() });

export type BuildUse = v.InferOutput<typeof BuildUse>;
/** The folders of the packages that a command builds, with those inside them, and of those whose builds it imports. */
const BuildUse = v.object({ makes: v.array(v.string()), reads: v.array(v.string()) });

/** What is stored of a run: digests, paths, counts and times, and nothing that it printed. */
export const StoredRun = v.object({
  /** The check's name. The first stored format has none. */
  check: v.optional(v.string()),
  kind: v.picklist(["whole", "part", "retry"]),
  /** Tells a part from the others. */
  part: v.optional(v.string()),
  covers: v.optional(v.array(v.string())),
  fingerprint: Fingerprint,
  /** The time of the look that found its content. */
  at: v.number(),
  endedAt: v.number(),
  ms: v.number(),
  /**
   * Only `passed` and `failed` are results. `killed` is by something else or by the time limit, and `cancelled` by us.
   * `void` had its files change under it, and `unfit` could not do its work.
   */
  end: v.picklist(["passed", "failed", "killed", "cancelled", "void", "unfit"]),
  faults: v.array(
    v.object({
      file: v.string(),
      what: v.string(),
      kind: v.optional(v.picklist(["test", "load"])),
      says: v.optional(v.string()),
    }),
  ),
  tests: v.optional(TestCounts),
  /** The sum of its tests' times, also of those that came from the runner's cache. */
  testsMs: v.optional(v.number()),
  /** It stopped early or lost output, so it may lack any error. */
  hasGap: v.optional(v.boolean()),
  /** Its tests imported another worktree's code, or an installed copy of the project. */
  ranOtherCode: v.optional(v.boolean()),
  /** Only of a whole run. */
  builds: v.optional(BuildUse),
  /** Its content is a commit's, to which a checkout may return at any time. */
  isCommitted: v.optional(v.boolean()),
  /** It is the run that turned the check on, which had no cache to help it. */
  isFirst: v.optional(v.boolean()),
});

/** One error, with what is shown of it. */
export interface RunError {
  fault: Fault;
  /** With its path from the top of the checkout. Absent for an error with no place. */
  diagnostic?: Diagnostic;
  test?: string;
  /** What an error with no place says. */
  message?: string;
}

export interface Traces {
  /** What some files with errors held. */
  sources: Map<string, string>;
  /** How each test ended, in the files that have been edited or have had errors. Absent without a report. */
  tests?: Map<string, Map<string, TestResult["status"]>>;
  /** A subtest that is not among those may have passed all the same. */
  isAbridged?: boolean;
}

/** What a run has printed. It stays in memory. */
export interface RunOutput {
  request: RunRequest;
  taskId?: number;
  exitCode?: number;
  /** In the order of the record's faults. */
  errors: RunError[];
  warnings: Diagnostic[];
  /** Of a failure with no place. */
  lastLines?: string;
  /** Why it has no result, or only some of one. */
  note?: string;
  /** What an agent can do so that it gets one. */
  cure?: string;
  /** The command cannot serve as a check as it is, though it may have failed like any other. */
  isUnfit?: boolean;
  /** Only a refusal has kept it from a result. Such a check is turned on, so that the user can widen it. */
  isConfinedOut?: boolean;
  /** Its failure, or its skipped tests, may come from a refusal. The note names that. */
  mayBeRefused?: boolean;
  /** It imported a build that was older than its source. */
  hadOldBuild?: boolean;
  rest?: Rest;
  /** Its errors are of a kind that keeps others from being found. */
  mayHideOthers?: boolean;
  traces?: Traces;
  attempts?: Attempts;
  /** A caller has had it. */
  isReceived?: boolean;
}

export type RunRecord = v.InferOutput<typeof StoredRun> & { output?: RunOutput };

export const hasResult = ({ end }: RunRecord): boolean => end === "passed" || end === "failed";

export const isWholeResult = (run: RunRecord): boolean => run.kind === "whole" && hasResult(run);

export const isSameFingerprint = (a: Fingerprint, b: Fingerprint): boolean =>
  a.content === b.content && a.dependencies === b.dependencies && a.environment === b.environment;

const keys = new WeakMap<Fault[], Set<string>>();

/** The keys of a run's errors, in the order of its faults. */
export function keysIn({ faults }: Pick<RunRecord, "faults">): Set<string> {
  const known = keys.get(faults) ?? new Set(keysOf(faults));
  keys.set(faults, known);
  return known;
}

export function sightingOf({ at, fingerprint, faults, covers, hasGap, tests }: RunRecord): Sighting {
  const { content, dependencies } = fingerprint;
  return { at, content, dependencies, faults, covers, hasGap, hasReport: tests !== undefined };
}
