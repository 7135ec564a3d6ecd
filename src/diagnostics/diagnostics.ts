import { clip } from "../output/budget.ts";
import type { Format } from "./formats.ts";
import type { Places } from "./places.ts";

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
}

export interface Diagnosis {
  /** Errors first, each in the order printed. */
  diagnostics: Diagnostic[];
  /** A compiler said "error" about a place, which no passing build does. */
  conclusive: boolean;
}

type Fields = Record<string, string | undefined>;

/** Of a longer line, only this much is read. */
export const MAX_LINE = 600;
const MAX_MESSAGE = 300;
const MAX_LIST = 200;

function filled(groups: Fields | undefined): Fields {
  return Object.fromEntries(Object.entries(groups ?? {}).filter(([, value]) => value !== undefined));
}

/** The file that stands above a list of its places. */
function headingAbove(lines: string[], index: number, { head }: Format, places: Places): string | undefined {
  let above = index;
  while (above > Math.max(0, index - MAX_LIST) && head.test(lines[above] ?? "")) above--;
  const heading = lines[above] ?? "";
  return /^\S.*\.\w+$/.test(heading) ? places.own(heading) : undefined;
}

/** The error whose head is at `index`, read no further than the next head. */
function readOne(lines: string[], index: number, head: Fields, format: Format, places: Places): Diagnostic | undefined {
  let fields = filled(head);
  let file = fields.file && places.own(fields.file);
  let needsText = format.text !== undefined;
  const last = Math.min(lines.length - 1, index + (format.within ?? 0));
  for (let at = index + 1; at <= last && (needsText || !file); at++) {
    const line = lines[at] ?? "";
    if (format.head.test(line)) break;
    const text = needsText ? format.text?.exec(line) : undefined;
    if (text) {
      fields = { ...fields, ...filled(text.groups) };
      needsText = false;
    }
    const place = file && !format.innermostLast ? undefined : format.at?.exec(line)?.groups;
    const own = place?.file && places.own(place.file);
    if (own) [file, fields] = [own, { ...fields, ...filled(place) }];
    if (text && format.innermostLast) break;
  }
  if (format.heading) file = headingAbove(lines, index, format, places);
  const message = [fields.message, fields.detail].filter(Boolean).join(": ");
  if (!file || message === "" || !fields.line) return undefined;
  return {
    file,
    line: Number(fields.line),
    column: fields.column === undefined ? undefined : Number(fields.column) + (format.zeroBased ? 1 : 0),
    severity: /^w/i.test(fields.severity ?? "") ? "warning" : "error",
    code: fields.code && clip(fields.code, 60),
    message: clip(message, MAX_MESSAGE),
  };
}

export function tidy(found: Diagnostic[]): Diagnostic[] {
  const distinct = new Map<string, Diagnostic>();
  for (const item of found) {
    distinct.set(`${item.file}:${item.line}:${item.column}:${item.test}:${item.message}`, {
      ...item,
      message: clip(item.message, MAX_MESSAGE),
    });
  }
  // The same error is sometimes printed both with and without its column.
  for (const item of found) {
    if (item.column !== undefined) distinct.delete(`${item.file}:${item.line}:undefined:${item.test}:${item.message}`);
  }
  return [...distinct.values()].sort((a, b) => Number(a.severity !== "error") - Number(b.severity !== "error"));
}

/** Reads the errors and warnings in a build's clean lines. */
export function diagnose(fullLines: string[], formats: Format[], places: Places): Diagnosis {
  const lines = fullLines.map((line) => line.slice(0, MAX_LINE));
  const found: Diagnostic[] = [];
  let conclusive = false;
  let readUpTo = -1;
  for (const [index, line] of lines.entries()) {
    if (line === "" || index <= readUpTo) continue;
    for (const format of formats) {
      const head = format.head.exec(line);
      const diagnostic = head && readOne(lines, index, head.groups ?? {}, format, places);
      if (!diagnostic) continue;
      found.push(diagnostic);
      if (format.beforeStack) readUpTo = index + (format.within ?? 0);
      conclusive ||= diagnostic.severity === "error" && !format.loose;
      break;
    }
  }
  return { diagnostics: tidy(found), conclusive };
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
        code: code && clip(code, 60),
        message: clip(message, MAX_MESSAGE),
      },
    ];
  });
  return { diagnostics: tidy(diagnostics), conclusive: diagnostics.some(({ severity }) => severity === "error") };
}
