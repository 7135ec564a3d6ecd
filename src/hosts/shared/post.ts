import { type FSWatcher, rmSync, statSync, watch } from "node:fs";
import type { Server, Socket } from "node:net";
import { basename, dirname } from "node:path";
import { Bell, Scope } from "../../scope.ts";
import { socketFor } from "./address.ts";
import { inodeOf, listenAt } from "./claim.ts";

// For what raises no event, such as a move of a directory far above the checkout.
const CHECK_MS = 60_000;
// The directory of the socket may be in the middle of being deleted.
const RETRY_MS = 100;
const ATTEMPTS = 10;

/** A directory that is deleted and made again is another one. */
function identityOf(path: string): string | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats && `${stats.dev} ${stats.ino}`;
}

export interface PostEvents {
  connection(socket: Socket): void;
  /** It listens again, after its socket was deleted. */
  restored(): void;
  /** Without its checkout a supervisor has no purpose, and without its socket nobody could stop its tasks. */
  lost(): void;
}

/** Holds a checkout's socket for as long as that checkout exists. */
export class Post {
  readonly #checkout: string;
  readonly #identity: string | undefined;
  readonly #events: PostEvents;
  readonly #life = new Scope();
  readonly #bell = new Bell();
  readonly #pathFor: (checkout: string) => string;
  #watchers: FSWatcher[] = [];
  #server: Server | undefined;
  #inode = 0;
  path = "";

  constructor(checkout: string, events: PostEvents, pathFor = socketFor) {
    this.#pathFor = pathFor;
    this.#checkout = checkout;
    this.#identity = identityOf(checkout);
    this.#events = events;
  }

  get isHeld(): boolean {
    return inodeOf(this.path) === this.#inode;
  }

  /** False if another has it. */
  async take(): Promise<boolean> {
    if (!(await this.#listen())) return false;
    void this.#keep()
      .catch(() => {})
      .then(() => this.#life.signal.aborted || this.#events.lost());
    return true;
  }

  leave(): void {
    this.#life.close();
    for (const watcher of this.#watchers) watcher.close();
    if (this.isHeld) rmSync(this.path);
    this.#server?.close();
  }

  /** It looks again after each repair, so nothing is missed that happened during one. */
  async #keep(): Promise<void> {
    for (let failures = 0; !this.#life.signal.aborted && identityOf(this.#checkout) === this.#identity; ) {
      if (this.isHeld) {
        failures = 0;
        await this.#bell.next(this.#life.signal, CHECK_MS);
        continue;
      }
      const won = await this.#listen().catch(() => undefined);
      if (won) this.#events.restored();
      else if (won === false || ++failures === ATTEMPTS) return;
      else await this.#bell.next(this.#life.signal, RETRY_MS);
    }
  }

  async #listen(): Promise<boolean> {
    const path = this.#pathFor(this.#checkout);
    const won = await listenAt(path, this.#events.connection);
    if (!won) return false;
    this.#server?.close();
    [this.#server, this.#inode, this.path] = [won.server, won.inode, path];
    if (this.#life.signal.aborted) this.leave();
    else this.#watch();
    return true;
  }

  /** A watch ends with its directory, so each new socket gets new ones. */
  #watch(): void {
    for (const watcher of this.#watchers) watcher.close();
    // Tasks hold the checkout open as their directory, so only its parent hears of its deletion.
    this.#watchers = [this.#checkout, this.path, dirname(this.path)].flatMap((path) => {
      const isOurs = (name: string | null): boolean => name === null || name === basename(path);
      try {
        return watch(dirname(path), (_, name) => isOurs(name) && this.#bell.ring()).on("error", () => {});
      } catch {
        // The system is out of watches, and the regular check has to do.
        return [];
      }
    });
  }
}
