// Where a checker's socket and its state are.

import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { notesDirectory } from "../checker/event-log.ts";
import { stateDirectory } from "../checks/state-folder.ts";
import { digest } from "../digest.ts";
import { existingDirectory, privateDirectory } from "../hosts/shared/address.ts";
import { VERSION } from "../version.ts";

/** What a checker serves. */
export interface CheckerAddress {
  /** The top of a checkout, or outside git a directory. */
  home: string;
  /** Neovim's address. Without it, the host is the supervisor of `home`. */
  editor?: string;
}

/** Tells this build of the program from every other. */
function build(): string {
  const entry = process.argv[1] ?? "";
  // An upgrade removes the file under a server that is still running.
  const stats = statSync(entry.startsWith("/$bunfs/") ? process.execPath : entry, { throwIfNoEntry: false });
  return `${VERSION} ${stats?.size} ${stats?.mtimeMs}`;
}

const nameOf = ({ home, editor }: CheckerAddress): string =>
  `${digest(home, 10)}${digest(`${editor} ${stateDirectory()} ${build()}`, 6)}.chk`;

export const socketOf = (address: CheckerAddress): string => join(privateDirectory(), nameOf(address));

/** The checker of a later build goes on with the same state. */
export const statePathOf = ({ home, editor }: CheckerAddress): string =>
  join(notesDirectory(), `books-${digest(`${home} ${editor}`)}`);

/** Those of every host and build, and without `home` of every checkout. Some may be stale. */
export function socketsOf(home?: string): string[] {
  const directory = existingDirectory();
  const isOne = (name: string): boolean =>
    name.startsWith(home === undefined ? "" : digest(home, 10)) && name.endsWith(".chk");
  return directory
    ? readdirSync(directory)
        .filter(isOne)
        .map((name) => join(directory, name))
    : [];
}
