// Places in a failed build's output that no known form of error has. One loose rule serves any tool.

import { type Diagnostic, MAX_LINE } from "./diagnostics.ts";
import { lastDrawn, showsFailure } from "./failure-lines.ts";
import type { Places } from "./places.ts";

const FILE = String.raw`(?<file>(?:file://)?[\w@.~/][\w@.~/[\]+-]{0,300}\.[A-Za-z]\w{0,9})`;
const START = String.raw`(?<![\w@.~/\]+]|\w-|/\[)`;
const PLACES = [
  String.raw`${START}${FILE}(?::|\(|:\[| )(?<line>\d+)[:,](?<column>\d+)`,
  String.raw`${START}${FILE}: .{0,200}\((?<line>\d+):(?<column>\d+)\)`,
  String.raw`${START}${FILE}(?::|"?,? (?:at |on )?line )(?<line>\d+)`,
  String.raw`\bline (?<line>\d+)(?:, column (?<column>\d+))? (?:of|in) ${FILE}`,
].map((source) => new RegExp(source));
const FRAME = /^\s*(?:at |# |from |File ")/;
const EXCERPT = /^\s*(?:>? ?\d* *[|│╷╵]|[\^~╭╰┌-])/;
const REACH = 12;

/** The nearest line that says what is wrong, above or below. */
function messageNear(lines: string[], index: number, rest: string): string {
  const tells = (line: string | undefined): line is string =>
    line !== undefined && !FRAME.test(line) && !EXCERPT.test(line) && /[a-z]{3}/i.test(line);
  if (tells(rest) && !FRAME.test(lines[index] ?? "") && /\s/.test(rest)) return rest;
  const around = Array.from({ length: REACH }, (_, step) => [lines[index - step], lines[index + step + 1]])
    .flat()
    .filter(tells);
  return (around.find((line) => showsFailure(lastDrawn(line), true)) ?? around[0] ?? "error").trim();
}

export function loosePlaces(fullLines: string[], places: Places): Diagnostic[] {
  const lines = fullLines.map((line) => line.slice(0, MAX_LINE));
  const found: Diagnostic[] = [];
  let inStack = false;
  for (const [index, text] of lines.entries()) {
    const isFrame = FRAME.test(text);
    inStack &&= isFrame;
    const match = /\d/.test(text) ? PLACES.map((pattern) => pattern.exec(text)).find(Boolean) : undefined;
    const { file: printed, line, column } = match?.groups ?? {};
    if (!match || !printed || inStack || /\b(?:warning|note|hint|help)\b ?[:[]/i.test(text) || /https?:\/\//.test(text))
      continue;
    const file = places.own(printed);
    // Where the project is not here to look at, as in a container, a name that a host could have is too doubtful.
    if (!file || (!places.exists(file) && /\.(?:com|org|net|io|dev|local)$/.test(file))) continue;
    // Of a stack, only the first frame in the user's files is the place.
    inStack = isFrame;
    const rest = text.slice(match.index + match[0].length).replace(/^[\s:)\]"-]+/, "");
    const message = messageNear(lines, index, rest);
    found.push({ file, line: Number(line), column: column ? Number(column) : undefined, severity: "error", message });
  }
  const existing = found.filter(({ file }) => places.exists(file));
  return existing.length > 0 ? existing : found;
}
