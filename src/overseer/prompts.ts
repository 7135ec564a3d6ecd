import process from "node:process";
import { explain, UserError } from "../errors.ts";
import type { Prompt } from "../mcp/definitions.ts";
import { clip } from "../output/budget.ts";
import { readDeclared } from "../tasks/declared.ts";
import type { Provider, TaskHost } from "../tasks/host.ts";

const MAX_PROVIDERS = 100;
const MAX_COMMAND = 10_000;
const DECLARED =
  "This server runs without Neovim, so its templates are the project's package scripts, deno tasks, make targets, just recipes and Procfile lines.";

/** A Lua string literal. Backticks are escaped too, so that no text can end the code fence around it. */
function luaString(text: string): string {
  const escaped = text.replace(/[\\"]/g, "\\$&");
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters to escape.
  return `"${escaped.replace(/[\x00-\x1f\x7f`]/g, (character) => `\\${String(character.charCodeAt(0)).padStart(3, "0")}`)}"`;
}

export function providerLine({ name, available, total, message, timedOut }: Provider): string {
  const reason = timedOut ? "timed out" : message && clip(message.replace(/\s+/g, " ").trim(), 300);
  return `${clip(name, 100)}: ${available}/${total} available${reason ? ` (${reason})` : ""}`;
}

async function declaredDiagnosis(cwd: string | undefined): Promise<string> {
  const { dir, templates, notice } = await readDeclared(cwd);
  const providers = [...new Set(templates.map(({ provider }) => provider))];
  return [
    `${DECLARED} There are ${templates.length} in ${JSON.stringify(dir)}.`,
    ...providers.map((name) => `- ${name}: ${templates.filter(({ provider }) => provider === name).length}`),
    ...(notice ? [notice] : []),
    "No templates is not a fault: overseer_run also takes cmd.",
  ].join("\n");
}

async function diagnosis(host: TaskHost, cwd: string | undefined): Promise<string> {
  if (!host.editor) return declaredDiagnosis(cwd);
  const editor = await host.editor.describe();
  const { dir, templates, providers } = await host.editor.templates(cwd);
  const more = providers.length - MAX_PROVIDERS;
  const directories = Object.entries({ "Neovim's directory": editor.cwd, "The agent's directory": process.cwd() })
    .filter(([, path]) => path !== dir)
    .map(([name, path]) => `${name} is a different one: ${JSON.stringify(path)}. Pass cwd to choose.`);
  return [
    `Neovim ${editor.version} with overseer.nvim ${editor.overseerVersion} offers ${templates.length} templates in ${JSON.stringify(dir)}.`,
    ...directories,
    "",
    "Providers, with overseer's own reason where one offers nothing:",
    ...providers.slice(0, MAX_PROVIDERS).map((provider) => `- ${providerLine(provider)}`),
    ...(more > 0 ? [`- and ${more} more`] : []),
    "",
    "Tell the user which providers apply to this project, and what would make a missing one work. No templates is not a fault: overseer_run also takes cmd.",
  ].join("\n");
}

async function localTask(host: TaskHost, name: string, cmd: string): Promise<string> {
  if (name.length + cmd.length > MAX_COMMAND)
    throw new UserError(`name and cmd are over ${MAX_COMMAND} characters. Put the command in a script.`);
  const editor = await host.editor?.describe();
  if (!editor) return `${DECLARED} Add the command to one of those, or pass it to overseer_run as cmd.`;
  const file = JSON.stringify(`${editor.cwd}/.nvim.lua`);
  return [
    editor.hasLocalConfig
      ? `${file} already exists. Keep what it has, and add this:`
      : `${file} does not exist yet. Create it with this:`,
    "",
    "```lua",
    'require("overseer").register_template({',
    `  name = ${luaString(name)},`,
    "  builder = function()",
    `    return { cmd = ${luaString(cmd)} }`,
    "  end,",
    "})",
    "```",
    "",
    editor.exrc
      ? "'exrc' is on, so Neovim reads that file when it starts in that directory."
      : "'exrc' is off, so Neovim ignores that file. The user must add `vim.o.exrc = true` to their init.lua.",
    "Tell the user to open the file, run :trust, and restart Neovim. Every later edit needs both again.",
  ].join("\n");
}

export function prompts(host: TaskHost): Prompt[] {
  return [
    {
      name: "diagnose",
      description: "Find out why overseer offers the templates that it does, or none",
      arguments: [
        { name: "cwd", description: "The directory to check (default: as for overseer_run)", required: false },
      ],
      text: ({ cwd }) =>
        diagnosis(host, cwd || undefined).catch(
          (error: unknown) => `The check failed. Tell the user: ${explain(error)}`,
        ),
    },
    {
      name: "directory_local_task",
      description: "Add a task template for this directory only, in .nvim.lua",
      arguments: [
        { name: "name", description: "The template's name", required: true },
        { name: "cmd", description: "The shell command that it runs", required: true },
      ],
      text: ({ name = "", cmd = "" }) => localTask(host, name, cmd),
    },
  ];
}
