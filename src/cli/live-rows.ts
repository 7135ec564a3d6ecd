// A row for each check, redrawn in place while they run.

import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import type { CheckState } from "../checker/checks/states.ts";
import type { CheckerLink } from "../daemon/client.ts";
import { checkStates } from "../daemon/requests.ts";
import { Scope } from "../scope.ts";
import { type Colour, paint } from "./terminal.ts";

const REDRAW_MS = 150;
const COLOURS: Record<CheckState["state"], Colour> = {
  waiting: "yellow",
  running: "cyan",
  passes: "green",
  fails: "red",
  stale: "yellow",
};

export const duration = (ms: number | undefined): string => (ms === undefined ? "" : `${(ms / 1000).toFixed(1)} s`);

export function stateRow({ name, state, durationMs }: CheckState, nameWidth: number): string {
  return `${name.padEnd(nameWidth)}  ${paint(COLOURS[state], state.padEnd(7))}  ${duration(durationMs).padStart(7)}`;
}

export const widthOf = (some: { name: string }[]): number => Math.max(0, ...some.map(({ name }) => name.length));

/** Shows the rows on a terminal until the work is done, and then takes them away. A pipe gets nothing. */
export async function withLiveRows<T>(link: CheckerLink, work: Promise<T>): Promise<T> {
  const { stderr } = process;
  if (!stderr.isTTY || process.env.TERM === "dumb") return work;
  const scope = new Scope();
  let drawn = 0;
  const draw = (rows: string[]): void => {
    // With wrapping off, a row that is too long still takes one line.
    stderr.write(`${drawn > 0 ? `\x1b[${drawn}A\x1b[J` : ""}\x1b[?7l${rows.map((row) => `${row}\n`).join("")}\x1b[?7h`);
    drawn = rows.length;
  };
  const follow = async (): Promise<void> => {
    for (;;) {
      await sleep(REDRAW_MS, undefined, { signal: scope.signal });
      const states = await checkStates(link, false, scope.signal);
      scope.signal.throwIfAborted();
      draw(states.slice(0, (stderr.rows || 24) - 1).map((state) => stateRow(state, widthOf(states))));
    }
  };
  // It ends with the scope. Any other failure is the work's too.
  follow().catch(() => {});
  return work.finally(() => {
    scope.close();
    if (drawn > 0) draw([]);
  });
}
