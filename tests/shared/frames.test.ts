import { expect, test } from "bun:test";
import { encode } from "@msgpack/msgpack";
import fc from "fast-check";
import { frames } from "../../src/hosts/shared/frames.ts";

async function* inChunks(bytes, size) {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}
const split = (bytes, size = 65_536) => Array.fromAsync(frames(inChunks(bytes, size)));

test("messages come out whole, wherever the stream is cut", async () => {
  const ofSize = (length) => [
    "x".repeat(length),
    new Uint8Array(length),
    Array(length).fill(null),
    { ...Array(length).fill(true) },
  ];
  const numbers = [7, 8, 16, 32, 50].flatMap((bits) => [2 ** bits - 1, 1 - 2 ** bits]);
  const values = [...fc.sample(fc.jsonValue(), { seed: 1 }), ...[0, 15, 31, 300, 70_000].flatMap(ofSize), ...numbers];
  const messages = values.map((value) => Buffer.from(encode(value)));
  for (const size of [3, 1000, 65_536]) expect(await split(Buffer.concat(messages), size)).toEqual(messages);
});

test.each([
  ["nested arrays", "dcffff".repeat(10)],
  ["one array", "dd000fffff"],
  ["a string", "db01000001"],
  ["depth", "91".repeat(500_000)],
])("a claim of too much is refused before it has come: %s", async (_, hex) => {
  await expect(split(Buffer.from(hex, "hex"))).rejects.toThrow("too large");
});
