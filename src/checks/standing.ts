// What a check's runs on one fingerprint say together: the errors that stand, those in doubt, and the flaky tests.

import type { Fault } from "../blame/error-id.ts";
import { isCovered } from "../blame/first-seen.ts";
import { hasResult, isSameFingerprint, isWholeResult, keysIn, type RunError, type RunRecord } from "./record.ts";

/** A test that has been flaky has to fail this often by itself. */
const FLAKY_RETRIES = 3;

export interface Failing extends RunError {
  key: string;
  run: RunRecord;
}

export interface Standing {
  /** The runs that count: the latest whole result, and the parts after it. */
  runs: RunRecord[];
  whole?: RunRecord;
  errors: Failing[];
  /** Newly failing tests that have yet to run by themselves. */
  toRetry: Failing[];
  /** Tests that passed by themselves. They may fail only after another, so the run that had them is repeated. */
  toRepeat: Failing[];
  /** Tests that both failed and passed. */
  flaky: Failing[];
}

export function failingIn(run: RunRecord): Failing[] {
  return [...keysIn(run)].map((key, index) => ({
    fault: run.faults[index] as Fault,
    ...run.output?.errors[index],
    key,
    run,
  }));
}

/** Whether a run has surely had this test, and seen it pass. */
function hasPassed(run: RunRecord, { key, fault, test = "" }: Failing): boolean {
  const status = run.output?.traces?.tests?.get(fault.file)?.get(test);
  if (status === "passed") return hasResult(run);
  // A stored run has no names, so it shows that only if nothing was left out.
  const isSure = run.tests !== undefined && !run.hasGap && !run.faults.some(({ kind }) => kind === "load");
  return hasResult(run) && isSure && isCovered(run.covers, fault.file) && !keysIn(run).has(key);
}

/** The runs of the same check, on other fingerprints and before these. */
class Past {
  readonly #runs: RunRecord[];
  readonly #lastWhole: number;

  constructor(runs: RunRecord[]) {
    this.#runs = runs;
    this.#lastWhole = runs.findLastIndex(isWholeResult);
  }

  /** With no earlier result nothing is new. Nor is a test that has failed at every attempt since the last. */
  isNew(error: Failing): boolean {
    const since = this.#runs.slice(this.#lastWhole).filter(hasResult);
    const latest = since.findLast((run) => keysIn(run).has(error.key) || hasPassed(run, error));
    return this.#lastWhole >= 0 && !(latest && keysIn(latest).has(error.key) && !this.wasFlaky(error));
  }

  wasFlaky(error: Failing): boolean {
    return this.#passesAfter(error, () => true);
  }

  /** It needs what other tests set up, so its failure in a part says nothing. */
  failsAlone(error: Failing): boolean {
    return this.#passesAfter(error, (failed, passed) => failed.kind === "retry" && passed.kind === "whole");
  }

  #passesAfter(error: Failing, isSuch: (failed: RunRecord, passed: RunRecord) => boolean): boolean {
    const failures = this.#runs.filter((run) => keysIn(run).has(error.key));
    return failures.some((failed) =>
      this.#runs.some(
        (run) =>
          run.kind !== "retry" &&
          isSameFingerprint(run.fingerprint, failed.fingerprint) &&
          hasPassed(run, error) &&
          isSuch(failed, run),
      ),
    );
  }
}

type Ruling = "errors" | "toRetry" | "toRepeat" | "flaky" | "undecided";

function ruleOn(error: Failing, all: RunRecord[], past: Past): Ruling {
  const { key, fault, run } = error;
  const runs = all.filter(({ end }) => end !== "cancelled" && end !== "void");
  const isNew = past.isNew(error) || runs.some((one) => hasPassed(one, error));
  if (fault.kind !== "test" || fault.file === "" || !isNew) return "errors";
  if (run.kind === "part" && past.failsAlone(error)) return "undecided";
  const since = runs.slice(runs.findIndex((one) => keysIn(one).has(key)));
  const retries = since.filter(({ kind, covers }) => kind === "retry" && isCovered(covers, fault.file));
  const passedAlone = retries.find((retry) => hasPassed(retry, error));
  // A retry that gave no result cannot clear a test.
  if (!passedAlone) return retries.length < (past.wasFlaky(error) ? FLAKY_RETRIES : 1) ? "toRetry" : "errors";
  const alike = runs.filter(({ kind, part }) => kind === run.kind && part === run.part);
  const isRepeated = alike.some(({ at }) => at >= passedAlone.endedAt);
  return isRepeated ? "errors" : "toRepeat";
}

/** `runs` are on one fingerprint, and `earlier` on others. Both begin with the oldest. */
export function standingOf(runs: RunRecord[], earlier: RunRecord[]): Standing {
  const results = runs.filter((run) => hasResult(run) && run.kind !== "retry");
  const whole = results.findLast(isWholeResult);
  const counting = whole ? results.slice(results.indexOf(whole)) : results;
  const past = new Past(earlier);
  const ruled: Record<Ruling, Failing[]> = { errors: [], toRetry: [], toRepeat: [], flaky: [], undecided: [] };
  const latest = new Map(results.flatMap(failingIn).map((error) => [error.key, error]));
  for (const error of latest.values()) {
    const later = results.slice(results.indexOf(error.run) + 1);
    if (error.fault.kind === "test" && later.some((run) => hasPassed(run, error))) ruled.flaky.push(error);
    else if (counting.includes(error.run)) ruled[ruleOn(error, runs, past)].push(error);
  }
  const { errors, toRetry, toRepeat, flaky } = ruled;
  // Beside one new failure that is sure, there is no time to be gained by doubting the others.
  const isSure = toRetry.length > 0 && errors.some((error) => past.isNew(error));
  return {
    runs: counting,
    whole,
    flaky,
    toRepeat,
    ...(isSure ? { errors: [...errors, ...toRetry], toRetry: [] } : { errors, toRetry }),
  };
}
