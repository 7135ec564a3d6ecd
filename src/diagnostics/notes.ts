// What a tool says around an error, without the code that it quotes.

import { isFrame } from "./frames.ts";
import { anyOf, indentOf } from "./patterns.ts";

const GUTTER = /^\s*(?:[>❯] *)?(?<numbers>\d*(?: +\d+)?) *[|│╵·](?<rest>.*)$/;
const NUMBERED = /^ +\d+:(?: |$)/;
const LABEL = /^[A-Za-z ]+:$/;
const UNDERLINE = /^\s*[\^~][\^~ -]*$/;
/** A side of a comparison, which is underlined where it differs. */
const COMPARED = /^\s*(?:--|\+\+).*\s\((?:Actual|Expected)\)$/;
const MARKS = /^[\s^~+|/_\u2500-\u257f-]*/;
const CHANGE = /^\s*\d* *(?:[|│] )?(?<change>[+~-] .*)$/;
const DRAWING = /^[\s=_.⎯\u2500-\u257f-]*$|^\s*(?:-->|:::|[┌╭,][─-])/;
const NOTE = /^(?:(?<place>\S+?:\d+)(?::\d+)?: note: |\s*(?:= )?(?=(?:note|help|hint): ))(?<text>.*)/;
const INCLUDED = /^In file included from |^ +from \S+[:,]$/;

/** Advice that is the same for every error. */
const BOILERPLATE = anyOf(
  "",
  /RUST_BACKTRACE|for further information visit|implied by `-D|to override `-D|` (?:\(part of .*\) )?on by default/,
  /originates in the macro|reported only once for each|use -v+ to |^\s*(?:Learn|Read) more: |^\s*Full diff:$|^\s*\? [\s^+-]*$|^\s*@@ .* @@$/,
  /^\s*'\d+ subtests? failed'$|^\s*\(Use `node --trace|^Node\.js v\d|^Hint: make sure your test modules/,
  /^\s*(?:Message|Stack):$|^ *(?:Plugin|File): \S+$|^\s*\+ {6,}(?:where|and) /,
);

/** The words in a line of a code excerpt: the label of an underline, or a change that is proposed. */
function labelOf(line: string): string | undefined {
  const { numbers, rest } = GUTTER.exec(line)?.groups ?? {};
  if (rest === undefined) return /^\s*\d+ - /.test(line) ? "" : undefined;
  return numbers ? (CHANGE.exec(line)?.groups?.change ?? "") : rest.replace(MARKS, "");
}

/** A note keeps its place where that is another one of the user's. */
function noteOf(line: string, head: string): string | undefined {
  const { place, text } = NOTE.exec(line)?.groups ?? {};
  const isElsewhere = place && !head.includes(`${place}:`) && !place.startsWith("/usr/");
  return isElsewhere ? `${place}: ${text}` : text;
}

/** rustc shows code as it proposes it, and marks what is new. */
function proposalOf(line: string, next: string): string | undefined {
  const isMarkedBelow = /^\s*\|[ +]*\+$/.test(next);
  return (isMarkedBelow ? /^\s*\d+ \| +(.*)/ : /^\s*\d+ [+~] +(.*)/).exec(line)?.[1]?.replace(/^/, "+ ");
}

/** Code that is quoted, or the line that underlines it. */
export function isExcerpt(line: string, next = ""): boolean {
  const isUnderlined = UNDERLINE.test(next) && !COMPARED.test(line);
  return GUTTER.test(line) || NUMBERED.test(line) || UNDERLINE.test(line) || isUnderlined;
}

/** The lines that say something. */
export function prose(lines: string[]): string[] {
  return lines.filter(
    (line, index) => !DRAWING.test(line) && !isExcerpt(line, lines[index + 1]) && !BOILERPLATE.test(line),
  );
}

/**
 * What a compiler adds to an error, in the lines after it: those that are indented, notes, and the labels in an excerpt.
 * They end at a blank line, unless the tool's errors are `spaced`.
 */
export function notesIn(lines: string[], head: string, spaced = false): string[] {
  if (lines.length === 0) return [];
  const notes: string[] = [];
  const depth = indentOf(head);
  for (const [index, line] of lines.entries()) {
    if (line === "" && !spaced) break;
    const next = lines[index + 1] ?? "";
    const note = noteOf(line, head) ?? proposalOf(line, next) ?? labelOf(line);
    if (note !== undefined) notes.push(note);
    else if (DRAWING.test(line) || isExcerpt(line, next) || isFrame(line) || INCLUDED.test(line)) continue;
    else if (indentOf(line) > depth + 1 || line[depth] === "\t") notes.push(line.slice(depth + 1).replace(/^ /, ""));
    else if (LABEL.test(line) && indentOf(next) > 1) notes.push(line);
    else break;
  }
  const isRepeat = (note: string): boolean => !/\s/.test(note) && head.includes(note);
  return notes.filter((note) => !isRepeat(note.trim()) && !BOILERPLATE.test(note));
}
