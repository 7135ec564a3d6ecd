// What the clients give a hook, and what each takes as its reply.

import * as v from "valibot";

// Parsing takes about 50 bytes for each.
const MAX_BRACKETS = 1_000_000;
const MAX_COMMAND = 100_000;
const MAX_FILES = 200;
const MAX_PATH = 4096;
const MAX_DEPTH = 100;
const EDITS = /edit|write|replace|patch|create|insert/i;
const PATCH_FILE = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$/gm;

const maybeText = v.fallback(v.optional(v.string()), undefined);
const Call = v.object({ tool_name: maybeText, tool_input: v.optional(v.unknown()) });
const Input = v.object({
  ...Call.entries,
  hook_event_name: maybeText,
  session_id: maybeText,
  cwd: maybeText,
  stop_hook_active: v.optional(v.unknown()),
  tool_calls: v.fallback(v.array(Call), []),
  // Only Copilot has this, when a plugin's hook gets the others' form.
  tool_result: v.optional(v.unknown()),
  // Copilot's own form, which names no event.
  sessionId: maybeText,
  toolName: maybeText,
  toolArgs: v.optional(v.unknown()),
  toolResult: v.optional(v.unknown()),
  stopReason: maybeText,
});
const Arguments = v.object({
  file_path: maybeText,
  notebook_path: maybeText,
  path: maybeText,
  command: maybeText,
  input: maybeText,
  patch: maybeText,
});

export type HookEvent =
  | { kind: "command"; command: string }
  | { kind: "edit" | "finish"; session: string; cwd: string | undefined; files: string[]; reply(text: string): object };

const canBePath = (file: string): boolean =>
  file.length <= MAX_PATH && file.split("/").length <= MAX_DEPTH && !file.includes("\0");

function parse(text: string): unknown {
  if (text.split(/[[{]/, MAX_BRACKETS + 2).length > MAX_BRACKETS + 1) return undefined;
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function filesOf({ tool_name = "", tool_input }: v.InferOutput<typeof Call>): string[] {
  if (!EDITS.test(tool_name)) return [];
  const given = typeof tool_input === "string" ? (parse(tool_input) ?? { patch: tool_input }) : tool_input;
  const args = v.safeParse(Arguments, given);
  if (!args.success) return [];
  const { file_path, notebook_path, path, command, input, patch } = args.output;
  const named = file_path ?? notebook_path ?? path;
  return named
    ? [named]
    : [...(patch ?? input ?? command ?? "").matchAll(PATCH_FILE)].map(([, file = ""]) => file.trim());
}

/** Undefined for input that is not understood, or that calls for nothing. */
export function readEvent(text: string): HookEvent | undefined {
  const parsed = v.safeParse(Input, parse(text));
  if (!parsed.success) return undefined;
  const input = parsed.output;
  const copilots =
    input.toolResult !== undefined ? "postToolUse" : input.stopReason !== undefined ? "agentStop" : undefined;
  const event = input.hook_event_name ?? copilots ?? "PreToolUse";
  const agent = { session: (input.session_id ?? input.sessionId ?? "").slice(0, 200), cwd: input.cwd };
  if (event === "PreToolUse") {
    const call = v.safeParse(Arguments, input.tool_input);
    const command = call.success && (input.tool_name ?? "Bash") === "Bash" ? call.output.command : undefined;
    return command !== undefined && command.length <= MAX_COMMAND ? { kind: "command", command } : undefined;
  }
  if (["Stop", "agentStop", "AfterAgent"].includes(event)) {
    const decision = event === "AfterAgent" ? "deny" : "block";
    const isRepeat = input.stop_hook_active === true || input.stop_hook_active === "true";
    return isRepeat ? undefined : { kind: "finish", ...agent, files: [], reply: (reason) => ({ decision, reason }) };
  }
  if (!["PostToolUse", "PostToolBatch", "AfterTool", "postToolUse"].includes(event)) return undefined;
  const calls = [input, { tool_name: input.toolName, tool_input: input.toolArgs }, ...input.tool_calls];
  const files = [...new Set(calls.flatMap(filesOf))].filter(canBePath).slice(-MAX_FILES);
  const reply = (additionalContext: string): object =>
    event === "postToolUse" || input.tool_result !== undefined
      ? { additionalContext }
      : { hookSpecificOutput: { hookEventName: event, additionalContext } };
  return { kind: "edit", ...agent, files, reply };
}
