// biome-ignore-all lint/suspicious/noControlCharactersInRegex: control characters are the subject here.

import { clean } from "./clean.ts";

/** A row of the terminal, with the number of the line that last wrote it. */
export interface Drawn {
  number: number;
  text: string;
}

const MOVE = /(\x1b\[\d*[ABEF]|\x1b\[\?(?:1049|1047|47)[hl])/;
const ERASES_ROW = /\x1b\[2K|(?:^|\r|\x1b\[[01]?G)\x1b\[0?[KJ]/;
const ERASES_BELOW = /\x1b\[0?J/;
const GOES_ON = /^(?:\x1b\[[\d;]*m|\x1b\[\d*D)*\x1b\[(?:\d*C|(?:[2-9]|\d\d+)G)/;
// The rest of a line that is wider than the terminal.
const WRAPPED = "wrapped";

/** Plays raw lines as a terminal would, so that what a later redraw erased is gone. */
export class Redraws {
  readonly #columns: number;
  readonly #height: number;
  #rows: (Drawn | typeof WRAPPED | undefined)[] = [];
  #cursor = 0;
  #onAlternate = false;

  constructor(size?: { columns: number; rows: number }) {
    this.#columns = size?.columns ?? Number.POSITIVE_INFINITY;
    this.#height = size?.rows ?? Number.POSITIVE_INFINITY;
  }

  get rows(): Drawn[] {
    return this.#rows.filter((row) => typeof row === "object");
  }

  play(raw: string, number: number, finished: boolean): void {
    for (const [index, piece] of (raw.includes("\x1b") ? raw.split(MOVE) : [raw]).entries()) {
      if (index % 2 === 1) this.#move(piece);
      else if (!this.#onAlternate) this.#write(piece, number);
    }
    if (!finished || this.#onAlternate) return;
    this.#rows[this.#cursor++] ??= { number, text: "" };
  }

  #move(sequence: string): void {
    const final = sequence.at(-1) ?? "";
    if (final === "h" || final === "l") {
      // Where the way in was before the first line played, all that came since was on the other screen.
      if (final === "l" && !this.#onAlternate && sequence.includes("1049")) [this.#rows, this.#cursor] = [[], 0];
      this.#onAlternate = final === "h";
    } else if (!this.#onAlternate) {
      const count = Number(sequence.slice(2, -1)) || 1;
      const top = Math.max(0, this.#rows.length - this.#height);
      const wanted = this.#cursor + ("AF".includes(final) ? -count : count);
      this.#cursor = Math.max(top, Math.min(wanted, Math.max(this.#cursor, this.#rows.length)));
    }
  }

  #write(piece: string, number: number): void {
    const text = clean(piece);
    const old = this.#rows[this.#cursor];
    if (ERASES_BELOW.test(piece)) this.#rows.length = Math.min(this.#rows.length, this.#cursor + 1);
    if (text === "") {
      if (ERASES_ROW.test(piece)) this.#rows[this.#cursor] = undefined;
      return;
    }
    const goesOn = typeof old === "object" && GOES_ON.test(piece) && !ERASES_ROW.test(piece);
    this.#rows[this.#cursor] = { number, text: goesOn ? `${old.text.trimEnd()} ${text}` : text };
    const extra = Math.min(Math.ceil(text.length / this.#columns) - 1, this.#height);
    for (let row = 0; row < extra; row++) this.#rows[++this.#cursor] = WRAPPED;
  }
}
