// biome-ignore-all lint/suspicious/noControlCharactersInRegex: control characters are the subject here.

const ESCAPE = 27;
const ALTERNATE = /\x1b\[\?(?:1049|1047|47)([hl])/g;
// A sequence may be split between two chunks.
const CARRY = 7;

/** Finds, in a run's raw output, what a host has to know of a terminal. terminal.lua is its twin in Neovim. */
export class Modes {
  #carry = "";
  /** Where the program went to the alternate screen, while it is there. */
  screenOffset: number | undefined;

  /** Takes the chunk at `offset`. */
  scan(bytes: Buffer, offset: number): void {
    if (!this.#carry.includes("\x1b") && !bytes.includes(ESCAPE)) return;
    const carried = this.#carry.length;
    const text = this.#carry + bytes.toString("latin1");
    this.#carry = text.slice(-CARRY);
    const isNew = (match: RegExpExecArray): boolean => match.index + match[0].length > carried;
    for (const match of [...text.matchAll(ALTERNATE)].filter(isNew)) {
      this.screenOffset = match[1] === "h" ? offset - carried + match.index : undefined;
    }
  }
}
