// Some errors keep a tool from looking further. While one stands, a new error behind it cannot be seen.

import { anyOf } from "../diagnostics/patterns.ts";
import type { Anatomy } from "./anatomy.ts";
import type { RunError } from "./record.ts";

const STOPPED = anyOf("", /errors prevented further checking/, /^error: could not compile /, /^vet: /);
/** With an error of syntax or of its options, TypeScript checks no types. */
const BEFORE_TYPES = /^TS(?:[156]\d{3}|17\d{3}|18003)$/;

export function hidesOthers(errors: RunError[], { steps }: Anatomy, lines: string[]): boolean {
  const codes = errors.flatMap(({ diagnostic }) => diagnostic?.code ?? []).filter((code) => code.startsWith("TS"));
  return (
    errors.some(({ fault }) => fault.kind === "load") ||
    (codes.length > 0 && codes.every((code) => BEFORE_TYPES.test(code))) ||
    // Go compiles no package that imports a broken one.
    steps.some(({ words }) => words[0] === "go" && words[1] === "build") ||
    lines.some((line) => STOPPED.test(line))
  );
}
