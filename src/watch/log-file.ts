import { openSync, writeFileSync } from "node:fs";
import { messageOf, UserError } from "../errors.ts";
import { quote } from "../output/budget.ts";

/** The raw output, whole. Writes block, so a slow disk slows the watcher and not much piles up in memory. */
export class LogFile {
  readonly #path: string;
  readonly #descriptor: number;
  /** Set by the first write that fails. Later ones are not tried, as they would hide the hole. */
  error: string | undefined;

  constructor(path: string) {
    this.#path = path;
    try {
      this.#descriptor = openSync(path, "w");
    } catch (error) {
      throw new UserError(
        `The log file ${quote(path)} cannot be written (${messageOf(error)}). Choose another --log-file.`,
      );
    }
  }

  write(bytes: Buffer): void {
    try {
      if (!this.error && bytes.length > 0) writeFileSync(this.#descriptor, bytes);
    } catch (error) {
      this.error = `The log file ${quote(this.#path)} ends early: ${messageOf(error)}`;
    }
  }
}
