import type { Suggestions } from "./suggest/suggest.ts";

/** The checks that a checkout's files point to. It runs nothing. */
export async function suggestChecks(checkout: string): Promise<Suggestions> {
  // Most runs of the program need none of the parsers.
  const { suggest } = await import("./suggest/suggest.ts");
  return suggest(checkout);
}
