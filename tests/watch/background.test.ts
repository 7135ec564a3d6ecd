import { expect, jest, test } from "bun:test";
import { BackgroundWaits } from "../../src/watch/background.ts";
import { defer } from "../support/system.ts";

test("a finished wait expires after 10 minutes, and a pending one stays", async () => {
  jest.useFakeTimers();
  defer(() => jest.useRealTimers());
  const waits = new BackgroundWaits();
  const pending = waits.start(0, () => new Promise(() => {}));
  const { id } = waits.start(0, async () => "built");
  await Promise.resolve();
  jest.advanceTimersByTime(599_000);
  expect(waits.get(id).outcome).toEqual({ result: "built" });
  jest.advanceTimersByTime(2000);
  expect(() => waits.get(id)).toThrow("expires after 10 minutes");
  expect(waits.get(pending.id)).toBe(pending);
});
