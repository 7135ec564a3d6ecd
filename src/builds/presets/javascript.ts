import type { Format } from "./formats.ts";
import * as formats from "./formats.ts";

/** How to read one watcher. Patterns see a line without escape sequences; `^` also matches where it is redrawn. */
export interface Preset {
  /** Identifies the watcher, when its `start` and `end` alone do not, or not soon enough. */
  signature?: RegExp;
  start?: RegExp;
  end?: RegExp;
  /** A last line that more output may follow. The build closes when the output goes quiet. */
  trailer?: RegExp;
  /** A start line inside a build is a further step of it. */
  steps?: true;
  /** Which builds may come without a start line. */
  startless?: "first" | "any";
  /** How long a build without a start line took: groups `ms` or `s`. */
  duration?: RegExp;
  /** A line anywhere in the build. `fail` beats `pass`; with neither, the verdict is null. */
  fail: RegExp;
  pass: RegExp;
  formats: Format[];
}

function deno(job: string): Preset {
  return {
    signature: new RegExp(`^Watcher ${job} (?:started|finished|failed)\\.`),
    start: new RegExp(`^Watcher (?:${job} started\\.|(?:File change detected! )?Restarting!)`),
    end: new RegExp(`^Watcher ${job} (?:finished|failed)\\.`),
    fail: /^Watcher \w+ failed\./,
    pass: /^Watcher \w+ finished\./,
    formats: [...formats.deno, ...formats.stack],
  };
}

// Vite 7 prints an error as it does a warning, but for the line `file:` after it.
const VITE_FAILED =
  /^(?:[✗x] )?Build failed|^error during build|^file: \/|^\[vite(?::[\w-]+)?\]:? .*[fF]ailed|^Could not resolve /;
const webpack = (result: string): RegExp =>
  new RegExp(String.raw`^ *(?:\S+ \()?webpack(?: [\d.]+)?\)? compiled (?:${result})`);

export const PRESETS: Record<string, Preset> = {
  tsc: {
    start: /Starting compilation in watch mode|File change detected\. Starting incremental compilation/,
    end: /Found \d+ errors?\. Watching for file changes/,
    fail: /Found [1-9]\d* errors?\. Watching/,
    pass: /Found 0 errors\. Watching/,
    formats: formats.typescript,
  },
  vite: {
    signature: /^build started\.\.\./,
    start: /^build started\.\.\./,
    end: /^(?:✓ )?built in \d/,
    trailer: VITE_FAILED,
    fail: VITE_FAILED,
    pass: /^(?:✓ )?built in \d/,
    formats: [formats.rolldown, ...formats.rollup, formats.gcc],
  },
  vitest: {
    start: /^ ?(?:DEV +v\d|RERUN )/,
    end: /^ ?(?:PASS +Waiting for file changes|FAIL +Tests failed\. Watching|CANCELLED +Test run cancelled)/,
    // The last line speaks only of the files that were run again; the summary has the others too.
    fail: /^ ?FAIL +Tests failed\. Watching|^ *Test Files +\d+ failed/,
    pass: /^ ?PASS +Waiting for file changes/,
    formats: [formats.vitest],
  },
  jest: {
    signature: /^Determining test suites to run|^Test Suites: |^No tests found related to/,
    start: /^Determining test suites to run/,
    end: /^Ran all test suites|^No tests found/,
    startless: "any",
    duration: /^Time: +(?<s>[\d.]+) ?s/,
    fail: /^Test Suites: .*\d failed|^Jest: .* threshold .* not met/,
    pass: /^Test Suites: .*\d passed/,
    formats: [...formats.jest, ...formats.typescript],
  },
  webpack: {
    signature: webpack("successfully|with "),
    // With several configurations, one report has such a line for each.
    trailer: webpack("successfully|with "),
    startless: "any",
    duration: / compiled .* in (?:(?<ms>\d+) ms|(?<s>[\d.]+) s)/,
    fail: webpack("with \\d+ errors?"),
    pass: webpack("successfully|with \\d+ warnings?"),
    formats: formats.webpack,
  },
  esbuild: {
    start: /^\[watch\] build started/,
    end: /^\[watch\] build finished/,
    startless: "first",
    fail: /^\S \[ERROR\] /,
    pass: /^\[watch\] build finished/,
    formats: [formats.esbuild],
  },
  rollup: {
    signature: /^bundles .* → /,
    start: /^bundles .* → /,
    end: /^\[[^\]]*\] waiting for changes\.\.\./,
    trailer: /^created .* in \d|^\[!\] /,
    steps: true,
    fail: /^\[!\] /,
    pass: /^created .* in \d/,
    formats: formats.rollup,
  },
  nodemon: {
    start: /^\[nodemon\] starting `/,
    end: /\[nodemon\] (?:clean exit|app crashed) - waiting/,
    fail: /\[nodemon\] app crashed/,
    pass: /\[nodemon\] clean exit/,
    formats: formats.common,
  },
  "node-watch": {
    start: /^Restarting '.*'$/,
    end: /(?:Completed|Failed) running '.*'(?:\. Waiting for file changes|$)/,
    startless: "first",
    fail: /Failed running '.*'(?:\. Waiting for file changes|$)/,
    pass: /Completed running '/,
    formats: formats.stack,
  },
  "deno-check": deno("Check"),
  "deno-test": deno("Test"),
  "bun-test": {
    signature: /^bun test v\d/,
    start: /^bun test v\d/,
    end: /^Ran \d+ tests? across \d+ files?\./,
    fail: /^ *[1-9]\d* (?:fail|errors?)$/,
    pass: /^ *0 fail$/,
    formats: formats.stack,
  },
  watchexec: {
    start: /^\[Running: /,
    end: /\[Command (?:was successful|exited with \d+|ended by exception .*)\]/,
    fail: /\[Command (?:exited with|ended by exception) /,
    pass: /\[Command was successful\]/,
    formats: formats.common,
  },
};

export const PRESET_NAMES: string[] = Object.keys(PRESETS);
