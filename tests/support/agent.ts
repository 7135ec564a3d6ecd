// Calls the hook as Claude Code does.

import { join } from "node:path";
import { cli, write } from "./system.ts";

export const SILENT = { code: 0, stdout: "", stderr: "" };

export function agent(s, session_id = "one") {
  const fire = (input) =>
    cli(["hook", "--host", "nvim,shared"], {
      input: JSON.stringify({ session_id, cwd: s.dir, ...input }),
      env: { NVIM: s.editor?.address },
    });
  const after = (file) =>
    fire({ hook_event_name: "PostToolUse", tool_name: "Write", tool_input: { file_path: join(s.dir, file) } });
  return {
    after,
    finish: (more = {}) => fire({ hook_event_name: "Stop", ...more }),
    edit(file, text) {
      write(s.dir, { [file]: text });
      return after(file);
    },
  };
}

export const context = ({ stdout }) => JSON.parse(stdout).hookSpecificOutput.additionalContext;
