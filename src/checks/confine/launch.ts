// A run's own folder, and the script there that starts it.

import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { realPath } from "../../checkout.ts";
import { stat } from "../../edits/files.ts";
import { namingRoom, privateDirectory } from "../../hosts/shared/address.ts";
import { type Log, parseLog } from "./guard.ts";

// The last step inside says that all before it have worked, and keeps the log from the command.
const STARTED = ["/bin/sh", "-c", String.raw`printf 'started\000\000' >&3; exec "$@" 3>&-`, "check"];

const PREFIX = "run-";
// Twice the limit of a run.
const LEFT_MS = 2 * 3_600_000;

const shellWord = (word: string): string => `'${word.replaceAll("'", String.raw`'\''`)}'`;

/** Runs a step that fills a new folder. Its caller removes that. */
export function inRunFolder<T>(step: (folder: string) => T): T {
  const directory = privateDirectory();
  // A checker that was killed has left its own behind.
  for (const path of readdirSync(directory).flatMap((name) => (name.startsWith(PREFIX) ? join(directory, name) : [])))
    if (Date.now() - (stat(path)?.mtimeMs ?? Date.now()) > LEFT_MS) removeRunFolder(path);
  let folder: string | undefined;
  try {
    folder = realPath(mkdtempSync(join(directory, PREFIX)));
    return step(folder);
  } catch (error) {
    if (folder) removeRunFolder(folder);
    throw namingRoom(error);
  }
}

export function removeRunFolder(folder: string): void {
  try {
    rmSync(folder, { recursive: true, force: true });
  } catch {
    // A test may have left a folder that cannot be entered. The system clears its temporary files.
  }
}

/** Two words in place of the many of `wrappers`, so that a task's command stays readable. */
export function launcher(folder: string, wrappers: string[]): string[] {
  const [script, log] = [join(folder, "confine"), join(folder, "log")];
  const words = [...wrappers, ...STARTED].map(shellWord).join(" ");
  writeFileSync(log, "");
  // Perl would warn of a locale that is not installed.
  writeFileSync(script, `PERL_BADLANG=0 exec ${words} "$@" 3>>${shellWord(log)}\n`);
  return ["/bin/sh", script];
}

export const readLog = (folder: string): Log => parseLog(readFileSync(join(folder, "log"), "utf8"));
