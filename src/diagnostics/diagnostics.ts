import { clip } from "../output/budget.ts";
import type { Format } from "./formats.ts";
import { MAX_LINE } from "./patterns.ts";
import type { Places } from "./places.ts";
import { sectionsOf } from "./sections.ts";
import { type Fault, readShapes } from "./shapes.ts";
import { readTests } from "./tests.ts";
import type { Shape } from "./tools/shape.ts";
import { detailOf, MAX_MESSAGE, steady } from "./wording.ts";

export { MAX_LINE };

export interface Diagnostic {
  file: string;
  line: number;
  column?: number;
  severity: "error" | "warning";
  code?: string;
  /** The sentence that says what is wrong. It is the same from one run to the next. */
  message: string;
  /** The name of the test that failed. */
  test?: string;
  /** What else a fix needs, such as the expected and the found value. It may have several lines. */
  detail?: string;
  /** The prefix of its watcher, where a runner has several. */
  source?: string;
  /** How many further tests fail in the same place with the same words. */
  more_tests?: number;
}

export interface Diagnosis {
  /** Errors first, each in the order printed. */
  diagnostics: Diagnostic[];
  /** A compiler said "error" about a place, which no passing build does. */
  conclusive: boolean;
}

const MAX_CODE = 60;

function onePerColumn(same: Diagnostic[]): Diagnostic[] {
  if (same.length === 1) return same;
  const byColumn = new Map<number | undefined, Diagnostic>();
  for (const item of same) if (!byColumn.get(item.column)?.detail) byColumn.set(item.column, item);
  // The same error is sometimes printed both with and without its column.
  if (byColumn.size > 1) byColumn.delete(undefined);
  return [...byColumn.values()];
}

/** Errors first, and each once. */
export function tidy(found: Diagnostic[]): Diagnostic[] {
  const byLine = new Map<string, Diagnostic[]>();
  for (const item of found) {
    const key = `${item.file}\n${item.line}\n${item.test ?? ""}\n${item.message}`;
    const same = byLine.get(key);
    if (same) same.push(item);
    else byLine.set(key, [item]);
  }
  const errors: Diagnostic[] = [];
  const warnings: Diagnostic[] = [];
  for (const same of byLine.values()) {
    for (const item of onePerColumn(same)) (item.severity === "error" ? errors : warnings).push(item);
  }
  return errors.concat(warnings);
}

const withoutStart = (text: string, start: string): string =>
  text.startsWith(start) ? text.slice(start.length) : text;

/** A fault in the words and the sizes of a diagnostic. */
export function worded(
  { place, severity = "error", code, message: printed, test, notes }: Fault,
  places: Places,
): Diagnostic {
  const { message, original } = steady(withoutStart(places.shorten(printed).trim(), `${place.file}: `));
  const news = notes
    .map((note) => places.shorten(note))
    .filter((note) => !message.includes(note.trim()) || note.trim().length < 8);
  return {
    file: place.file,
    line: place.line,
    column: place.column,
    severity,
    code: code && clip(code, MAX_CODE),
    message: message || "No message was printed",
    test: test && clip(places.shorten(test), MAX_MESSAGE),
    detail: detailOf(original ? [original, ...news] : news),
  };
}

/** Reads the errors and warnings in a build's clean lines. */
export function diagnose(fullLines: string[], formats: Format[], places: Places): Diagnosis {
  const lines = fullLines.map((line) => line.slice(0, MAX_LINE));
  const shapes = formats.filter((format): format is Shape => !("ends" in format));
  const { sections, rest } = sectionsOf(
    lines,
    formats.filter((format) => "ends" in format),
  );
  const printed = readShapes(rest, shapes, places);
  const failed = readTests(sections, printed, places);
  // Tests that pass log exceptions too. Beside tests that failed, one is worth a look and no blame.
  const hasTests = failed.some(({ severity }) => severity !== "warning");
  const others = printed.map((fault): Fault => (hasTests && fault.logged ? { ...fault, severity: "warning" } : fault));
  const faults = [...others, ...failed];
  return {
    diagnostics: tidy(faults.map((fault) => worded(fault, places))),
    conclusive: faults.some(({ conclusive }) => conclusive),
  };
}

/** One finding of a problem matcher in the editor. */
interface Finding extends Omit<Diagnostic, "severity"> {
  type?: string;
}

/** The same for a problem matcher's findings. */
export function fromFindings({ items }: { items: Finding[] }, places: Places): Diagnosis {
  const diagnostics = items.flatMap(({ file: printed, line, column, type = "E", code, message }): Diagnostic[] => {
    const file = places.own(printed);
    if (!file || /^[INH]/i.test(type)) return [];
    const severity = /^W/i.test(type) ? "warning" : "error";
    return [
      {
        file: clip(file, MAX_LINE),
        line,
        column,
        severity,
        code: code && clip(code, MAX_CODE),
        message: clip(message, MAX_MESSAGE),
      },
    ];
  });
  return { diagnostics: tidy(diagnostics), conclusive: diagnostics.some(({ severity }) => severity === "error") };
}

export const isError = ({ severity }: Diagnostic): boolean => severity === "error";
