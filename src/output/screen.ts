import type { Terminal } from "@xterm/headless";

export interface Size {
  columns: number;
  rows: number;
}

// Insert or delete lines, scroll, tab and repeat. The emulator does each once for every count, up to two billion times.
const COUNTED = ["L", "M", "S", "T", "I", "Z", "b"];
const MAX_COUNT = 9999;

/** What a terminal shows. The emulator is loaded only once a program needs it. */
export class Screen {
  readonly #terminal: Terminal;

  private constructor(terminal: Terminal) {
    this.#terminal = terminal;
  }

  static async open({ columns, rows }: Size): Promise<Screen> {
    const { default: xterm } = await import("@xterm/headless");
    const terminal = new xterm.Terminal({
      cols: columns,
      rows,
      scrollback: 0,
      allowProposedApi: true,
      logLevel: "off",
    });
    // A handler that returns true takes the place of the emulator's own.
    for (const final of COUNTED) terminal.parser.registerCsiHandler({ final }, ([count]) => Number(count) > MAX_COUNT);
    return new Screen(terminal);
  }

  write(bytes: Buffer): Promise<void> {
    return new Promise((done) => this.#terminal.write(bytes, done));
  }

  /** Counted from 1. */
  get cursor(): { row: number; column: number } {
    const { cursorY, cursorX } = this.#terminal.buffer.active;
    return { row: cursorY + 1, column: cursorX + 1 };
  }

  /** Without the empty ones at the bottom. */
  get rows(): string[] {
    const { buffer, rows } = this.#terminal;
    const shown = Array.from(
      { length: rows },
      (_, row) => buffer.active.getLine(row)?.translateToString(true).trimEnd() ?? "",
    );
    return shown.slice(0, shown.findLastIndex(Boolean) + 1);
  }
}
