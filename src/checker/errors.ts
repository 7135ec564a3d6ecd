// A verdict's errors, in the form that the ledger takes and in the form that a reply shows.

import { relative, resolve } from "node:path";
import { isPartOf, realPath } from "../checkout.ts";
import { type Diagnostic, isError } from "../diagnostics/diagnostics.ts";
import { stat } from "../edits/files.ts";
import { type Fault, faultOf, keysOf, PLACELESS, type Result, record } from "./ledger/lanes.ts";
import type { Ledger } from "./ledger/ledger.ts";
import type { Standing } from "./ledger/news.ts";

export interface Reported extends Standing {
  /** With its path from the top of the checkout. Absent for a failure with no place. */
  diagnostic?: Diagnostic;
  fault: Fault;
}

/** The same diagnostics, with their paths counted from another directory. */
export function rebased(diagnostics: Diagnostic[], from: string, to: string): Diagnostic[] {
  const top = realPath(to);
  const files = new Set(diagnostics.map(({ file }) => file));
  const paths = new Map([...files].map((file) => [file, relative(top, realPath(resolve(from, file)))]));
  return diagnostics.map((diagnostic) => ({ ...diagnostic, file: paths.get(diagnostic.file) ?? diagnostic.file }));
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

/** Whether a path is an existing file of the checkout. */
export const isFileOf = (home: string, path: string): boolean => stat(path)?.isFile() === true && isPartOf(home, path);
