// What each client takes as a hook's reply.

import process from "node:process";
import type { HookEvent } from "./input.ts";

export interface Said {
  /** For the model, beside a tool's result or at the start. */
  context?: string;
  /** For the model, which is sent back with it. */
  reason?: string;
  /** For the user. */
  line?: string;
}

/** Undefined where there is nothing to say. Codex refuses a reply with a key that it does not know. */
export function replyTo({ name, isCopilots }: HookEvent, { context, reason, line }: Said): object | undefined {
  if (reason) return { decision: name === "AfterAgent" ? "deny" : "block", reason };
  if (!context) return line ? { systemMessage: line } : undefined;
  const isFlat = isCopilots || (name === "SessionStart" && process.env.COPILOT_CLI !== undefined);
  const added = isFlat
    ? { additionalContext: context }
    : { hookSpecificOutput: { hookEventName: name, additionalContext: context } };
  return line ? { ...added, systemMessage: line } : added;
}

/** Goes with exit code 2 and the reason on stderr. Copilot shows its model neither, and Gemini goes by stdout alone. */
export function refusal({ name }: HookEvent, reason: string): object {
  if (name === "BeforeTool") return { decision: "deny", reason };
  return { permissionDecision: "deny", permissionDecisionReason: reason };
}
