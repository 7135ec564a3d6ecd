import { expect, test } from "bun:test";
import { Turns } from "../../src/hosts/local/turns.ts";
import { until } from "../support/system.ts";

function turns(turnMs) {
  const [runs, finishers] = [[], []];
  const queue = new Turns((jobs) => {
    runs.push(jobs);
    return new Promise((resolve) => finishers.push(resolve));
  }, turnMs);
  return { runs, finishers, add: (...jobs) => jobs.map((job) => queue.add(job)) };
}

test("jobs that come during a run share the next one", async () => {
  const { runs, finishers, add } = turns();
  add(1, 2);
  await until(() => runs.length === 1);
  add(3);
  await Bun.sleep(5);
  add(4);
  finishers[0]();
  await until(() => runs.length === 2);
  expect(runs).toEqual([
    [1, 2],
    [3, 4],
  ]);
});

test("a run that goes on holds nobody up for long", async () => {
  const { runs, add } = turns(5);
  for (const job of [1, 2, 3]) {
    add(job);
    await until(() => runs.length === job);
  }
  expect(runs).toEqual([[1], [2], [3]]);
});
