// How long it takes to choose a slow check's likely part, for speed.ts.

import assert from "node:assert/strict";
import { anatomyOf } from "../src/checks/anatomy.ts";
import { concerns, likelyParts } from "../src/checks/likely/index.ts";
import { project, write } from "../tests/support/system.ts";
import { checkout } from "./checkout.ts";
import { figure, median, timed } from "./measure.ts";
import { range } from "./stage.ts";
import type { Row } from "./works.ts";

const FILES = 5000;
const ROUNDS = 7;

const sourceOf = (index: number): string => `src/area${index % 50}/unit${index}.ts`;
const testOf = (index: number): string => `tests/area${index % 50}/unit${index}.test.ts`;

/** Each source imports another, so that an edit is near to many tests. */
function source(index: number, factor = 2): string {
  const parent = index >> 1;
  const functions = range(10).map(
    (step) =>
      `export function work${index}_${step}(value: number) {\n  return work${parent}_0(value) * ${factor};\n}\n`,
  );
  return `import { work${parent}_0 } from "../../${sourceOf(parent)}";\n${functions.join("")}`;
}

function test(index: number): string {
  const cases = range(30).map(
    (step) =>
      `test("doubles ${step}", () => {\n  expect(unit.work${index}_${step % 10}(${step})).toBe(${step * 2});\n});\n`,
  );
  return `import { expect, test } from "vitest";\nimport * as unit from "../../${sourceOf(index)}";\n${cases.join("")}`;
}

export async function choosing(): Promise<Row[]> {
  const indexes = range(FILES);
  const texts = Object.fromEntries([
    ["package.json", JSON.stringify({ scripts: { test: "vitest run" } })],
    ...indexes.map((index) => [sourceOf(index), source(index)]),
    ...indexes.map((index) => [testOf(index), test(index)]),
  ]);
  const home = checkout(texts);
  const check = { cmd: ["npm", "test"], dir: "." };
  const testMs = new Map(indexes.map((index) => [testOf(index), 100]));
  const known = { home, check, env: {}, files: Object.keys(texts), testMs, failed: [], wholeMs: 600_000 };
  const cache = project();
  const times: number[] = [];
  for (const index of range(ROUNDS)) {
    write(home, { [sourceOf(index)]: source(index, 3) });
    times.push(
      await timed(async () => {
        const clues = { ...known, ...(await anatomyOf(home, check)), edited: [sourceOf(index)], cache };
        const [first] = await likelyParts(clues);
        assert(concerns(clues) && first?.covers[0] === testOf(index));
      }),
    );
  }
  const ms = median(times);
  const work = "Choosing the likely part among 5,000 test files";
  return [{ work, ours: figure(ms, "ms"), target: "under 300 ms", met: ms < 300 }];
}
