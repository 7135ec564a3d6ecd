// biome-ignore-all lint/suspicious/noControlCharactersInRegex: control characters are the subject here.

import type { Journal } from "../../output/journal.ts";
import { Screen } from "../../output/screen.ts";
import { ANSWERS } from "../questions.ts";
import { TERMINAL_SIZE } from "./link.ts";

const ESCAPE = 27;
const QUESTION = /\x1b(?:(\[[?>]?(\d{0,4})\$?[cnpqtu])|(\]1[01];\?)(\x07|\x1b\\))/g;
// A question may be split between two chunks.
const CARRY = 8;
// The cursor's place follows from this much of the latest output.
const CONTEXT_BYTES = 128 * 1024;

/** Answers what a program asks its terminal, once each and in order. terminal.lua is its twin in Neovim. */
export class Answers {
  readonly #journal: Journal;
  readonly #reply: (text: string) => void;
  #screen: Screen | undefined;
  #played: number;
  #carry = "";
  #queue: Promise<void> = Promise.resolve();

  constructor(journal: Journal, runOffset: number, reply: (text: string) => void) {
    this.#journal = journal;
    this.#played = runOffset;
    this.#reply = reply;
  }

  /** Takes the chunk at `offset`. */
  scan(bytes: Buffer, offset: number): void {
    if (!this.#carry.includes("\x1b") && !bytes.includes(ESCAPE)) return;
    const carried = this.#carry.length;
    const text = this.#carry + bytes.toString("latin1");
    this.#carry = text.slice(-CARRY);
    for (const { 0: whole, 1: csi, 2: number = "", 3: osc = "", 4: end, index } of text.matchAll(QUESTION)) {
      const answer = ANSWERS[csi ?? osc] ?? ANSWERS[csi?.replace(/\d+/, "#") ?? ""];
      const after = index + whole.length - carried;
      if (!answer || after <= 0) continue;
      this.#queue = this.#queue.then(async () => {
        const cursor = answer.includes("{row}") ? await this.#cursorAt(offset + after) : {};
        const facts: Record<string, unknown> = { ...TERMINAL_SIZE, ...cursor, number, end };
        this.#reply(answer.replace(/\{(\w+)\}/g, (_, name: string) => String(facts[name])));
      });
    }
  }

  async #cursorAt(offset: number): Promise<Screen["cursor"]> {
    this.#screen ??= await Screen.open(TERMINAL_SIZE);
    for (let more = true; more; ) {
      const page = this.#journal.read({ offset: Math.max(this.#played, offset - CONTEXT_BYTES) }, { offset });
      this.#played = page.offset + page.bytes.length;
      await this.#screen.write(page.bytes);
      more = page.more;
    }
    return this.#screen.cursor;
  }
}
