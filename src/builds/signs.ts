// The general rules: what a line of any tool shows. They were measured on the recordings under tests/.

import { SIGN } from "./build.ts";
import { MAX_LINE } from "./diagnostics.ts";

const anyOf = (flags: string, ...patterns: RegExp[]): RegExp =>
  new RegExp(patterns.map(({ source }) => source).join("|"), flags);

/** False only for text in which no line has a sign, which spares looking at each. */
export const MAY_HAVE_SIGN =
  /err|fail|fatal|critical|exce|panic|trace|fault|dump|unca|unha|crash|exit|not |succe|pass|ok\b|issue|problem|compil|built|finish|listen|runn|start|read|serv|chang|modif|cannot|:\d|\(\d| 5\d\d|\*\*\*|[✖✗✘⨯×❌🚨]/iu;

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

const SUCCESS = anyOf(
  "i",
  /^\W*success\b|\b(?:compiled|built|completed?|finished|generated|bundled) successfully|\bsuccessfully (?:compiled|built)/,
  /\b(?:build|compilation|command) (?:was )?succe(?:ss|eded)|\b(?:compiled|built|rebuilt) in \d|^\s*Finished `\w+`/,
  /\b(?:0|no) (?:errors|issues|problems)\b|\b[1-9]\d* (?:tests? )?(?:passed|passing)\b|\b0 failures|^. fail 0$/,
  /^ok(?:\s+\S+\s+[\d(]|$)|\bsyntax ok\b|\ball (?:checks|tests) passed|\bexit(?:ed with)? (?:code|status) 0\b/,
);
const READY =
  /\blistening (?:on|at)\b|\b(?:server|app|application) (?:is |successfully )?(?:running|started|ready|listening)\b|\bstartup complete|\bready in \d/i;

/** A watcher says that it has seen an edit. */
export const SAW_CHANGE =
  /\bchanges? detected|\bdetected (?:changes?|modified)|\bchanged, re|\bdue to changes|\bchange in \S+ re/i;

/** The signs of a line. `hints` lets any word of failure count. */
export function generalSigns(whole: string, hints: boolean): number {
  const line = whole
    .slice(whole.trimEnd().lastIndexOf("\r") + 1)
    .slice(0, MAX_LINE)
    .trimEnd();
  if (!MAY_HAVE_SIGN.test(line)) return 0;
  const words = line.replace(NONE, "");
  const stated = SHOUTED.test(words) || STATED.test(words);
  const hinted = hints && !WARNING.test(words) && HINTED.test(words.replace(NAMES, ""));
  if ((stated || hinted) && !HARMLESS.test(line)) return SIGN.alarm;
  if (/^\s*(?:ok \d|\(pass\)|# Subtest|[>$+] )/.test(line)) return 0;
  return (SUCCESS.test(line) ? SIGN.success : 0) | (READY.test(line) ? SIGN.ready : 0);
}
