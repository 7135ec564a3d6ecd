// Writes the plugins and the generated parts of docs/, from the definitions that the program itself uses.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { toJsonSchema } from "@valibot/to-json-schema";
import type { Command } from "commander";
import { SAVED_FILE, SavedChecks } from "../src/checks/saved/format.ts";
import { geminiFiles, pluginFiles } from "../src/cli/clients/plugin-files.ts";
import { createProgram } from "../src/cli/program.ts";
import { inputSchema } from "../src/mcp/arguments.ts";
import type { Tool } from "../src/mcp/definitions.ts";
import { TOOLS as OVERSEER_TOOLS } from "../src/overseer/server.ts";
import { TOOLS as WATCH_TOOLS } from "../src/watch/tools.ts";
import { ROOT } from "./toolbox.ts";

const code = (value: unknown): string => `\`${value}\``;

/** A tool or a command. Each of its arguments has a name and a meaning. */
interface Entry {
  heading: string;
  summary: string;
  args: [name: string, meaning: string][];
}

const list = (args: Entry["args"]): string[] =>
  args.length > 0 ? [args.map(([name, meaning]) => `- ${code(name)}: ${meaning}`).join("\n")] : [];

/** An argument that several entries have alike is explained once, before them. */
function sectionsOf(entries: Entry[]): string[] {
  const all = entries.flatMap(({ args }) => args);
  const copiesOf = (arg: Entry["args"][number]): Entry["args"] => all.filter((other) => other.join() === arg.join());
  const repeated = all.filter((arg) => copiesOf(arg).length > 1 && copiesOf(arg)[0] === arg);
  const commonestFirst = repeated.toSorted((a, b) => copiesOf(b).length - copiesOf(a).length);
  const common = repeated.filter((arg) => commonestFirst.find(([name]) => name === arg[0]) === arg);
  const sections = entries.map(({ heading, summary, args }) => {
    const shared = args.filter((arg) => common.some((one) => one.join() === arg.join()));
    const names = shared.map(([name]) => code(name.replace(/ <.*/, ""))).join(", ");
    const own = list(args.filter((arg) => !shared.includes(arg)));
    return [`### ${code(heading)}`, summary + (names && ` Takes ${names}.`), ...own].join("\n\n");
  });
  return ["These arguments mean the same wherever they are named:", ...list(common), ...sections];
}

function toolEntry(tool: Pick<Tool<unknown>, "name" | "description" | "schema">): Entry {
  const { properties, required = [] } = inputSchema(tool);
  const args = Object.entries(properties).map(([name, property]): [string, string] => {
    const type = name === "preset" ? "[a preset](watchers.md#presets)" : (property.enum?.join("/") ?? property.type);
    const usual = "default" in property ? `, default ${code(JSON.stringify(property.default))}` : "";
    return [name, `${type}${required.includes(name) ? ", required" : usual}. ${property.description}`];
  });
  return { heading: tool.name, summary: tool.description, args };
}

function commandEntry(command: Command): Entry {
  const name = command.parent?.parent ? `${command.parent.name()} ${command.name()}` : command.name();
  const help = command.createHelp();
  const operands = help.visibleArguments(command).map((arg) => ` ${code(arg.name())}: ${arg.description}.`);
  const args = command.options.map((option): [string, string] => [option.flags, help.optionDescription(option)]);
  const heading = `${name} ${command.usage().replace(/\[(?:options|command)\] ?/g, "")}`.trim();
  const description = command.description().replace(/^./, (first) => first.toUpperCase());
  return { heading, summary: `${description}.${operands.join("")}`, args };
}

const COMMANDS = createProgram().commands.flatMap((command) => [command, ...command.commands]);

const SECTIONS: Record<string, string[]> = {
  overseer: sectionsOf(OVERSEER_TOOLS.map(toolEntry)),
  watch: sectionsOf(WATCH_TOOLS.map(toolEntry)),
  commands: sectionsOf(COMMANDS.map(commandEntry)),
};

export const PAGES: string[] = ["docs/tools.md", "docs/cli.md"].map((page) => join(ROOT, page));

/** A page's text, with what stands between its markers written afresh. */
export function regenerate(path: string): string {
  return readFileSync(path, "utf8").replace(
    /(<!-- generated: (\w+) -->\n).*?(<!-- end -->)/gs,
    (_, start, name, end) => `${start}\n${SECTIONS[name]?.join("\n\n")}\n\n${end}`,
  );
}

export const SCHEMA_FILE: string = join(ROOT, "docs/overseer-mcp.schema.json");

/** For editors. The rules that JSON Schema cannot state are left to the program. */
export function savedChecksSchema(): string {
  const schema = toJsonSchema(SavedChecks, { typeMode: "input", ignoreActions: ["check", "raw_check"] });
  return `${JSON.stringify({ title: SAVED_FILE, ...schema }, null, 2)}\n`;
}

/** The plugins that a client can take straight from a clone, by the path of each file. */
export const PLUGINS: [string, string][] = Object.entries({
  plugin: pluginFiles,
  "plugin-gemini": geminiFiles,
}).flatMap(([folder, files]) =>
  Object.entries(files("overseer-mcp")).map(([path, text]): [string, string] => [join(ROOT, folder, path), text]),
);

if (import.meta.main) {
  for (const [path, text] of PLUGINS) await Bun.write(path, text);
  for (const page of PAGES) writeFileSync(page, regenerate(page));
  writeFileSync(SCHEMA_FILE, savedChecksSchema());
}
