import { join } from "node:path";
import { writeAtomically } from "../../atomic-write.ts";
import { messageOf, UserError } from "../../errors.ts";
import {
  type Definition,
  definitionOf,
  isSameDefinition,
  MAX_SAVED_BYTES,
  SAVED_FILE,
  SAVED_VERSION,
} from "./format.ts";
import { readSaved } from "./read.ts";

const COLUMNS = 80;

/** As Prettier lays JSON out, so that the file does not fail the project's own check of formatting. */
function layOut(value: unknown, indent: string, taken: number): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const inner = `${indent}  `;
  if (Array.isArray(value)) {
    const items = value.map((item) => layOut(item, inner, 0));
    const inline = `[${items.join(", ")}]`;
    const fits = !inline.includes("\n") && taken + inline.length <= COLUMNS;
    return fits ? inline : `[\n${items.map((item) => inner + item).join(",\n")}\n${indent}]`;
  }
  const entries = Object.entries(value).filter(([, field]) => field !== undefined);
  const lines = entries.map(([key, field], index) => {
    const [head, comma] = [`${inner}"${key}": `, index < entries.length - 1 ? "," : ""];
    return head + layOut(field, inner, head.length + comma.length) + comma;
  });
  return `{\n${lines.join("\n")}\n${indent}}`;
}

export interface Saving {
  /** False if the file had just these checks, and was left as it is. */
  isWritten: boolean;
  /** The names that the file had, and has no longer. */
  removed: string[];
}

/** It throws rather than lose what somebody has written in the file and that cannot be written again. */
export async function saveChecks(checkout: string, checks: Definition[]): Promise<Saving> {
  const old = await readSaved(checkout);
  const before = old?.checks ?? [];
  const removed = before.map(({ name }) => name).filter((name) => !checks.some((check) => check.name === name));
  if (removed.length === 0 && checks.every((check) => before.some((one) => isSameDefinition(one, check))))
    return { isWritten: false, removed };
  if (old?.hasComments)
    throw new UserError(`${SAVED_FILE} has comments, which would be lost. Edit it yourself, or delete it first.`);

  // The order in which one user has turned checks on is no reason for a difference.
  const names = [...new Set([...before, ...checks].map(({ name }) => name))];
  const rows = checks
    .toSorted((a, b) => names.indexOf(a.name) - names.indexOf(b.name))
    .map((check) => ({ ...definitionOf(check), dir: check.dir === "." ? undefined : check.dir }));
  const text = `${layOut({ $schema: old?.$schema, version: SAVED_VERSION, checks: rows }, "", 0)}\n`;
  try {
    if (Buffer.byteLength(text) > MAX_SAVED_BYTES) throw new Error(`it would be over ${MAX_SAVED_BYTES / 1024} KiB`);
    (await import("./parse.ts")).parseSaved(text);
    writeAtomically(join(checkout, SAVED_FILE), text);
  } catch (error) {
    throw new UserError(`${SAVED_FILE} was not written: ${messageOf(error).replace(/\.$/, "")}.`);
  }
  return { isWritten: true, removed };
}
