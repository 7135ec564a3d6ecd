import { expect, test } from "bun:test";
import fc from "fast-check";
import { Pattern } from "../../src/output/pattern.ts";

test("a long line, which the other engine reads, matches as a short one does", () => {
  const characters = [" ", "\u202f", "\u00a0", "\v", "\u2028", "\ufeff", "\u200b", "x", "é", "1"];
  for (const set of ["\\s", "\\S", "[\\s,]", "[^\\s]", "[\\S,]", ".", "\\w"]) {
    const source = `=.*=.*9${set}PM`;
    const pattern = new Pattern(source, "grep");
    for (const character of characters) {
      const line = `${"-".repeat(5000)}==9${character}PM`;
      expect([set, character, pattern.matches(line)]).toEqual([set, character, new RegExp(source).test(line)]);
    }
  }
});

test.each(["\\w+(?=\\s*=)", "(?=.*error)(?=.*timeout).*", "(?!.*ignored).*error.*", ".*(?=.*timeout)"])(
  "%s searches an ordinary line of 3,000 characters",
  (source) => {
    const words = fc.sample(fc.constantFrom("alpha", "build", "src/a.ts", "12", "done"), { seed: 1, numRuns: 450 });
    const line = `${words.join(" ").padEnd(3000, " ok")} error timeout a = 1`;
    expect(new Pattern(source, "grep").matches(line)).toBe(true);
  },
);

test("a lookahead that would take too long on this very line is refused", () => {
  expect(() => new Pattern("(?=a*a*a*a*b)", "grep").matches("a".repeat(3000))).toThrow("too long");
});
