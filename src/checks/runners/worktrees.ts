// A checkout's other worktrees, whose tests and code a runner may take for the checkout's own.

import { isWithin, realPath, worktreesOf } from "../../checkout.ts";
import { quote } from "../../output/budget.ts";

export function otherWorktreesOf(home: string): string[] {
  const top = realPath(home);
  return worktreesOf(top).filter((other) => other !== top);
}

export function otherWorktreesIn(home: string): string[] {
  return otherWorktreesOf(home).filter((other) => isWithin(realPath(home), other));
}

/** `path` is the full one of what has been imported. */
export const foreignNote = (path: string): string =>
  `Its imports lead to ${quote(path)} in another worktree, so it says nothing of the code in this one.`;
