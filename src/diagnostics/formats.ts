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
  /** The last place counts, up to the text, as in Python's tracebacks. */
  innermostLast?: true;
  /** The file is the line above the list that the head is in. */
  heading?: true;
  zeroBased?: true;
  /** A stack follows its message, whose frames only lead to the place. */
  beforeStack?: true;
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
const frame = pattern(String.raw`^#?\s*at (?:[^(]* \(|async )?${ANY_FILE}(?:\?\S*?)?${PLACE}\)?(?: \{)?$`);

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
const bare: Format = {
  head: pattern(
    String.raw`${PREFIX}${FILE}${PLACE}:? (?!(?:- )?(?:fatal )?(?:error|warning)(?: \w+)?: |note|info|hint|help|\s)(?<message>.+)`,
    "i",
  ),
  loose: true,
};

const rust: Format[] = [
  {
    head: /^(?<severity>error|warning)(?:\[(?<code>\w+)\])?: (?<message>.*)/,
    at: pattern(String.raw`^\s*(?:-->|┌─) ${ANY_FILE}${PLACE}$`),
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
  {
    head: pattern(String.raw`^(?!\[!\])(?:\[[^\]]*\] ){0,2}${rollupPlace}: (?<message>.*)`),
    zeroBased: true,
    loose: true,
  },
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
    head: pattern(`^(?:(?:# | +|Uncaught )?${EXCEPTION}|error: (?<detail>.+))`),
    at: frame,
    within: 200,
    loose: true,
  },
  // Node gives the place of a syntax error only in this header.
  {
    head: /^(?:# )?(?<file>(?:file:\/\/)?\/[^:]+):(?<line>\d+)$/,
    text: /^(?:# )?(?<message>SyntaxError: .*)/,
    within: 4,
    beforeStack: true,
    loose: true,
  },
];

export const deno: Format[] = [
  { head: /^(?:error: )?(?<code>TS\d+) \[(?<severity>ERROR|WARN)\]: (?<message>.*)/, at: frame, within: 30 },
  { head: pattern(`^error: (?<message>.*) at ${ANY_FILE}${PLACE}$`) },
];

const go: Format[] = [
  { head: pattern(String.raw`^(?:vet: )?(?<file>[^\s:]+\.go)${PLACE}: (?<message>.+)`) },
  { head: /^ {4,}(?<file>[^\s:]+_test\.go):(?<line>\d+): (?<message>.+)/, loose: true },
  { head: /^(?<message>panic: .*)/, at: /^\t(?<file>\S+\.go):(?<line>\d+)/, within: 100, loose: true },
];

const PYTHON_FRAME = /^E? +File "(?<file>[^"]+)", line (?<line>\d+)/;

const python: Format[] = [
  {
    head: /^ *Traceback \(most recent call last\):$/,
    at: PYTHON_FRAME,
    text: /^(?<message>[A-Za-z_][\w.]*(?:: .*)?)$/,
    innermostLast: true,
    within: 2000,
    loose: true,
  },
  { head: PYTHON_FRAME, text: /^E? *(?<message>(?:Syntax|Indentation|Tab)Error: .*)/, within: 3, loose: true },
  // pytest: the section of one test, whose last place is where it was raised.
  {
    head: /^_{2,} (?<message>.+?) _{2,}$/,
    text: /^E {3}(?! {2}File )\s*(?<detail>\S.*)/,
    at: /^(?<file>[^\s:]+\.py):(?<line>\d+): (?:\w*(?:Error|Exception)|Failed)$/,
    within: 2000,
    loose: true,
  },
  // ruff
  {
    head: /^(?<code>[A-Z]+\d+|invalid-syntax):? (?:\[\*\] )?(?<message>.+)/,
    at: pattern(String.raw`^\s*--> ${ANY_FILE}${PLACE}$`),
    within: 1,
    loose: true,
  },
];

const ruby: Format[] = [
  { head: /^ +Failure\/Error: (?<message>.+)/, at: /^ +# (?<file>[^\s:]+\.rb):(?<line>\d+)/, within: 200, loose: true },
  { head: /^\s*(?<file>[^\s:]+\.rb):(?<line>\d+): (?<message>syntax error.*)/ },
];

const eslint: Format = {
  head: pattern(String.raw`^ +(?<line>\d+):(?<column>\d+) +${SEVERITY} +(?<message>\S.*?)(?: {2,}(?<code>[\w@/-]+))?$`),
  heading: true,
};

const tap: Format = {
  head: /^ *not ok \d+ - (?<message>.+)/,
  text: /^ +error: '(?<detail>.+)'$/,
  at: pattern(String.raw`^ +(?!location:)[^(]* \(${ANY_FILE}${PLACE}\)$`),
  within: 60,
  loose: true,
};

const devServers: Format[] = [
  // Next.js
  { head: pattern(`^ ?(?:⨯ )?(?<file>\\./[^:]+\\.\\w+)${PLACE}$`), text: /^(?<message>\S.*)/, within: 2, loose: true },
  // vite-plugin-checker
  {
    head: /^ (?<severity>ERROR|WARNING)\(\w+\) +(?<message>.+)/,
    at: pattern(`^ FILE +${ANY_FILE}${PLACE}$`),
    within: 20,
    loose: true,
  },
  {
    head: /\[vite\] (?:\(\w+\) )?(?:Internal server|Pre-transform) error: (?!Transform failed)(?<message>.+)/,
    at: pattern(`^ +File: ${ANY_FILE}${PLACE}$`),
    within: 20,
    loose: true,
  },
  { ...rolldown, loose: true },
];

/** For output that may come from any tool. */
export const GENERAL_FORMATS: Format[] = [
  ...typescript,
  gcc,
  ...go,
  ...ruby,
  bare,
  ...rust,
  esbuild,
  eslint,
  ...webpack,
  ...python,
  tap,
  ...devServers,
  { ...vitest, loose: true },
  ...stack,
];
