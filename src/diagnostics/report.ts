// Reads the report of one failure: what was thrown or asserted, and a stack.

import { isFrame, ownFrame } from "./frames.ts";
import { isExcerpt, prose } from "./notes.ts";
import { EXCEPTION, indentOf, pattern } from "./patterns.ts";
import type { Place } from "./place.ts";
import type { Places } from "./places.ts";

/** What some lines say of a failure. Any part may be missing. */
export interface Report {
  place?: Place;
  message?: string;
  notes: string[];
}

const THROWN = pattern(String.raw`^\s*(?:=> |error: |Uncaught )?${EXCEPTION}\b(?: \[\w+\])?(?::|$)|test did not panic`);
const CAUSE = /^\s*(?:Caused by:|\[cause\]:) /;
const TEMPLATE = /TemplateSyntaxError: Template: (?<path>.+?), (?:.*?\bline (?<line>\d+))?/;
const VALUE = /^\s*(?:actual|expected): /;
const TRACEBACK = /^\s*Traceback \(most recent call last\):$/;

/** The lines of the stack that begins at `from`, up to the first that is about something else. */
function stackAt(lines: string[], from: number): string[] {
  const belongs = (line: string, next?: string): boolean =>
    line === "" || indentOf(line) > 0 || isFrame(line) || CAUSE.test(line) || isExcerpt(line, next);
  let end = from;
  while (end < lines.length && belongs(lines[end] ?? "", lines[end + 1])) end++;
  return lines.slice(from, end);
}

/** For most languages: the words come first, and then the frames from the innermost. */
export function readReport(lines: string[], places: Places): Report {
  const start = lines.findIndex((line) => line !== "" && !isFrame(line));
  const firstFrame = lines.findIndex((line, index) => index > start && isFrame(line));
  const stack = firstFrame < 0 ? [] : stackAt(lines, firstFrame);
  const [first, ...rest] = start < 0 ? [] : prose(lines.slice(start, firstFrame < 0 ? undefined : firstFrame));
  const values = rest.length === 0 ? stack.filter((line) => VALUE.test(line)) : [];
  const causes = stack.filter((line) => CAUSE.test(line));
  return {
    place: ownFrame([...lines.slice(0, start < 0 ? undefined : start), ...stack], places),
    message: first?.replace(/^\s*(?:=> |error: )/, "").replace(/ \{$/, ""),
    notes: [...rest, ...[...values, ...causes].map((line) => line.trim())],
  };
}

/** The same where other lines may come before what was thrown. */
export function readThrown(lines: string[], places: Places): Report {
  const thrown = lines.findIndex((line) => THROWN.test(line));
  return readReport(lines.slice(Math.max(0, thrown)), places);
}

/** The runs of lines that state an exception: pytest marks them, and a traceback ends in one. */
function statements(lines: string[]): string[][] {
  const found: string[][] = [];
  let current: string[] | undefined;
  let tracebackDepth: number | undefined;
  for (const line of lines) {
    const isMarked = /^E(?: {3}|$)/.test(line);
    const endsTraceback = tracebackDepth !== undefined && line !== "" && indentOf(line) <= tracebackDepth;
    if (TRACEBACK.test(line)) [current, tracebackDepth] = [undefined, indentOf(line)];
    else if (endsTraceback || (isMarked && !current)) {
      [current, tracebackDepth] = [[line], undefined];
      found.push(current);
    } else if (/^(?:The above exception|During handling of)/.test(line)) current = undefined;
    else if (isMarked || !/^E(?: |$)/.test(current?.[0] ?? "")) current?.push(line);
    else current = undefined;
  }
  return found.map((run) => prose(run.map((line) => line.replace(/^E(?= |$)/, ""))).filter((line) => !isFrame(line)));
}

/** Django gives a template no frame, and names it in the message. Only some messages have the line. */
function templateIn(message: string | undefined, places: Places): Place | undefined {
  const { path, line = 1 } = TEMPLATE.exec(message ?? "")?.groups ?? {};
  const file = path && places.own(path);
  return file && places.isInProject(file) ? { file, line: Number(line) } : undefined;
}

/** Python's frames end with the innermost, and the last of a chain of exceptions is the one that was not caught. */
export function readPython(lines: string[], places: Places): Report {
  const stated = statements(lines);
  const [message, ...notes] = stated.pop() ?? [];
  const causes = stated.flatMap(([cause]) => (cause ? `Caused by: ${cause.trim()}` : []));
  const place = templateIn(message, places) ?? ownFrame(lines.filter(isFrame).reverse(), places);
  return { place, message, notes: [...notes, ...causes] };
}
