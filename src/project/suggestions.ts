export interface Suggestion {
  name: string;
  cmd: string[];
  /** From the top of the checkout, which is ".". */
  dir: string;
  /** Git pathspecs from the top. Absent where any file may matter. */
  paths?: string[];
}

export interface Suggestions {
  /** Quick kinds come first. */
  suggestions: Suggestion[];
  /** Files that could not be read, and limits that were reached. */
  problems: string[];
  /** Commands with a check's name that are not suggested, each with the reason. */
  refused: string[];
}

/** The checks that a checkout's files point to. It runs nothing. */
export async function suggestChecks(checkout: string): Promise<Suggestions> {
  // Most runs of the program need none of the parsers.
  const { suggest } = await import("./suggest/suggest.ts");
  return suggest(checkout);
}
