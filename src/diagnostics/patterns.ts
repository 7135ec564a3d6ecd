// The parts of which the patterns for errors are made.

/** Of a longer line, only this much is read. */
export const MAX_LINE = 600;

// A path with an extension. Spaces are allowed only where something else ends the path.
export const FILE = String.raw`(?<file>[^\s:(]+(?:\([^\s:()]*\)[^\s:(]*)*\.\w+)`;
export const ANY_FILE = String.raw`(?<file>(?:file://)?[^\s:][^:]*\.\w+)`;
export const PLACE = String.raw`:(?<line>\d+):(?<column>\d+)`;
/** The name of an exception's class. */
export const EXCEPTION = String.raw`(?:[\w$]+\.)*\w*(?:Error|Exception)`;

/** What the named groups of a pattern caught. */
export type Fields = Record<string, string | undefined>;

/** Without the groups that caught nothing, so that it can be spread over other fields. */
export function caught(fields: Fields = {}): Fields {
  const given: Fields = {};
  for (const name in fields) if (fields[name] !== undefined) given[name] = fields[name];
  return given;
}

export const pattern = (source: string, flags = ""): RegExp => new RegExp(source, flags);

/** One pattern for several, which catches nothing. */
export const anyOf = (flags: string, ...patterns: RegExp[]): RegExp =>
  new RegExp(patterns.map(({ source }) => source.replace(/\(\?<\w+>/g, "(?:")).join("|"), flags);

export const indentOf = (line: string): number => line.length - line.trimStart().length;

/** The lines before the first that ends them. */
export function upTo(lines: string[], ends: (line: string) => boolean): string[] {
  const end = lines.findIndex(ends);
  return end < 0 ? lines : lines.slice(0, end);
}
