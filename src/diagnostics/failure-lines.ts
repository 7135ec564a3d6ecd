// Lines that show a failure, whatever tool printed them. They were measured on the recordings under tests/.

import { anyOf, MAX_LINE } from "./patterns.ts";

/** A compiler's word on a place, which no passing build has. */
export const ERROR_AT_PLACE = anyOf(
  "im",
  /\.\w{1,10}(?::\d+(?::\d+)?:?|\(\d+,\d+\):) (?:- )?(?:fatal )?error\b/,
  /\.go:\d+:\d+: /,
  /^error(?:\[\w+\])?: /,
  /\[ERROR\] |^ *ERROR(?:\[\w+\])? in /,
);

/** These mean a failure wherever they stand, also in the log of a server. */
const SHOUTED = anyOf(
  "u",
  /\b(?:[A-Z]\w*)?(?:Error|Exception)(?: ?\[\w+\])?:(?!:)|^\s*(?:\w+\.)*\w+(?:Error|Exception)$|^Exception in /,
  /(?:^|[\s[(:])(?<!(?:WARN|WARNING|INFO),? )(?:ERROR|FATAL|CRITICAL|FAIL|FAILED|FAILURE)(?:$|[\s\]:([])/,
  /^Traceback \(|^panic: |panicked at |Segmentation fault|core dumped|^Node\.js v\d|make(?:\[\d+\])?: \*\*\*/,
  /\b(?:GET|POST|PUT|PATCH|DELETE) \S+(?: HTTP\/[\d.]+"?)? 5\d\d\b/,
  /^\s*(?:not ok |[✖✗✘⨯×❌🚨])/u,
);
const STATED = anyOf(
  "i",
  /(?:^|[\s[(:])(?:error|fatal)(?:\[\w+\]| [a-z]+\d+)?[:\]]/,
  /\.go:\d+:\d+: |:\d+:\d+ +(?:- )?error\b|"level":"(?:error|fatal)"|\blevel=(?:error|fatal)/,
  /\b[1-9]\d* (?:errors?|failed|failing|failures?|fail)\b(?![:=])|\b(?:fail|failed|failures|errors)[:=]? ?[1-9]/,
  /\b(?:exit|exited|returned)(?: with)?(?: exit)?(?: code| status)?:? [1-9]\d*\b/,
  /\b(?:build|compilation|compile|transform|startup) failed|\bfailed to (?:compile|build|start)|\bwith errors\b/,
  /\bsyntax error|\buncaught |\bunhandled (?:exception|rejection|error)|\bapp crashed/,
);
/** These are enough for a tool of which nothing else is known. */
const HINTED = anyOf(
  "i",
  /\b(?:errors?|errored|fails|failed|failure|fatal|panic|traceback|cannot find|could not (?:resolve|find|compile))\b/,
  /^\s*[\w./-]+\.[a-z]\w{0,9}:\d+(?::\d+)?: (?!note|info|hint|help)/,
);

// A passing test or a command that is echoed may have any word in it, and a warning says what did not work.
const HARMLESS =
  /^\s*(?:[✓✔√]|ok \d|\(pass\)|# Subtest|[>$+] |=== RUN|--- PASS|\[Running: )|(?:\.\.\. ok|PASSED)\b|^✖ \d+ problems? \(0 e/u;
const WARNING = /\bwarn(?:ing)?\b(?!s)|Warning:|deprecat/i;
const NONE =
  /\b(?:0|no|without|zero)(?: \w+)? (?:errors?|failed|failing|failures?|fail)\b|\b(?:fail|failed|failures|errors?)[:=]? +0\b/gi;
// Paths, flags and names that merely contain a word.
const NAMES = /\S*\w[/_.-](?:error|fail)\S*|\S*(?:errors?|failed|failure)[/_.-]\w\S*|\s--?\w\S*/gi;

/** A line as it was last drawn. */
export function lastDrawn(whole: string): string {
  return whole
    .slice(whole.trimEnd().lastIndexOf("\r") + 1)
    .slice(0, MAX_LINE)
    .trimEnd();
}

/** `hints` lets any word of failure count. */
export function showsFailure(line: string, hints: boolean): boolean {
  const words = line.replace(NONE, "");
  const stated = SHOUTED.test(words) || STATED.test(words);
  const hinted = hints && !WARNING.test(words) && HINTED.test(words.replace(NAMES, ""));
  return (stated || hinted) && !HARMLESS.test(line);
}

/**
 * A line that says that a program has died, where a watcher around it may live on. It is narrow on purpose: an error
 * that a healthy server logs as it starts must not fail the wait for it.
 */
const CRASH = new RegExp(
  [
    /^(?:Node\.js|Bun) v\d+\.\d+\.\d+(?: \(.{1,40}\))?$/,
    /\[nodemon\] app crashed|Failed running '.{1,500}'|^Watcher Process failed/,
    /\[Command (?:exited with [1-9]|killed by |ended by exception )|^Process Exit with Code: [1-9]/,
    /ERROR \[ExceptionHandler\] /,
    /^ERROR: +(?:Application startup failed|Error loading ASGI app)|^Process SpawnProcess-\d+:$/,
    /^Exception in thread django-main-thread|flask\/cli\.py", line \d+, in run_command/,
    /^panic: |^thread 'main'.{0,20} panicked at /,
  ]
    .map(({ source }) => source)
    .join("|"),
);
// What turbo, concurrently and docker compose put in front of a line.
const PREFIX = /^(?:\[[^\]]{1,40}\]|\S{1,80}(?: \S{1,40})?:|\S{1,80} +\|) /;

export function isCrash(whole: string): boolean {
  const line = whole.slice(0, MAX_LINE).trimEnd();
  return CRASH.test(line) || CRASH.test(line.replace(PREFIX, ""));
}
