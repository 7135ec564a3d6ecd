import { UserError } from "../errors.ts";
import { quote } from "../output/budget.ts";
import { Scope } from "../scope.ts";

export interface BackgroundWait {
  id: string;
  afterVersion: number;
  startedAt: string;
  outcome?: { result: unknown } | { error: unknown };
}

const MAX_WAITS = 100;
const KEPT_MS = 10 * 60_000;

/** Waits that go on between calls. */
export class BackgroundWaits {
  readonly #waits = new Map<string, BackgroundWait>();
  readonly #scope = new Scope();

  start(afterVersion: number, work: (signal: AbortSignal) => Promise<unknown>): BackgroundWait {
    if (this.#waits.size >= MAX_WAITS) {
      const finished = [...this.#waits.values()].find(({ outcome }) => outcome);
      if (!finished) throw new UserError(`${MAX_WAITS} waits are pending, which is the limit. Use one of those.`);
      this.#waits.delete(finished.id);
    }
    const wait: BackgroundWait = { id: crypto.randomUUID(), afterVersion, startedAt: new Date().toISOString() };
    this.#waits.set(wait.id, wait);
    const { id } = wait;
    const finish = (outcome: BackgroundWait["outcome"]): void => {
      wait.outcome = outcome;
      this.#expire(id);
    };
    work(this.#scope.signal).then(
      (result) => finish({ result }),
      (error: unknown) => finish({ error }),
    );
    return wait;
  }

  get(id: string): BackgroundWait {
    const wait = this.#waits.get(id.trim());
    if (!wait) {
      throw new UserError(
        `There is no wait ${quote(id)}. A finished one expires after 10 minutes, or sooner past ${MAX_WAITS} waits. Use get_build.`,
      );
    }
    return wait;
  }

  close(): void {
    this.#scope.close();
  }

  #expire(id: string): void {
    this.#scope.after(KEPT_MS, () => this.#waits.delete(id));
  }
}
