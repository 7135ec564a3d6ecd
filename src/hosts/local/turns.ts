const PLACES = 8;
// A stop that sits out its grace period mostly sleeps, and must not hold up the others.
const LONGEST_TURN_MS = 400;

const waiting: (() => void)[] = [];
let free = PLACES;

/**
 * Starts `work` at once, or in order of arrival when there is a crowd. Each run of tree.sh reads the table of all
 * processes, which has those of the other runs in it. Hundreds at once would take many times as long as in turns.
 */
export async function inTurn<T>(work: () => Promise<T>): Promise<T> {
  if (free > 0) free--;
  else await new Promise<void>((resolve) => waiting.push(resolve));

  let hasLeft = false;
  const leave = (): void => {
    if (hasLeft) return;
    hasLeft = true;
    const next = waiting.shift();
    if (next) next();
    else free++;
  };
  const timer = setTimeout(leave, LONGEST_TURN_MS);
  try {
    return await work();
  } finally {
    clearTimeout(timer);
    leave();
  }
}
