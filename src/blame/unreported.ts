// What an agent has to hear: the errors that stand go in, and its news comes out.

import { type Blame, blameFor } from "./attribute.ts";
import type { Entry, Ledger } from "./model.ts";

/** An error that a current verdict has. */
export interface Standing {
  lane: string;
  key: string;
}

export interface Item<S extends Standing = Standing> {
  error: S;
  entry: Entry;
  blame: Blame;
}

export interface News<S extends Standing = Standing> {
  /** In the order in which to tell them. Empty if there is nothing to say. */
  items: Item<S>[];
  /** How many old ones stand beside them. */
  old: number;
}

const ORDER: Blame[] = ["new", "unknown", "another's", "old"];

export const entryOf = ({ lanes }: Ledger, { lane, key }: Standing): Entry | undefined =>
  lanes.get(lane)?.now.entries.get(key);

/** The same for errors that differ only in their number. */
const kindOf = ({ lane, key }: Standing): string => `${lane}\0${key.replace(/ \d+ /, " ")}`;

const numberOf = ({ key }: Standing): number => Number(key.split(" ")[1]);

// An error with a place says more than a failure without one.
const rankOf = ({ blame, entry }: Item): number => 2 * ORDER.indexOf(blame) + Number(entry.file === "");

/** The errors with whose they are, the agent's own and the newest first. */
export function assign<S extends Standing>(ledger: Ledger, agent: string, errors: S[]): Item<S>[] {
  const blameOn = blameFor(ledger, agent);
  return errors
    .flatMap((error) => {
      const entry = entryOf(ledger, error);
      return entry ? { error, entry, blame: blameOn(entry) } : [];
    })
    .sort((a, b) => rankOf(a) - rankOf(b) || b.entry.arrival.endedAt - a.entry.arrival.endedAt);
}

/** Nothing tells which of several equal errors is the new one, so each is shown with it. */
function withEquals<S extends Standing>(chosen: Item<S>[], all: Item<S>[]): News<S> {
  const kinds = new Map(chosen.map(({ error }): [string, Item<S>[]] => [kindOf(error), []]));
  let old = 0;
  for (const item of all) {
    const equals = kinds.size > 0 ? kinds.get(kindOf(item.error)) : undefined;
    if (equals) equals.push(item);
    else if (item.blame === "old") old++;
  }
  const items = chosen.flatMap(({ error, blame }) => {
    const equals = kinds.get(kindOf(error)) ?? [];
    kinds.delete(kindOf(error));
    return equals.map((item) => ({ ...item, blame })).sort((a, b) => numberOf(a.error) - numberOf(b.error));
  });
  return { items, old };
}

/** After an edit: each error that is not old, once. */
export function newsAfterEdit<S extends Standing>(ledger: Ledger, agent: string, errors: S[]): News<S> {
  const all = assign(ledger, agent, errors);
  const untold = all.filter(({ blame, entry }) => blame !== "old" && !entry.told?.includes(agent));
  return withEquals(untold, all);
}

/** At a finish: the errors that it answers for, if one of them has not sent it back yet. */
export function newsAtFinish<S extends Standing>(ledger: Ledger, agent: string, errors: S[]): News<S> {
  const all = assign(ledger, agent, errors);
  const own = all.filter(({ blame }) => blame === "new" || blame === "unknown");
  const hasHeld = ({ entry }: Item): boolean => entry.held?.includes(agent) ?? false;
  const unheld = own.filter((item) => !hasHeld(item));
  return withEquals(unheld.length > 0 ? [...unheld, ...own.filter(hasHeld)] : [], all);
}

/** Whether one of these errors is new to the agent, and has yet to send it back. */
export function hasUnheld(ledger: Ledger, agent: string, errors: Standing[]): boolean {
  return assign(ledger, agent, errors).some(({ blame, entry }) => blame === "new" && !entry.held?.includes(agent));
}

/** Notes that the agent has had this news. */
export function markTold({ items }: News, agent: string, as: "told" | "held"): void {
  for (const { entry } of items) {
    for (const list of new Set(["told", as] as const)) entry[list] = [...new Set([...(entry[list] ?? []), agent])];
  }
}
