const MAX_SETS = 256;
const MAX_MEMBERS = 2000;

/** Named sets of strings, which clients that come and go keep in their host. memory.lua is its twin in Neovim. */
export class Memory {
  /** Least recently used first. */
  readonly #sets = new Map<string, string[]>();

  /** Returns the members from before. */
  add(name: string, members: string[]): string[] {
    const before = this.#sets.get(name) ?? [];
    const after = [...new Set([...before, ...members])].slice(-MAX_MEMBERS);
    this.#sets.delete(name);
    if (after.length > 0) this.#sets.set(name, after);
    for (const oldest of [...this.#sets.keys()].slice(0, -MAX_SETS)) this.#sets.delete(oldest);
    return before;
  }
}
