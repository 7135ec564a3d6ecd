// How each client takes the plugin, gives it up, and says whether it has loaded it.

import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import * as v from "valibot";
import { UserError } from "../../errors.ts";
import { homeOf } from "../../hosts/shared/address.ts";
import { quote } from "../../output/budget.ts";
import { codexHooks, listFrom, removeWith, runClient } from "./ask-client.ts";
import { hasProgram } from "./own-command.ts";
import { pluginFolder, replaceFile, textOf, userFolder, writeFiles } from "./places.ts";
import { geminiFiles, MARKETPLACE, opencodeFile, PLUGIN, pluginFiles } from "./plugin-files.ts";

/** What a client has of the plugin. A problem names its cure. */
export type Loaded = { hooksFile: string } | { problem: string } | undefined;

export interface Installer {
  add(program: string): Promise<unknown>;
  remove(): Promise<unknown>;
  loaded(): Promise<Loaded>;
  /** What its file of hooks holds for a program. */
  hooks(program: string): string | undefined;
  /** Where hooks from `setup` may stand. */
  settings(): string[];
  /** What is left for the user to do. */
  next?: string;
}

const ID = `${PLUGIN}@${MARKETPLACE}`;
const TRUST = "Codex runs hooks only once you have trusted them: start it, and open /hooks.";
const disabled = (command: string): Loaded => ({ problem: `The plugin is disabled. Run \`${command}\`.` });
const inProject = (path: string): string => join(homeOf(process.cwd()), path);

const ClaudePlugin = v.object({
  id: v.string(),
  enabled: v.boolean(),
  installPath: v.optional(v.string(), ""),
  readFromFolder: v.optional(v.string()),
  errors: v.optional(v.array(v.string()), []),
});

const claude: Installer = {
  async add() {
    await runClient("claude", "plugin", "marketplace", "add", pluginFolder());
    await runClient("claude", "plugin", "install", ID);
  },
  remove: () => removeWith("claude", "plugin", "marketplace", "remove", MARKETPLACE),
  async loaded() {
    const plugin = (await listFrom(ClaudePlugin, "claude", "plugin", "list", "--json")).find(({ id }) => id === ID);
    // The first file that has the setting decides.
    const switches = this.settings().map((file) => ({
      file,
      value: /"disableAllHooks"\s*:\s*(\w+)/.exec(textOf(file))?.[1],
    }));
    const decisive = switches.find(({ value }) => value !== undefined);
    if (decisive?.value === "true") return { problem: `${quote(decisive.file)} sets disableAllHooks. Remove that.` };
    if (!plugin) return undefined;
    if (plugin.errors.length > 0) return { problem: `${plugin.errors.join(". ")}. Run \`overseer-mcp install\`.` };
    const hooksFile = join(plugin.readFromFolder ?? plugin.installPath, "hooks/hooks.json");
    return plugin.enabled ? { hooksFile } : disabled(`claude plugin enable ${ID}`);
  },
  hooks: (program) => pluginFiles(program)["hooks/hooks.json"],
  settings: () => [
    inProject(".claude/settings.local.json"),
    inProject(".claude/settings.json"),
    join(userFolder("CLAUDE_CONFIG_DIR", ".claude"), "settings.json"),
  ],
};

const codex: Installer = {
  async add() {
    await runClient("codex", "plugin", "marketplace", "add", pluginFolder());
    await runClient("codex", "plugin", "add", ID);
  },
  async remove() {
    await removeWith("codex", "plugin", "remove", ID);
    await removeWith("codex", "plugin", "marketplace", "remove", MARKETPLACE);
  },
  async loaded() {
    const hooks = (await codexHooks(process.cwd())).filter(({ pluginId }) => pluginId === ID);
    if (hooks.some(({ trustStatus }) => !/^(?:trusted|managed)$/.test(trustStatus))) return { problem: TRUST };
    if (hooks.some(({ enabled }) => !enabled)) return { problem: "A hook is turned off. Turn it on in /hooks." };
    return hooks[0] && { hooksFile: hooks[0].sourcePath };
  },
  hooks: (program) => pluginFiles(program)["hooks/codex.json"],
  settings: () => [inProject(".codex/hooks.json"), join(userFolder("CODEX_HOME", ".codex"), "hooks.json")],
  next: TRUST,
};

const CopilotPlugin = v.object({
  name: v.string(),
  marketplace: v.optional(v.string()),
  enabled: v.boolean(),
  installedFrom: v.optional(v.string(), ""),
});

const copilot: Installer = {
  async add() {
    // It refuses a marketplace that it knows already, also from another folder.
    await removeWith("copilot", "plugin", "marketplace", "remove", "--force", MARKETPLACE);
    await runClient("copilot", "plugin", "marketplace", "add", pluginFolder());
    await runClient("copilot", "plugin", "install", ID);
  },
  remove: () => removeWith("copilot", "plugin", "marketplace", "remove", "--force", MARKETPLACE),
  async loaded() {
    const plugins = await listFrom(CopilotPlugin, "copilot", "plugin", "list", "--json");
    const plugin = plugins.find(({ name, marketplace }) => `${name}@${marketplace}` === ID);
    if (!plugin) return undefined;
    return plugin.enabled
      ? { hooksFile: join(plugin.installedFrom, "hooks/copilot.json") }
      : disabled(`copilot plugin enable ${ID}`);
  },
  hooks: (program) => pluginFiles(program)["hooks/copilot.json"],
  settings: () => [inProject(".github/hooks/overseer.json")],
};

/** Another maker's plugin may have the same name. */
function ownOrAbsent(file: string): string {
  if (!existsSync(file) || textOf(file).includes("overseer-mcp")) return file;
  throw new UserError(`${quote(file)} belongs to another plugin, and is left as it is. Rename that one.`);
}

const geminiHome = (): string => join(userFolder("GEMINI_CLI_HOME", "."), ".gemini");
const extensionFolder = (): string => join(geminiHome(), "extensions", PLUGIN);
const GeminiExtension = v.object({ name: v.string(), path: v.string(), isActive: v.boolean() });

/** Gemini loads each folder of its extensions' directory. Its own command for that cannot upgrade one. */
const gemini: Installer = {
  async add(program) {
    await this.remove();
    writeFiles(extensionFolder(), geminiFiles(program));
  },
  async remove() {
    ownOrAbsent(join(extensionFolder(), "gemini-extension.json"));
    rmSync(extensionFolder(), { recursive: true, force: true });
  },
  async loaded() {
    const extensions = await listFrom(GeminiExtension, "gemini", "extensions", "list", "-o", "json");
    const extension = extensions.find(({ name }) => name === PLUGIN);
    if (!extension) return undefined;
    const hooksFile = join(extension.path, "hooks/hooks.json");
    return extension.isActive ? { hooksFile } : disabled(`gemini extensions enable ${PLUGIN}`);
  },
  hooks: (program) => geminiFiles(program)["hooks/hooks.json"],
  settings: () => [inProject(".gemini/settings.json"), join(geminiHome(), "settings.json")],
};

const opencodePath = (): string => join(userFolder("XDG_CONFIG_HOME", ".config"), "opencode/plugins/overseer.js");

const opencode: Installer = {
  add: async (program) => replaceFile(ownOrAbsent(opencodePath()), opencodeFile(program)),
  remove: async () => rmSync(ownOrAbsent(opencodePath()), { force: true }),
  loaded: async () => (existsSync(opencodePath()) ? { hooksFile: opencodePath() } : undefined),
  hooks: opencodeFile,
  settings: () => [inProject(".opencode/plugins/overseer.js")],
};

/** Each by the name of its program. */
export const INSTALLERS: Map<string, Installer> = new Map(Object.entries({ claude, codex, copilot, gemini, opencode }));

export const clientsOnPath = (): [string, Installer][] => [...INSTALLERS].filter(([name]) => hasProgram(name));
