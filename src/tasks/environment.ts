import process from "node:process";
import { UserError } from "../errors.ts";
import { clip, listSome } from "../output/budget.ts";
import { directory } from "./directory.ts";
import type { TaskHost } from "./host.ts";

export type Environment = Record<string, string>;

const anyOf = (...names: string[]): RegExp => new RegExp(`^(?:${names.join("|")})$`);

const TERMINAL = anyOf(
  "TERM_PROGRAM|TERM_PROGRAM_VERSION|TERM_SESSION_ID|COLORTERM|COLUMNS|LINES|GPG_TTY|SSH_TTY|WINDOWID",
  "TMUX|TMUX_PANE|STY|VTE_VERSION|(?:KITTY|WEZTERM|ITERM|GHOSTTY|ALACRITTY|ZELLIJ)_\\w+",
  "PWD|OLDPWD|SHLVL|_",
);
// What npx and bunx set. Some of it would steer a task's own npm to the wrong project.
const LAUNCHER = anyOf(
  "INIT_CWD|COLOR|npm_(?:command|execpath|node_execpath|lifecycle_\\w+|package_\\w+)",
  "npm_config_(?:call|global_prefix|local_prefix|node_gyp|npm_version|package|prefix|user_agent|yes)",
);
// Tools that see one of these put their server in the background, or change what they print.
const AGENT = anyOf(
  "AGENT|AI_AGENT|CLAUDECODE|CLAUDE_CODE|CLAUDE_CODE_ENTRYPOINT|CODEX_(?:CI|SANDBOX|THREAD_ID)|GEMINI_CLI|QWEN_CODE",
  "CURSOR_(?:AGENT|TRACE_ID)|OPENCODE|OPENCODE_(?:APP_INFO|BIN_PATH|CLIENT|MODES|SERVER)|COPILOT_CLI|CRUSH",
  "ANTIGRAVITY_(?:AGENT|PROJECT_ID)|AUGMENT_AGENT|AMP_CURRENT_THREAD_ID|PI_CODING_AGENT",
);
// A task on a pipe keeps the caller's TERM, as `clear` fails without one. Only Neovim always sets its own.
const LEFT_OUT: Record<TaskHost["kind"], RegExp[]> = {
  nvim: [TERMINAL, AGENT, anyOf("NVIM|OVERSEER_MCP_TASK|TERM|TERMINFO")],
  shared: [TERMINAL, AGENT, anyOf("NVIM|OVERSEER_MCP_TASK")],
  local: [TERMINAL],
};

export const WATCH_DEFAULTS: Environment = { PYTHONUNBUFFERED: "1" };
/** Nobody is there to page or to steer a full-screen display. */
export const AGENT_DEFAULTS: Environment = {
  ...WATCH_DEFAULTS,
  PAGER: "cat",
  GIT_PAGER: "cat",
  TURBO_UI: "false",
  NX_TUI: "false",
};

/** Whether this process runs in an agent's shell. */
export const isInAgentsShell = (): boolean => Object.keys(process.env).some((name) => AGENT.test(name));

/** Vite prints the browser's errors when it sees an agent. No other tool is told: vitest would stop watching. */
export async function viteDefaults(cmd: string[], cwd: string | undefined): Promise<Environment> {
  try {
    const { servesVite } = await import("../project/vite.ts");
    return servesVite(cmd, directory(cwd)) ? { AI_AGENT: process.env.AI_AGENT || "overseer-mcp" } : {};
  } catch (error) {
    // The host says what is wrong with the directory, which may be on another machine.
    if (error instanceof UserError) return {};
    throw error;
  }
}

/** What of a caller's environment a task on the host gets. */
export function callersEnvironment(
  { kind }: Pick<TaskHost, "kind">,
  env: Record<string, string | undefined> = process.env,
): Environment {
  const launched = env.npm_command !== undefined;
  const unwanted = [...LEFT_OUT[kind], ...(launched ? [LAUNCHER] : [])];
  // With no SHLVL, `bash -c` takes a socket on its stdin, or SSH_CLIENT, for a remote login, and reads ~/.bashrc.
  const kept: Environment = { SHLVL: "1" };
  for (const [name, value] of Object.entries(env)) {
    if (value !== undefined && !unwanted.some((pattern) => pattern.test(name))) kept[name] = value;
  }
  return kept;
}

/** An environment without the names that have no value. */
export function variablesOf(env: Record<string, string | undefined>): Environment {
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value === undefined ? [] : [[name, value]])),
  );
}

// These differ between any two shells or agents, and say nothing of how a project runs.
const SESSION = /SESSION|^(?:CLAUDE|CODEX|GEMINI|COPILOT|CURSOR|OPENCODE|VSCODE|SSH)_|_PID$|^TERM$/;

/** For a restart, which keeps the environment of the first start. It names variables, and never shows a value. */
export function keptEnvironmentNote(differs: string[] = []): string | undefined {
  const names = differs.filter((name) => !SESSION.test(name)).sort();
  if (names.length === 0) return undefined;
  const pathFirst = [...new Set(names.includes("PATH") ? ["PATH", ...names] : names)].map((name) => clip(name, 50));
  return `It keeps the environment of its first start, and yours differs in ${listSome(pathFirst, 5)}. To use yours, stop it and run it anew`;
}
