import { expect, test } from "bun:test";
import { onePerCause } from "../../src/diagnostics/causes.ts";

test("the same words in one place go together only if they are of one rule, or all of tests", () => {
  const unused = { file: "a.ts", line: 1, severity: "error", message: "a is never used", code: "no-unused-vars" };
  const apart = [unused, { ...unused, code: "ts/no-unused-vars" }, { ...unused, severity: "warning" }];
  const ofTests = ["adds", "sums"].map((name) => ({ ...unused, test: name }));
  expect(onePerCause([...apart, unused, ...ofTests])).toEqual([...apart, { ...ofTests[0], more_tests: 1 }]);
});
