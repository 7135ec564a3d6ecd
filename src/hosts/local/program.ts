// What can be known of a command before it is started, so that a failure can name its cause.

import { accessSync, closeSync, constants, openSync, readSync, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { badInterpreter, missingProgram } from "../launch-errors.ts";

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function firstLine(path: string): string {
  const head = Buffer.alloc(256);
  try {
    const file = openSync(path, "r");
    const length = readSync(file, head);
    closeSync(file);
    return head.toString("utf8", 0, length).split("\n")[0] ?? "";
  } catch {
    // A program need not be readable.
    return "";
  }
}

/** The program's full path. `whose` says where `path` came from. */
export function findProgram(program: string, cwd: string, path: string, whose: string): string {
  const folders = program.includes("/") ? [""] : path.split(delimiter);
  const found = folders.map((folder) => resolve(cwd, folder, program)).find(isProgram);
  if (found === undefined) throw missingProgram(program, whose);
  const line = firstLine(found);
  const interpreter = /^#![ \t]*([^ \t]+)/.exec(line)?.[1];
  if (interpreter && (line.endsWith("\r") || !isProgram(resolve(cwd, interpreter)))) throw badInterpreter(found, line);
  return found;
}
