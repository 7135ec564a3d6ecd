// Finds a compiler's errors in what a build has printed.

import { diagnose, isError } from "../../../diagnostics/diagnostics.ts";
import { SHAPES } from "../../../diagnostics/formats.ts";
import { Places } from "../../../diagnostics/places.ts";
import { rebased } from "../../../diagnostics/rebase.ts";
import type { Failure, TestReport } from "../runner.ts";

const keyOf = ({ place, message }: Failure): string => [place?.file, place?.line, place?.column, message].join();

/** The build ran in `cwd`. An error that keeps many packages from building is added once. False if there is none. */
export function addBuildErrors(lines: string[], cwd: string, home: string, { loadFailures }: TestReport): boolean {
  const errors = diagnose(lines, SHAPES, new Places(cwd)).diagnostics.filter(isError);
  const known = new Set(loadFailures.map(keyOf));
  for (const { file, line, column, code, message, detail } of rebased(errors, cwd, home)) {
    const failure = { file, place: { file, line, column }, code, message, detail, isBuildError: true };
    if (!known.has(keyOf(failure))) loadFailures.push(failure);
  }
  return errors.length > 0;
}
