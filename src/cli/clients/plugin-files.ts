// The plugins' files. `install` writes them with the program's path, and `npm run docs` into the repository with its name.

import { shellLine } from "../../output/shell.ts";
import { DESCRIPTION, VERSION } from "../../version.ts";
import { CODEX_VARIABLES } from "./codex-variables.ts";
import { guarded, HOOK_SETTINGS, type HookedClient } from "./hook-settings.ts";

/** The content of each file, by its path in a folder. */
export type Files = Record<string, string>;

export const PLUGIN = "overseer";
export const MARKETPLACE = "overseer-mcp";
const HOSTS = ["--host", "nvim,shared"];
const ABOUT = { name: PLUGIN, version: VERSION, description: DESCRIPTION };
const AUTHOR = { name: "overseer-mcp" };
const MISSING =
  "overseer-mcp is missing. To install it, run npm start in a clone of its repository, and then dist/overseer-mcp install.";

const hooksOf = (client: HookedClient, program: string): object | string =>
  HOOK_SETTINGS[client].config([program, "hook", ...HOSTS]);

function serverOf(program: string): object {
  const check = `command -v ${shellLine([program])} >/dev/null || { echo "${MISSING}" >&2; exit 127; }`;
  return { command: "sh", args: ["-c", `${check}; exec ${shellLine([program, "overseer", ...HOSTS])}`] };
}

const asJson = (files: Record<string, unknown>): Files =>
  Object.fromEntries(Object.entries(files).map(([path, value]) => [path, `${JSON.stringify(value, null, 2)}\n`]));

/** One marketplace for three clients. Codex and Copilot prefer a manifest of their own, which names their own hooks. */
export function pluginFiles(program: string): Files {
  const server = serverOf(program);
  return asJson({
    ".claude-plugin/marketplace.json": {
      name: MARKETPLACE,
      description: DESCRIPTION,
      owner: AUTHOR,
      plugins: [{ name: PLUGIN, source: "./" }],
    },
    ".claude-plugin/plugin.json": { ...ABOUT, author: AUTHOR },
    ".mcp.json": { mcpServers: { overseer: { ...server, cwd: "." } } },
    "hooks/hooks.json": hooksOf("claude", program),
    "monitors/monitors.json": [
      {
        name: "crashes",
        command: guarded([program, "monitor", ...HOSTS]),
        description: "Crashes of the tasks that overseer_run started",
      },
    ],
    ".codex-plugin/plugin.json": {
      ...ABOUT,
      author: AUTHOR,
      hooks: "./hooks/codex.json",
      mcpServers: { overseer: { ...server, env_vars: CODEX_VARIABLES, tool_timeout_sec: 130 } },
    },
    "hooks/codex.json": hooksOf("codex", program),
    ".plugin/plugin.json": { ...ABOUT, author: AUTHOR, hooks: "./hooks/copilot.json" },
    "hooks/copilot.json": hooksOf("copilot", program),
  });
}

export function geminiFiles(program: string): Files {
  // biome-ignore lint/suspicious/noTemplateCurlyInString: the client expands it.
  const server = { ...serverOf(program), cwd: "${workspacePath}", env: { NVIM: "$NVIM" } };
  return asJson({
    "gemini-extension.json": { ...ABOUT, mcpServers: { overseer: server } },
    "hooks/hooks.json": hooksOf("gemini", program),
  });
}

/** One module, which adds the server too. */
export function opencodeFile(program: string): string {
  const server = JSON.stringify([program, "overseer", ...HOSTS]);
  return String(hooksOf("opencode", program)).replace(/^const SERVER = .*/m, () => `const SERVER = ${server};`);
}
