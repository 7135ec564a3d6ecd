// What the hook asks of the checker, and what comes back.

import * as v from "valibot";
import { Variables } from "../checker/request.ts";
import { ShellResult } from "../checks/own-run.ts";

const maybeText = v.optional(v.string());

/** The event itself is in the event log. */
export type HookRequest = v.InferOutput<typeof HookRequest>;
export const HookRequest = v.object({
  kind: v.picklist(["start", "prompt", "after", "finish", "late"]),
  at: v.number(),
  agent: v.string(),
  /** The client says that a hook has sent the agent back before. */
  isRepeat: v.boolean(),
  cwd: v.string(),
  deadline: v.number(),
  /** After a shell command that a check might run too. */
  result: v.optional(ShellResult),
  env: Variables,
});

export type HookReply = v.InferOutput<typeof HookReply>;
export const HookReply = v.object({
  /** For the model, beside a tool's result or at the start. */
  context: maybeText,
  /** For the model, which is sent back with it. */
  reason: maybeText,
  /** For the user. */
  line: maybeText,
});
