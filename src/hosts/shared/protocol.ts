// What a client may ask of a supervisor, over msgpack-RPC. Each request has one argument.

import * as v from "valibot";
import { ERROR_CODES, UserError } from "../../errors.ts";
import { MAX_GRACE_MS } from "../../tasks/host.ts";
import { Allowance, Marks, TaskCheck } from "../../tasks/schemas.ts";

/** Raise it when a change would confuse another release. `hello` and `down` never change. */
export const PROTOCOL = 2;

const whole = v.pipe(v.number(), v.integer());
const id = whole;
const variables = v.record(v.string(), v.string());
const note = v.pipe(v.string(), v.maxLength(5000));
const bound = v.object({ offset: v.optional(whole), line: v.optional(whole) });

export const REQUESTS = {
  /** A visitor only looks, and does not keep an idle supervisor alive. */
  hello: v.object({ agent: v.optional(v.string()), visitor: v.optional(v.boolean()) }),
  /** Exits if nothing would be lost. */
  retire: v.object({}),
  down: v.object({}),
  list: v.object({}),
  get: v.object({ id }),
  last_id: v.object({}),
  next_list: v.object({ revision: whole }),
  read: v.object({ id, from: bound, to: bound }),
  next: v.object({ id, run: whole, from: bound, revision: whole }),
  start: v.object({
    cmd: v.array(v.string()),
    name: v.optional(v.string()),
    cwd: v.string(),
    check: v.optional(TaskCheck),
    inherited: variables,
    defaults: v.optional(variables),
    env: v.optional(variables),
    duplicate: v.picklist(["reuse", "start"]),
    lingering: v.optional(v.array(id)),
    dryRun: v.optional(v.boolean()),
    attached: v.optional(v.boolean()),
    terminal: v.optional(v.boolean()),
    umask: v.optional(whole),
    allowance: v.optional(Allowance),
  }),
  stop: v.object({
    id,
    reason: v.picklist(["stopped", "restarted", "disposed"]),
    graceMs: v.pipe(whole, v.minValue(0), v.maxValue(MAX_GRACE_MS)),
  }),
  rerun: v.object({ id, env: v.optional(variables), callers: v.optional(variables) }),
  send: v.object({ id, text: v.string(), enter: v.boolean() }),
  processes: v.object({ ids: v.array(id), details: v.boolean() }),
  mark: v.object({ id, marks: Marks }),
  remember: v.object({ name: note, add: v.array(note) }),
  holder: v.object({ port: whole }),
};

export type Method = keyof typeof REQUESTS;
export type Arguments<M extends Method> = v.InferOutput<(typeof REQUESTS)[M]>;

export type Greeting = v.InferOutput<typeof Greeting>;
export const Greeting = v.object({
  protocol: v.number(),
  version: v.string(),
  pid: v.number(),
  checkout: v.string(),
});

/** A caller's mistake travels as a result, so that it keeps its code. */
const Reply = v.object({
  value: v.optional(v.unknown()),
  refusal: v.optional(v.object({ code: v.picklist(ERROR_CODES), message: v.string() })),
});

/** The value of a reply. A refusal is thrown. */
export function valueIn(reply: unknown): unknown {
  const { value, refusal } = v.parse(Reply, reply);
  if (refusal) throw new UserError(refusal.message, refusal.code);
  return value;
}
