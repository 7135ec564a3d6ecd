// Writes the plugins and the generated parts of docs/, from the definitions that the program itself uses.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { toJsonSchema } from "@valibot/to-json-schema";
import { SAVED_FILE, SavedChecks } from "../src/checks/saved/format.ts";
import { geminiFiles, pluginFiles } from "../src/cli/clients/plugin-files.ts";
import { createProgram } from "../src/cli/program.ts";
import { inputSchema } from "../src/mcp/arguments.ts";
import type { Tool } from "../src/mcp/definitions.ts";
import { TOOLS as OVERSEER_TOOLS } from "../src/overseer/server.ts";
import { TOOLS as WATCH_TOOLS } from "../src/watch/tools.ts";
import { ROOT } from "./toolbox.ts";

const code = (value: unknown): string => `\`${value}\``;

function table(head: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return rows.length === 0 ? "" : `\n\n${[head, head.map(() => "---"), ...rows].map(line).join("\n")}`;
}

function toolSection(tool: Pick<Tool<unknown>, "name" | "description" | "schema">): string {
  const { properties, required = [] } = inputSchema(tool);
  const rows = Object.entries(properties).map(([name, property]) => [
    code(name),
    property.enum?.map(code).join(", ") ?? String(property.type),
    required.includes(name) ? "required" : "default" in property ? code(JSON.stringify(property.default)) : "",
    property.description ?? "",
  ]);
  return `### ${code(tool.name)}\n\n${tool.description}${table(["Argument", "Type", "Default", "Meaning"], rows)}`;
}

function commandSections(): string[] {
  return createProgram()
    .commands.flatMap((command) => [command, ...command.commands])
    .map((command) => {
      const name = command.parent?.parent ? `${command.parent.name()} ${command.name()}` : command.name();
      const help = command.createHelp();
      const rows = [
        ...help.visibleArguments(command).map((arg) => [code(arg.name()), arg.description]),
        ...command.options.map((option) => [code(option.flags), help.optionDescription(option)]),
      ];
      const summary = command.description().replace(/^./, (first) => first.toUpperCase());
      const usage = `    overseer-mcp ${name} ${command.usage()}`;
      return `### ${code(name)}\n\n${summary}.\n\n${usage}${table(["Argument", "Meaning"], rows)}`;
    });
}

const SECTIONS: Record<string, string[]> = {
  overseer: OVERSEER_TOOLS.map(toolSection),
  watch: WATCH_TOOLS.map(toolSection),
  commands: commandSections(),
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
