// The runners whose reports of a failure have a notation of their own.

import { isFrame } from "./frames.ts";
import { prose } from "./notes.ts";
import { indentOf } from "./patterns.ts";
import type { Places } from "./places.ts";
import { type Report, readPython, readReport } from "./report.ts";

const YAML_KEY = /^\s*(?<key>\w+) *:(?: +(?<value>.*))?$/;
const unquoted = (value: string): string => value.replace(/^(["'])(.*)\1$/, "$2");

/** The block that TAP puts under a failure. */
export function readYaml(lines: string[], places: Places): Report {
  const start = lines.findIndex((line) => line.trim() === "---");
  if (start < 0)
    return readReport(
      lines.map((line) => line.replace(/^\s*# ?/, "")),
      places,
    );
  const depth = indentOf(lines[start + 1] ?? "");
  const values = new Map<string, string[]>();
  let current: string[] = [];
  for (const line of lines.slice(start + 1)) {
    const { key, value = "" } = (indentOf(line) === depth && YAML_KEY.exec(line)?.groups) || {};
    if (key) {
      current = /^[|>]?-?$/.test(value) ? [] : [value];
      values.set(key, current);
    } else current.push(line.slice(depth));
  }
  const of = (...keys: string[]): string[] => keys.flatMap((key) => values.get(key) ?? []);
  if (of("failureType").includes("'subtestsFailed'")) return { notes: [] };
  const [message, ...notes] = prose(of("error", "message").map(unquoted)).filter((line) => !isFrame(line));
  const compared = ["expected", "actual"].filter((key) => values.has(key));
  const shown = compared.map(
    (key) =>
      `${key}: ${of(key)
        .map((line) => line.trim())
        .join(" ")}`,
  );
  const frames = of("stack", "at", "location").map((frame) => `  at ${unquoted(frame.trim()).replace(/^at /, "")}`);
  return { place: readReport(frames, places).place, message, notes: notes.length > 0 ? notes : shown };
}

/** An example in a docstring, which has raised an exception or printed something else. */
export function readDoctest(lines: string[], places: Places): Report {
  const raised = readPython(lines, places);
  const compared = lines.findIndex((line) => /^(?:Expected|Differences)\b/.test(line));
  if (compared < 0) return raised;
  const notes = lines.slice(compared).filter((line) => line !== "" && !isFrame(line));
  return { place: raised.place, message: "The example printed something else", notes };
}

const ENTRY = /^\s+(?<file>[^\s:]+\.go):(?<line>\d+):(?: (?<text>.*))?$/;
// t.Log and t.Error print alike, so only the words tell them apart.
const COMPLAINT = /want|got\b|expect|\berr|fail|mismatch|should|invalid|differ|\bnot\b|!=/i;
const TESTIFY_LABEL = /^\s*\t(?:(?<label>[A-Z][\w ]+):)? *\t(?<text>.*)$/;

/** testify prints a table, of which the error and the messages count. */
function withoutTable(lines: string[]): string[] {
  let row = "";
  return lines.flatMap((line) => {
    const { label, text } = TESTIFY_LABEL.exec(line)?.groups ?? {};
    row = label ?? row;
    if (text === undefined || row === "") return line;
    return row === "Error Trace" || row === "Test" || /^(?:Diff:|--- Expected|\+\+\+ Actual)$/.test(text) ? [] : text;
  });
}

/** What a Go test has logged: a report for each complaint, or else for the last entry. */
export function readGoLog(lines: string[], importPath: string, places: Places): Report[] {
  const entries: { file: string; line: number; depth: number; text: string[] }[] = [];
  let isOpen = false;
  for (const printed of lines) {
    const { file, line, text = "" } = ENTRY.exec(printed)?.groups ?? {};
    const last = entries.at(-1);
    isOpen &&= printed === "" || indentOf(printed) > (last?.depth ?? 0);
    if (isOpen) last?.text.push(printed);
    else if (file) {
      entries.push({ file, line: Number(line), depth: indentOf(printed), text: [text] });
      isOpen = true;
    }
  }
  const reports = entries.map(({ file: name, line, text }): Report => {
    const [message, ...notes] = prose(withoutTable(text));
    const file = places.inModule(importPath, name);
    return { place: file ? { file, line } : undefined, message, notes };
  });
  const complaints = reports.filter(({ message = "", notes }) => COMPLAINT.test(message + notes.join()));
  const last = reports.at(-1);
  if (complaints.length > 0 || !last) return complaints;
  const earlier = new Set(reports.flatMap(({ message }) => (message && message !== last.message ? message : [])));
  return [{ ...last, notes: [...last.notes, ...[...earlier].map((message) => `Before that: ${message}`)] }];
}
