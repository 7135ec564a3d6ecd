/** Owns one operation's timers and listeners: `close()`, or the parent's abort, frees them all. */
export class Scope {
  readonly #controller = new AbortController();
  readonly #timers = new Set<ReturnType<typeof setTimeout>>();
  readonly #parent: AbortSignal | undefined;
  readonly signal: AbortSignal = this.#controller.signal;

  constructor(parent?: AbortSignal) {
    this.#parent = parent;
    if (parent?.aborted) this.close();
    else parent?.addEventListener("abort", this.close);
  }

  /** Returns a function that cancels the timer. A time that has passed is fine, where setTimeout would print a warning. */
  after(ms: number, action: () => void): () => void {
    if (this.signal.aborted) return () => {};
    const cancel = (): void => {
      clearTimeout(timer);
      this.#timers.delete(timer);
    };
    const timer = setTimeout(
      () => {
        cancel();
        action();
      },
      Math.max(0, ms),
    );
    this.#timers.add(timer);
    return cancel;
  }

  /** Resolves once it is closed. */
  closed(): Promise<void> {
    if (this.signal.aborted) return Promise.resolve();
    return new Promise((resolve) => this.signal.addEventListener("abort", () => resolve()));
  }

  readonly close = (): void => {
    this.#parent?.removeEventListener("abort", this.close);
    for (const timer of this.#timers) clearTimeout(timer);
    this.#timers.clear();
    this.#controller.abort("closed");
  };
}

/** Lets any number of waiters sleep until something changes. */
export class Bell {
  readonly #waiters = new Set<() => void>();

  ring(): void {
    for (const wake of [...this.#waiters]) wake();
  }

  /** Resolves at the next ring or after `ms`, and rejects when `signal` aborts. */
  next(signal: AbortSignal, ms?: number): Promise<void> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const wake = (): void => {
        clearTimeout(timer);
        this.#waiters.delete(wake);
        signal.removeEventListener("abort", wake);
        if (signal.aborted) reject(signal.reason);
        else resolve();
      };
      const timer = ms === undefined ? undefined : setTimeout(wake, Math.max(0, ms));
      this.#waiters.add(wake);
      signal.addEventListener("abort", wake);
    });
  }
}
