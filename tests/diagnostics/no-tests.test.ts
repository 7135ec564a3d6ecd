import { expect, test } from "bun:test";
import { foundNoTests } from "../../src/diagnostics/no-tests.ts";

test.each([
  [true, "ok  \tshop\t0.002s [no tests to run]\n?   \tshop/cmd\t[no test files]"],
  [true, "running 0 tests\ntest result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 2 filtered out"],
  [true, "======= 2 deselected in 0.01s ======="],
  [true, "Tests:       2 skipped, 2 total"],
  [true, "web:test: No test files found, exiting with code 1"],
  [true, "Ran 0 tests in 0.000s\n\nOK"],
  [false, "ok  \tshop\t(cached)\n?   \tshop/cmd\t[no test files]"],
  [false, "?   \tshop/cmd\t[no test files]\nFAIL\tshop [build failed]"],
  [false, "running 0 tests\ntest result: ok. 0 passed; 0 failed\ntest result: ok. 2 passed; 0 failed"],
  [false, "Tests:       1 skipped, 1 passed, 2 total"],
  [false, "  0 passing (2ms)\n  1 failing"],
  [false, "Compiled successfully"],
])("%p: %j", (expected, output) => {
  expect(foundNoTests(output.split("\n"))).toBe(expected);
});
