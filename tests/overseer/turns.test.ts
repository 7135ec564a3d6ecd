import { expect, test } from "bun:test";
import { inTurn } from "../../src/hosts/local/turns.ts";
import { until } from "../support/system.ts";

const range = (count) => [...Array(count).keys()];

test("of a crowd, eight start at once, and the rest in order even if none of them ends", async () => {
  const started = [];
  const { promise, resolve } = Promise.withResolvers();
  const all = range(20).map((n) =>
    inTurn(() => {
      started.push(n);
      return promise;
    }),
  );
  expect(started).toEqual(range(8));
  await until(() => started.length === 20);
  expect(started).toEqual(range(20));
  resolve("done");
  expect(await Promise.all(all)).toEqual(Array(20).fill("done"));
});

test("work that fails gives its place back, once", async () => {
  const failures = await Promise.allSettled(range(20).map(() => inTurn(() => Promise.reject(new Error("no")))));
  expect(failures.map(({ reason }) => reason.message)).toEqual(Array(20).fill("no"));
  let started = 0;
  const all = range(20).map(() => inTurn(async () => started++));
  expect(started).toBe(8);
  await Promise.all(all);
});
