// How test runners head the part of their output that is about one test.

import { ANY_FILE, anyOf, PLACE, pattern } from "../patterns.ts";

/**
 * The named groups of `head`, `above` and `below` give `test`, a place (`file`, `line`, `column`), `message`, and the
 * test's `package`, or the `project` from whose folder the paths count.
 * A section without `test` is about a whole file, such as one that could not be loaded.
 */
export interface Runner {
  head: RegExp;
  /** A section ends at such a line, or at the next head. */
  ends: RegExp;
  /** What a section holds: the report of one failure in some notation, or whatever the test printed. */
  holds: "report" | "thrown" | "python" | "doctest" | "yaml" | "go" | "output";
  /** Only in output that has such a line. */
  when?: RegExp;
  /** The nearest such line before the head says more about it. */
  above?: RegExp;
  /** Likewise after it. */
  below?: RegExp;
  /** The head opens every test, and these lines name the ones that failed. */
  failed?: RegExp;
  /** The head comes after its section. */
  follows?: true;
  /** The name goes on over the next lines, up to a colon. */
  wraps?: true;
  /** Heads that stand together share the section after them. */
  shares?: true;
  /** The head is a failure even with nothing under it. */
  sure?: true;
  /** It counts only where no other has a head. */
  guess?: true;
}

const vitest = { ends: /^⎯{3}|^ Test Files /, holds: "report" } as const;

export const VITEST: Runner[] = [
  {
    ...vitest,
    head: /^ ?FAIL +(?:(?<project>\|[^|]+\||\S+ |\S+ \(\S+\) ) )?(?<file>\S.*?\.\w+)(?: > (?<test>.+)| \[ .+ \])$/,
    shares: true,
  },
  { ...vitest, head: /^⎯+ (?:Unhandled Rejection|Uncaught Exception) ⎯+$/ },
];

export const JEST: Runner = {
  head: /^ {2}● (?!Console$)(?:Test suite failed to run|(?<test>.+))$/,
  ends: /^\S|^ (?:PASS|FAIL|RUNS|›) |^ {2}(?:● Console|console\.\w+)$/,
  above: /^ ?FAIL +(?:\S+ +)??(?<file>\S+\.\w+)(?: \(.*\))?$/,
  holds: "report",
};

const BUN = /^bun test v|^Ran \d+ tests? across /;

const JAVASCRIPT: Runner[] = [
  ...VITEST,
  JEST,
  // mocha
  {
    head: /^ {2}\d+\) (?<test>.+)/,
    when: /^ {2}\d+ failing$/,
    ends: /^ {2}\d+ passing|^(?:npm |-+\||=+ Cov)/,
    holds: "report",
    wraps: true,
  },
  // node --test
  {
    head: /^\s*✖ (?<test>.+) \([\d.]+ms\)$/,
    ends: /^\s*[✔▶ℹ﹣⚠] |^test at |^✖ failing tests|^\S/,
    above: pattern(`^test at ${ANY_FILE}${PLACE}$`),
    holds: "report",
  },
  {
    head: /^\s*not ok \d+ (?:- )?(?!.*# (?:TODO|SKIP))(?<test>.+)/,
    ends: /^\s*(?:ok \d|# Subtest|1\.\.\d|\.\.\.$)/,
    holds: "yaml",
  },
  {
    head: /^(?:\(fail\)|✗) (?<test>.+?)(?: \[[\d.]+m?s\])?$/,
    when: BUN,
    ends: /^(?:\(pass\)|\(skip\)|✓) |^\S+\.\w+:$|^-{20,}$|^\d+ tests? failed:$/,
    above: /^(?<file>\S+\.\w+):$/,
    holds: "output",
    follows: true,
    sure: true,
  },
  {
    head: /^# Unhandled error between tests$/,
    when: BUN,
    ends: /^\S+\.\w+:$|^ \d+ pass$|^(?:\(pass\)|✓) /,
    holds: "output",
  },
  // deno test
  {
    head: pattern(String.raw`^(?:(?<test>\S.*) => ${ANY_FILE}${PLACE}|\S+ \(uncaught error\))$`),
    when: /^ ?ERRORS$/,
    ends: /^ ?FAILURES$|^FAILED \| /,
    holds: "report",
  },
];

const PYTEST_ENDS = /^=+ .* =+$|^!{3}|^\d+ (?:failed|errors?)\b.* in [\d.]+s/;

const PYTHON: Runner[] = [
  { head: /^_+ \[doctest\] (?<test>.+?) _+$/, ends: PYTEST_ENDS, holds: "doctest" },
  {
    head: /^File "(?<file>[^"]+)", line (?<line>\d+), in (?<test>\S+)$/,
    when: /^\*{70}$/,
    ends: /^\*{70}$/,
    holds: "doctest",
  },
  {
    head: /^_+ (?!_ )(?:ERROR collecting (?<file>.+?)|(?:ERROR at \w+ of )?(?<test>.+?)) _+$/,
    when: /^=+ (?:FAILURES|ERRORS) =+$/,
    ends: PYTEST_ENDS,
    holds: "python",
  },
  { head: /^\w+ while loading conftest '(?<file>.+)'/, ends: PYTEST_ENDS, holds: "python" },
  {
    head: /^(?:FAILED|ERROR) (?<file>[^:]+\.py)::(?<test>[^\s[]+(?:\[.*?\])?)(?: - (?<message>.*))?$/,
    ends: /^\S/,
    holds: "report",
    sure: true,
  },
  // unittest
  { head: /^(?:FAIL|ERROR): (?<test>\S+ \([\w.]+\).*)$/, ends: /^={70}$|^Ran \d+ tests? in /, holds: "python" },
];

const COMPILED: Runner[] = [
  {
    head: /^(?:\s*--- FAIL:|=== (?:RUN|CONT|NAME|FAIL: (?<package>\S+))) +(?<test>\S+)(?: \(.*\))?$/,
    failed: /^(?:\s*--- FAIL:|=== FAIL: \S+) (?<test>\S+)/,
    ends: /^\s*--- (?:PASS|SKIP)|^(?:FAIL|PASS|ok|DONE)\b|^=== |^panic: test timed out/,
    below: /^FAIL\t(?<package>\S+)/,
    holds: "go",
    sure: true,
  },
  // cargo test
  {
    head: /^---- (?:(?<file>\S+) - (?=.*\(line (?<line>\d+)\)))?(?<test>.+?)(?: \(line \d+\))? stdout ----$/,
    when: /^failures:$/,
    ends: /^(?:failures|successes):$/,
    holds: "output",
  },
  // cargo nextest
  {
    head: /^ +FAIL \[ *[\d.]+s\] (?:\(.*?\) )?\S+ (?<test>\S+)$/,
    ends: /^ +(?:PASS|SLOW|Summary) \[|^─+$/,
    holds: "output",
  },
  // GoogleTest
  {
    head: /^\[ RUN {6}\] (?<test>\S+)/,
    failed: /^\[ {2}FAILED {2}\] (?<test>[^\s,]+)/,
    ends: /^\[ +(?:OK|FAILED|SKIPPED) +\]/,
    holds: "output",
  },
  // CTest
  {
    head: /^ *\d+\/\d+ Test +#\d+: (?<test>\S+) \.+.*\*\*\*/,
    ends: /^ +Start +\d+: |^\d+% tests passed|^ *\d+\/\d+ Test /,
    holds: "output",
  },
  // Maven's Surefire
  {
    head: /^(?:\[ERROR\] )?(?!Tests run)(?<test>\S.*?)(?: --)? +Time elapsed: .*<<< (?:FAILURE|ERROR)!$/,
    when: /<<< /,
    ends: /^\[(?:INFO|ERROR|WARNING)\]|^Results ?:/,
    holds: "report",
  },
  // Gradle
  { head: /^(?<test>(?:(?<package>[a-z][\w.]*)\.)?[A-Z][\w$]* > .+) FAILED$/, ends: /^\S/, holds: "report" },
  // JUnit's console
  { head: /^ {2}JUnit \w+:(?<test>.+)/, ends: /^\S/, holds: "thrown" },
];

/** For a runner that is none of those: the usual ways to say that a test failed, in output that counts its tests. */
const ANY_RUNNER: Runner[] = [
  /^\s*(?:[✖✗✘×✕●]|\d+\)|\[ *FAIL(?:ED)? *\]|FAIL(?:ED|URE)?\b:?|(?:# +)?Failed(?: test|:)) +(?!\d+ \w+\b)(?:\[.*?\]:? +)?(?<test>\S.*?)(?: \(?[\d.]+ ?m?s\)?)?[ :─=-]*$/,
  /^\s*(?:test )?(?<test>\S.*?) (?:\.{3,} ?)?(?:FAILED|FAIL)$/,
].map((head) => ({
  head,
  when: /\b[1-9]\d* (?:tests?|specs?|examples?|assertions?|failed|failing|failures?)\b|\b(?:tests?(?: run)?|total|passed|failures): +\d/i,
  ends: anyOf(
    "",
    /^\s*(?:[✓✔√] |ok \d|PASS\b|\[ *(?:OK|PASSED|RUN) *\])/,
    /^\s*\d+ (?:tests?|specs?|examples?|passed|failed)\b|^# Looks like|^={9}/,
  ),
  holds: "output",
  guess: true,
}));

const MINITEST: Runner = {
  head: /^(?<test>[\w:]+#test_.*?)(?: \[(?<file>.+):(?<line>\d+)\])?:$/,
  when: /#test_/,
  ends: /^ +\d+\) |^\d+ runs, /,
  holds: "report",
};

export const RUNNERS: Runner[] = [...JAVASCRIPT, ...PYTHON, ...COMPILED, MINITEST, ...ANY_RUNNER];
