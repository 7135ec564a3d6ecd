import { accessSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { UserError } from "../errors.ts";
import { quote } from "../output/budget.ts";

export function missingDirectory(path: string): UserError {
  return new UserError(`Directory ${quote(path)} does not exist, or is not a directory. Check cwd.`);
}

export function checkDirectory(path: string): void {
  try {
    accessSync(`${path}/.`);
  } catch {
    throw missingDirectory(path);
  }
}

/** The real path that a caller's `cwd` means on this machine. */
export function directory(cwd: string | undefined): string {
  const path = resolve((cwd ?? ".").replace(/^~(?=\/|$)/, () => homedir()));
  checkDirectory(path);
  return realpathSync(path);
}
