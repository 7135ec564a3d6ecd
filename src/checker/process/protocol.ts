// What may be asked of a checker. Each build of the program has its own, so only `hello` and `down` never change.

import * as v from "valibot";

const variables = v.record(v.string(), v.string());
const maybeText = v.optional(v.string());

export const REQUESTS = {
  hello: v.object({}),
  down: v.object({}),
  check: v.object({
    /** Where the caller is. */
    cwd: v.string(),
    /** Full paths. */
    changed: v.array(v.string()),
    url: maybeText,
    timeoutMs: v.number(),
    /** Outside git, the caller's own tasks count wherever they run. */
    own: v.array(v.number()),
  }),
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
