// The hook's entry in each client's settings.

import { shellLine } from "../../output/shell.ts";
import opencodePlugin from "./opencode-plugin.mjs" with { type: "text" };

export interface HookSettings {
  file: string;
  /** JSON, or the text of a file in another format. `words` start the hook. */
  config(words: string[]): object | string;
}

/** The tools that an event is registered for. */
type Events = Record<string, string | undefined>;

const WAIT_SECONDS = 120;
/** Where a second hook can wake the agent, the finish need not wait for much. */
const WAIT_BEFORE_LATE_SECONDS = 30;
/** Several runs of an hour may be waiting for their turn. */
export const LATE_SECONDS = 4 * 3600;
const FINISH = /stop$|^AfterAgent$/i;

/** Does nothing where the program is missing. To Copilot and Gemini, a hook that fails refuses the agent's call. */
export function guarded(words: string[]): string {
  return shellLine([
    "sh",
    "-c",
    `command -v ${shellLine(words.slice(0, 1))} >/dev/null || exit 0; exec ${shellLine(words)}`,
  ]);
}

/** An event's command, and a timeout in seconds that the hook stays under. */
function handlerOf(event: string, words: string[], wait = WAIT_SECONDS): { command: string; timeout: number } {
  return FINISH.test(event)
    ? { command: guarded([...words, "--wait", String(wait)]), timeout: wait + 10 }
    : { command: guarded(words), timeout: 20 };
}

function byEvent(events: Events, entry: (event: string, matcher: string | undefined) => object): object {
  return Object.fromEntries(Object.entries(events).map(([event, matcher]) => [event, [entry(event, matcher)]]));
}

/** The form that Claude Code, Codex and Gemini CLI share. */
const grouped =
  (events: Events, unitsPerSecond = 1) =>
  (words: string[]) => ({
    hooks: byEvent(events, (event, matcher) => {
      const { command, timeout } = handlerOf(event, words);
      return { matcher, hooks: [{ type: "command", command, timeout: timeout * unitsPerSecond }] };
    }),
  });

/** Claude Code shows a waiting hook's message, and can wake an idle agent. */
const waking = (events: Events) => (words: string[]) => ({
  hooks: byEvent(events, (event, matcher) => {
    const statusMessage = FINISH.test(event) ? "Checking the edits" : undefined;
    const own = { type: "command", ...handlerOf(event, words, WAIT_BEFORE_LATE_SECONDS), statusMessage };
    const late = {
      ...{ type: "command", command: guarded([...words, "--late"]), timeout: LATE_SECONDS, asyncRewake: true },
      rewakeMessage: "A check that was still running at your finish did not pass.",
      rewakeSummary: "overseer-mcp: a check that ended after the finish did not pass",
    };
    return { matcher, hooks: event === "Stop" ? [own, late] : [own] };
  }),
});

const CALLS = "Bash|PowerShell|Monitor|mcp__.+";
const GEMINI_CALLS = "run_shell_command|mcp_.+";
// Copilot joins the names of a server and its tool with a hyphen.
const COPILOT_CALLS = "bash|powershell|.+-.+";
const CURSOR_CALLS = "Shell|MCP:.+";

export type HookedClient = "claude" | "codex" | "gemini" | "copilot" | "cursor" | "opencode";

export const HOOK_SETTINGS: Record<HookedClient, HookSettings> & Record<string, HookSettings | undefined> = {
  claude: {
    file: ".claude/settings.json",
    config: waking({
      SessionStart: undefined,
      UserPromptSubmit: undefined,
      PreToolUse: `^(${CALLS})$`,
      PostToolUse: `^(${CALLS}|Edit|Write|MultiEdit|NotebookEdit)$`,
      PostToolUseFailure: `^(${CALLS})$`,
      Stop: undefined,
      SubagentStop: undefined,
    }),
  },
  codex: {
    file: ".codex/hooks.json, and trust it in Codex's /hooks",
    config: grouped({
      SessionStart: undefined,
      UserPromptSubmit: undefined,
      PreToolUse: `^(${CALLS})$`,
      PostToolUse: `^(${CALLS}|apply_patch)$`,
      Stop: undefined,
      SubagentStop: undefined,
    }),
  },
  gemini: {
    file: ".gemini/settings.json",
    config: grouped(
      {
        SessionStart: undefined,
        BeforeAgent: undefined,
        BeforeTool: `^(${GEMINI_CALLS})$`,
        AfterTool: `^(${GEMINI_CALLS}|write_file|replace)$`,
        AfterAgent: undefined,
      },
      1000,
    ),
  },
  copilot: {
    file: ".github/hooks/overseer.json",
    config: (words) => ({
      version: 1,
      hooks: byEvent(
        {
          sessionStart: undefined,
          userPromptSubmitted: undefined,
          preToolUse: `^(${COPILOT_CALLS})$`,
          postToolUse: `^(${COPILOT_CALLS}|apply_patch|edit|create|str_replace_editor)$`,
          postToolUseFailure: `^(${COPILOT_CALLS})$`,
          agentStop: undefined,
          subagentStop: undefined,
        },
        (event, matcher) => {
          const { command, timeout } = handlerOf(event, words);
          return { type: "command", matcher, bash: command, timeoutSec: timeout };
        },
      ),
    }),
  },
  cursor: {
    file: ".cursor/hooks.json",
    config: (words) => ({
      version: 1,
      hooks: byEvent(
        {
          sessionStart: undefined,
          beforeSubmitPrompt: undefined,
          preToolUse: `^(${CURSOR_CALLS})$`,
          postToolUse: `^(${CURSOR_CALLS}|Write|Delete)$`,
          postToolUseFailure: `^(${CURSOR_CALLS})$`,
          // Only this event is documented to name the file.
          afterFileEdit: undefined,
          stop: undefined,
          subagentStop: undefined,
        },
        (event, matcher) => ({ matcher, ...handlerOf(event, words) }),
      ),
    }),
  },
  opencode: {
    file: ".opencode/plugins/overseer.js",
    config: (words) => opencodePlugin.replace(/^const HOOK = .*/m, () => `const HOOK = ${JSON.stringify(words)};`),
  },
};
