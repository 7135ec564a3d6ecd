import type { Diagnostic } from "./diagnostics.ts";

export const causeOf = ({ file, line, column, message }: Diagnostic): string => `${file}:${line}:${column}:${message}`;

/** One diagnostic for all the tests that fail, or test files that do not load, in the same place with the same words. */
export function onePerCause(diagnostics: Diagnostic[]): Diagnostic[] {
  const firsts = new Map<string, Diagnostic>();
  for (const diagnostic of diagnostics) {
    const { test, severity, code } = diagnostic;
    // Two rules of a linter may say the same of one place.
    const key = test === undefined ? `${severity} ${code} ${causeOf(diagnostic)}` : causeOf(diagnostic);
    const first = firsts.get(key);
    if (!first) firsts.set(key, { ...diagnostic });
    else if (test !== undefined) first.more_tests = (first.more_tests ?? 0) + 1;
  }
  return [...firsts.values()];
}
