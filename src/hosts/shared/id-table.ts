interface Origin {
  /** The checkout of the task's supervisor. */
  home: string;
  id: number;
}

const STEP = 1_000_000;

/**
 * Says which supervisor an id is from. The supervisors of a repository count together, but one of an earlier release
 * counts alone. Where two tasks then have one id, it stays with the first that was seen, and the other gets a higher one.
 */
export class IdTable {
  readonly #origins = new Map<number, Origin>();

  /** The id by which the caller knows a supervisor's task. */
  shown(home: string, id: number): number {
    for (let shown = id; ; shown += STEP) {
      const origin = this.#origins.get(shown) ?? { home, id };
      this.#origins.set(shown, origin);
      if (origin.home === home && origin.id === id) return shown;
    }
  }

  origin(shown: number): Origin | undefined {
    return this.#origins.get(shown);
  }

  /** One supervisor's own ids, for those of these tasks that it has. */
  under(home: string, shown: number[]): number[] {
    return shown.map((id) => this.origin(id)).flatMap((origin) => (origin?.home === home ? origin.id : []));
  }
}
