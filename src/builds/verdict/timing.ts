// How long silence has to last before it means something. The figures come from the recordings under tests/.

import type { Build } from "../parse/build.ts";

/** Lines that follow each other within this belong together. */
export const PAUSE_MS = 150;
/** One save may build twice (tsc 7 starts again after 50 ms), and an error may follow the end line. */
export const SETTLE_MS = 250;
/** A watcher that never stops building still gets an answer. */
export const CHASE_MS = 2000;
/** Most watchers have reacted to an edit by then. */
export const REACT_MS = 1250;
/** What is in doubt waits this long for a build that would settle it. */
export const DOUBT_MS = 2000;
export const MAX_DOUBT_MS = 5000;
/** After this, output that tells nothing has stopped. */
export const QUIET_MS = 2800;

export const NEVER = Number.POSITIVE_INFINITY;

const ERRORS_MS = 400;

/** The silence after which a build with no end line is complete, or infinity where it has to wait for that line. */
export function quietNeeded({ rules, start }: Pick<Build, "rules" | "start">, ok: boolean | null): number {
  if (rules.kind === "server") return ok === false ? ERRORS_MS : ok ? DOUBT_MS : QUIET_MS;
  const mayLackEnd = rules.kind === "runner" || start === "output";
  return mayLackEnd && ok !== null ? DOUBT_MS : NEVER;
}

/** The silence that ends a build whose last line has come. */
export function pauseAfterTrailer({ rules, said, isExplained }: Build): number {
  return rules.explanation && said === false && !isExplained ? DOUBT_MS : PAUSE_MS;
}

/** Until when a task that has exited may yet come back. overseer starts some again half a second after a save. */
export function restartDue(restartsOnSave: boolean | undefined, askedAt: number, exitedAt: number): number {
  return restartsOnSave ? Math.max(askedAt, exitedAt) + DOUBT_MS : 0;
}
