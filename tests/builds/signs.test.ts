import { expect, test } from "bun:test";
import { SIGN } from "../../src/builds/parse/build.ts";
import { generalSigns } from "../../src/builds/parse/signs.ts";

test.each([
  ["TypeError: x is not a function", SIGN.alarm],
  ["2026-01-01 12:00:00 ERROR [db] connection lost", SIGN.alarm],
  ['127.0.0.1 - "GET /a HTTP/1.1" 502 -', SIGN.alarm],
  ["2 failed, 1 passed", SIGN.alarm],
  ["Found 0 errors.", SIGN.success],
  ["Listening on port 3000", SIGN.ready],
  ["onError: registered", 0],
  ["log levels: INFO WARN ERROR", 0],
  ["compiling src/errors.ts", 0],
  ["✓ reports an error: once", 0],
  ["warning: failed to read the cache", 0],
])("%s", (line, signs) => {
  expect(generalSigns(line, false)).toBe(signs);
});
