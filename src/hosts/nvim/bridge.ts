import * as v from "valibot";
import { EditorUnfit, ERROR_CODES, OtherVersion, UserError } from "../../errors.ts";
import { clip } from "../../output/budget.ts";
import { Scope } from "../../scope.ts";
import { missingDirectory } from "../../tasks/directory.ts";
import { VERSION } from "../../version.ts";
import { badInterpreter, missingProgram } from "../launch-errors.ts";
import type { Connection } from "../remote/host.ts";
import { Rpc } from "../remote/rpc.ts";
import { scanFailure } from "../trees/report.ts";
import { neovimAt } from "./address.ts";
import { PATIENCE_MS, Patience } from "./patience.ts";
import { BRIDGE_KEY, LOAD_BRIDGE } from "./sources.ts";

const CALL = "local key, request = ... package.loaded[key].call(request)";
// A change must begin this long before its caller could give up, or not at all.
const MARGIN_MS = 200;
const ANSWER_MS = 30_000;

const Reply = v.object({
  now: v.number(),
  state: v.picklist(["done", "failed", "accepted", "expired"]),
  value: v.optional(v.unknown()),
});
const Failure = v.object({
  code: v.picklist([...ERROR_CODES, "PROGRAM", "INTERPRETER", "DIRECTORY", "LOOK", "END", "BUG"]),
  message: v.string(),
  detail: v.optional(v.string(), ""),
});
const Unfit = v.object({ part: v.string(), message: v.string() });
const ApiInfo = v.tuple([v.number()]);

function toError(value: unknown, method: string): Error {
  const { code, message, detail } = v.parse(Failure, value);
  if (code === "PROGRAM") return missingProgram(message, detail);
  if (code === "INTERPRETER") return badInterpreter(message, detail);
  if (code === "DIRECTORY") return missingDirectory(message);
  if (code === "LOOK" || code === "END") return scanFailure(code === "END" ? "end" : "look", message);
  return code === "BUG"
    ? new Error(`${method} failed in Neovim: ${message}`)
    : new UserError(clip(message, 2000), code);
}

/** One connection with the bridge loaded at its other end. Every reply comes as a notification with a ticket. */
export class Bridge implements Connection {
  readonly #rpc: Rpc;
  readonly #patience: Patience;
  readonly #agent: string | undefined;
  readonly #tickets = new Map<number, (reply: v.InferOutput<typeof Reply> | Error) => void>();
  #channel = 0;
  #lastTicket = 0;
  /** The editor's clock minus ours. The delay of a reply makes it too low, which only makes deadlines stricter. */
  #skew = 0;

  private constructor(rpc: Rpc, agent: string | undefined) {
    this.#rpc = rpc;
    this.#patience = new Patience(rpc);
    this.#agent = agent;
  }

  /** `agent` marks the tasks that this connection starts; without it they are the user's. */
  static async open(address: string, agent: string | undefined, onClose: () => void): Promise<Bridge> {
    let bridge: Bridge | undefined;
    const rpc = await Rpc.open(neovimAt(address), {
      notification(method, [ticket, reply]) {
        if (bridge && method === "overseer_mcp") bridge.#tickets.get(Number(ticket))?.(v.parse(Reply, reply));
      },
      closed(error) {
        onClose();
        for (const settle of bridge ? bridge.#tickets.values() : []) settle(error);
      },
    });
    bridge = new Bridge(rpc, agent);
    try {
      await bridge.#load();
    } catch (error) {
      rpc.close();
      throw error;
    }
    return bridge;
  }

  call(method: string, args: object & { graceMs?: number }, signal?: AbortSignal): Promise<unknown> {
    const scope = new Scope(signal);
    const ticket = ++this.#lastTicket;
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      let stopWatching = (): void => {};
      const send = (): void => {
        this.#send({ method, args, ticket, deadline: Date.now() + this.#skew + PATIENCE_MS - MARGIN_MS }, reject);
        if (!signal) stopWatching = this.#patience.watch(scope, reject);
      };
      this.#tickets.set(ticket, (reply) => {
        if (reply instanceof Error) return reject(reply);
        this.#skew = reply.now - Date.now();
        this.#patience.heard();
        stopWatching();
        if (reply.state === "done") resolve(reply.value);
        else if (reply.state === "failed") reject(toError(reply.value, method));
        // It stood in a queue for too long and did not run, but the editor is answering again.
        else if (reply.state === "expired") send();
        else {
          const limitMs = ANSWER_MS + (args.graceMs ?? 0);
          const message = `Neovim began "${method}" but has not finished it in ${limitMs / 1000} s; it still may. Check the editor for a prompt.`;
          scope.after(limitMs, () => reject(new UserError(message, "TIMEOUT")));
        }
      });
      scope.signal.addEventListener("abort", () => {
        if (!signal?.aborted) return;
        this.#send({ method: "cancel", args: { ticket }, ticket: 0 }, reject);
        reject(signal.reason);
      });
      send();
    }).finally(() => {
      this.#tickets.delete(ticket);
      scope.close();
    });
  }

  close(): void {
    this.#rpc.close();
  }

  #send(call: object, onError: (error: unknown) => void): void {
    const request = { ...call, channel: this.#channel, agent: this.#agent };
    this.#rpc.request("nvim_exec_lua", [CALL, [BRIDGE_KEY, request]]).catch(onError);
  }

  async #load(): Promise<void> {
    [this.#channel] = v.parse(ApiInfo, await this.#patience.request("nvim_get_api_info", []));
    const [major, minor, patch] = VERSION.split(".").map((part) => Number.parseInt(part, 10));
    // The bridge reads `agent` here to tell whether a task's owner is still connected.
    const attributes = { agent: this.#agent ?? "" };
    this.#rpc.notify("nvim_set_client_info", ["overseer-mcp", { major, minor, patch }, "remote", {}, attributes]);
    const problem = await this.#patience.request("nvim_exec_lua", LOAD_BRIDGE);
    if (!v.is(Unfit, problem)) return;
    const message = clip(problem.message, 1000);
    throw problem.part === "bridge" ? new OtherVersion(message) : new EditorUnfit(message, problem.part);
  }
}
