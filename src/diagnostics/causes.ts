import type { Diagnostic } from "./diagnostics.ts";

export const causeOf = ({ file, line, column, message }: Diagnostic): string => `${file}:${line}:${column}:${message}`;

/** One diagnostic for all the tests that fail in the same place with the same words. */
export function onePerCause(diagnostics: Diagnostic[]): Diagnostic[] {
  const firsts = new Map<string, Diagnostic>();
  return diagnostics.flatMap((diagnostic) => {
    if (diagnostic.test === undefined) return diagnostic;
    const first = firsts.get(causeOf(diagnostic));
    if (first) first.more_tests = (first.more_tests ?? 0) + 1;
    else firsts.set(causeOf(diagnostic), { ...diagnostic });
    return first ? [] : (firsts.get(causeOf(diagnostic)) ?? []);
  });
}
