// Reads the errors that open with a line of a known shape.

import { isFrame, ownFrame } from "./frames.ts";
import { mentionIn } from "./mentions.ts";
import { notesIn } from "./notes.ts";
import { anyOf, caught, type Fields, indentOf, upTo } from "./patterns.ts";
import type { Place } from "./place.ts";
import type { Places } from "./places.ts";
import { type Report, readPython, readReport } from "./report.ts";
import type { Shape } from "./tools/shape.ts";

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
  /** As in its shape. */
  unowned?: true;
}

const MAX_NOTES = 60;
const MAX_STACK = 2000;

/** A line of a server's log, which is no part of an error that was logged before it. */
const LOGGED =
  /^\W?\d{2,4}[-/:]\d\d[-/:]\d\d|\b(?:GET|POST|PUT|PATCH|DELETE) \/\S*(?: HTTP\S+)? \d{3}\b|^\W?(?:INFO|DEBUG|WARN)|^\{"/;

/** A blank line or quoted code, which opens no error whatever it has in it. */
const QUOTED = /^[ >\d]*(?:[|│]|$)/;

interface Head {
  shape: Shape;
  head: Fields;
}

/** Some lines, and the error whose head is among them. */
interface Reading extends Head {
  lines: string[];
  index: number;
  places: Places;
  /** The lines from an index up to the next head, and no more than a count. */
  after(index: number, count: number): string[];
  /** The lines are one test's, so all that follows an error is about it. */
  inTest: boolean;
  /** The last line that was not indented, which may be the file that a list of places is in. */
  unindented: string;
}

function placeIn(file: string, { line = "1", column }: Fields, { zeroBased }: Shape): Place {
  return { file, line: Number(line), column: column === undefined ? undefined : Number(column) + (zeroBased ? 1 : 0) };
}

/** Joins a message that its tool has broken into lines. */
function unwrap(
  message: string | undefined,
  following: string[],
  { wrapsUntil }: Shape,
): { message?: string; following: string[] } {
  if (!wrapsUntil || wrapsUntil.test(message ?? "")) return { message, following };
  const count = upTo(following, (line) => /^\s|^$/.test(line)).findIndex((line) => wrapsUntil.test(line)) + 1;
  const joined = [message ?? "", ...following.slice(0, count)].join(" ").trim();
  return { message: joined, following: following.slice(count) };
}

/** A compiler's or a linter's error. */
function readStated(reading: Reading): Fault | undefined {
  const { lines, index, shape, places } = reading;
  let fields = reading.head;
  const printed = shape.heading ? /^\S.*\.\w+(?=:?$)/.exec(reading.unindented)?.[0] : fields.file;
  let file = printed && places.own(printed);
  let textAt = shape.text ? undefined : index;
  const last = Math.min(lines.length - 1, index + (shape.within ?? 0));
  for (let at = index + 1; at <= last && (textAt === undefined || !file); at++) {
    const line = lines[at] ?? "";
    if (shape.head.test(line)) break;
    const text = textAt === undefined ? shape.text?.exec(line) : undefined;
    if (text) [textAt, fields] = [at, { ...fields, ...caught(text.groups) }];
    const place = file ? undefined : shape.at?.exec(line)?.groups;
    const own = place?.file && places.own(place.file);
    if (own) [file, fields] = [own, { ...fields, ...caught(place) }];
  }
  const { message, following } = unwrap(
    fields.message ?? shape.means,
    reading.after(textAt ?? index, MAX_NOTES),
    shape,
  );
  if (!file || !message || (!fields.line && !places.exists(file))) return undefined;
  const notes = shape.body
    ? upTo(following, (line) => !shape.body?.test(line)).filter(Boolean)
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
  const printed = after(index, MAX_STACK).map((line) => (isComment ? line.replace(/^#(?: |$)/, "") : line));
  const following = inTest ? printed : upTo(printed, (line) => LOGGED.test(line));
  // Without a stack to end it, only its own paragraph is surely about it.
  const own = inTest || following.some(isFrame) ? following : upTo(following, (line) => line === "");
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
  return place && { place, message, notes, test: head.test, logged: !shape.fatal && !header, unowned: shape.unowned };
}

const anyHeads = new WeakMap<Shape[], RegExp>();

/** The error that a line opens. "left: 3" has the form of a head too, but not the lines that follow one. */
function headAt(lines: string[], index: number, shapes: Shape[]): Head | undefined {
  const follows = (later: RegExp, within = 0): boolean =>
    lines.slice(index + 1, index + 1 + within).some((line) => later.test(line));
  for (const shape of shapes) {
    const match = shape.head.exec(lines[index] ?? "");
    if (!match) continue;
    const { at, text, within } = shape;
    const head = match.groups ?? {};
    if ((!at || head.file || follows(at, within)) && (!text || follows(text, within))) return { shape, head };
  }
  return undefined;
}

export function readShapes(lines: string[], shapes: Shape[], places: Places, inTest = false): Fault[] {
  if (shapes.length === 0) return [];
  const anyHead = anyHeads.get(shapes) ?? anyOf("", ...shapes.map(({ head }) => head));
  anyHeads.set(shapes, anyHead);
  const heads = lines.map((line, index) =>
    !QUOTED.test(line) && anyHead.test(line) ? headAt(lines, index, shapes) : undefined,
  );
  const after = (index: number, count: number): string[] => {
    let end = index + 1;
    while (end < lines.length && end <= index + count && !heads[end]) end++;
    return lines.slice(index + 1, end);
  };
  const faults: Fault[] = [];
  let unindented = "";
  for (const [index, line] of lines.entries()) {
    if (!line.startsWith(" ")) unindented = line;
    const { shape, head } = heads[index] ?? {};
    if (!shape || !head) continue;
    const reading = { lines, index, head, shape, places, after, inTest, unindented };
    const fault = shape.stack ? readStack(reading) : readStated(reading);
    if (fault) faults.push(fault);
  }
  return faults;
}
