// How the tools of JavaScript print errors.

import { ANY_FILE, EXCEPTION, PLACE, pattern } from "../patterns.ts";
import { PREFIX, SEVERITY, type Shape } from "./shape.ts";

export const typescript: Shape[] = [
  {
    head: pattern(
      String.raw`${PREFIX}${ANY_FILE}\((?<line>\d+),(?<column>\d+)\): ${SEVERITY} (?<code>\w+): (?<message>.*)`,
    ),
  },
  { head: pattern(`${PREFIX}${ANY_FILE}${PLACE} - ${SEVERITY} (?<code>\\w+): (?<message>.*)`) },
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

// Babel's, which jest prints among its advice.
export const babel: Shape = {
  head: pattern(String.raw`^\s*SyntaxError: ${ANY_FILE}: (?<message>.*) \((?<line>\d+):(?<column>\d+)\):?$`),
  zeroBased: true,
  loose: true,
};

export const stack: Shape[] = [
  {
    head: pattern(
      String.raw`^(?:# | +| ?⨯ |(?:\[browser\] )?Uncaught |Exception in thread ".*" )?(?<message>${EXCEPTION}(?: \[\w+\])?(?:: .*)?)$`,
    ),
    stack: "innermostFirst",
    loose: true,
  },
  { head: /^error: (?<message>.+)/, stack: "innermostFirst", loose: true },
];

export const deno: Shape[] = [
  {
    head: /^(?:error: )?(?<code>TS\d+) \[(?<severity>ERROR|WARN)\]: (?<message>.*)/,
    at: pattern(`^ +at ${ANY_FILE}${PLACE}$`),
    within: 30,
  },
  { head: pattern(`^error: (?<message>.*) at ${ANY_FILE}${PLACE}$`) },
];

export const biome: Shape = {
  head: pattern(String.raw`^${ANY_FILE}(?:${PLACE})? (?<code>[\w/]+) +(?:FIXABLE +)?━+$`),
  text: /^ {2}(?:[×✖]|(?<severity>[!⚠iℹ])) (?<message>.+)/,
  within: 2,
  spaced: true,
  loose: true,
};

// miette's, which oxlint, swc and other tools in Rust share.
export const miette: Shape = {
  head: /^ +(?:[×x]|(?<severity>[!⚠])) (?:(?<code>[\w-]+\([\w/-]+\)): )?(?<message>.+)/,
  at: pattern(String.raw`^ +(?:╭─|,-)\[${ANY_FILE}${PLACE}\]$`),
  within: 2,
  loose: true,
};

export const svelte: Shape = {
  head: pattern(`^(?<file>/[^:]+\\.\\w+)${PLACE}$`),
  text: /^(?<severity>Error|Warn): (?<message>.+)/,
  within: 1,
  loose: true,
};

export const eslint: Shape = {
  head: pattern(
    String.raw`^ +(?<line>\d+):(?<column>\d+) +(?<severity>error|warning|✖|⚠) +(?<message>\S.*?)(?: {2,}(?<code>[\w@/-]+))?$`,
  ),
  heading: true,
};

export const devServers: Shape[] = [
  // Next.js
  {
    head: pattern(`^ ?(?:⨯ |\\[browser\\] )?(?<file>\\./[^:]+\\.\\w+)${PLACE}$`),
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
    head: /^.{0,60}\[vite\] (?:\(\w+\) )?(?:Internal server|Pre-transform) error: (?!Transform failed)(?<message>.+)/,
    at: pattern(`^ +File: ${ANY_FILE}${PLACE}$`),
    within: 20,
    loose: true,
  },
  // What Vite forwards from the browser. A missing export has no stack, so the module that lacks it is the place.
  {
    head: /^.{0,60}\[vite\] (?:\(\w+\) )?\[Unhandled error\] (?<message>SyntaxError: The requested module '\/(?<file>[^'?]+).*)/,
    loose: true,
  },
  {
    head: /^.{0,60}\[vite\] (?:\(\w+\) )?\[Unhandled (?:error|rejection)\] (?<message>.+)/,
    at: pattern(String.raw`^ > (?:\S+ )?${ANY_FILE}${PLACE}$`),
    within: 20,
    loose: true,
  },
  { ...rolldown, loose: true },
];
