import { Capture, MIB } from "./capture.ts";
import { clean, hasControls } from "./clean.ts";
import { NEWLINE, type Page } from "./journal.ts";

/** Consecutive clean lines; `first` is the number of the first, counted from 1. */
export interface Lines {
  first: number;
  lines: string[];
}

const HALF_LINE = 4 * MIB;
const LOST_START = Buffer.from("[… start dropped …]");

/** Turns pages into clean, numbered lines. It decodes whole lines, so no split character or escape is garbled. */
export class LineReader {
  readonly #unfinished = new Capture(HALF_LINE, HALF_LINE);
  #offset: number | undefined;

  push({ offset, line, bytes, cut }: Page): Lines {
    if (offset !== this.#offset) {
      this.#unfinished.clear();
      if (cut) this.#unfinished.append(LOST_START);
    }
    this.#offset = offset + bytes.length;
    const firstEnd = bytes.indexOf(NEWLINE);
    if (firstEnd < 0) {
      this.#unfinished.append(bytes);
      return { first: line + 1, lines: [] };
    }
    const lastEnd = bytes.lastIndexOf(NEWLINE);
    this.#unfinished.append(bytes.subarray(0, firstEnd));
    const first = this.take();
    const block = bytes.toString("utf8", firstEnd, lastEnd + 1).replaceAll("\r\n", "\n");
    const lines = hasControls(block) ? block.split("\n").map(clean) : block.split("\n");
    lines[0] = first;
    lines.pop();
    this.#unfinished.append(bytes.subarray(lastEnd + 1));
    return { first: line + 1, lines };
  }

  get hasUnfinished(): boolean {
    return this.#unfinished.size > 0;
  }

  /** The unfinished line so far, or as much of its end as `bytes` holds. */
  peek(bytes = Number.POSITIVE_INFINITY): string {
    const text = this.#unfinished.size > bytes ? `…${this.#unfinished.last(bytes)}` : this.#unfinished.text();
    // A character whose other bytes are still to come is not invalid yet.
    return clean(text.replace(/\uFFFD$/, ""));
  }

  /** Ends the unfinished line and returns it. */
  take(): string {
    const text = clean(this.#unfinished.text());
    this.#unfinished.clear();
    return text;
  }
}
