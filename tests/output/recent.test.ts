import { expect, test } from "bun:test";
import fc from "fast-check";
import { RecentOutput } from "../../src/hosts/remote/recent.ts";
import { Journal } from "../../src/output/journal.ts";

const piece = fc.oneof(fc.constantFrom("a", "b\n", "\n\n", "c\nd"), fc.constant(`${"x".repeat(9000)}\n.`));
const back = fc.nat(6);
const withoutTimes = ({ times, ...page }) => page;

test("recent output gives the journal's own page, or none", () => {
  let served = 0;
  fc.assert(
    fc.property(
      fc.array(fc.record({ piece, back, byLine: fc.boolean(), lines: back }), { size: "medium" }),
      (steps) => {
        const [journal, recent] = [new Journal(1e9), new RecentOutput()];
        for (const { piece, back, byLine, lines } of steps) {
          journal.append(Buffer.from(piece), 1);
          const { line, offset } = journal.end;
          const asked = byLine ? { line: Math.max(0, line - back) } : { offset: Math.max(0, offset - back) };
          recent.keep(1, asked, journal.read(asked, {}));
          const [from, to] = [{ line: Math.max(0, line - lines) }, { offset }];
          const page = recent.read(1, from, to);
          if (page) expect(withoutTimes(page)).toEqual(withoutTimes(journal.read(from, to)));
          if (page) served++;
          expect(recent.read(2, from, to)).toBeUndefined();
        }
      },
    ),
    { seed: 1, numRuns: 200 },
  );
  expect(served).toBeGreaterThan(100);
});
