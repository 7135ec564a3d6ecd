import { expect, test } from "bun:test";
import lock from "../../package-lock.json";

test("the lock has no libc, which npm 10 would remove, and names no registry", () => {
  const entries = Object.entries(lock.packages);
  expect(entries.filter(([, entry]) => "libc" in entry || "resolved" in entry).map(([name]) => name)).toEqual([]);
});
