// A file's name is bytes. One that is no UTF-8 is kept as a lone surrogate, which gives the same byte back.

import { Buffer, isUtf8 } from "node:buffer";

const ESCAPE = 0xdc00;
const ESCAPED = /([\udc80-\udcff])/u;

export function decodePaths(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString("latin1").replace(/[\x80-\xff]+/g, (run) => {
    const raw = Buffer.from(run, "latin1");
    return isUtf8(raw) ? raw.toString() : String.fromCharCode(...[...raw].map((byte) => ESCAPE + byte));
  });
}

/** A path as the file system takes it. */
export function rawPath(path: string): string | Buffer {
  if (!ESCAPED.test(path)) return path;
  const parts = path.split(ESCAPED);
  return Buffer.concat(
    parts.map((part, index) => (index % 2 === 1 ? Buffer.of(part.charCodeAt(0) - ESCAPE) : Buffer.from(part))),
  );
}
