import { UserError } from "../errors.ts";
import type { Suggestions } from "../project/suggest/suggest.ts";
import type { Definition } from "./saved/format.ts";
import { readSaved } from "./saved/read.ts";

export interface Suggested extends Omit<Suggestions, "suggestions"> {
  suggestions: Definition[];
  /** The checkout has a file of saved checks. If that is bad there are no suggestions, and `problems` says why. */
  isSaved?: boolean;
}

/** The checks that a team has saved in a checkout, or else those that its files point to. It runs nothing. */
export async function suggestChecks(checkout: string): Promise<Suggested> {
  try {
    const saved = await readSaved(checkout);
    if (saved) return { suggestions: saved.checks, problems: [], refused: [], isSaved: true };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { suggestions: [], problems: [error.message], refused: [], isSaved: true };
  }
  // Most runs of the program need none of the parsers.
  const { suggest } = await import("../project/suggest/suggest.ts");
  return suggest(checkout);
}
