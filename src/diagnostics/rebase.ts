import { relative, resolve } from "node:path";
import { realPath } from "../checkout.ts";
import type { Diagnostic } from "./diagnostics.ts";

/** The same diagnostics, with their paths counted from another directory. */
export function rebased(diagnostics: Diagnostic[], from: string, to: string): Diagnostic[] {
  const top = realPath(to);
  const files = new Set(diagnostics.map(({ file }) => file));
  const paths = new Map([...files].map((file) => [file, relative(top, realPath(resolve(from, file)))]));
  return diagnostics.map((diagnostic) => ({ ...diagnostic, file: paths.get(diagnostic.file) ?? diagnostic.file }));
}
