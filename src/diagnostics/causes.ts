import type { Diagnostic } from "./diagnostics.ts";

export const causeOf = ({ file, line, column, message }: Diagnostic): string => `${file}:${line}:${column}:${message}`;

/** One diagnostic for all the tests that fail, or test files that do not load, in the same place with the same words. */
export function onePerCause(diagnostics: Diagnostic[]): Diagnostic[] {
  const firsts = new Map<string, Diagnostic>();
  return diagnostics.flatMap((diagnostic) => {
    const first = firsts.get(causeOf(diagnostic));
    if (first?.test !== undefined) first.more_tests = (first.more_tests ?? 0) + 1;
    if (first) return [];
    const copy = { ...diagnostic };
    firsts.set(causeOf(copy), copy);
    return copy;
  });
}
