/** Where a host's task ids come from. */
export interface Ids {
  /** The highest that any task has had. */
  readonly last: number;
  /** Calls `make` with the next id, which stays free if that throws. */
  take<T>(make: (id: number) => T): T;
}

/** For a host that counts alone. */
export class OwnIds implements Ids {
  last = 0;

  take<T>(make: (id: number) => T): T {
    const made = make(this.last + 1);
    this.last++;
    return made;
  }
}
