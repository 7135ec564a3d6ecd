// How far the user has widened a check.

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { relative, resolve } from "node:path";
import { isWithin, realPath, repositoryOf } from "../../checkout.ts";
import { UserError } from "../../errors.ts";
import { quote } from "../../output/budget.ts";

export const MAX_ALLOWED = 100;
/** A stored word. A path in the checkout counts from its top, so that it holds in every worktree. */
export const ALLOWED = /^(?:network|all|(?:read|write):[^\0]+)$/;

export interface Allowed {
  all: boolean;
  network: boolean;
  /** Full paths. */
  read: string[];
  write: string[];
}

export function allowedBy(words: string[], checkout: string): Allowed {
  // In a worktree, .git is a file that points to the repository.
  const pathsOf = (path: string): string[] => [
    resolve(checkout, path),
    ...(path === ".git" ? [repositoryOf(checkout)] : []),
  ];
  const paths = (verb: string): string[] =>
    words.flatMap((word) => (word.startsWith(verb) ? pathsOf(word.slice(verb.length)) : []));
  return {
    all: words.includes("all"),
    network: words.includes("network"),
    read: paths("read:"),
    write: paths("write:"),
  };
}

export const mayWrite = ({ write }: Allowed, path: string): boolean =>
  write.some((one) => `${path}/`.startsWith(`${one}/`));

export function wordFor(verb: string, path: string, checkout: string): string {
  return `${verb}:${isWithin(checkout, path) ? relative(checkout, path) || "." : path}`;
}

/** The word to store for one that the user has typed in `cwd`. */
export function parseAllowed(word: string, cwd: string, checkout: string): string {
  if (!ALLOWED.test(word))
    throw new UserError(`${quote(word)} cannot be allowed. Give network, read:PATH, write:PATH or all.`);
  const [, verb, given] = /^(read|write):(.+)$/s.exec(word) ?? [];
  if (!verb || !given) return word;
  // A shell leaves a tilde after a colon as it is.
  const path = realPath(resolve(cwd, given.replace(/^~(?=\/|$)/, homedir())));
  if (!isWithin(checkout, path) && !existsSync(path))
    throw new UserError(`${quote(path)} does not exist. Make it first, or allow the folder that will hold it.`);
  return wordFor(verb, path, checkout);
}
