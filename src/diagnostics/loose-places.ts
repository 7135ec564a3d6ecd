// Places in a failed build's output that no known form of error has. Two loose rules serve any tool.

import { remembered } from "../remembered.ts";
import { type Diagnostic, worded } from "./diagnostics.ts";
import { isEpilogue } from "./excerpt.ts";
import { lastDrawn, showsFailure } from "./failure-lines.ts";
import { isFrame } from "./frames.ts";
import { mentionIn, placeIn } from "./mentions.ts";
import { notesIn, prose } from "./notes.ts";
import { MAX_LINE, upTo } from "./patterns.ts";
import type { Places } from "./places.ts";
import type { Fault } from "./shapes.ts";

const FRAME = /^\s*(?:at |# |from |File "|\S+ \d+:\d+ {2})/;
const EXCERPT = /^\s*(?:>? ?\d* *[|│╷╵]|[\^~╭╰┌-])/;
const LABELLED = /^\s*\^[\^~-]* (?=\w)/;
const REACH = 12;
const MAX_PLACES = 200;
const POSITION = /\bline (?<line>\d+)(?:,? col(?:umn)? (?<column>\d+))?/;
/** It says what is wrong with a file, where other lines say that a file was used, or only that its tests failed. */
const BLAMES = /(?<!\d |[\w./-])(?:failed to|\w*error\b|fatal|invalid|cannot|could not|unable to|non-parse)/i;
const LEVEL = /^\s*(?:(?:npm error|\[(?:ERROR|FATAL|error)\]|ERROR:?|Cause:) +)+/;

const tells = (line: string | undefined): line is string =>
  line !== undefined && !FRAME.test(line) && !EXCERPT.test(line) && /[a-z]{3}/i.test(line);

/** The nearest line that says what is wrong: in the paragraph of the place, or else above or below that. */
function messageNear(lines: string[], index: number, says: (at: number) => boolean): number {
  const isParted = (at: number): boolean => lines.slice(Math.min(at, index), Math.max(at, index)).includes("");
  const around = Array.from({ length: REACH }, (_, step) => [index - step, index + step + 1])
    .flat()
    .filter((at) => tells(lines[at]) || LABELLED.test(lines[at] ?? ""));
  const close = around.filter((at) => !isParted(at));
  const labelled = close.find((at) => LABELLED.test(lines[at] ?? ""));
  return close.find(says) ?? labelled ?? around.find(says) ?? around[0] ?? index;
}

/** A file with a line, wherever it stands. */
function placed(lines: string[], places: Places): Fault[] {
  const found: Fault[] = [];
  const failures = new Map<number, boolean>();
  const says = (at: number): boolean => remembered(failures, at, () => showsFailure(lastDrawn(lines[at] ?? ""), true));
  let inStack = false;
  for (const [index, text] of lines.entries()) {
    if (found.length >= MAX_PLACES) break;
    const isInStack = FRAME.test(text);
    inStack &&= isInStack;
    const mention = inStack || isEpilogue(text) ? undefined : placeIn(text, places);
    if (!mention || /\b(?:warning|note|hint|help)\b ?[:[]/i.test(text)) continue;
    const { place } = mention;
    // Where the project is not here to look at, as in a container, a name that a host could have is too doubtful.
    if (!places.exists(place.file) && /\.(?:com|org|net|io|dev|local)$/.test(place.file)) continue;
    // Of a stack, only the first frame in the user's files is the place.
    inStack = isInStack;
    const rest = mention.rest.replace(/^[\s:)\]"-]+/, "");
    const isOwnLine = tells(rest) && !isInStack && /^[^,].*\s/.test(rest);
    const at = isOwnLine ? index : messageNear(lines, index, says);
    if (at !== index && placeIn(lines[at] ?? "", places) && !isInStack) continue;
    const following = lines.slice(at + 1, at + REACH);
    const next = following.findIndex((line, step) => at + 1 + step > index && placeIn(line, places));
    const notes = notesIn(next < 0 ? following : following.slice(0, next), lines[at] ?? "");
    found.push({
      place,
      message: isOwnLine ? rest : (lines[at] ?? "").replace(LEVEL, "").replace(LABELLED, ""),
      notes,
    });
  }
  const existing = found.filter(({ place }) => places.exists(place.file));
  return existing.length > 0 ? existing : found;
}

/** A file that a line of failure names, as of a configuration that cannot be read. Its line may be named apart. */
function named(all: string[], places: Places): Fault[] {
  const lines = prose(all).filter((line) => !isFrame(line) && !isEpilogue(line));
  const causes = lines.flatMap((line, index) => (BLAMES.test(line) && !/\bwarn/i.test(line) ? index : []));
  const found = new Map<string, Fault>();
  for (const index of causes.slice(0, MAX_PLACES)) {
    const text = lines[index] ?? "";
    const mention = mentionIn(text, places);
    if (!mention || found.has(mention.place.file) || /^\W*(?:✓|✔|ok |PASS|[>$] )/.test(text)) continue;
    const following = lines.slice(index + 1, index + 4);
    const own = upTo(following, (line) => mentionIn(line, places) !== undefined);
    const notes = own.map((line) => line.replace(LEVEL, "").trim());
    const { line = 1, column } = POSITION.exec([text, ...notes].join("\n"))?.groups ?? {};
    const place = { file: mention.place.file, line: Number(line), column: Number(column) || undefined };
    // What was thrown says more than that the file could not be loaded.
    const thrown = notes.find((note) => /^\w+Error: /.test(note));
    const stated = text.replace(LEVEL, "");
    found.set(place.file, { place, message: thrown ?? stated, notes: thrown ? [stated] : notes });
  }
  return [...found.values()];
}

export function loosePlaces(fullLines: string[], places: Places): Diagnostic[] {
  const lines = fullLines.map((line) => line.slice(0, MAX_LINE));
  const found = placed(lines, places);
  return (found.length > 0 ? found : named(lines, places)).map((fault) => worded(fault, places));
}
