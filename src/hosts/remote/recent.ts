import { type Bound, Journal, type Page } from "../../output/journal.ts";

const LIMIT_BYTES = 32 * 1024;

/** The latest output of the task that was last followed. A wait's reply shows those lines, and need not ask again. */
export class RecentOutput {
  #id: number | undefined;
  #journal = new Journal(LIMIT_BYTES);
  /** An offset at which a line is known to begin. */
  #lineStart: number | undefined;

  /** `asked` is where the page was to begin. Several followers may bring the same bytes. */
  keep(id: number, asked: Bound, { offset, line, bytes, times, cut }: Page): void {
    if (bytes.length === 0 || bytes.length > LIMIT_BYTES) return;
    if (id !== this.#id || offset < this.#journal.start.offset || offset > this.#journal.end.offset) {
      this.#id = id;
      this.#journal = new Journal(LIMIT_BYTES);
      Object.assign(this.#journal.end, { offset, line });
      this.#lineStart = !cut && asked.offset === undefined && asked.line === line ? offset : undefined;
    }
    const unseen = bytes.subarray(this.#journal.end.offset - offset);
    if (unseen.length > 0) this.#journal.append(unseen, times.at(-1) ?? 0);
  }

  /** The page, if all of it is here. */
  read(id: number, from: Bound, to: Bound): Page | undefined {
    const { start, end } = this.#journal;
    if (id !== this.#id || from.offset !== undefined || from.line === undefined) return undefined;
    const hasStart = from.line > start.line || (from.line === start.line && start.offset === this.#lineStart);
    const hasEnd = to.offset !== undefined && to.offset >= start.offset && to.offset <= end.offset;
    return hasStart && hasEnd && from.line <= end.line ? this.#journal.read(from, to) : undefined;
  }
}
