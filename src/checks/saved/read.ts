import { lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf, UserError } from "../../errors.ts";
import { MAX_SAVED_BYTES, SAVED_FILE } from "./format.ts";
import type { Parsed } from "./parse.ts";

function textOf(path: string): string | undefined {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return undefined;
  // A link that a clone has brought could lead to any file of the user's, and a FIFO would never end.
  if (!stats.isFile()) throw new Error("it is not a plain file");
  if (stats.size > MAX_SAVED_BYTES) throw new Error(`it is over ${MAX_SAVED_BYTES / 1024} KiB, which is the limit`);
  return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
}

/** Undefined where the checkout has no such file. It throws for a bad one. */
export async function readSaved(checkout: string): Promise<Parsed | undefined> {
  let text: string | undefined;
  try {
    text = textOf(join(checkout, SAVED_FILE));
  } catch (error) {
    const cause = error instanceof TypeError ? "it is not saved as UTF-8" : messageOf(error);
    throw new UserError(`${SAVED_FILE} cannot be read: ${cause}.`);
  }
  return text === undefined ? undefined : (await import("./parse.ts")).parseSaved(text);
}
