import * as v from "valibot";
import { EditorBusy, type UserError } from "../../errors.ts";
import { Scope } from "../../scope.ts";
import type { Rpc } from "../remote/rpc.ts";

export const PATIENCE_MS = 2000;
const MODE_MS = 250;
const Mode = v.object({ mode: v.string(), blocking: v.boolean() });

/** Gives up on an editor that has gone silent, but not on one that is working through a queue. */
export class Patience {
  readonly #rpc: Rpc;
  #lastHeard = 0;

  constructor(rpc: Rpc) {
    this.#rpc = rpc;
  }

  heard(): void {
    this.#lastHeard = performance.now();
  }

  /** Calls `giveUp` once the editor has been silent for the limit, counted from now at the earliest. */
  watch(scope: Scope, giveUp: (error: UserError) => void): () => void {
    let watching = true;
    const check = async (): Promise<void> => {
      const heard = this.#lastHeard;
      const left = heard + PATIENCE_MS - performance.now();
      const error = left > 0 ? undefined : await this.#diagnose(scope);
      if (!watching) return;
      if (error && heard === this.#lastHeard) giveUp(error);
      else scope.after(left, () => void check());
    };
    scope.after(PATIENCE_MS, () => void check());
    return () => {
      watching = false;
    };
  }

  /** A plain request with the same limit. */
  request(method: string, args: unknown[]): Promise<unknown> {
    const scope = new Scope();
    return new Promise((resolve, reject) => {
      this.watch(scope, reject);
      this.#rpc.request(method, args).then(resolve, reject);
    }).finally(scope.close);
  }

  // nvim_get_mode answers at a prompt, where other requests queue up.
  async #diagnose(scope: Scope): Promise<UserError> {
    const reply = await new Promise((resolve) => {
      scope.after(MODE_MS, () => resolve(undefined));
      this.#rpc.request("nvim_get_mode", []).then(resolve, resolve);
    });
    const mode = v.is(Mode, reply) && reply.blocking ? reply.mode : undefined;
    const prompt = mode?.startsWith("r") ? "a hit-enter or other prompt" : "a half-typed key";
    const cause = mode
      ? `is blocked at ${prompt}. Ask the user to press Enter or Esc there, then try again`
      : "is suspended, or busy with a :! command or a slow plugin. Try again shortly";
    return new EditorBusy(`Neovim did not answer for 2 s: it ${cause}.`, mode !== undefined);
  }
}
