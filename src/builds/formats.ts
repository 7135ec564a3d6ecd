/**
 * One way of printing an error. The patterns' named groups fill a diagnostic: `file`, `line`, `column`, `severity`,
 * `code`, `message` and `detail` (appended to the message).
 */
export interface Format {
  /** The line that opens one error. */
  head: RegExp;
  /** Later lines that give its place. The first in the user's own files counts. */
  at?: RegExp;
  /** The first later line that matches gives the message, or its detail. */
  text?: RegExp;
  /** How many lines after the head are read. */
  within?: number;
  zeroBased?: true;
  /** It may be an exception that was only logged, so it says nothing about the verdict. */
  loose?: true;
}

// A path with an extension. Spaces are allowed only where something else ends the path.
const FILE = String.raw`(?<file>[^\s:(]+(?:\([^\s:()]*\)[^\s:(]*)*\.\w+)`;
const ANY_FILE = String.raw`(?<file>(?:file://)?[^\s:][^:]*\.\w+)`;
const PLACE = String.raw`:(?<line>\d+):(?<column>\d+)`;
const SEVERITY = "(?:fatal )?(?<severity>error|warning)";
const EXCEPTION = String.raw`(?<message>(?:\w*(?:Error|Exception))(?: \[\w+\])?: .*)`;
// What turbo, concurrently and loggers put in front of a line.
const PREFIX = String.raw`^(?:\[[^\]]*\] |(?:ERROR|WARN|WARNING):? |\S+:\S+: )?\s*`;

const pattern = (source: string, flags = ""): RegExp => new RegExp(source, flags);
const frame = pattern(String.raw`^\s*at (?:[^(]* \(|async )?${ANY_FILE}(?:\?\S*?)?${PLACE}\)?(?: \{)?$`);

export const typescript: Format[] = [
  {
    head: pattern(
      String.raw`${PREFIX}${ANY_FILE}\((?<line>\d+),(?<column>\d+)\): ${SEVERITY} (?<code>\w+): (?<message>.*)`,
    ),
  },
  { head: pattern(`${PREFIX}${ANY_FILE}${PLACE} - ${SEVERITY} (?<code>\\w+): (?<message>.*)`) },
];

export const gcc: Format = {
  head: pattern(
    String.raw`${PREFIX}${ANY_FILE}:(?<line>\d+)(?::(?<column>\d+))?:? (?:- )?${SEVERITY}: (?<message>.*)`,
    "i",
  ),
};

/** Go's and many linters': a place and a message, with no severity. */
export const bare: Format = {
  head: pattern(
    String.raw`${PREFIX}${FILE}${PLACE}:? (?!(?:- )?(?:fatal )?(?:error|warning)(?: \w+)?: |note|info|hint|help|\s)(?<message>.+)`,
    "i",
  ),
  loose: true,
};

const rust: Format[] = [
  {
    head: /^(?<severity>error|warning)(?:\[(?<code>\w+)\])?: (?<message>.*)/,
    at: pattern(String.raw`^\s*--> ${ANY_FILE}${PLACE}$`),
    within: 1,
  },
  { head: pattern(`^thread '.*? panicked at ${ANY_FILE}${PLACE}:$`), text: /^(?<message>.+)/, within: 1, loose: true },
];

export const esbuild: Format = {
  head: /^\S \[(?<severity>ERROR|WARNING)\] (?<message>.*)/,
  at: pattern(String.raw`^\s+${ANY_FILE}${PLACE}:$`),
  within: 2,
  zeroBased: true,
};

export const rolldown: Format = {
  head: /^(?:\[(?<code>[A-Z_]+|builtin:[\w-]+)\] (?:(?<severity>Error|Warning): )?|\w*Error: (?:\[[\w:-]+\]:? )?)(?<message>.*)/,
  at: pattern(String.raw`╭─\[ ?${ANY_FILE}${PLACE} ?\]`),
  within: 2,
};

const rollupPlace = String.raw`${ANY_FILE} \((?<line>\d+):(?<column>\d+)\)`;

export const rollup: Format[] = [
  {
    head: pattern(
      String.raw`^\[!\] (?:\(plugin [^)]*\) )?(?:\w*Error: )?(?:\[plugin [^\]]*\] )?(?:${rollupPlace}: )?(?<message>.*)`,
    ),
    at: pattern(String.raw`^${ANY_FILE}(?: \(|:)(?<line>\d+):(?<column>\d+)\)?$`),
    within: 3,
    zeroBased: true,
  },
  { head: pattern(String.raw`^(?!\[!\])(?:\[[^\]]*\] )?${rollupPlace}: (?<message>.*)`), zeroBased: true, loose: true },
];

export const webpack: Format[] = [
  {
    head: pattern(
      String.raw`^ *(?<severity>ERROR|WARNING)(?:\[(?<code>\w+)\])? in ${ANY_FILE} (?<line>\d+):(?<column>\d+)`,
    ),
    text: /^ *(?<message>.+)/,
    within: 1,
    zeroBased: true,
  },
  {
    head: pattern(
      String.raw`^ *(?:\[tsl\] )?(?<severity>ERROR|WARNING) in ${ANY_FILE}[(:](?<line>\d+)[,:](?<column>\d+)\)?$`,
    ),
    text: /^\s*(?:(?<code>TS\d+): )?(?<message>.+)/,
    within: 1,
  },
];

export const vitest: Format = {
  head: /^ ?(?:FAIL +(?!Tests failed)(?:.*? > (?<message>.+)|.*)|⎯+ (?:Unhandled Rejection|Uncaught Exception) ⎯+)$/,
  text: /^(?! ?FAIL |Error: Transform failed)(?<detail>\S.*)/,
  at: pattern(String.raw`(?:^ ❯ (?:\S+ )?|╭─\[ ?)${ANY_FILE}${PLACE}(?: ?\])?$`),
  within: 2000,
};

export const jest: Format[] = [
  { head: /^ {2}● (?!Console$)(?<message>.+)/, text: /^ {4}(?<detail>\S.*)/, at: frame, within: 2000 },
  {
    head: pattern(String.raw`^ +SyntaxError: ${ANY_FILE}: (?<message>.*) \((?<line>\d+):(?<column>\d+)\)$`),
    zeroBased: true,
  },
];

export const stack: Format[] = [
  {
    head: pattern(`^(?:(?:Uncaught )?${EXCEPTION}|error: (?<detail>.+))`),
    at: frame,
    within: 200,
    loose: true,
  },
  // Node's syntax errors have no frame in the user's code, only this header.
  {
    head: /^(?<file>(?:file:\/\/)?\/[^:]+):(?<line>\d+)$/,
    text: /^(?<message>SyntaxError: .*)/,
    within: 4,
    loose: true,
  },
];

export const deno: Format[] = [
  { head: /^(?:error: )?(?<code>TS\d+) \[(?<severity>ERROR|WARN)\]: (?<message>.*)/, at: frame, within: 30 },
  { head: pattern(`^error: (?<message>.*) at ${ANY_FILE}${PLACE}$`) },
];

/** For output that may come from any tool. */
export const common: Format[] = [...typescript, gcc, bare, ...rust, esbuild, ...stack];
