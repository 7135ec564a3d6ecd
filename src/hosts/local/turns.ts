import { Scope } from "../../scope.ts";

const PLACES = 8;
// A stop that sits out its grace period mostly sleeps, and must not hold up the others.
const LONGEST_TURN_MS = 400;

const waiting: (() => void)[] = [];
let free = PLACES;

function passOn(): void {
  const next = waiting.shift();
  if (next) next();
  else free++;
}

/**
 * Starts `work` at once, or in order of arrival when there is a crowd. Each run of tree.sh reads the table of all
 * processes, which has those of the other runs in it. Hundreds at once would take many times as long as in turns.
 */
export async function inTurn<T>(work: () => Promise<T>): Promise<T> {
  if (free > 0) free--;
  else await new Promise<void>((resolve) => waiting.push(resolve));

  const turn = new Scope();
  turn.signal.addEventListener("abort", passOn);
  turn.after(LONGEST_TURN_MS, turn.close);
  try {
    return await work();
  } finally {
    turn.close();
  }
}
