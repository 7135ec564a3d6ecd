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

// Gemini turns the two into entities, here too.
const BRACKETS = "In the text above, < and > stand for angle brackets.";

/** Cursor has no field for the user's line. */
function replyToCursor({ context, reason }: Said): object | undefined {
  if (reason) return { followup_message: reason };
  return context ? { additional_context: context } : undefined;
}

/** Undefined where there is nothing to say. Codex refuses a reply with a key that it does not know. */
export function replyTo({ name, client }: HookEvent, said: Said): object | undefined {
  if (client === "cursor") return replyToCursor(said);
  const { reason, line } = said;
  const isMangled = name === "AfterTool" && /[<>]/.test(said.context ?? "");
  const context = isMangled ? `${said.context}\n${BRACKETS}` : said.context;
  if (reason) return { decision: name === "AfterAgent" ? "deny" : "block", reason };
  if (!context) return line ? { systemMessage: line } : undefined;
  const isFlat =
    client === "copilot" || (/^(?:SessionStart|UserPromptSubmit)$/.test(name) && process.env.COPILOT_CLI !== undefined);
  const added = isFlat
    ? { additionalContext: context }
    : { hookSpecificOutput: { hookEventName: name, additionalContext: context } };
  return line ? { ...added, systemMessage: line } : added;
}

/** Goes with exit code 2 and the reason on stderr. Copilot shows its model neither, and Gemini goes by stdout alone. */
export function refusal({ name, client }: HookEvent, reason: string): object {
  if (client === "cursor") return { permission: "deny", agent_message: reason };
  if (name === "BeforeTool") return { decision: "deny", reason };
  return { permissionDecision: "deny", permissionDecisionReason: reason };
}
