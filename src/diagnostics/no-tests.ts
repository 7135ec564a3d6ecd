// Tells a test run that tested nothing, which most runners report as a pass.

import { ERROR_AT_PLACE } from "./failure-lines.ts";
import { anyOf, MAX_LINE } from "./patterns.ts";

/** One target, or the whole run, had no test to run. */
const NONE = anyOf(
  "i",
  /\[no test files\]|\[no tests to run\]|\bDONE 0 tests|^\t\S+\t+coverage: 0\.0% /,
  /\bno tests? (?:files |suites? |modules )?(?:were )?(?:found|ran|run|to run|executed|matching)\b|\bno specs found/,
  /\b(?:running|ran|found|matched) 0 tests?\b|\btests run: 0,|\btests are skipped\./,
  /(?:^|\s)(?:0 passing\b|0 (?:examples|runs|specs), |[#ℹ] pass 0$|0 pass$|ok \| 0 passed)|\btest result: ok\. 0 passed/,
  /\bTests:? +\d+ (?:skipped|todo)\b/,
  /(?:^|[=:] )\d+ (?:deselected|skipped)(?:, \d+ (?:deselected|skipped|warnings?))* in [\d.]+s/,
);

/** A test ran, or something failed before any could. */
const SOME = anyOf(
  "i",
  /(?<![\w.])[1-9]\d* (?:tests? )?(?:pass(?:ed|ing)?|fail(?:ed|ing|ures?)?|errors?|xfailed|xpassed|measured)\b/,
  /[#ℹ] (?:pass|fail|cancelled) [1-9]|\b(?:tests run:|DONE) [1-9]|(?<![\w.])[1-9]\d* (?:examples?|runs|specs?), /,
  /\bRan [1-9]\d* tests? in |\btests failed out of [1-9]/,
  /(?:^|\s)ok\s+\S+\s+(?:[\d.]+s|\(cached\))(?!.*\[no tests to run\])|--- (?:PASS|FAIL): |(?:^|\s)FAIL\t\S/,
);
// Only a runner's own complaint that it has no tests is no other failure.
const isOtherError = (line: string): boolean => ERROR_AT_PLACE.test(line) && !/^(?:\[ERROR\]|error:) /i.test(line);

/** Whether a whole run's clean lines show that it ran no test at all. Some targets without tests are normal. */
export function foundNoTests(lines: string[]): boolean {
  const starts = lines.map((line) => line.slice(0, MAX_LINE));
  return starts.some((line) => NONE.test(line)) && !starts.some((line) => SOME.test(line) || isOtherError(line));
}
