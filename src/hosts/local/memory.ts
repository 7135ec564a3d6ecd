const MAX_SETS = 256;
const MAX_MEMBERS = 2000;

/** Named sets of strings, which clients that come and go keep in their host. memory.lua is its twin in Neovim. */
export class Memory {
  /** Least recently used first. */
  readonly #sets = new Map<string, string[]>();

  /** Returns the members from before the change. */
  change(name: string, add: string[], remove: string[]): string[] {
    const before = this.#sets.get(name) ?? [];
    const gone = new Set(remove);
    const after = [...new Set([...before.filter((member) => !gone.has(member)), ...add])].slice(-MAX_MEMBERS);
    this.#sets.delete(name);
    if (after.length > 0) this.#sets.set(name, after);
    for (const oldest of [...this.#sets.keys()].slice(0, -MAX_SETS)) this.#sets.delete(oldest);
    return before;
  }
}
