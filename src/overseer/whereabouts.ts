// A client can go into another worktree, while its server stays where it was started.

import { existsSync } from "node:fs";
import process from "node:process";
import { checkoutOf, worktreesOf } from "../checkout.ts";

/** Keeps this process in the worktree that its client is in. */
export class Whereabouts {
  readonly #start = process.cwd();
  readonly #origin = checkoutOf(this.#start);
  readonly #onMove: (home: string) => void;
  #home = this.#origin;
  /** The first of the client's folders in this repository, when it last answered. */
  #lastFirst: string | undefined;

  constructor(onMove: (home: string) => void) {
    this.#onMove = onMove;
  }

  /** Claude Code announces no change of its roots, so it is asked before each call. */
  async follow(roots: () => Promise<string[]>): Promise<void> {
    const worktrees = new Set([this.#origin, this.#home].flatMap((home) => (home ? worktreesOf(home) : [])));
    if ([...worktrees].every((home) => home === this.#home)) return;
    const places = (await roots()).filter(existsSync).flatMap((folder) => {
      const home = checkoutOf(folder);
      return home && worktrees.has(home) ? { folder, home } : [];
    });
    const [first] = places;
    if (!first) return;
    // An editor may have several worktrees open, and a server for each.
    const stays = first.home === (this.#lastFirst ?? first.home) && places.some(({ home }) => home === this.#home);
    this.#lastFirst = first.home;
    if (stays || first.home === this.#home) return;
    process.chdir(first.home === this.#origin && existsSync(this.#start) ? this.#start : first.folder);
    this.#home = first.home;
    this.#onMove(first.home);
  }
}
