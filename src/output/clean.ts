// biome-ignore-all lint/suspicious/noControlCharactersInRegex: control characters are the subject here.

const CONTROL = /[\x00-\x08\x0b-\x1f\x7f]/;
const COLOUR = /\x1b\[[0-9;]*m/g;
// ECMA-48 sequences and stray controls. Terminators are optional, so a sequence cut short goes too, in linear time.
const SEQUENCE =
  /\x1b(?:\[[0-?]*[ -/]*[@-~]?|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~]?)|[\x00-\x07\x0b\x0c\x0e-\x1f\x7f]/g;
const TO_LINE_START = /^\x1b(?:\[(?:[01]?G|\d{3,}D|(?:1;1)?H|2J)|c)$/;
const TO_LINE_END = /^\x1b\[0?[KJ]$/;
const CURSOR_UP = /\x1b\[(\d*)A/g;

// Stand-ins for the two erasures. SEQUENCE removes these characters from the program's own text.
const ERASE_REST = "\v";
const ERASE_LINE = "\f";

export function hasControls(text: string): boolean {
  return CONTROL.test(text);
}

/** Text without escape sequences, in which every state of a redrawn line survives, after a `\r`. */
export function plain(text: string): string {
  if (!CONTROL.test(text)) return text;
  return text.replace(COLOUR, "").replace(SEQUENCE, (sequence) => (TO_LINE_START.test(sequence) ? "\r" : ""));
}

function effect(sequence: string): string {
  if (TO_LINE_START.test(sequence)) return "\r";
  if (TO_LINE_END.test(sequence)) return ERASE_REST;
  return sequence === "\x1b[2K" ? ERASE_LINE : "";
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
  const uncoloured = CONTROL.test(line) ? line.replace(COLOUR, "") : line;
  if (!CONTROL.test(uncoloured)) return uncoloured;
  let shown = "";
  let atStart = true;
  for (const token of uncoloured.replace(SEQUENCE, effect).split(/([\r\v\f])/)) {
    if (token === "\r") atStart = true;
    else if (token === ERASE_LINE) shown = "";
    else if (token === ERASE_REST) shown = atStart ? "" : shown;
    else if (token !== "") {
      shown = atStart ? token : shown + token;
      atStart = false;
    }
  }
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
