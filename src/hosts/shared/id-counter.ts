// The highest id that the supervisors of a repository have given out, so that an id means one task in all its worktrees.
// It outlasts a supervisor that is killed, since its clients go on using their ids.

import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { checkoutOf, repositoryOf, worktreesOf } from "../../checkout.ts";
import { digest } from "../../digest.ts";
import type { Ids } from "../local/ids.ts";
import { privateDirectory } from "./address.ts";

const ATTEMPTS = 100;

/** The count is the name of a file: of two supervisors that rename it at once, only one succeeds. */
export class IdCounter implements Ids {
  readonly #checkout: string;
  readonly #name: string;
  #taken = 0;
  /** The highest that this supervisor knows of. */
  last: number;

  constructor(checkout: string) {
    this.#checkout = checkout;
    this.#name = `${digest(checkoutOf(checkout) ? repositoryOf(checkout) : checkout)}-ids`;
    this.last = this.#read() ?? 0;
  }

  take<T>(make: (id: number) => T): T {
    const id = this.#raise(1);
    try {
      const made = make(id);
      this.#taken++;
      this.last = id;
      return made;
    } catch (error) {
      this.#rename(id, id - 1);
      throw error;
    }
  }

  /** For when the directory has been deleted. */
  restore(): void {
    this.#raise(0);
  }

  /** Lets the next supervisor count from the start, unless a client of another may know an id. */
  release(): void {
    const isAlone = worktreesOf(this.#checkout).every((home) => home === this.#checkout);
    if (isAlone && this.#read() === this.#taken) this.#try((folder) => rmSync(folder, { recursive: true }));
  }

  #raise(by: number): number {
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const count = this.#read();
      const raised = Math.max(count ?? 0, this.last) + by;
      if (count !== undefined && this.#rename(count, raised)) return raised;
      if (count === undefined) this.#create();
    }
    return this.last + by;
  }

  #create(): void {
    this.#try((folder) => {
      mkdirSync(folder, { recursive: true });
      writeFileSync(join(folder, "0"), "");
    });
  }

  #read(): number | undefined {
    const counts = this.#try((folder) => readdirSync(folder).filter((name) => /^\d{1,8}$/.test(name))) ?? [];
    return counts.length > 0 ? Math.max(...counts.map(Number)) : undefined;
  }

  #rename(from: number, to: number): boolean {
    const isDone = this.#try((folder) => {
      renameSync(join(folder, String(from)), join(folder, String(to)));
      return true;
    });
    return isDone ?? false;
  }

  /** The tasks matter more than the count, so a full disk or a deleted directory is no error. */
  #try<T>(step: (folder: string) => T): T | undefined {
    try {
      return step(join(privateDirectory(), this.#name));
    } catch {
      return undefined;
    }
  }
}
