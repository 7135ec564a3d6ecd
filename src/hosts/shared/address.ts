// Where the supervisors' sockets are.

import { createHash } from "node:crypto";
import { lstatSync, mkdirSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import process from "node:process";
import { checkoutOf, realPath } from "../../checkout.ts";
import { isOutOfRoom, messageOf, UserError } from "../../errors.ts";
import { quote } from "../../output/budget.ts";
import { withSandboxAdvice } from "../sandbox.ts";

// macOS takes 103 bytes for a socket's path, and the longest name in the directory has 26.
const MAX_DIRECTORY_BYTES = 76;
const SOCKET = /^[0-9a-f]{16}\.sock$/;

/** The checkout whose tasks a process in `cwd` shares. */
export function homeOf(cwd: string): string {
  return checkoutOf(cwd) ?? realPath(resolve(cwd));
}

/** It does not depend on TMPDIR or XDG_RUNTIME_DIR, which clients strip or rewrite. */
function directoryPath(): string {
  return resolve(process.env.OVERSEER_MCP_DIR || `/tmp/overseer-mcp-${process.getuid?.()}`);
}

function refusal(path: string, problem: string): UserError {
  return new UserError(
    withSandboxAdvice(`The supervisors' directory ${quote(path)} ${problem}, or set OVERSEER_MCP_DIR to another.`),
    "NO_EDITOR",
  );
}

/** For the failure of a write in the directory, since that of a full disk names no path. */
export const namingRoom = (error: unknown): unknown =>
  isOutOfRoom(error) ? refusal(directoryPath(), `cannot be written (${messageOf(error)}). Make room there`) : error;

/** The directory, if it exists. Whoever can reach a socket in it can run commands as its user, so it must be private. */
export function existingDirectory(): string | undefined {
  const path = directoryPath();
  if (Buffer.byteLength(path) > MAX_DIRECTORY_BYTES)
    throw refusal(path, `is over ${MAX_DIRECTORY_BYTES} bytes, too long for a socket. Shorten it`);
  let stats: ReturnType<typeof lstatSync>;
  try {
    stats = lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    throw refusal(path, `cannot be read (${messageOf(error)}). Correct that`);
  }
  if (!stats) return undefined;
  const mode = Number(stats.mode) & 0o777;
  if (!stats.isDirectory()) throw refusal(path, "is a link or a file, and no directory. Remove it");
  if (stats.uid !== process.getuid?.())
    throw refusal(path, `has the wrong owner: uid ${stats.uid}, and not you. Have it removed`);
  if (mode !== 0o700) throw refusal(path, `has the mode 0${mode.toString(8)}, and must have 0700. Run chmod 700 on it`);
  return path;
}

/** The directory, which is made if it is missing. */
export function privateDirectory(): string {
  try {
    if (!existingDirectory()) mkdirSync(directoryPath(), { mode: 0o700, recursive: true });
  } catch (error) {
    throw error instanceof UserError
      ? error
      : refusal(directoryPath(), `cannot be made (${messageOf(error)}). Correct that`);
  }
  return existingDirectory() ?? "";
}

/** The socket of a checkout's supervisor, in a directory that exists and is private. */
export function socketFor(home: string): string {
  privateDirectory();
  return existingSocketFor(home) ?? "";
}

/** The same, unless there is no directory yet. */
export function existingSocketFor(home: string): string | undefined {
  const directory = existingDirectory();
  return directory && join(directory, `${createHash("sha256").update(home).digest("hex").slice(0, 16)}.sock`);
}

/** Those of all checkouts. Some may be stale. */
export function allSockets(): string[] {
  const directory = existingDirectory();
  return directory ? readdirSync(directory).flatMap((name) => (SOCKET.test(name) ? join(directory, name) : [])) : [];
}
