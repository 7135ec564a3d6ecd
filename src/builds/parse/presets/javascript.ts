// Compilers, bundlers and test runners of JavaScript.

import * as formats from "../../../diagnostics/formats.ts";
import type { Preset } from "./preset.ts";

function deno(job: string): Preset {
  return {
    signature: new RegExp(`^Watcher ${job} (?:started|finished|failed)\\.`),
    program: /^\S*deno .*--watch/,
    start: new RegExp(`^Watcher (?:${job} started\\.|(?:File change detected! )?Restarting!)`),
    end: new RegExp(`^Watcher ${job} (?:finished|failed)\\.`),
    fail: /^Watcher \w+ failed\.| \.\.\. FAILED \(/,
    pass: /^Watcher \w+ finished\./,
    part: /^running \d+ tests? from ([^#\s]+)|^.{1,500} => (\.[^#\s]+):\d+:\d+\r?$|^ FAILURES /,
    formats: [...formats.deno, ...formats.stack],
  };
}

export const TSC_START = /Starting compilation in watch mode|File change detected\. Starting incremental compilation/;
const TSC_PROGRAM = /^(?:\S*node )?\S*\b(?:tsc|tsgo)(?:\.js)? .*(?:-w|--watch)\b/;
// Version 7 starts again at once. Version 5 waits 250 ms, after as long again if it has to poll.
const TSC_FOLLOWS_MS = 600;
const CLOCK = String.raw`^\[?(?:\S{2,4} ?)?\d{1,2}[:.]\d\d[:.]\d\d[^\]\n-]{0,8}[\]-] `;
const afterClock = (rest: string): RegExp => new RegExp(CLOCK + rest);
// A word of "Starting compilation in watch mode" in each of tsc's other languages.
const TSC_LOCALES =
  "režimu sledování|Überwachungsmodus|modo de inspe|mode espion|espressione di controllo|ウォッチ モード|감시 모드|trybie śledzenia|режиме наблюдения|izleme modunda|监视模式|監看模式";

// Vite 7 prints an error as it does a warning, but for the line `file:` after it.
const VITE_FAILED =
  /^(?:[✗x] )?Build failed|^error during build|^file: \/|^\[vite(?::[\w-]+)?\]:? .*[fF]ailed|^Could not resolve /;
const webpack = (result: string): RegExp =>
  new RegExp(String.raw`^ *(?:[\d-]{10} [\d:]{8}: )?(?:[^(\n]{1,80} \()?webpack(?: [\d.]+)?\)? compiled (?:${result})`);
const JEST_COVERAGE = /^Jest: .{0,200}threshold/.source;

export const JAVASCRIPT: Record<string, Preset> = {
  tsc: {
    // Other tools have the same end line, with other words before it.
    signature: new RegExp(`${TSC_START.source}|${CLOCK}Found \\d+ errors?\\. Watching for file changes`),
    program: TSC_PROGRAM,
    start: TSC_START,
    end: /Found \d{1,9} errors?\. Watching for file changes/,
    fail: /Found [1-9]\d{0,8} errors?\. Watching/,
    pass: /Found 0 errors\. Watching/,
    followsMs: TSC_FOLLOWS_MS,
    formats: formats.typescript,
  },
  "tsc-locale": {
    formOf: "tsc",
    signature: afterClock(`.{0,60}(?:${TSC_LOCALES})`),
    program: TSC_PROGRAM,
    start: afterClock(String.raw`.{5,120}\.\.\.\r?$`),
    end: afterClock(String.raw`.{5,120}[^.\n][.。]\r?$`),
    fail: afterClock(String.raw`(?:[^\d\n]{0,40}[1-9]|[^\d\n]{5,120}[^.\d\n][.。]\r?$)`),
    pass: afterClock(String.raw`[^\d\n]{0,40}0(?!\d)`),
    followsMs: TSC_FOLLOWS_MS,
    formats: formats.typescript,
  },
  vite: {
    kind: "runner",
    signature: /^build started\.\.\./,
    program: /\bvite(?:\.js)? build .*(?:-w|--watch)\b/,
    start: /^build started\.\.\./,
    end: /^(?:✓ )?built in \d/,
    trailer: VITE_FAILED,
    fail: VITE_FAILED,
    pass: /^(?:✓ )?built in \d/,
    alarm: /^\[[\w:@/-]+\] /,
    formats: [formats.rolldown, ...formats.rollup, formats.gcc],
  },
  vitest: {
    program: /vitest/,
    signature: /^ ?(?:DEV +v\d|RERUN |PASS +Waiting for file changes|FAIL +Tests failed\. Watching)/,
    start: /^ ?(?:DEV +v\d|RERUN )/,
    end: /^ ?(?:PASS +Waiting for file changes|FAIL +Tests failed\. Watching|CANCELLED +Test run cancelled)/,
    nothing: /^No test files found|^Test removed\.\.\./,
    // The last line speaks only of the files that were run again; the summary has the others too.
    fail: /^ ?FAIL +Tests failed\. Watching|^ FAIL {2}.{1,500} [>[] |^ *Test Files +\d+ failed|^ *Errors +\d+ errors?|^ERROR: .{0,200}threshold/,
    pass: /^ ?PASS +Waiting for file changes/,
    part: /^ FAIL {2}(.{1,500}?) [>[] |^Test removed\.\.\. \[ (.{1,500}) \]|^⎯{3}/,
    reminder: /^ ❯ (.{1,500}?) \(\d+ tests?\b/,
    formats: formats.vitest,
  },
  jest: {
    alsoOnce: true,
    signature: /^Determining test suites to run|^Test Suites: |^No tests found related to/,
    program: /\bjest(?:\.js)? .*--watch/,
    start: /^Determining test suites to run/,
    end: /^Ran all test suites/,
    // With --silent this is the last line. While the tests run, a terminal shows it in whole seconds.
    trailer: /^Time: +\d+\.\d+ ?s/,
    nothing: /^No tests found/,
    startless: "any",
    duration: /^Time: +(?<s>[\d.]+) ?s/,
    fail: new RegExp(`^Test Suites: .*\\d failed|${JEST_COVERAGE}`),
    pass: /^Test Suites: .*\d passed/,
    formats: [...formats.jest, ...formats.typescript],
  },
  webpack: {
    alsoOnce: true,
    signature: webpack("successfully|with "),
    // With several configurations, one report has such a line for each.
    trailer: webpack("successfully|with "),
    startless: "any",
    duration: / compiled [\w ]{1,60} in (?:(?<ms>\d{1,9}) ms|(?<s>[\d.]{1,9}) s)/,
    fail: webpack("with \\d+ errors?"),
    pass: webpack("successfully|with \\d+ warnings?"),
    part: /^ *(?:[\d-]{10} [\d:]{8}: )?([^(\n]{1,80}) \(webpack[ )]/,
    partNamedLast: true,
    formats: formats.webpack,
  },
  "fork-ts-checker": {
    beside: "webpack",
    start: /^(?:Type-checking|Issues checking) in progress\.\.\./,
    end: /^No (?:typescript )?(?:errors|issues) found\.|^Found \d+ (?:errors?|warnings?)[\w ]{0,30} in \d+ ms\./,
    startless: "any",
    fail: /^Found \d+ errors?/,
    pass: /^No (?:typescript )?(?:errors|issues) found\.|^Found \d+ warnings?/,
    formats: formats.webpack,
  },
  esbuild: {
    program: /^\S*esbuild .*--watch/,
    start: /^\[watch\] build started/,
    end: /^\[watch\] build finished/,
    startless: "first",
    fail: /^\S \[ERROR\] /,
    pass: /^\[watch\] build finished/,
    // Each build reads every file anew, and has all its errors before its end line.
    settleMs: 0,
    formats: [formats.esbuild],
  },
  rollup: {
    alsoOnce: true,
    signature: /^bundles .{1,500} → /,
    program: /\brollup .*(?:-\w*w|--watch)/,
    start: /^bundles .{1,500} → /,
    end: /^\[[^\]\n]{1,40}\] waiting for changes\.\.\./,
    trailer: /^created .{1,500} in \d|^\[!\] /,
    steps: true,
    fail: /^\[!\] /,
    pass: /^created .{1,500} in \d/,
    part: /^bundles (.{1,500} → .{1,500})/,
    formats: formats.rollup,
  },
  "deno-check": deno("Check"),
  "deno-test": deno("Test"),
  "bun-test": {
    alsoOnce: true,
    signature: /^bun test v\d/,
    program: /^\S*bun(?:\.exe)? .*--watch/,
    start: /^bun test v\d/,
    end: /^Ran \d+ tests? across \d+ files?\./,
    fail: /^ *[1-9]\d* (?:fail|errors?)$/,
    pass: /^ *0 fail$/,
    formats: formats.bun,
  },
  mocha: {
    kind: "runner",
    program: /mocha.* (?:-w|--watch)\b/,
    end: /\[mocha\] waiting for changes/,
    startless: "any",
    fail: /^ {2}\d+ failing\r?$/,
    pass: /^ {2}[1-9]\d* passing \(/,
  },
  "node-test": {
    alsoOnce: true,
    // Its first result shows it, so that a pause before the next file's is not taken for the end.
    signature: /^[#ℹ] duration_ms \d|^ +duration_ms: \d+\.\d|^ *[✔✖] .{1,500} \(\d+\.\d+ms\)\r?$/,
    program: /^\S*node .*--watch/,
    trailer: /^[#ℹ] duration_ms \d/,
    startless: "any",
    fail: /^[#ℹ] (?:fail|cancelled) [1-9]|^ *not ok \d+ - (?!.{0,500} # TODO)|^ *✖ .{1,500} \([\d.]+ms\)\r?$/,
    pass: /^[#ℹ] pass [1-9]/,
    // From version 22 on, the errors come after the counts.
    explanation: /^ +[^\s✔✖▶ℹ﹣⚠]/,
    // It runs only the files that an edit touches, and names their tests. A file is named only while it cannot be loaded.
    part: /^ *(?:[✔✖]|(?:not )?ok \d+ -) (?:\S+\.[cm]?[jt]s|(.{1,500}?))(?: \([\d.]+ms\))?\r?$|^[#ℹ] tests \d/,
    partsAreTests: true,
  },
};
