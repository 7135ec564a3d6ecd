import { clipBytes } from "../output/budget.ts";
import type { Bound, Page } from "../output/journal.ts";
import { LineReader, type Lines } from "../output/lines.ts";
import type { Pattern } from "../output/pattern.ts";
import type { Task, TaskHost } from "./host.ts";

export interface Query {
  /** Lines up to this number are left out. */
  after: number;
  /** Keep the first lines after `after`, not the last. */
  forward: boolean;
  /** How many lines, or with `grep` how many matches. */
  count: number;
  maxBytes: number;
}

export interface Row {
  number: number;
  text: string;
  /** In a search: whether this is a match or its context. */
  matched?: boolean;
}

export interface Block {
  rows: Row[];
  /** In a search: all matches in the range, shown or not. */
  matches?: number;
  /** Lines (in a search, matches) that were asked for but do not fit `maxBytes`. */
  omitted: number;
  /** In a forward read: where to go on. */
  next?: number;
  /** Lines of the range that the journal no longer holds. */
  dropped?: number;
  /** Lines among those shown that a later redraw erased. */
  redrawn?: number;
  /** The rows are those of the alternate screen. */
  screen?: true;
}

const CLIP_ADVICE = "; raise max_bytes, or use `overseer-mcp tail`";
// Room for a search's "123456:" and the newline.
const ROW_OVERHEAD = 9;

/** A range of a task's raw output, page by page. */
export async function* pages(host: TaskHost, id: number, from: Bound, to: Bound): AsyncGenerator<Page> {
  for (let next = from; ; ) {
    const page = await host.read(id, next, to);
    yield page;
    if (!page.more) return;
    next = { offset: page.offset + page.bytes.length };
  }
}

/** The lines in (after, last] that the task had when it was fetched; `total + 1` is the unfinished line. */
export async function* scan(host: TaskHost, task: Task, after: number, last: number): AsyncGenerator<Lines> {
  if (after > task.end.line) return;
  const reader = new LineReader();
  const to = { line: last, offset: task.end.offset };
  for await (const page of pages(host, task.id, { line: after }, to)) yield reader.push(page);
  const unfinished = reader.peek();
  if (unfinished.trim() !== "") yield { first: task.end.line + 1, lines: [unfinished] };
}

/** Takes rows until the bytes run out. An overlong line is clipped, so that it does not push out all the others. */
export class Filler {
  readonly rows: Row[] = [];
  readonly #lineLimit: number;
  readonly #overhead: number;
  #room: number;

  constructor({ maxBytes, count }: Query, overhead: number) {
    this.#room = maxBytes;
    this.#overhead = overhead;
    this.#lineLimit = count > 1 ? Math.floor(maxBytes * 0.75) : maxBytes - overhead;
  }

  add(row: Row): boolean {
    const whole = row.text.trimEnd();
    const overlong = whole.length > this.#lineLimit;
    const limit =
      overlong && this.#room >= 200 ? Math.min(this.#lineLimit, this.#room - this.#overhead) : this.#lineLimit;
    const text = clipBytes(whole, limit, CLIP_ADVICE);
    this.#room -= Buffer.byteLength(text) + this.#overhead;
    if (this.#room >= 0) this.rows.push({ ...row, text });
    return this.#room >= 0;
  }
}

async function collect(host: TaskHost, task: Task, after: number, last: number): Promise<Row[]> {
  const rows: Row[] = [];
  for await (const { first, lines } of scan(host, task, after, last)) {
    for (const [index, text] of lines.entries()) rows.push({ number: first + index, text });
  }
  return rows;
}

/** Reads in growing steps from the end that matters, so the cost follows the reply and not the log. */
export async function readLines(host: TaskHost, task: Task, query: Query): Promise<Block> {
  const filler = new Filler(query, 1);
  const { rows } = filler;
  let low = Math.max(query.after, task.dropped);
  let high = task.end.line + 1;
  const available = high - 1 - low;
  let full = false;
  for (let step = 64; low < high && rows.length < query.count && !full; step *= 2) {
    // One more than is missing, as the unfinished line may turn out to be empty.
    const size = Math.min(step, query.count - rows.length + 1, high - low);
    const batch = query.forward
      ? await collect(host, task, low, low + size)
      : (await collect(host, task, high - size, high)).reverse();
    if (query.forward) low += size;
    else high -= size;
    for (const row of batch) {
      if (rows.length < query.count && !full) full = !filler.add(row);
    }
  }
  const omitted = full ? Math.max(1, Math.min(query.count, available) - rows.length) : 0;
  const reachedStart = query.forward || (!full && rows.length < query.count);
  const dropped = reachedStart ? Math.max(0, task.dropped - query.after) : 0;
  if (!query.forward) return { rows: rows.reverse(), omitted, dropped };
  const last = rows.at(-1)?.number;
  return { rows, omitted, dropped, next: last !== undefined && last < task.end.line ? last + 1 : undefined };
}

/** The last (or first) `count` matches, with `context` lines around each. */
export async function grepLines(
  host: TaskHost,
  task: Task,
  query: Query,
  pattern: Pattern,
  context: number,
): Promise<Block> {
  // No more matches than this can fit in the reply, so no more are held.
  const keep = Math.min(query.count, Math.ceil(query.maxBytes / ROW_OVERHEAD));
  let groups: Row[][] = [];
  let before: Row[] = [];
  let trailing = 0;
  let matches = 0;
  for await (const { first, lines } of scan(host, task, query.after, task.end.line + 1)) {
    for (let index = 0; index < lines.length; index++) {
      const text = lines[index] ?? "";
      const number = first + index;
      if (pattern.matches(text)) {
        matches++;
        trailing = query.forward && matches > keep ? 0 : context;
        if (!query.forward || matches <= keep) groups.push([...before, { number, text, matched: true }]);
        if (groups.length > 2 * keep) groups = groups.slice(groups.length - keep);
        before = [];
      } else if (trailing > 0) {
        trailing--;
        groups.at(-1)?.push({ number, text, matched: false });
      } else if (context > 0 && before.push({ number, text, matched: false }) > context) before.shift();
    }
  }
  const ordered = query.forward ? groups : groups.slice(Math.max(0, groups.length - keep)).reverse();
  const filler = new Filler(query, ROW_OVERHEAD);
  ordered.every((group) => byNearness(group).every((row) => filler.add(row)));
  const rows = filler.rows.sort((a, b) => a.number - b.number);
  const shown = rows.filter((row) => row.matched);
  const last = shown.at(-1)?.number;
  const next = query.forward && last !== undefined && shown.length < matches ? last + 1 : undefined;
  const dropped = Math.max(0, task.dropped - query.after);
  return { rows, matches, omitted: Math.min(matches, query.count) - shown.length, next, dropped };
}

/** The match first, so that a tight budget costs context and not the match itself. */
function byNearness(group: Row[]): Row[] {
  const centre = group.find((row) => row.matched)?.number ?? 0;
  return group.sort((a, b) => Math.abs(a.number - centre) - Math.abs(b.number - centre));
}
