// What turbo and nx run before a package's script. A part runs the script without them, and so leaves no pass in their caches.

import * as v from "valibot";
import type { Call } from "../../project/ecosystem.ts";
import type { Folder } from "../../project/folder.ts";
import { Table, Texts } from "../../project/formats/manifest.ts";
import { packageOf, rootOf } from "../../project/formats/package.ts";
import { dependenciesOf } from "./packages.ts";

const Tasks = v.optional(v.record(v.string(), v.object({ dependsOn: Texts })));
const TurboConfig = v.object({ tasks: Tasks, pipeline: Tasks });
const NxConfig = v.object({ targetDefaults: Table, plugins: v.optional(v.array(v.unknown())) });

function turboTasks(folder: Folder): Record<string, { dependsOn?: string[] }> {
  const file = folder.find("turbo.json", "turbo.jsonc");
  const config = file ? folder.manifest(file, "jsonc", TurboConfig) : undefined;
  return { ...config?.pipeline, ...config?.tasks };
}

function turboPrerequisites(turbo: string, { folder, name }: Call): string[][] | undefined {
  const root = rootOf(folder);
  const member = packageOf(folder)?.name;
  if (folder === root || member === undefined) return undefined;
  const tasks = turboTasks(root);
  const needs = [tasks[`${member}#${name}`] ?? tasks[name], turboTasks(folder)[name]].flatMap(
    (task) => task?.dependsOn ?? [],
  );
  // `^test` only puts the packages in order.
  const wanted = [...new Set(needs)].filter((task) => task !== `^${name}` && !task.startsWith("$"));
  const upstream = [...dependenciesOf(folder).keys()].slice(1);
  return wanted.flatMap((task) => {
    const run = (...args: string[]): string[][] => [[turbo, "run", ...args, "--output-logs=errors-only"]];
    if (task.includes("#")) return run(task);
    if (!task.startsWith("^")) return run(task, `--filter=${member}`);
    return upstream.length === 0 ? [] : run(task.slice(1), `--filter=${member}^...`);
  });
}

/** Whether nx does no more than run the script. */
function isPlainNxTarget({ folder, name }: Call): boolean {
  const root = rootOf(folder);
  const config = root.has("nx.json") ? root.manifest("nx.json", "jsonc", NxConfig) : {};
  const defaults = JSON.stringify(config?.targetDefaults?.[name] ?? {});
  const needsBuilds = /"dependsOn":\["\^\w+"\]/.test(defaults) && dependenciesOf(folder).size > 1;
  const doesMore = /"(?:dependsOn|options|executor|command)"/.test(defaults.replace(/"dependsOn":\["\^\w+"\]/, ""));
  const hasOwnSettings = folder.has("project.json") || /"nx"\s*:\s*\{/.test(folder.text("package.json") ?? "");
  // nx puts their variables into every task's environment.
  const hasVariables = [root, folder].some(({ names }) => names.some((one) => /^\.env(?!\.example)/.test(one)));
  return config !== undefined && !needsBuilds && !doesMore && !hasOwnSettings && !hasVariables;
}

/** The commands, to be run where the task runner is, that come before a call. Undefined if they cannot be told. */
export function prerequisitesOf(runner: string, call: Call): string[][] | undefined {
  if (runner.endsWith("turbo")) return turboPrerequisites(runner, call);
  return isPlainNxTarget(call) ? [] : undefined;
}
