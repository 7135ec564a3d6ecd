import { ANY_FILE, EXCEPTION, FILE, PLACE, pattern } from "./patterns.ts";
import { JEST, RUNNERS, type Runner, VITEST } from "./runners.ts";

/**
 * One way of printing an error. The patterns' named groups fill a diagnostic: `file`, `line`, `column`, `severity`,
 * `code`, `message` and `test`. Its detail is found by general rules.
 */
export interface Shape {
  /** The line that opens one error. */
  head: RegExp;
  /** Later lines that give its place. The first in the user's own files counts. */
  at?: RegExp;
  /** The first later line that matches gives the message. */
  text?: RegExp;
  /** How many lines after the head are searched for those two. */
  within?: number;
  /** A stack gives the place. The message comes before it, or after it as in Python's tracebacks. */
  stack?: "innermostFirst" | "innermostLast";
  /** The file is the line above the list that the head is in. */
  heading?: true;
  zeroBased?: true;
  /** Blank lines part its paragraphs, and do not end it. */
  spaced?: true;
  /** The lines after it that match are its detail. */
  body?: RegExp;
  /** What it is about, for a tool that does not say. */
  means?: string;
  /** No program logs this and is well. */
  fatal?: true;
  /** It may be an exception that was only logged, so it says nothing about the verdict. */
  loose?: true;
}

export type Format = Shape | Runner;

const SEVERITY = "(?:fatal )?(?<severity>error|warning)";
// What turbo, concurrently and loggers put in front of a line.
const PREFIX = String.raw`^(?:\[[^\]]*\] |(?:ERROR|WARN|WARNING):? |\S+:\S+: )?\s*`;

export const typescript: Shape[] = [
  {
    head: pattern(
      String.raw`${PREFIX}${ANY_FILE}\((?<line>\d+),(?<column>\d+)\): ${SEVERITY} (?<code>\w+): (?<message>.*)`,
    ),
  },
  { head: pattern(`${PREFIX}${ANY_FILE}${PLACE} - ${SEVERITY} (?<code>\\w+): (?<message>.*)`) },
];

export const gcc: Shape = {
  head: pattern(
    String.raw`${PREFIX}${ANY_FILE}:(?<line>\d+)(?::(?<column>\d+))?:? (?:- )?${SEVERITY}: (?<message>.*)`,
    "i",
  ),
};

/** Go's and many linters': a place and a message, with no severity. */
const bare: Shape = {
  head: pattern(
    String.raw`${PREFIX}${FILE}${PLACE}:? (?!(?:- )?(?:fatal )?(?:error|warning)(?: \w+)?: |note|info|hint|help|[\s›])(?<message>.+)`,
    "i",
  ),
  loose: true,
};

const rust: Shape[] = [
  {
    head: /^(?<severity>error|warning)(?:\[(?<code>\w+)\])?: (?<message>.*)/,
    at: pattern(String.raw`^\s*(?:-->|┌─) ${ANY_FILE}${PLACE}$`),
    within: 1,
  },
  {
    head: pattern(
      String.raw`^\s*thread '(?:(?<test>\w+::[\w:]+)|[^']*)'(?: \(\d+\))? panicked at ${ANY_FILE}${PLACE}:$`,
    ),
    stack: "innermostFirst",
    fatal: true,
    loose: true,
  },
  {
    head: /^Diff in (?<file>.+?\.rs)(?::| at line )(?<line>\d+):$/,
    means: "Not formatted",
    body: /^[ +-]|^$/,
    loose: true,
  },
];

export const esbuild: Shape = {
  head: /^\S \[(?<severity>ERROR|WARNING)\] (?<message>.*)/,
  at: pattern(String.raw`^\s+${ANY_FILE}${PLACE}:$`),
  within: 2,
  zeroBased: true,
  spaced: true,
};

export const rolldown: Shape = {
  head: /^\s*(?:\[(?<code>[A-Z_]+|builtin:[\w-]+)\] (?:(?<severity>Error|Warning): )?|\w*Error: (?:\[[\w:-]+\]:? )?)(?<message>.*)/,
  at: pattern(String.raw`╭─\[ ?${ANY_FILE}${PLACE} ?\]`),
  within: 2,
};

const rollupPlace = String.raw`${ANY_FILE} \((?<line>\d+):(?<column>\d+)\)`;

export const rollup: Shape[] = [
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

export const webpack: Shape[] = [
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

export const vitest: Format[] = VITEST;

// Babel's, which jest prints among its advice.
const babel: Shape = {
  head: pattern(String.raw`^\s*SyntaxError: ${ANY_FILE}: (?<message>.*) \((?<line>\d+):(?<column>\d+)\):?$`),
  zeroBased: true,
  loose: true,
};

export const jest: Format[] = [JEST];

export const stack: Shape[] = [
  {
    head: pattern(
      String.raw`^(?:# | +|Uncaught |Exception in thread ".*" )?(?<message>${EXCEPTION}(?: \[\w+\])?(?:: .*)?)$`,
    ),
    stack: "innermostFirst",
    loose: true,
  },
  { head: /^error: (?<message>.+)/, stack: "innermostFirst", loose: true },
];

export const deno: Format[] = [
  {
    head: /^(?:error: )?(?<code>TS\d+) \[(?<severity>ERROR|WARN)\]: (?<message>.*)/,
    at: pattern(`^ +at ${ANY_FILE}${PLACE}$`),
    within: 30,
  },
  { head: pattern(`^error: (?<message>.*) at ${ANY_FILE}${PLACE}$`) },
  ...RUNNERS,
];

const go: Shape[] = [
  { head: pattern(String.raw`^(?:vet: )?(?<file>[^\s:]+\.go)${PLACE}: (?<message>.+)`) },
  ...[
    /^(?<message>(?:panic|fatal error): .*?)(?: \[recovered.*\])?$/,
    /\bhttp2?: panic serving \S+: (?<message>.*)/,
    /^WARNING: (?<message>DATA RACE)$/,
  ].map((head): Shape => ({ head, stack: "innermostFirst", fatal: true, loose: true })),
];

const python: Shape[] = [
  { head: /^ *Traceback \(most recent call last\):$/, stack: "innermostLast", loose: true },
  {
    head: /^ +File "(?<file>[^"]+)", line (?<line>\d+)$/,
    text: /^ *(?<message>(?:Syntax|Indentation|Tab)Error: .*)/,
    within: 3,
    loose: true,
  },
  // ruff
  {
    head: /^(?<code>[A-Z]+\d+|(?!note|help)[a-z]+(?:-[a-z]+)*(?=:)):? (?:\[\*\] )?(?<message>.+)/,
    at: pattern(String.raw`^\s*--> ${ANY_FILE}${PLACE}$`),
    within: 1,
    loose: true,
  },
];

const native: Shape[] = [
  { head: /^(?:\S+: )?(?<file>[^\s:]+):(?<line>\d+): (?:.*: )?(?<message>Assertion .* failed)\.$/, loose: true },
  {
    head: /^(?:\S+: )?(?<file>[^\s:]+):(?:(?<line>\d+)|\(\S+\)): (?<message>(?:undefined reference|multiple definition) [^;]*)/,
    loose: true,
  },
  { head: /^(?<file>[^\s:]+):(?<line>\d+): \*\*\* (?<message>.*?)(?:\. +Stop\.)?$/, loose: true },
  {
    head: /^==\d+==ERROR: (?<message>\w+: .*?)(?: on (?:unknown )?(?:address )?0x.*)?$/,
    stack: "innermostFirst",
    fatal: true,
    loose: true,
  },
  {
    head: /^CMake (?<severity>Error|Warning)(?: \(dev\))? at (?<file>[^:]+):(?<line>\d+)/,
    text: /^ +(?<message>\S.*)/,
    within: 1,
    spaced: true,
    loose: true,
  },
  // GoogleTest
  {
    head: pattern(String.raw`^${FILE}:(?<line>\d+): Failure$`),
    text: /^(?<message>.+)/,
    within: 1,
    body: /^[^[]/,
    loose: true,
  },
];

const maven: Shape = {
  head: pattern(String.raw`^\[(?<severity>ERROR|WARNING)\] ${ANY_FILE}:\[(?<line>\d+),(?<column>\d+)\] (?<message>.*)`),
  loose: true,
};

const biome: Shape = {
  head: pattern(String.raw`^${ANY_FILE}(?:${PLACE})? (?<code>[\w/]+) +(?:FIXABLE +)?━+$`),
  text: /^ {2}(?:[×✖]|(?<severity>[!⚠iℹ])) (?<message>.+)/,
  within: 2,
  spaced: true,
  loose: true,
};

// miette's, which oxlint, swc and other tools in Rust share.
const miette: Shape = {
  head: /^ +(?:[×x]|(?<severity>[!⚠])) (?:(?<code>[\w-]+\([\w/-]+\)): )?(?<message>.+)/,
  at: pattern(String.raw`^ +(?:╭─|,-)\[${ANY_FILE}${PLACE}\]$`),
  within: 2,
  loose: true,
};

const svelte: Shape = {
  head: pattern(`^(?<file>/[^:]+\\.\\w+)${PLACE}$`),
  text: /^(?<severity>Error|Warn): (?<message>.+)/,
  within: 1,
  loose: true,
};

/** Formatters name a file, and no line. */
const unformatted: Shape = {
  head: pattern(String.raw`^(?:\[warn\]|[Ww]ould reformat:?) ${FILE}$`),
  means: "Not formatted",
  loose: true,
};

const ruby: Shape[] = [
  { head: /^ +Failure\/Error: (?<message>.+)/, stack: "innermostFirst", fatal: true, loose: true },
  { head: /^\s*(?<file>[^\s:]+\.rb):(?<line>\d+): (?<message>syntax error.*)/ },
];

const eslint: Shape = {
  head: pattern(
    String.raw`^ +(?<line>\d+):(?<column>\d+) +(?<severity>error|warning|✖|⚠) +(?<message>\S.*?)(?: {2,}(?<code>[\w@/-]+))?$`,
  ),
  heading: true,
};

const devServers: Shape[] = [
  // Next.js
  {
    head: pattern(`^ ?(?:⨯ )?(?<file>\\./[^:]+\\.\\w+)${PLACE}$`),
    // Turbopack may begin with a title that says nothing, and give the reason after the code.
    text: /^(?!(?:Error: )?(?:Ecmascript file had an error|Parsing ecmascript source code failed))(?<message>[^\s>].*)/,
    within: 14,
    loose: true,
  },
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

/** The errors that any tool may print, and a test too. */
export const SHAPES: Shape[] = [
  ...typescript,
  gcc,
  ...go,
  ...ruby,
  biome,
  bare,
  ...rust,
  esbuild,
  eslint,
  ...webpack,
  ...python,
  ...native,
  maven,
  miette,
  svelte,
  babel,
  unformatted,
  ...devServers,
  ...stack,
];

/** For output that may come from any tool. */
export const GENERAL_FORMATS: Format[] = [...SHAPES, ...RUNNERS];
