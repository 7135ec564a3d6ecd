import { MIB } from "./capture.ts";

/** A place in a task's output: the bytes before it, and the finished lines before it. */
export interface Position {
  offset: number;
  line: number;
}

/** A place given by either count. With both, the earlier one holds. */
export type Bound = Partial<Position>;

/** A run of raw output. It starts later than was asked when the journal has dropped that part. */
export interface Page extends Position {
  bytes: Buffer;
  /** Pairs of (end index in `bytes`, arrival time in ms) for the pieces of the page. */
  times: number[];
  /** The page starts inside a line whose beginning was dropped. */
  cut: boolean;
  /** The range that was asked for goes on past this page. */
  more: boolean;
}

interface Chunk extends Position {
  bytes: Buffer;
  time: number;
}

export const NEWLINE = 10;
// The margin over 16 MiB covers dropping whole chunks and the rest of a line.
export const JOURNAL_BYTES = 16.5 * MIB;
const PAGE_BYTES = MIB / 4;
const MAX_CHUNKS = 250_000;
const MIN_LINES = 100_000;
const CHUNK_OVERHEAD = 200;

function countLines(bytes: Buffer): number {
  let count = 0;
  for (let at = bytes.indexOf(NEWLINE); at >= 0; at = bytes.indexOf(NEWLINE, at + 1)) count++;
  return count;
}

/** A bounded, append-only log of raw output in this process. Neovim's tasks have theirs in the editor. */
export class Journal {
  readonly #limit: number;
  #chunks: (Chunk | undefined)[] = [];
  #first = 0;
  #cut = false;
  readonly end: Position = { offset: 0, line: 0 };
  /** Where the unfinished last line starts. */
  lineStart = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  get start(): Position {
    return this.#chunks[this.#first] ?? this.end;
  }

  /** An estimate of the memory held. */
  get weight(): number {
    return this.end.offset - this.start.offset + (this.#chunks.length - this.#first) * CHUNK_OVERHEAD;
  }

  append(bytes: Buffer, time: number): void {
    this.#chunks.push({ ...this.end, bytes, time });
    const last = bytes.lastIndexOf(NEWLINE);
    if (last >= 0) this.lineStart = this.end.offset + last + 1;
    this.end.offset += bytes.length;
    this.end.line += countLines(bytes);
    while (this.#overfull()) this.dropOldest();
  }

  dropOldest(): void {
    const dropped = this.#chunks[this.#first];
    if (!dropped) return;
    this.#chunks[this.#first++] = undefined;
    if (dropped.bytes.length > 0) this.#cut = dropped.bytes.at(-1) !== NEWLINE;
    const head = this.#chunks[this.#first];
    const rest = this.#cut && head ? head.bytes.indexOf(NEWLINE) + 1 : 0;
    if (head && rest > 0) {
      head.bytes = head.bytes.subarray(rest);
      head.offset += rest;
      head.line++;
      this.#cut = false;
    }
    if (this.#first > 1024 && this.#first * 2 > this.#chunks.length) {
      this.#chunks = this.#chunks.slice(this.#first);
      this.#first = 0;
    }
  }

  read(from: Bound, to: Bound): Page {
    const offset = Math.max(this.start.offset, this.#locate(from));
    const wanted = this.#locate(to);
    const stop = Math.min(wanted, offset + PAGE_BYTES);
    const parts: Buffer[] = [];
    const times: number[] = [];
    let index = this.#search((chunk) => chunk.offset <= offset);
    const head = this.#chunks[index];
    const line =
      head && offset < this.end.offset
        ? head.line + countLines(head.bytes.subarray(0, offset - head.offset))
        : this.end.line;
    for (let chunk = head; chunk && Math.max(offset, chunk.offset) < stop; chunk = this.#chunks[++index]) {
      parts.push(chunk.bytes.subarray(Math.max(0, offset - chunk.offset), stop - chunk.offset));
      if (times.at(-1) === chunk.time) times.length -= 2;
      times.push(Math.min(stop, chunk.offset + chunk.bytes.length) - offset, chunk.time);
    }
    const bytes = parts.length === 1 && parts[0] ? parts[0] : Buffer.concat(parts);
    return { offset, line, bytes, times, cut: this.#cut && offset === this.start.offset, more: stop < wanted };
  }

  #overfull(): boolean {
    const { offset, line } = this.start;
    const crowded = this.#chunks.length - this.#first > MAX_CHUNKS && this.end.line - line > MIN_LINES;
    return crowded || this.end.offset - offset > this.#limit;
  }

  #locate({ offset = this.end.offset, line }: Bound): number {
    const limit = Math.min(offset, this.end.offset);
    if (line === undefined || line > this.end.line) return limit;
    const chunk = this.#chunks[this.#search((candidate) => candidate.line < line)];
    if (!chunk || line <= chunk.line) return Math.min(limit, this.start.offset);
    let at = 0;
    for (let seen = chunk.line; seen < line; seen++) at = chunk.bytes.indexOf(NEWLINE, at) + 1;
    return Math.min(limit, chunk.offset + at);
  }

  /** The index of the last chunk that passes `test`, or of the first chunk when none does. */
  #search(test: (chunk: Chunk) => boolean): number {
    let low = this.#first;
    for (let high = this.#chunks.length - 1; low < high; ) {
      const middle = Math.ceil((low + high) / 2);
      const chunk = this.#chunks[middle];
      if (chunk && test(chunk)) low = middle;
      else high = middle - 1;
    }
    return low;
  }
}
