// Where a repository's checks and their results are kept: outside it, so that no clone or pull can bring any.

import { chmodSync, mkdirSync, mkdtempSync, readdirSync, rmSync, type Stats, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import process from "node:process";
import { writeAtomically } from "../atomic-write.ts";
import { repositoryOf } from "../checkout.ts";
import { digest } from "../digest.ts";
import { messageOf, UserError } from "../errors.ts";
import { quote } from "../output/budget.ts";

// Twice the limit of a run.
const SCRATCH_MS = 2 * 3_600_000;

export function stateDirectory(): string {
  const given = process.env.XDG_STATE_HOME;
  return join(given && isAbsolute(given) ? given : join(homedir(), ".local/state"), "overseer-mcp");
}

export const folderNameOf = (repository: string, { ino, birthtimeMs }: Stats): string =>
  digest(`${repository}\0${ino}\0${Math.floor(birthtimeMs)}`);

/** The folder that all worktrees of a checkout's repository share. One that is made anew at its path has another. */
export function folderOf(checkout: string): string {
  const repository = repositoryOf(checkout);
  return join(stateDirectory(), folderNameOf(repository, statSync(repository)));
}

export class Unwritable extends UserError {}

/** Runs a step that writes in a repository's folder, which is made first. */
export function writing<T>(folder: string, step: () => T): T {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    chmodSync(dirname(folder), 0o700);
    return step();
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new Unwritable(
      `The state directory ${quote(dirname(folder))} cannot be written (${messageOf(error)}). Correct that, or set XDG_STATE_HOME to another.`,
    );
  }
}

export function writeJson(path: string, value: unknown, indent?: number): void {
  writing(dirname(path), () => writeAtomically(path, `${JSON.stringify(value, null, indent)}\n`, 0o600));
}

/** A new private folder for one run. Its caller removes it. */
export function scratchFolder(checkout: string): string {
  const runs = join(folderOf(checkout), "runs");
  return writing(folderOf(checkout), () => {
    mkdirSync(runs, { recursive: true });
    // A checker that was killed has left its own behind.
    for (const name of readdirSync(runs)) {
      const madeAt = statSync(join(runs, name), { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
      if (Date.now() - madeAt > SCRATCH_MS) rmSync(join(runs, name), { recursive: true, force: true });
    }
    return mkdtempSync(`${runs}/`);
  });
}

/** A lasting folder for the incremental state of one command in one worktree. */
export function cacheFolder(checkout: string, command: string): string {
  const path = join(folderOf(checkout), `cache-${digest(checkout)}`, command);
  writing(folderOf(checkout), () => mkdirSync(path, { recursive: true }));
  return path;
}
