// biome-ignore-all lint/suspicious/noControlCharactersInRegex: control characters are the subject here.

const CONTROL = /[\x00-\x08\x0b-\x1f\x7f]/;
const COLOUR = /\x1b\[[0-9;]*m/g;
// ECMA-48 sequences and stray controls. Terminators are optional, so a sequence cut short goes too, in linear time.
const SEQUENCE =
  /\x1b(?:\[[0-?]*[ -/]*[@-~]?|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~]?)|[\x00-\x07\x0b\x0c\x0e-\x1f\x7f]/g;
const TO_LINE_START = /^\x1b(?:\[(?:[01]?G|\d{3,}D|(?:1;1)?H|2J)|c)$/;
const TO_LINE_END = /^\x1b\[0?[KJ]$/;
const MOVES = /^\x1b\[[\d;]*[ABCEFGHdf]$/;
const CURSOR_UP = /\x1b\[(\d*)A/g;

// Stand-ins for the two erasures and for a movement. SEQUENCE removes these characters from the program's own text.
const ERASE_REST = "\v";
const ERASE_LINE = "\f";
const MOVE = "\x0e";
// Words that a movement of the cursor has put apart stay apart.
const BETWEEN_WORDS = /(?<=[^\s\x08\x0e])\x0e+(?=[^\s\x08\x0e])/g;
const spaced = (text: string): string =>
  text.includes(MOVE) ? text.replace(BETWEEN_WORDS, " ").replaceAll(MOVE, "") : text;

export function hasControls(text: string): boolean {
  return CONTROL.test(text);
}

/** Text without escape sequences, in which every state of a redrawn line survives, after a `\r`. */
export function plain(text: string): string {
  if (!CONTROL.test(text)) return text;
  return spaced(
    text
      .replace(COLOUR, "")
      .replace(SEQUENCE, (sequence) => (TO_LINE_START.test(sequence) ? "\r" : MOVES.test(sequence) ? MOVE : "")),
  );
}

function effect(sequence: string): string {
  if (TO_LINE_START.test(sequence)) return "\r";
  if (TO_LINE_END.test(sequence)) return ERASE_REST;
  return sequence === "\x1b[2K" ? ERASE_LINE : MOVES.test(sequence) ? MOVE : "";
}

function backspace(text: string): string {
  const kept: string[] = [];
  for (const character of text) {
    if (character === "\b") kept.pop();
    else kept.push(character);
  }
  return kept.join("");
}

/** One line as a reader would see it: no escape sequences, and of a redraw only the last state. */
export function clean(line: string): string {
  return render(line, MOVE);
}

/** Whether an unfinished line shows nothing. It counts bytes, as blank.lua does. */
export function isBlank(line: Buffer): boolean {
  return render(line.toString("latin1"), "") === "";
}

function render(line: string, move: string): string {
  const uncoloured = CONTROL.test(line) ? line.replace(COLOUR, "") : line;
  if (!CONTROL.test(uncoloured)) return uncoloured;
  let shown = "";
  let atStart = true;
  for (const token of uncoloured.replace(SEQUENCE, effect).split(/([\r\v\f\x0e])/)) {
    if (token === "\r") atStart = true;
    else if (token === MOVE) shown += atStart ? "" : move;
    else if (token === ERASE_LINE) shown = "";
    else if (token === ERASE_REST) shown = atStart ? "" : shown;
    else if (token !== "") {
      shown = atStart ? token : shown + token;
      atStart = false;
    }
  }
  shown = spaced(shown);
  return shown.includes("\b") ? backspace(shown) : shown;
}

/** Clean lines of a finished piece of output, without the progress displays that it drew over. */
export function screenLines(text: string): string[] {
  const lines: string[] = [];
  for (const line of text.split("\n")) {
    if (line.includes("\x1b")) {
      for (const [, rows] of line.matchAll(CURSOR_UP)) lines.length = Math.max(0, lines.length - Number(rows || 1));
    }
    lines.push(clean(line).trimEnd());
  }
  return lines;
}
