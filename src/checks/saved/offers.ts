// What the saved checks have that the user's own do not. It is only ever offered.

import { digest } from "../../digest.ts";
import { type Check, markSeen, readChecks } from "../config.ts";
import { type Definition, definitionOf, isSameDefinition } from "./format.ts";

const idOf = (check: Definition): string => digest(JSON.stringify(definitionOf(check)));

/** The saved checks that are on in another form. */
export const changedIn = (saved: Definition[], on: Check[]): Definition[] =>
  saved.filter((one) => on.some((own) => own.name === one.name && !isSameDefinition(own, one)));

/** The user knows these as they are, so no session will offer them. */
export async function noteSeen(checkout: string, saved: Definition[]): Promise<void> {
  await markSeen(checkout, saved.map(idOf));
}

/** The names of the saved checks that are news to the user. Each form of a check is news once. */
export async function claimNews(checkout: string, saved: Definition[]): Promise<string[]> {
  const { checks: on, changes, seen = [] } = readChecks(checkout);
  const latest = new Map(changes.map(({ name, what }) => [name, what]));
  const hasLeft = on.length === 0 && latest.size > 0;
  const isNews = (one: Definition): boolean =>
    !seen.includes(idOf(one)) && latest.get(one.name) !== "turned off" && !on.some((own) => isSameDefinition(own, one));
  const news = hasLeft ? [] : saved.filter(isNews);
  const claimed = news.length > 0 ? await markSeen(checkout, news.map(idOf)) : [];
  return news.filter((one) => claimed.includes(idOf(one))).map(({ name }) => name);
}
