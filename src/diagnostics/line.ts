import type { Diagnostic } from "./diagnostics.ts";

/** As a compiler would print it, with the rule's code where the message lacks it. */
export function diagnosticLine({ file, line, column, severity, code, message }: Diagnostic): string {
  const rule = code && !message.includes(code) ? ` [${code}]` : "";
  return `${file}:${line}:${column ?? 1}: ${severity}: ${message}${rule}`;
}
