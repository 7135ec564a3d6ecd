// What may be asked of a checker. Each build of the program has its own, so only `hello` and `down` never change.

import * as v from "valibot";
import { Check } from "../../project/checks.ts";

const variables = v.record(v.string(), v.string());
const maybeText = v.optional(v.string());

const asking = {
  /** Where the caller is. */
  cwd: v.string(),
  /** Full paths. */
  changed: v.array(v.string()),
  url: maybeText,
  timeoutMs: v.number(),
  /** The limit for checks, where that is another. */
  checksTimeoutMs: v.optional(v.number()),
  rerun: v.optional(v.boolean()),
  /** Outside git, the caller's own tasks count wherever they run. */
  own: v.array(v.number()),
  env: variables,
};

export const REQUESTS = {
  hello: v.object({}),
  down: v.object({}),
  check: v.object(asking),
  /** Turns checks on, and then answers as `check` does. */
  enable: v.object({
    ...asking,
    checks: v.array(
      v.object({
        check: v.object({ ...Check.entries, name: v.string(), cmd: v.array(v.string()) }),
        isSuggested: v.boolean(),
      }),
    ),
    /** The answer is about these checks alone. */
    only: v.optional(v.array(v.string())),
  }),
  /** How each check stands; with `look`, for the files as they are now. */
  states: v.object({ look: v.boolean() }),
  /** The event itself is in the hook's notes. */
  hook: v.object({
    kind: v.picklist(["start", "prompt", "after", "finish"]),
    at: v.number(),
    agent: v.string(),
    /** The client says that a hook has sent the agent back before. */
    isRepeat: v.boolean(),
    cwd: v.string(),
    deadline: v.number(),
    env: variables,
  }),
};

export type CheckRequest = v.InferOutput<typeof REQUESTS.check>;
export type EnableRequest = v.InferOutput<typeof REQUESTS.enable>;
export type HookRequest = v.InferOutput<typeof REQUESTS.hook>;

export type HookReply = v.InferOutput<typeof HookReply>;
export const HookReply = v.object({
  /** For the model, beside a tool's result or at the start. */
  context: maybeText,
  /** For the model, which is sent back with it. */
  reason: maybeText,
  /** For the user. */
  line: maybeText,
});

export const Greeting = v.object({ pid: v.number(), home: v.string() });
