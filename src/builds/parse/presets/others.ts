// Tools of other languages, and watchers that run any command.

import * as formats from "../../../diagnostics/formats.ts";
import type { Preset } from "./preset.ts";

export const OTHERS: Record<string, Preset> = {
  nodemon: {
    kind: "runner",
    wraps: true,
    restarts: true,
    program: /nodemon/,
    start: /\[nodemon\] starting `/,
    end: /\[nodemon\] (?:clean exit|app crashed) - waiting/,
    fail: /\[nodemon\] app crashed/,
    pass: /\[nodemon\] clean exit/,
  },
  "node-watch": {
    kind: "runner",
    wraps: true,
    restarts: true,
    program: /^\S*node .*--watch/,
    // After the script's name, the flag would be the script's own.
    command:
      /^\S*\bnode (?!.*--test\b)(?:(?:-r|--require|--import|--loader|--env-file) \S+ |-\S+ ){0,20}--watch(?:-path)?[ =]/,
    // The program's last line may have no newline.
    start: /Restarting '.{1,500}'\r?$/,
    end: /(?:Completed|Failed) running '.{1,500}'(?:\. Waiting for file changes|\r?$)/,
    startless: "first",
    fail: /Failed running '.{1,500}'(?:\. Waiting for file changes|\r?$)/,
    pass: /Completed running '/,
    formats: formats.stack,
  },
  watchexec: {
    kind: "runner",
    wraps: true,
    program: /^\S*watchexec /,
    restartsWith: /^\S*watchexec (?:.* )?(?:-r|--restart|(?:-o|--on-busy-update)[ =]restart) /,
    start: /\[Running: /,
    end: /\[Command (?:was successful|exited with \d+|(?:ended by exception|killed by) .{1,100})\]/,
    fail: /\[Command (?:exited with|ended by exception|killed by) /,
    pass: /\[Command was successful\]/,
  },
  task: {
    kind: "runner",
    wraps: true,
    signature: /^task: Started watching for tasks/,
    program: /^\S*task /,
    start: /^task: \[[^\]\n]{1,200}\] /,
    end: /^task: (?:task ".{1,200}" finished running|Failed to run task )/,
    steps: true,
    fail: /^task: Failed to run task /,
    pass: /^task: task ".{1,200}" finished running/,
  },
  gotestsum: {
    signature: /^Watching \d+ directories\. Use Ctrl-c/,
    program: /^\S*gotestsum /,
    start: /^Running tests in \S/,
    end: /^DONE \d+ tests?\b/,
    fail: /^DONE .{1,80}\d (?:failures?|errors?) in |^=== (?:Failed|Errors)/,
    pass: /^DONE [1-9]\d* tests?\b/,
    part: /^Running tests in (\S+)/,
    narrow: {
      onePart: /^Watching 1 directories/,
      allWith: /^\S*gotestsum .*--packages[ =]\.\/\.\.\.(?: |$)/,
      all: "./...",
      advice: "Run go test ./..., or give gotestsum --packages ./...",
    },
  },
  pytest: {
    signature: /^\[(?:ptw|pytest-watcher)\] |^pytest-watcher version /,
    program: /\b(?:ptw|pytest-watcher)\b/,
    start: /^\[(?:ptw|pytest-watcher)\] Detected |^=+ test session starts =/,
    end: /^(?:=+ )?(?:\d+ \w+(?:, \d+ \w+){0,8}|no tests ran) in [\d.]+s/,
    steps: true,
    fail: /^(?:=+ )?(?:\d+ \w+, ){0,8}\d+ (?:failed|errors?)\b.{0,200} in [\d.]+s|^FAIL Required test coverage/,
    pass: /^(?:=+ )?\d+ passed.{0,200} in [\d.]+s/,
  },
  ruff: {
    signature: /\] (?:Starting linter in watch mode|File change detected)\.\.\./,
    program: /^\S*ruff .*(?:-w|--watch)\b/,
    start: /\] (?:Starting linter in watch mode|File change detected)\.\.\./,
    trailer: /\] Found \d{1,9} errors?\. Watching/,
    fail: /\] Found [1-9]\d{0,8} errors?\. Watching/,
    pass: /\] Found 0 errors\. Watching/,
  },
  pyright: {
    alsoOnce: true,
    signature: /^\d+ errors?, \d+ warnings?, \d+ (?:informations?|notes?)/,
    program: /pyright.* (?:-w|--watch)\b/,
    end: /^\d+ errors?, \d+ warnings?, \d+ (?:informations?|notes?)/,
    startless: "any",
    fail: /^[1-9]\d* errors?, \d+ warnings?, /,
    pass: /^0 errors, \d+ warnings?, /,
  },
  typst: {
    program: /^\S*typst w/,
    signature: /^\[[\d:]{8}\] compiling \.\.\./,
    start: /^\[[\d:]{8}\] compiling \.\.\./,
    trailer: /^\[[\d:]{8}\] compiled (?:successfully|with )/,
    fail: /^\[[\d:]{8}\] compiled with errors/,
    pass: /^\[[\d:]{8}\] compiled (?:successfully|with warnings)/,
  },
};
