import type { Journal } from "../../output/journal.ts";
import { Screen } from "../../output/screen.ts";
import { TERMINAL_SIZE } from "./link.ts";

// The cursor's place follows from this much of the latest output.
const CONTEXT_BYTES = 128 * 1024;

/** Answers a program that asks its terminal where the cursor is. Each byte is played once, so each question gets one answer. */
export class Answers {
  readonly #journal: Journal;
  #screen: Promise<Screen>;
  #offset: number;

  constructor(journal: Journal, runOffset: number, reply: (text: string) => void) {
    this.#journal = journal;
    this.#offset = runOffset;
    this.#screen = Screen.open(TERMINAL_SIZE, reply);
  }

  /** Plays the output up to the chunk at `offset` that has a question, and that chunk. */
  answer(offset: number): void {
    for (let more = true; more; ) {
      const page = this.#journal.read({ offset: Math.max(this.#offset, offset - CONTEXT_BYTES) }, {});
      this.#offset = page.offset + page.bytes.length;
      this.#screen = this.#screen.then((screen) => screen.write(page.bytes).then(() => screen));
      more = page.more;
    }
  }
}
