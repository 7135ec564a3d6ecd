// A verdict's errors, in the form that the ledger takes and in the form that a reply shows.

import { type Diagnostic, isError } from "../diagnostics/diagnostics.ts";
import { type Result, record } from "./compare.ts";
import type { Fault } from "./error-id.ts";
import { faultOf, keysOf, PLACELESS } from "./error-id.ts";
import type { Ledger } from "./model.ts";
import type { Standing } from "./unreported.ts";

export interface Reported extends Standing {
  /** With its path from the top of the checkout. Absent for a failure with no place. */
  diagnostic?: Diagnostic;
  fault: Fault;
  /** What a runner has reported of a failure with no place. */
  test?: string;
  message?: string;
}

/** Enters a verdict in the ledger. `failure` has a failed one's diagnostics, with paths from the top. */
export function enter(
  ledger: Ledger,
  lane: string,
  result: Omit<Result, "faults">,
  failure?: Diagnostic[],
): Reported[] {
  const errors = failure?.filter(isError) ?? [];
  const faults = failure && errors.length === 0 ? [PLACELESS] : errors.map((error) => faultOf(error.file, error));
  record(ledger, lane, { ...result, faults });
  return keysOf(faults).map((key, index) => ({
    lane,
    key,
    diagnostic: errors[index],
    fault: faults[index] ?? PLACELESS,
  }));
}
