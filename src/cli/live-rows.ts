// A row for each check, redrawn in place while they run.

import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import type { CheckState } from "../checks/states.ts";
import type { CheckerLink } from "../daemon/client.ts";
import { checkStates } from "../daemon/requests.ts";
import { Scope } from "../scope.ts";
import { type Colour, oneLine, paint } from "./terminal.ts";

const REDRAW_MS = 150;
// A call that ends sooner says everything at its end.
const PIPE_MS = 1000;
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

/** A check's result, once it has one that is news. The whole run may go on after a part has failed. */
function resultLines({ name, ok, isPartial, errors = [] }: CheckState): string[] {
  if (typeof ok !== "boolean") return [];
  return [
    `${name}: ${ok ? "passes" : "fails"}${isPartial ? " in its likely part" : ""}`,
    ...errors.map((line) => `    ${oneLine(line)}`),
  ];
}

/**
 * Shows the rows on a terminal until the work is done, and then takes them away. With `tellsResults`, each result that
 * comes while other runs are still going is printed at once, into a pipe too.
 */
export async function withLiveRows<T>(link: CheckerLink, work: Promise<T>, tellsResults = false): Promise<T> {
  const { stderr } = process;
  const isTerminal = stderr.isTTY && process.env.TERM !== "dumb";
  if (!isTerminal && !tellsResults) return work;
  const scope = new Scope();
  let drawn = 0;
  const draw = (lasting: string[], rows: string[]): void => {
    const lines = (some: string[]): string => some.map((line) => `${line}\n`).join("");
    // With wrapping off, a row that is too long still takes one line.
    const live = isTerminal ? `\x1b[?7l${lines(rows)}\x1b[?7h` : "";
    stderr.write(`${drawn > 0 ? `\x1b[${drawn}A\x1b[J` : ""}${lines(lasting)}${live}`);
    drawn = isTerminal ? rows.length : 0;
  };
  const said = new Set<string>();
  const follow = async (): Promise<void> => {
    for (const startedAt = Date.now(); ; ) {
      await sleep(isTerminal ? REDRAW_MS : PIPE_MS, undefined, { signal: scope.signal });
      const states = await checkStates(link, false, scope.signal);
      scope.signal.throwIfAborted();
      const isLong =
        tellsResults && Date.now() - startedAt >= PIPE_MS && states.some(({ state }) => state === "running");
      // A terminal's row says by itself that a check passes.
      const results = isLong ? states.filter(({ ok }) => !(ok && isTerminal)).map(resultLines) : [];
      const fresh = results.filter(([head = ""]) => !said.has(head) && said.add(head)).flat();
      draw(
        fresh,
        states.slice(0, (stderr.rows || 24) - 1).map((state) => stateRow(state, widthOf(states))),
      );
    }
  };
  // It ends with the scope. Any other failure is the work's too.
  follow().catch(() => {});
  return work.finally(() => {
    scope.close();
    if (drawn > 0) draw([], []);
  });
}
