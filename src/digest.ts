import { createHash } from "node:crypto";

/** A name for a text, in hex digits. */
export function digest(text: string, length = 16): string {
  return createHash("sha256").update(text).digest("hex").slice(0, length);
}

/** Combines two digests so that the order makes no difference, and combining one again takes it out. */
export function mix(a: string, b: string): string {
  return (BigInt(`0x${a}`) ^ BigInt(`0x${b}`)).toString(16);
}
