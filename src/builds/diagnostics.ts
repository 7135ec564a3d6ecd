import { posix } from "node:path";
import { clip } from "../output/budget.ts";
import type { Findings } from "../tasks/host.ts";
import type { Format } from "./formats.ts";

export interface Diagnostic {
  file: string;
  line: number;
  column?: number;
  severity: "error" | "warning";
  code?: string;
  message: string;
}

export interface Diagnosis {
  /** Errors first, each in the order printed. */
  diagnostics: Diagnostic[];
  /** A compiler said "error" about a place, which no passing build does. */
  conclusive: boolean;
}

type Fields = Record<string, string | undefined>;

const MAX_LINE = 600;
const MAX_MESSAGE = 300;
const FOREIGN =
  /(?:^|\/)(?:node_modules|site-packages|\.cargo\/(?:registry|git)|\.rustup|pkg\/mod)\/|^\/(?:rustc|usr\/(?:local\/)?(?:include|lib))\/|^<|^internal\//;

/** The path as the user knows it, relative to the task's directory; undefined for a file that is not theirs. */
function ownFile(printed: string, roots: string[]): string | undefined {
  let path = printed;
  if (path.startsWith("file://")) {
    try {
      path = decodeURIComponent(path.slice("file://".length));
    } catch {
      return undefined;
    }
  }
  const root = roots.find((candidate) => path.startsWith(`${candidate}/`));
  path = posix.normalize(root ? path.slice(root.length + 1) : path);
  return FOREIGN.test(path) ? undefined : path;
}

function filled(groups: Fields | undefined): Fields {
  return Object.fromEntries(Object.entries(groups ?? {}).filter(([, value]) => value !== undefined));
}

/** The error whose head is at `index`, read no further than the next head. */
function readOne(
  lines: string[],
  index: number,
  head: Fields,
  format: Format,
  roots: string[],
): Diagnostic | undefined {
  let fields = filled(head);
  let file = fields.file && ownFile(fields.file, roots);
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
    const place = file ? undefined : format.at?.exec(line)?.groups;
    file ||= place?.file && ownFile(place.file, roots);
    if (place && file) fields = { ...fields, ...filled(place) };
  }
  const message = [fields.message, fields.detail].filter(Boolean).join(": ");
  if (!file || message === "") return undefined;
  return {
    file,
    line: Number(fields.line),
    column: fields.column === undefined ? undefined : Number(fields.column) + (format.zeroBased ? 1 : 0),
    severity: /^w/i.test(fields.severity ?? "") ? "warning" : "error",
    code: fields.code && clip(fields.code, 60),
    message: clip(message, MAX_MESSAGE),
  };
}

function tidy(found: Diagnostic[]): Diagnostic[] {
  const distinct = new Map<string, Diagnostic>();
  for (const item of found) distinct.set(`${item.file}:${item.line}:${item.column}:${item.message}`, item);
  // The same error is sometimes printed both with and without its column.
  for (const item of found) {
    if (item.column !== undefined) distinct.delete(`${item.file}:${item.line}:undefined:${item.message}`);
  }
  return [...distinct.values()].sort((a, b) => Number(a.severity !== "error") - Number(b.severity !== "error"));
}

/** Reads the errors and warnings in a build's clean lines. `roots` are the spellings of the task's directory. */
export function diagnose(fullLines: string[], formats: Format[], roots: string[]): Diagnosis {
  const lines = fullLines.map((line) => line.slice(0, MAX_LINE));
  const found: Diagnostic[] = [];
  let conclusive = false;
  for (const [index, line] of lines.entries()) {
    if (line === "") continue;
    for (const format of formats) {
      const head = format.head.exec(line);
      const diagnostic = head && readOne(lines, index, head.groups ?? {}, format, roots);
      if (!diagnostic) continue;
      found.push(diagnostic);
      conclusive ||= diagnostic.severity === "error" && !format.loose;
      break;
    }
  }
  return { diagnostics: tidy(found), conclusive };
}

/** The same for a problem matcher's findings. */
export function fromFindings({ items }: Findings, roots: string[]): Diagnosis {
  const diagnostics = items.flatMap(({ file: printed, line, column, type = "E", code, message }): Diagnostic[] => {
    const file = ownFile(printed, roots);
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

/** Weighs the watcher's own verdict against what was found. */
export function judge(said: boolean | null, found: Diagnosis): { ok: boolean | null; diagnostics: Diagnostic[] } {
  const ok = said ?? (found.conclusive ? false : null);
  // In a build that passed, a stack trace is only something that was logged.
  return {
    ok,
    diagnostics: found.diagnostics.filter(({ severity }) => !ok || severity !== "error" || found.conclusive),
  };
}
