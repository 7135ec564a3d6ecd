// Calls the hook as Claude Code does.

import { join } from "node:path";
import { cli, type Env, start, write } from "./system.ts";

export const SILENT = { code: 0, stdout: "", stderr: "" };

interface Place {
  dir: string;
  editor?: { address: string };
}

/** Any other field goes into each event. */
type Options = { flags?: string[]; env?: Env } & Record<string, unknown>;
type Run = { stdout: string };

export function agent(s: Place, session_id = "one", { flags = [], env = {}, ...fields }: Options = {}) {
  const fire = (input: object) =>
    cli(["hook", "--host", "nvim,shared", ...flags], {
      input: JSON.stringify({ session_id, cwd: s.dir, ...fields, ...input }),
      env: { NVIM: s.editor?.address, ...env },
    });
  const after = (file: string) =>
    fire({ hook_event_name: "PostToolUse", tool_name: "Write", tool_input: { file_path: join(s.dir, file) } });
  const call = (hook_event_name: string, command: string, more = {}) =>
    fire({ hook_event_name, tool_name: "Bash", tool_input: { command, ...more } });
  return {
    fire,
    after,
    call,
    prompt: () => fire({ hook_event_name: "UserPromptSubmit", prompt: "go on" }),
    finish: (more = {}) => fire({ hook_event_name: fields.agent_id ? "SubagentStop" : "Stop", ...more }),
    edit(file: string, text: string) {
      write(s.dir, { [file]: text });
      return after(file);
    },
    /** Runs a command between its two events. */
    async shell(command: string) {
      await call("PreToolUse", command);
      const { code } = await start(["sh", "-c", command], { cwd: s.dir }).done;
      return call(code === 0 ? "PostToolUse" : "PostToolUseFailure", command);
    },
  };
}

const reply = ({ stdout }: Run) => (stdout ? JSON.parse(stdout) : {});

/** What the model is told after a tool. */
export const context = (run: Run) => reply(run).hookSpecificOutput?.additionalContext ?? `nothing: ${run.stdout}`;
/** What it is sent back with. */
export const reason = (run: Run) => reply(run).reason ?? `not sent back: ${run.stdout}`;
/** What the user is told. */
export const line = (run: Run) => reply(run).systemMessage ?? `no line: ${run.stdout}`;
