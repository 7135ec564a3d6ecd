// Reads the errors that open with a line of a known shape.

import type { Shape } from "./formats.ts";
import { isFrame, ownFrame } from "./frames.ts";
import { mentionIn } from "./mentions.ts";
import { notesIn } from "./notes.ts";
import { anyOf, type Fields, indentOf } from "./patterns.ts";
import type { Place, Places } from "./places.ts";
import { type Report, readPython, readReport } from "./report.ts";

/** An error as it was printed. */
export interface Fault {
  place: Place;
  message: string;
  notes: string[];
  severity?: "error" | "warning";
  code?: string;
  test?: string;
  /** An exception that the program may have survived. */
  logged?: boolean;
  /** No build that passes prints it. */
  conclusive?: boolean;
}

const MAX_NOTES = 60;
const MAX_STACK = 2000;

/** Some lines, and the error whose head is among them. */
interface Reading {
  lines: string[];
  index: number;
  head: Fields;
  shape: Shape;
  places: Places;
  /** The lines from an index up to the next head, and no more than a count. */
  after(index: number, count: number): string[];
  /** The lines are one test's, so all that follows an error is about it. */
  inTest: boolean;
  /** The last line that was not indented, which may be the file that a list of places is in. */
  unindented: string;
}

function merged(fields: Fields, more: Fields | undefined): Fields {
  const given = Object.entries(more ?? {}).filter(([, value]) => value !== undefined);
  return { ...fields, ...Object.fromEntries(given) };
}

function placeIn(file: string, { line = "1", column }: Fields, { zeroBased }: Shape): Place {
  return { file, line: Number(line), column: column === undefined ? undefined : Number(column) + (zeroBased ? 1 : 0) };
}

/** A compiler's or a linter's error. */
function readStated(reading: Reading): Fault | undefined {
  const { lines, index, shape, places } = reading;
  let fields = reading.head;
  const printed = shape.heading ? /^\S.*\.\w+$/.exec(reading.unindented)?.[0] : fields.file;
  let file = printed && places.own(printed);
  let textAt = shape.text ? undefined : index;
  const last = Math.min(lines.length - 1, index + (shape.within ?? 0));
  for (let at = index + 1; at <= last && (textAt === undefined || !file); at++) {
    const line = lines[at] ?? "";
    if (shape.head.test(line)) break;
    const text = textAt === undefined ? shape.text?.exec(line) : undefined;
    if (text) [textAt, fields] = [at, merged(fields, text.groups)];
    const place = file ? undefined : shape.at?.exec(line)?.groups;
    const own = place?.file && places.own(place.file);
    if (own) [file, fields] = [own, merged(fields, place)];
  }
  const message = fields.message ?? shape.means;
  if (!file || !message || (!fields.line && !places.exists(file))) return undefined;
  const following = reading.after(textAt ?? index, MAX_NOTES);
  const end = shape.body ? following.findIndex((line) => !shape.body?.test(line)) : -1;
  const notes = shape.body
    ? following.slice(0, end < 0 ? undefined : end).filter(Boolean)
    : notesIn(following, lines[index] ?? "", shape.spaced);
  const severity = /^[w!⚠iℹ]/i.test(fields.severity ?? "") ? "warning" : "error";
  const conclusive = severity === "error" && !shape.loose;
  return { place: placeIn(file, fields, shape), severity, code: fields.code, message, notes, conclusive };
}

function traceback({ lines, index, places }: Reading): Report {
  const depth = indentOf(lines[index] ?? "");
  let end = index + 1;
  const goesOn = (line = ""): boolean => (line === "" || indentOf(line) > depth) && !line.includes("Traceback (");
  while (end < Math.min(lines.length, index + MAX_STACK) && goesOn(lines[end])) end++;
  const report = readPython(lines.slice(index, end + 1), places);
  return /^\s*[A-Za-z_][\w.]*(?::|$)/.test(report.message ?? "") ? report : { notes: [] };
}

/** Node.js dies with the place and the code above the error. It gives the place of a syntax error only there. */
function crashHeader({ lines, index }: Reading): string | undefined {
  const above = lines.slice(Math.max(0, index - 5), index).map((line) => line.replace(/^#(?: |$)/, ""));
  return above.find(
    (line, at) => /^(?:file:\/\/|\/|node:)[^:]+:\d+$/.test(line) && /^\s*\^*$/.test(above[at + 2] ?? "-"),
  );
}

function thrown({ index, head, shape, places, after, lines, inTest }: Reading): Report {
  const isComment = lines[index]?.startsWith("# ");
  const following = after(index, MAX_STACK).map((line) => (isComment ? line.replace(/^#(?: |$)/, "") : line));
  // Without a stack to end it, only its own paragraph is surely about it.
  const blank = inTest || following.some(isFrame) ? -1 : following.indexOf("");
  const own = blank < 0 ? following : following.slice(0, blank);
  const report = readReport(head.message ? [head.message, ...own] : own, places);
  const file = head.file && places.own(head.file);
  return file ? { ...report, place: placeIn(file, head, shape) } : report;
}

/** An exception or a panic. */
function readStack(reading: Reading): Fault | undefined {
  const { shape, head, places } = reading;
  const { place: frame, message, notes } = shape.stack === "innermostLast" ? traceback(reading) : thrown(reading);
  if (!message) return undefined;
  const header = crashHeader(reading);
  const stated = header && message.startsWith("SyntaxError") ? ownFrame([`\t${header}`], places) : undefined;
  const place = stated ?? frame ?? (header ? mentionIn(message, places)?.place : undefined);
  return place && { place, message, notes, test: head.test, logged: !shape.fatal && !header };
}

const anyHeads = new WeakMap<Shape[], RegExp>();

/** For each line, the first shape whose head it is. */
function headsIn(lines: string[], shapes: Shape[]): (Shape | undefined)[] {
  const anyHead = anyHeads.get(shapes) ?? anyOf("i", ...shapes.map(({ head }) => head));
  anyHeads.set(shapes, anyHead);
  // A line such as "left: 3" has the form of a head, and is one only if a place follows it.
  const opens = ({ head, at, within = 0 }: Shape, line: string, index: number): boolean =>
    head.test(line) &&
    (!at ||
      lines.slice(index + 1, index + 1 + within).some((later) => at.test(later)) ||
      head.exec(line)?.groups?.file !== undefined);
  return lines.map((line, index) =>
    line !== "" && anyHead.test(line) ? shapes.find((shape) => opens(shape, line, index)) : undefined,
  );
}

export function readShapes(lines: string[], shapes: Shape[], places: Places, inTest = false): Fault[] {
  if (shapes.length === 0) return [];
  const heads = headsIn(lines, shapes);
  const after = (index: number, count: number): string[] => {
    let end = index + 1;
    while (end < lines.length && end <= index + count && !heads[end]) end++;
    return lines.slice(index + 1, end);
  };
  const faults: Fault[] = [];
  let unindented = "";
  for (const [index, line] of lines.entries()) {
    if (!/^\s/.test(line)) unindented = line;
    const first = heads[index];
    for (let at = first ? shapes.indexOf(first) : shapes.length; at < shapes.length; at++) {
      const shape = shapes[at];
      const match = shape?.head.exec(line);
      if (!shape || !match) continue;
      const reading = { lines, index, head: match.groups ?? {}, shape, places, after, inTest, unindented };
      const fault = shape.stack ? readStack(reading) : readStated(reading);
      if (!fault) continue;
      faults.push(fault);
      break;
    }
  }
  return faults;
}
