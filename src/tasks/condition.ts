import { setTimeout as sleep } from "node:timers/promises";
import type { Outcome } from "./host.ts";

/** How a wait ended. */
export interface WaitEnd {
  waited: Outcome | "matched" | "failed" | "responding" | "listening" | "timeout";
  match?: { number: number; text: string };
  exitCode?: number;
}

/** Something that a wait can be for: a line, a port, the end of the run. */
export interface Condition {
  /** Set once it holds. */
  readonly result: WaitEnd | undefined;
}

const FIRST_INTERVAL_MS = 25;

/** A condition that raises no event, and so is asked until it holds. */
export class Probe implements Condition {
  readonly #ask: (signal: AbortSignal) => Promise<WaitEnd | undefined>;
  readonly #maxIntervalMs: number;
  result: WaitEnd | undefined;

  constructor(ask: (signal: AbortSignal) => Promise<WaitEnd | undefined>, maxIntervalMs = FIRST_INTERVAL_MS) {
    this.#ask = ask;
    this.#maxIntervalMs = maxIntervalMs;
  }

  async askOnce(signal: AbortSignal): Promise<void> {
    const answer = this.result ?? (await this.#ask(signal));
    this.result ??= answer;
  }

  async askUntilMet(signal: AbortSignal): Promise<void> {
    for (let interval = FIRST_INTERVAL_MS; ; interval = Math.min(interval * 1.25, this.#maxIntervalMs)) {
      await this.askOnce(signal);
      if (this.result) return;
      await sleep(interval, undefined, { signal });
    }
  }
}
