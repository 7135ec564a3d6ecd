export const MIB = 1024 * 1024;

/** Keeps the first `head` and the last `tail` bytes of whatever is appended, and counts the rest. */
export class Capture {
  #head: number;
  #tail: number;
  // Grows to head + tail; from then on the part after the head is a ring.
  #buffer: Buffer = Buffer.alloc(0);
  #size = 0;

  constructor(head: number, tail: number) {
    this.#head = head;
    this.#tail = tail;
  }

  /** All bytes ever appended, dropped ones included. */
  get size(): number {
    return this.#size;
  }

  get dropped(): number {
    return Math.max(0, this.#size - this.#head - this.#tail);
  }

  append(bytes: Buffer): void {
    const capacity = this.#head + this.#tail;
    const needed = Math.min(capacity, this.#size + bytes.length);
    if (needed > this.#buffer.length) {
      const grown = Buffer.allocUnsafe(Math.min(capacity, Math.max(needed, this.#buffer.length * 4)));
      this.#buffer.copy(grown);
      this.#buffer = grown;
    }
    for (let done = 0; done < bytes.length; ) {
      // What the ring would lose again in this very call is only counted.
      const lost = this.#size < this.#head ? 0 : bytes.length - done - this.#tail;
      const taken = lost > 0 ? lost : bytes.copy(this.#buffer, this.#index(this.#size), done);
      done += taken;
      this.#size += taken;
    }
  }

  /** Appends another capture, whose head and tail must be at least as long as this one's. */
  absorb(other: Capture): void {
    const [head, ...tail] = other.#parts();
    this.append(head);
    this.#size += other.dropped;
    for (const part of tail) this.append(part);
  }

  /** Moves the bytes from `offset` on into a new capture. What was dropped stays dropped. */
  splitAt(offset: number): Capture {
    const [head, ...tail] = this.#parts();
    const parts = [
      { bytes: Buffer.from(head), at: 0 },
      { bytes: Buffer.concat(tail), at: head.length + this.dropped },
    ];
    const later = this.blank();
    this.clear();
    for (const { bytes, at } of parts) {
      const seam = Math.max(0, offset - at);
      this.append(bytes.subarray(0, seam));
      later.append(bytes.subarray(seam));
    }
    return later;
  }

  /** An empty one with the same limits. */
  blank(): Capture {
    return new Capture(this.#head, this.#tail);
  }

  /** From now on it keeps no more than this at either end. */
  shrink(bytes: number): void {
    if (this.#head <= bytes || this.#tail <= bytes) return;
    const smaller = new Capture(bytes, bytes);
    smaller.absorb(this);
    this.#buffer = smaller.#buffer;
    this.#head = this.#tail = bytes;
  }

  /** Empties it, and keeps the memory for reuse. */
  clear(): void {
    this.#size = 0;
  }

  /** The kept text, with a notice where the middle is missing. */
  text(): string {
    const [head, ...tail] = this.#parts();
    if (this.dropped === 0) return head.toString();
    return `${head.toString()}[… ${this.dropped} bytes dropped …]${Buffer.concat(tail).toString()}`;
  }

  /** The text of the last `bytes` bytes, at most `tail`. */
  last(bytes: number): string {
    const parts = this.#parts().slice(this.dropped > 0 ? 1 : 0);
    let wanted = bytes;
    const ends = parts.reverse().map((part) => {
      const end = part.subarray(Math.max(0, part.length - wanted));
      wanted -= end.length;
      return end;
    });
    return Buffer.concat(ends.reverse()).toString();
  }

  #index(position: number): number {
    return position < this.#head ? position : this.#head + ((position - this.#head) % this.#tail);
  }

  #parts(): [Buffer, ...Buffer[]] {
    if (this.dropped === 0) return [this.#buffer.subarray(0, this.#size)];
    const seam = this.#index(this.#size);
    const buffer = this.#buffer;
    return [buffer.subarray(0, this.#head), buffer.subarray(seam), buffer.subarray(this.#head, seam)];
  }
}
