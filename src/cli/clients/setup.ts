import { UserError } from "../../errors.ts";
import { CODEX_DAEMON } from "../../hosts/nvim/address.ts";
import { quote } from "../../output/budget.ts";
import { shellLine } from "../../output/shell.ts";
import { EXIT, print } from "../terminal.ts";
import { CODEX_VARIABLES } from "./codex-variables.ts";
import { HOOK_SETTINGS } from "./hook-settings.ts";
import { ownCommand } from "./own-command.ts";

interface Server {
  command: string;
  args: string[];
}

interface Client {
  file: string;
  /** JSON, or the text of a file in another format. */
  config(server: Server): object | string;
  /** The start of a shell command that writes the same entry. */
  adder?: string;
  /** Where the client reads a project's instructions. */
  rulesFile: string;
  note?: string;
}

const standard =
  (extra: object = {}) =>
  (server: Server) => ({ mcpServers: { overseer: { ...server, ...extra } } });

const CLIENTS: Record<string, Client> = {
  claude: {
    file: ".mcp.json",
    config: standard(),
    adder: "claude mcp add overseer --",
    rulesFile: "CLAUDE.md",
    note: "Claude Code starts a server from .mcp.json only after you approve it.",
  },
  codex: {
    file: "~/.codex/config.toml",
    config: ({ command, args }) =>
      [
        "[mcp_servers.overseer]",
        `command = ${JSON.stringify(command)}`,
        `args = ${JSON.stringify(args)}`,
        `env_vars = ${JSON.stringify(CODEX_VARIABLES)}`,
        "tool_timeout_sec = 130",
      ].join("\n"),
    rulesFile: "AGENTS.md",
    note: `Edit the file by hand: \`codex mcp add\` cannot set env_vars. Codex gives the server and its tasks no other variable of yours but a few such as HOME and PATH, so add the names that your project needs.\n${CODEX_DAEMON} Otherwise a Codex in a second Neovim reaches the first one's editor, or a dead socket.`,
  },
  gemini: {
    file: ".gemini/settings.json",
    config: standard(),
    rulesFile: "GEMINI.md",
    note: "Gemini CLI starts servers only in a folder that you have marked as trusted.",
  },
  copilot: {
    file: "~/.copilot/mcp-config.json",
    // biome-ignore lint/suspicious/noTemplateCurlyInString: the client expands it.
    config: standard({ type: "local", tools: ["*"], env: { NVIM: "${NVIM}" } }),
    rulesFile: "AGENTS.md",
    note: "Copilot reads the server's own instructions only with --allow-all-mcp-server-instructions.",
  },
  opencode: {
    file: "opencode.json",
    config: ({ command, args }) => ({ mcp: { overseer: { type: "local", command: [command, ...args] } } }),
    rulesFile: "AGENTS.md",
  },
  // biome-ignore lint/suspicious/noTemplateCurlyInString: the client expands it.
  cursor: { file: ".cursor/mcp.json", config: standard({ env: { NVIM: "${env:NVIM}" } }), rulesFile: "AGENTS.md" },
  antigravity: { file: "~/.gemini/config/mcp_config.json", config: standard(), rulesFile: "GEMINI.md" },
};

export const CLIENT_NAMES: string[] = Object.keys(CLIENTS);

const RULES = [
  "Start dev servers and watchers with overseer_run, not in the shell. Look at overseer_list_templates first.",
  "Wait with wait_for or wait_port instead of sleeping. After an edit, call overseer_check with changed.",
  "Stop only the tasks that you started.",
].join("\n");

const show = (config: object | string): string =>
  typeof config === "string" ? config : JSON.stringify(config, null, 2);

export async function setupCommand(given: string, flags: { host?: string; json?: boolean }): Promise<number> {
  const name = given.trim().toLowerCase();
  const client = CLIENT_NAMES.includes(name) ? CLIENTS[name] : undefined;
  if (!client) throw new UserError(`There is no client ${quote(given)}. The clients are ${CLIENT_NAMES.join(", ")}.`);
  const own = ownCommand();
  const hostFlags = flags.host ? ["--host", flags.host] : [];
  const words = [...own, "overseer", ...hostFlags];
  const [command = "", ...args] = words;
  const { file, adder, rulesFile, note } = client;
  const hooks = HOOK_SETTINGS[name];
  const config = client.config({ command, args });
  const add = adder && `${adder} ${shellLine(words)}`;
  const hook = hooks?.config([...own, "hook", ...hostFlags]);
  const sections = [
    `Add this to ${file}:\n\n${show(config)}`,
    add && `Or run:\n\n${add}`,
    note,
    `Add this to ${rulesFile}:\n\n${RULES}`,
    hook &&
      `So that the agent hears of errors after its edits without asking, add this to ${hooks?.file}:\n\n${typeof hook === "string" ? hook.trimEnd() : JSON.stringify(hook)}`,
    (flags.host ?? "nvim") === "nvim" &&
      `Start ${name} from a terminal buffer in Neovim, and check there with: ${shellLine([...own, "doctor"])}\nTo have the tools outside Neovim too, run this again with --host nvim,shared.`,
  ];
  const json = { client: name, file, config, command: add, note, rulesFile, rules: RULES, hook };
  await print([flags.json ? JSON.stringify(json) : sections.filter(Boolean).join("\n\n")]);
  return EXIT.ok;
}
