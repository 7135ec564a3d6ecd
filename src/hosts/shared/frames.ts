// msgpack's decoder allocates what a header claims before any of it has come: 8 MB for five bytes, at every depth.
// So a supervisor decodes only whole messages, and this finds their ends.

import { MIB } from "../../output/capture.ts";

const MAX_BYTES = 16 * MIB;
const MAX_VALUES = 500_000;

/** One value: the bytes that it takes itself, and how many values follow as its members. */
type Extent = [bytes: number, members: number];

/** Undefined while the header is incomplete. */
function extentAt(bytes: Buffer, at: number): Extent | undefined {
  const type = bytes[at];
  if (type === undefined) return undefined;
  const sized = (width: number, extent: (size: number) => Extent): Extent | undefined =>
    at + width < bytes.length ? extent(bytes.readUIntBE(at + 1, width)) : undefined;
  const text = (width: number) => sized(width, (size) => [1 + width + size, 0]);
  const list = (width: number, each: number) => sized(width, (size) => [1 + width, size * each]);
  if (type < 0x80 || type >= 0xe0) return [1, 0]; // fixint
  if (type < 0x90) return [1, 2 * (type - 0x80)]; // fixmap
  if (type < 0xa0) return [1, type - 0x90]; // fixarray
  if (type < 0xc0) return [1 + type - 0xa0, 0]; // fixstr
  if (type < 0xc4) return [1, 0]; // nil, false, true
  if (type < 0xc7) return text(2 ** (type - 0xc4)); // bin
  if (type >= 0xca && type < 0xd4) return [1 + 2 ** (type % 4), 0]; // float, uint, int
  if (type >= 0xde) return list(2 ** (type - 0xdd), 2); // map
  if (type >= 0xdc) return list(2 ** (type - 0xdb), 1); // array
  if (type >= 0xd9) return text(2 ** (type - 0xd9)); // str
  throw new Error("the protocol has no extension types");
}

/** The whole msgpack messages in a stream. It throws at one that is too large. */
export async function* frames(stream: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let parts: Buffer[] = [];
  /** The start of a header that the last chunk cut. */
  let rest: Buffer = Buffer.alloc(0);
  /** The next header's place, which is past the end of a chunk that a string goes on from. */
  let at = 0;
  let message = { bytes: 0, values: 1, seen: 0 };
  for await (const chunk of stream) {
    let bytes = rest.length > 0 ? Buffer.concat([rest, chunk]) : chunk;
    for (;;) {
      if (message.seen < message.values) {
        const extent = extentAt(bytes, at);
        if (!extent) break;
        at += extent[0];
        message.bytes += extent[0];
        message.values += extent[1];
        message.seen++;
        if (message.bytes > MAX_BYTES || message.values > MAX_VALUES) throw new Error("a message is too large");
      } else if (at <= bytes.length) {
        yield Buffer.concat([...parts, bytes.subarray(0, at)]);
        [parts, bytes, at] = [[], bytes.subarray(at), 0];
        message = { bytes: 0, values: 1, seen: 0 };
      } else break;
    }
    const taken = Math.min(at, bytes.length);
    parts.push(bytes.subarray(0, taken));
    rest = bytes.subarray(taken);
    at -= taken;
  }
}
