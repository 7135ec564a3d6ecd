// A project with nothing running, one command, a bad edit, and what the agent and the user are told.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { BINARY } from "../toolbox.ts";
import { expect, type Stage } from "./stage.ts";

interface Reply {
  hookSpecificOutput?: { additionalContext: string };
  reason?: string;
  systemMessage?: string;
}

export async function showChecks({ dir, env, cleanups, edit }: Stage): Promise<void> {
  const run = (command: string[], input = ""): string => {
    const options = { cwd: dir, env: { ...process.env, ...env, NVIM: "" }, stdin: Buffer.from(input) };
    const { success, stdout, stderr } = Bun.spawnSync(command, options);
    if (!success) throw new Error(`${command.join(" ")} failed: ${stderr}`);
    return stdout.toString();
  };
  /** Calls the hook as Claude Code does. */
  const hook = (hook_event_name: string, more = {}): Reply =>
    JSON.parse(
      run([BINARY, "hook", "--wait", "60"], JSON.stringify({ hook_event_name, session_id: "demo", ...more })) || "{}",
    );
  const agentEdits = (from: string, to: string): string => {
    edit(from, to);
    const { hookSpecificOutput } = hook("PostToolUse", { tool_name: "Edit", tool_input: { file_path: "src/main.ts" } });
    return hookSpecificOutput?.additionalContext ?? "";
  };

  writeFileSync(join(dir, ".gitignore"), "node_modules\n");
  run(["git", "init"]);
  cleanups.unshift(() => run([BINARY, "down"]));
  console.log(`$ overseer-mcp checks on\n${run([BINARY, "checks", "on"]).trimEnd()}`);

  const told = agentEdits("= 3", '= "three"');
  if (told) console.log(`The agent gets this with the edit's result:\n${told}`);
  const { reason = "" } = hook("Stop");
  console.log(`\nIt tries to finish all the same, and gets:\n${reason}`);
  expect(reason.includes("src/main.ts:1:"), "It was sent back, with the place of its error.");

  expect(agentEdits('= "three"', "= 4") === "", "A good edit costs no token.");
  const { systemMessage = "" } = hook("Stop", { stop_hook_active: true });
  console.log(`\nIt finishes, and the user gets:\n${systemMessage}`);
  expect(systemMessage.includes("passes"), "The finish was checked.");
}
