// Seeded fuzzing of a hook's input: the parsers in this process, and a share of the inputs through the binary.

import assert from "node:assert/strict";
import fc from "fast-check";
import { readEvent } from "../src/hook/input.ts";
import { endlessCommand, fileNamesIn, runsInBackground } from "../src/shell/script.ts";
import { cli, git } from "../tests/support/system.ts";
import { addCheck, PASSES } from "./checkout.ts";
import { cpuTimed, figure } from "./measure.ts";
import { seeded, stage } from "./stage.ts";

const INPUTS = 5000;
const EVERY = 25;
const MAX_PARSE_MS = 2000;
const BLOCK = 2;

const EVENTS = [
  ...["SessionStart", "UserPromptSubmit", "PreToolUse", "PreToolUse", "PostToolUse", "PostToolUseFailure"],
  ...["PostToolBatch", "BeforeTool", "AfterTool", "Stop", "SubagentStop", "AfterAgent"],
];
const PIECES = [
  ...[
    "npm run dev",
    "tsc --watch",
    "npx ",
    "env ",
    "a=b ",
    "-",
    "if ",
    "<<E\n",
    "$(",
    "${",
    "$((",
    "[[ ",
    "{ ",
    "nohup ",
  ],
  ...["*** Update File: ", "*** Move to: ", "a.c", "../", "\r\n", "\ud800", "😀", ..."\0\n \\'\"`()|&;<>#*/"],
];
const piece = fc.array(fc.constantFrom(...PIECES), { maxLength: 4 }).map((parts) => parts.join(""));
const text = fc
  .tuple(piece, piece, fc.constantFrom(1, 1, 1, 30, 5000), piece)
  .map(([head, repeated, times, tail]) => head + repeated.repeat(times) + tail);

/** Mostly what belongs there, and sometimes anything. */
const mostly = <T>(right: fc.Arbitrary<T>) => fc.oneof({ arbitrary: right, weight: 6 }, fc.jsonValue({ maxDepth: 2 }));
const some = (fields: Record<string, fc.Arbitrary<unknown>>) => fc.record(fields, { requiredKeys: [] });

function inputs(dir: string): string[] {
  const tool = mostly(fc.constantFrom("Bash", "Bash", "Write", "apply_patch", "edit", "mcp__a__b"));
  const args = some({
    file_path: mostly(fc.oneof(text, fc.constant("a.c"))),
    command: mostly(text),
    patch: text,
    run_in_background: mostly(fc.boolean()),
  });
  const call = { tool_name: tool, tool_input: mostly(fc.oneof(args, args, args.map(JSON.stringify), text)) };
  const claude = fc.record({
    ...call,
    hook_event_name: mostly(fc.constantFrom(...EVENTS)),
    session_id: mostly(text),
    agent_id: mostly(fc.option(piece, { nil: undefined, freq: 2 })),
    stop_hook_active: mostly(fc.boolean()),
    cwd: mostly(fc.constant(dir)),
    tool_calls: mostly(fc.array(some(call), { maxLength: 2 })),
  });
  const copilot = some({
    toolName: tool,
    toolArgs: call.tool_input,
    toolResult: mostly(piece),
    stopReason: piece,
    sessionId: piece,
    source: piece,
    prompt: text,
    error: mostly(piece),
  });
  const whole = mostly(fc.oneof(claude, claude, claude, copilot)).map((value) => JSON.stringify(value));
  const cut = fc.tuple(whole, fc.nat(300)).map(([json, end]) => json.slice(0, end));
  const deep = fc.nat(100_000).map((depth) => `{"tool_input":${"[".repeat(depth)}${"]".repeat(depth)}}`);
  return seeded(fc.oneof({ arbitrary: whole, weight: 20 }, cut, deep, text), INPUTS, 37);
}

/** Whether the hook should block it. The shell's parser may run out of stack, and then the command passes. */
function blocks(input: string): boolean {
  const event = readEvent(input);
  const command = event?.command ?? "";
  runsInBackground(command);
  fileNamesIn(command);
  try {
    return event?.kind === "before" && endlessCommand(command) !== undefined;
  } catch (error) {
    if (error instanceof RangeError) return false;
    throw error;
  }
}

export async function fuzzHook(): Promise<string> {
  const { dir, agent } = await stage("shared", { "a.c": "" });
  git(dir, "init");
  await addCheck(dir, "lint", "edit", PASSES);
  const s = await agent();
  await s.sh("echo 'a.c:1:1: error: no'; cat", { wait_for: "error" });
  let slowest = 0;
  for (const [index, input] of inputs(dir).entries()) {
    const story = `input ${index}: ${input.slice(0, 500)}`;
    const { ms, result: isBlocked } = cpuTimed(() => blocks(input));
    assert(ms < MAX_PARSE_MS, `${figure(ms, "ms")} for ${story}`);
    slowest = Math.max(slowest, ms);
    if (index % EVERY > 0) continue;
    const { code, stdout, stderr } = await cli(["hook", "--host", "shared"], { cwd: dir, input });
    if (isBlocked) assert.deepEqual([code, /"deny"/.test(stdout)], [BLOCK, true], story);
    else assert.deepEqual([code, stderr, typeof JSON.parse(stdout || "{}")], [0, "", "object"], story);
    assert(stdout.length + stderr.length < 5000, story);
  }
  assert.equal((await s.tail()).status, "RUNNING");
  return `${INPUTS} inputs were parsed, the slowest in ${figure(slowest, "ms")}; the binary got ${INPUTS / EVERY} of them, and exited with 0 unless it blocked a command`;
}
