// How the tools of other languages print errors.

import { ANY_FILE, FILE, PLACE, pattern } from "../patterns.ts";
import { FATAL, PREFIX, SEVERITY, type Shape } from "./shape.ts";

export const gcc: Shape = {
  head: pattern(String.raw`${PREFIX}${ANY_FILE}:(?<line>\d+)(?::(?<column>\d+))?:? (?:- )?${SEVERITY}: (?<message>.*)`),
};

/** Go's and many linters': a place and a message, with no severity. */
export const bare: Shape = {
  head: pattern(
    String.raw`${PREFIX}${FILE}${PLACE}:? (?!(?:- )?(?:fatal )?(?:error|warning)(?: \w+)?: |[Nn]ote|[Ii]nfo|[Hh]int|[Hh]elp|NOTE|INFO|[\s›])(?<message>.+)`,
  ),
  loose: true,
};

export const rust: Shape[] = [
  {
    head: /^(?<severity>error|warning)(?:\[(?<code>\w+)\])?: (?<message>.*)/,
    at: pattern(String.raw`^\s*(?:-->|┌─) ${ANY_FILE}${PLACE}$`),
    within: 1,
  },
  {
    head: pattern(
      String.raw`^\s*thread '(?:(?<test>\w+::[\w:]+)|[^']*)'(?: \(\d+\))? panicked at ${ANY_FILE}${PLACE}:$`,
    ),
    ...FATAL,
  },
  {
    head: /^Diff in (?<file>.+?\.rs)(?::| at line )(?<line>\d+):$/,
    means: "Not formatted",
    body: /^[ +-]|^$/,
    loose: true,
  },
];

export const go: Shape[] = [
  { head: pattern(String.raw`^(?:vet: )?(?<file>[^\s:]+\.go)${PLACE}: (?<message>.+)`) },
  { ...FATAL, head: /^(?<message>(?:panic|fatal error): .*?)(?: \[recovered.*\])?$/ },
  { ...FATAL, head: /^(?:\S+ ){0,3}http2?: panic serving \S+: (?<message>.*)/, unowned: true },
  { ...FATAL, head: /^WARNING: (?<message>DATA RACE)$/, unowned: true },
];

export const mypy: Shape = {
  head: /^(?<file>[^\s:]+\.pyi?):(?<line>\d+)(?::(?<column>\d+))?: error:(?: (?<message>.*))?$/,
  wrapsUntil: /\[[a-z-]+\]$/,
};

export const python: Shape[] = [
  { head: /^ *Traceback \(most recent call last\):$/, stack: "innermostLast", loose: true },
  {
    head: /^ +File "(?<file>[^"]+)", line (?<line>\d+)$/,
    text: /^ *(?<message>(?:Syntax|Indentation|Tab)Error: .*)/,
    within: 3,
    loose: true,
  },
];

// A rule's code, or in preview its name.
const RULE = String.raw`(?<code>[A-Z]+\d+|[a-z]+(?:-[a-z]+)+(?=[:\]]))`;
const RULE_AND_MESSAGE = String.raw`\[?${RULE}[:\]]? (?:\[\*\] )?(?<message>.+)`;

/** Its formats full, concise, pylint, grouped, github and azure. The second is also that of flake8 and pylint. */
export const ruff: Shape[] = [
  {
    head: /^(?<code>[A-Z]+\d+|(?!note|help|error|warning)[a-z]+(?:-[a-z]+)*(?=:)):? (?:\[\*\] )?(?<message>.+)/,
    at: pattern(String.raw`^\s*--> ${ANY_FILE}${PLACE}$`),
    within: 1,
  },
  { head: pattern(String.raw`${PREFIX}(?<file>[^\s:]+\.pyi?):(?<line>\d+)(?::(?<column>\d+))?:? ${RULE_AND_MESSAGE}`) },
  { head: pattern(String.raw`^ +(?<line>\d+):(?<column>\d+) +${RULE_AND_MESSAGE}`), heading: true as const },
  {
    head: /^::error title=[Rr]uff \((?<code>[\w-]+)\),.*?::(?<file>[^:]+):(?<line>\d+):(?<column>\d+): \S+ (?<message>.+?)(?:%0A.*)?$/,
  },
  {
    head: /^##vso\[task\.logissue type=error;sourcepath=(?<file>[^;]+);linenumber=(?<line>\d+);columnnumber=(?<column>\d+);code=(?<code>[\w-]+);\](?<message>.+)/,
  },
].map((shape) => ({ ...shape, loose: true }));

export const native: Shape[] = [
  { head: /^(?:\S+: )?(?<file>[^\s:]+):(?<line>\d+): (?:.*: )?(?<message>Assertion .* failed)\.$/, loose: true },
  {
    head: /^(?:\S+: )?(?<file>[^\s:]+):(?:(?<line>\d+)|\(\S+\)): (?<message>(?:undefined reference|multiple definition) [^;]*)/,
    loose: true,
  },
  { head: /^(?<file>[^\s:]+):(?<line>\d+): \*\*\* (?<message>.*?)(?:\. +Stop\.)?$/, loose: true },
  {
    head: /^==\d+==ERROR: (?<message>\w+: .*?)(?: on (?:unknown )?(?:address )?0x.*)?$/,
    ...FATAL,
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

export const maven: Shape = {
  head: pattern(String.raw`^\[(?<severity>ERROR|WARNING)\] ${ANY_FILE}:\[(?<line>\d+),(?<column>\d+)\] (?<message>.*)`),
  loose: true,
};

/** Formatters name a file, and no line. */
export const unformatted: Shape = {
  head: pattern(String.raw`^(?:\[warn\]|[Ww]ould reformat:?) ${FILE}$`),
  means: "Not formatted",
  loose: true,
};

export const ruby: Shape[] = [
  { head: /^ +Failure\/Error: (?<message>.+)/, ...FATAL },
  { head: /^\s*(?<file>[^\s:]+\.rb):(?<line>\d+): (?<message>syntax error.*)/ },
];
