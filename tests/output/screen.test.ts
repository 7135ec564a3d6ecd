import { expect, test } from "bun:test";
import { Screen } from "../../src/output/screen.ts";

async function rowsAfter(text) {
  const screen = await Screen.open({ columns: 20, rows: 5 });
  await screen.write(Buffer.from(text));
  return screen.rows;
}

test.each([..."LMSTIZb"])("a count of a billion for CSI %s is ignored", async (final) => {
  expect(await rowsAfter(`a\x1b[999999999${final}b`)).toEqual(["ab"]);
});

test("a usual count is obeyed", async () => {
  expect(await rowsAfter("a\r\nb\x1b[3b\x1b[1S")).toEqual(["bbbb"]);
  expect(await rowsAfter("a\r\nb\x1b[9999M")).toEqual(["a"]);
});
