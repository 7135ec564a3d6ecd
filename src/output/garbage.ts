import { MIB } from "./capture.ts";

const COLLECT_BYTES = 12 * MIB;
let uncollected = 0;

/**
 * Counts output that has passed through. Left to itself, Bun lets a flood's dead buffers grow to three times the
 * memory that is in use, so the binary is built with --expose-gc.
 */
export function spent(bytes: number): void {
  uncollected += bytes;
  if (uncollected >= COLLECT_BYTES) collect();
}

export function collect(): void {
  uncollected = 0;
  globalThis.gc?.();
}
