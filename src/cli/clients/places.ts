// Where `install` puts things. None of it lies in a clone, which may be moved or deleted.

import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import process from "node:process";
import { writeAtomically } from "../../atomic-write.ts";
import { messageOf, UserError } from "../../errors.ts";
import { quote } from "../../output/budget.ts";

/** The folder that a variable names, or else the usual one in the user's home. */
export function userFolder(variable: string, usual: string): string {
  const given = process.env[variable];
  return given && isAbsolute(given) ? given : join(homedir(), usual);
}

export const dataFolder = (): string => join(userFolder("XDG_DATA_HOME", ".local/share"), "overseer-mcp");
export const pluginFolder = (): string => join(dataFolder(), "plugin");
export const programPath = (): string => join(homedir(), ".local/bin/overseer-mcp");

export const textOf = (path: string): string => (existsSync(path) ? readFileSync(path, "utf8") : "");

/** A new file takes the old one's name, so a client never reads a part, and a running program is not written to. */
export function replaceFile(path: string, content: string | Uint8Array, mode?: number): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeAtomically(path, content, mode);
  } catch (error) {
    throw new UserError(`${quote(path)} cannot be written (${messageOf(error)}). Correct that, and install again.`);
  }
}

export function writeFiles(folder: string, files: Record<string, string>): void {
  for (const [path, text] of Object.entries(files)) replaceFile(join(folder, path), text);
}
