// A file's name is bytes. One that is no UTF-8 is kept as a character for private use, which gives the same byte back.
// A lone surrogate would not do, since Bun's `join` replaces it.

import { Buffer, isUtf8 } from "node:buffer";

const ESCAPE = 0x10ff00;
const ESCAPED = /([\u{10ff80}-\u{10ffff}])/u;
const ESCAPES_START = Buffer.from(String.fromCodePoint(ESCAPE)).subarray(0, 2);

/** A name that has such a character of its own is escaped too, so that no two names become one. */
const isPlain = (bytes: Buffer): boolean => isUtf8(bytes) && !bytes.includes(ESCAPES_START);

export function decodePaths(bytes: Buffer): string {
  if (isPlain(bytes)) return bytes.toString();
  return bytes.toString("latin1").replace(/[\x80-\xff]+/g, (run) => {
    const raw = Buffer.from(run, "latin1");
    return isPlain(raw) ? raw.toString() : String.fromCodePoint(...[...raw].map((byte) => ESCAPE + byte));
  });
}

/** A path as the file system takes it. */
export function rawPath(path: string): string | Buffer {
  if (!ESCAPED.test(path)) return path;
  const byteOf = (escaped: string): Buffer => Buffer.of((escaped.codePointAt(0) ?? ESCAPE) - ESCAPE);
  return Buffer.concat(path.split(ESCAPED).map((part, index) => (index % 2 === 1 ? byteOf(part) : Buffer.from(part))));
}
