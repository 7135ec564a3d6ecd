// What the clients give a hook.

import * as v from "valibot";

// Parsing takes about 50 bytes for each.
const MAX_VALUES = 1_000_000;
/** Of an input that is too large, this much is read. */
const MAX_HEAD = 1_000_000;
const MAX_COMMAND = 100_000;
const MAX_FILES = 200;
const MAX_CALLS = 1000;
const MAX_PATH = 4096;
const MAX_DEPTH = 100;
const EDIT_TOOL = /edit|write|replace|patch|create|insert|^delete$/i;
const SHELL_TOOL =
  /^(?:bash|shell|powershell|monitor|run_shell_command|exec_command|write_stdin|write_bash|read_bash)$/i;
// Copilot joins the names of a server and its tool with a hyphen.
const MCP_TOOL = /^mcp[_:]|\w-\w/i;
const PATCH_FILE = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$/gm;

export type Kind = "start" | "prompt" | "before" | "after" | "finish";

const EVENTS: Record<Kind, string[]> = {
  start: ["SessionStart", "sessionStart"],
  prompt: ["UserPromptSubmit", "BeforeAgent", "userPromptSubmitted", "beforeSubmitPrompt"],
  before: ["PreToolUse", "BeforeTool", "preToolUse", "beforeShellExecution"],
  after: [
    "PostToolUse",
    "PostToolUseFailure",
    "PostToolBatch",
    "AfterTool",
    "postToolUse",
    "postToolUseFailure",
    "afterFileEdit",
  ],
  finish: ["Stop", "SubagentStop", "AfterAgent", "agentStop", "subagentStop", "stop"],
};
// Cursor passes on no reply to these.
const CURSORS_MUTE = ["postToolUseFailure", "afterFileEdit"];

const maybeText = v.fallback(v.optional(v.string()), undefined);
const maybeTexts = v.fallback(v.array(v.string()), []);
const anything = v.optional(v.unknown());
const Call = v.object({ tool_name: maybeText, tool_input: anything });
const Input = v.object({
  ...Call.entries,
  hook_event_name: maybeText,
  session_id: maybeText,
  agent_id: maybeText,
  cwd: maybeText,
  stop_hook_active: anything,
  tool_response: anything,
  tool_calls: v.fallback(
    v.pipe(
      v.array(v.unknown()),
      v.transform((calls) => calls.slice(-MAX_CALLS)),
      v.array(Call),
    ),
    [],
  ),
  // Only Codex has this.
  turn_id: maybeText,
  // Only Copilot has this, when a plugin's hook gets the others' form.
  tool_result: anything,
  // A subagent of Copilot's has a session of its own.
  parent_agent_id: maybeText,
  // Copilot's own form, which names no event.
  sessionId: maybeText,
  agentId: maybeText,
  parentAgentId: maybeText,
  toolName: maybeText,
  toolArgs: anything,
  toolResult: anything,
  error: anything,
  stopReason: maybeText,
  source: maybeText,
  prompt: maybeText,
  // Cursor's.
  conversation_id: maybeText,
  subagent_id: maybeText,
  workspace_roots: maybeTexts,
  modified_files: maybeTexts,
  file_path: maybeText,
  command: maybeText,
  status: maybeText,
  loop_count: anything,
});
const Arguments = v.object({
  file_path: maybeText,
  notebook_path: maybeText,
  path: maybeText,
  command: maybeText,
  input: maybeText,
  patch: maybeText,
  run_in_background: anything,
  is_background: anything,
  mode: maybeText,
});

/** A shell's result: Claude Code's, Gemini's and Copilot's. Codex gives the bare text. */
const Response = v.object({
  stdout: maybeText,
  stderr: maybeText,
  interrupted: anything,
  backgroundTaskId: anything,
  llmContent: maybeText,
  textResultForLlm: maybeText,
  text_result_for_llm: maybeText,
});

type Input = v.InferOutput<typeof Input>;
type Call = v.InferOutput<typeof Call>;

export interface HookEvent {
  kind: Kind;
  /** The client's own name for the event. */
  name: string;
  /** Where the input has a form that only one client sends. */
  client?: "codex" | "copilot" | "cursor";
  /** The client would drop a reply, so the event is only noted. */
  isMute: boolean;
  session: string;
  /** Absent but for a subagent. */
  agentId?: string;
  cwd?: string;
  /** Those that an edit tool has named. */
  files: string[];
  /** The tool is a shell or an MCP server's, which may write any file. */
  isCall: boolean;
  /** A shell's script. */
  command?: string;
  /** What that has printed, once it has ended. Only Claude Code says that it has exited with 0. */
  result?: { output: string; isSuccess: boolean };
  /** The client lets the call run on by itself. */
  isBackground: boolean;
  /** The call is meant to run on, and to pass its lines to the model. */
  isMonitor: boolean;
  /** A hook has sent the agent back before. */
  isRepeat: boolean;
}

const isTrue = (value: unknown): boolean => value === true || value === "true";

const canBePath = (file: string): boolean =>
  file.length <= MAX_PATH && file.split("/").length <= MAX_DEPTH && !file.includes("\0");

/** About how many values some JSON has. */
function countValues(json: string): number {
  let [count, inString] = [0, false];
  for (let at = 0; at < json.length; at++) {
    const character = json[at];
    if (character === '"') inString = !inString;
    else if (inString) at += Number(character === "\\");
    else count += Number(character === "," || character === "[" || character === "{");
  }
  return count;
}

function parse(text: string): unknown {
  if (text.length > MAX_VALUES && countValues(text) > MAX_VALUES) return undefined;
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function argumentsOf({ tool_input }: Call): Partial<v.InferOutput<typeof Arguments>> {
  const given = typeof tool_input === "string" ? (parse(tool_input) ?? { patch: tool_input }) : tool_input;
  const args = v.safeParse(Arguments, given);
  return args.success ? args.output : {};
}

function filesOf(call: Call): string[] {
  if (!EDIT_TOOL.test(call.tool_name ?? "")) return [];
  const { file_path, notebook_path, path, command, input, patch } = argumentsOf(call);
  const named = file_path ?? notebook_path ?? path;
  return named
    ? [named]
    : [...(patch ?? input ?? command ?? "").matchAll(PATCH_FILE)].map(([, file = ""]) => file.trim());
}

function resultOf({ tool_response, tool_result, toolResult }: Input, name: string): HookEvent["result"] {
  const given = tool_response ?? tool_result ?? toolResult;
  if (typeof given === "string") return { output: given, isSuccess: false };
  const { success, output } = v.safeParse(Response, given);
  if (!success || isTrue(output.interrupted) || output.backgroundTaskId || name.endsWith("Failure")) return undefined;
  if (output.stdout !== undefined)
    return { output: `${output.stdout}\n${output.stderr ?? ""}`, isSuccess: name === "PostToolUse" };
  const text = output.llmContent ?? output.textResultForLlm ?? output.text_result_for_llm;
  return text === undefined ? undefined : { output: text, isSuccess: false };
}

/** The event of an input in Copilot's own form. */
function impliedName(input: Input): string | undefined {
  const { toolResult, toolName, error, stopReason, source, prompt, sessionId, agentId = sessionId } = input;
  if (toolResult !== undefined) return "postToolUse";
  if (toolName !== undefined) return error === undefined ? "preToolUse" : "postToolUseFailure";
  if (stopReason !== undefined) return agentId === sessionId ? "agentStop" : "subagentStop";
  if (source !== undefined) return "sessionStart";
  return prompt === undefined ? undefined : "userPromptSubmitted";
}

function clientOf({ conversation_id, sessionId, tool_result, toolName, turn_id }: Input): HookEvent["client"] {
  if (turn_id !== undefined) return "codex";
  if (conversation_id !== undefined) return "cursor";
  return [sessionId, tool_result, toolName].some((field) => field !== undefined) ? "copilot" : undefined;
}

/** The event's own call. Two events of Cursor's have the arguments at the top. */
function callOf(input: Input, name: string): Call {
  if (name === "afterFileEdit") return { tool_name: "Edit", tool_input: { file_path: input.file_path } };
  if (name === "beforeShellExecution") return { tool_name: "Shell", tool_input: { command: input.command } };
  return { tool_name: input.tool_name ?? input.toolName, tool_input: input.tool_input ?? input.toolArgs };
}

/** Whether a finish is none at which the agent could be sent back. */
function isFalseFinish({ status = "completed", parent_agent_id, parentAgentId }: Input, name: string): boolean {
  // Copilot raises the parent's event for a subagent too, and ignores the reply. Its own event follows.
  return status !== "completed" || ((parent_agent_id ?? parentAgentId) !== undefined && !/^subagent/i.test(name));
}

/** Undefined for input that is not understood, or that calls for nothing. */
export function readEvent(text: string): HookEvent | undefined {
  const parsed = v.safeParse(Input, parse(text));
  if (!parsed.success) return undefined;
  const input = parsed.output;
  const name = input.hook_event_name ?? impliedName(input);
  if (name === undefined) return undefined;
  const kind = (Object.keys(EVENTS) as Kind[]).find((one) => EVENTS[one].includes(name));
  if (!kind || (kind === "finish" && isFalseFinish(input, name))) return undefined;

  const client = clientOf(input);
  const own = callOf(input, name);
  const calls = [own, ...input.tool_calls];
  const args = SHELL_TOOL.test(own.tool_name ?? "") ? argumentsOf(own) : {};
  // An edit tool that has failed has written nothing.
  const hasWritten = kind === "after" && !name.endsWith("Failure");
  const files = hasWritten ? calls.flatMap(filesOf) : input.modified_files;
  return {
    kind,
    name,
    client,
    isMute: client === "cursor" && CURSORS_MUTE.includes(name),
    session:
      input.parent_agent_id ??
      input.parentAgentId ??
      input.conversation_id ??
      input.session_id ??
      input.sessionId ??
      "",
    agentId: input.agent_id ?? input.agentId ?? input.subagent_id,
    cwd: input.cwd || input.workspace_roots[0],
    files: [...new Set(files)].filter(canBePath).slice(-MAX_FILES),
    isCall: calls.some(({ tool_name = "" }) => SHELL_TOOL.test(tool_name) || MCP_TOOL.test(tool_name)),
    command: (args.command?.length ?? 0) <= MAX_COMMAND ? args.command : undefined,
    result: kind === "after" && args.command !== undefined ? resultOf(input, name) : undefined,
    isBackground:
      own.tool_name === "Monitor" ||
      isTrue(args.run_in_background) ||
      isTrue(args.is_background) ||
      args.mode === "async",
    isMonitor: own.tool_name === "Monitor",
    isRepeat: isTrue(input.stop_hook_active) || Number(input.loop_count) > 0,
  };
}

/** Reads the start of an input that is too large. What has happened comes there, though the file's name may not. */
export async function readLargeEvent(text: string): Promise<HookEvent | undefined> {
  if (text.length <= MAX_HEAD) return undefined;
  const { parse: parseLeniently } = await import("#jsonc");
  const event = readEvent(JSON.stringify(parseLeniently(text.slice(0, MAX_HEAD)) ?? {}));
  return event && { ...event, isCall: event.isCall || event.files.length === 0, result: undefined };
}
