// A task's output as a person would see it in a terminal.

import { MIB } from "../output/capture.ts";
import { type Drawn, Redraws } from "../output/redraw.ts";
import { Screen } from "../output/screen.ts";
import type { Task, TaskHost } from "./host.ts";
import { type Block, Filler, pages, type Query, readLines } from "./read.ts";

// A reply looks this far back for lines that were not drawn over.
const MAX_BYTES = 4 * MIB;
const MAX_ROWS = 200;
/** A blank line, or a runner's prefix with nothing after it. */
const SAYS_NOTHING = /^\s*(?:\[[\w@:./ -]{1,40}\]|[\w@./-]+[: ][\w:.-]+:|[\w.-]+ +\|)?\s*$/;

/** The alternate screen of a task, kept up with its output. */
export class ScreenReader {
  #screen: Screen | undefined;
  #enteredAt: number | undefined;
  #offset = 0;

  /** Its rows once the output up to `upTo` is drawn; undefined unless the program is on it. */
  async rows(host: TaskHost, { id, size, screenOffset }: Task, upTo: number): Promise<string[] | undefined> {
    if (screenOffset === undefined || !size || upTo <= screenOffset) return undefined;
    if (!this.#screen || screenOffset !== this.#enteredAt) {
      this.#screen = await Screen.open(size);
      this.#enteredAt = this.#offset = screenOffset;
    }
    if (upTo > this.#offset) {
      for await (const { bytes } of pages(host, id, { offset: this.#offset }, { offset: upTo }))
        await this.#screen.write(bytes);
      this.#offset = upTo;
    }
    return this.#screen.rows;
  }
}

/** The rows that the lines after `after` leave. Undefined where they are too large to play, or have lost their start. */
async function draw(host: TaskHost, task: Task, after: number): Promise<Drawn[] | undefined> {
  const parts: Buffer[] = [];
  let [first, size] = [-1, 0];
  for await (const { line, bytes, cut } of pages(host, task.id, { line: after }, { offset: task.end.offset })) {
    if (first < 0) first = line;
    size += bytes.length;
    if (cut || size > MAX_BYTES) return undefined;
    parts.push(bytes);
  }
  const redraws = new Redraws(task.size);
  // A character whose other bytes are still to come is not invalid yet.
  const lines = Buffer.concat(parts)
    .toString()
    .replace(/\uFFFD$/, "")
    .split("\n");
  for (const [index, raw] of lines.entries()) redraws.play(raw, first + index + 1, index < lines.length - 1);
  return redraws.rows.filter(({ number, text }) => number <= task.end.line || text.trim() !== "");
}

/** The last rows, with `count` among them that say something. */
function lastRows(rows: Drawn[], count: number): { rows: Drawn[]; enough: boolean } {
  let [start, missing] = [rows.length, count];
  while (start > 0 && missing > 0 && rows.length - start < MAX_ROWS) {
    if (!SAYS_NOTHING.test(rows[--start]?.text ?? "")) missing--;
  }
  return { rows: rows.slice(start), enough: missing === 0 || rows.length - start >= MAX_ROWS };
}

function withinBytes(rows: Drawn[], query: Query): Pick<Block, "rows" | "omitted"> {
  const filler = new Filler(query, 1);
  rows.toReversed().every((row) => filler.add(row));
  return { rows: filler.rows.reverse(), omitted: rows.length - filler.rows.length };
}

/** Reads in growing steps from the end, so the cost follows the reply and not the log. */
export async function viewLines(host: TaskHost, task: Task, query: Query): Promise<Block> {
  const screen = await new ScreenReader().rows(host, task, task.end.offset);
  if (screen)
    return {
      ...withinBytes(
        screen.map((text) => ({ number: task.end.line + 1, text })),
        query,
      ),
      screen: true,
    };
  const low = Math.max(query.after, task.dropped);
  let shown: Drawn[] | undefined;
  let reachedStart = false;
  for (let size = query.count + 1; !reachedStart; size *= 4) {
    const after = Math.max(low, task.end.line - size);
    const drawn = after > task.end.line ? [] : await draw(host, task, after);
    if (!drawn) break;
    const { rows, enough } = lastRows(drawn, query.count);
    shown = rows;
    if (enough) break;
    reachedStart = after === low;
  }
  if (!shown) return readLines(host, task, query);
  const block = withinBytes(shown, query);
  const numbers = new Set(block.rows.map(({ number }) => number).filter((number) => number <= task.end.line));
  const from = reachedStart && block.omitted === 0 ? low + 1 : Math.min(task.end.line + 1, ...numbers);
  const dropped = reachedStart ? Math.max(0, task.dropped - query.after) : 0;
  return { ...block, dropped, redrawn: Math.max(0, task.end.line - from + 1 - numbers.size) };
}
