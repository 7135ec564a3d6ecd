// Takes a check's command apart into commands that can each run by themselves, as far as that is sure to be right.

import { delimiter, join } from "node:path";
import { shellLine } from "../../output/shell.ts";
import { type Step, stepsOf } from "../../project/commands/steps.ts";
import { programName, wrapped } from "../../project/commands/wrappers.ts";
import type { Call, Script } from "../../project/ecosystem.ts";
import { ECOSYSTEMS } from "../../project/ecosystems/index.ts";
import { node } from "../../project/ecosystems/node.ts";
import { type Folder, Tree } from "../../project/folder.ts";
import { packageOf, rootOf } from "../../project/formats/package.ts";
import type { Environment } from "../../tasks/environment.ts";
import { dependenciesOf } from "./packages.ts";
import type { Clues } from "./part.ts";
import { quoted, type ShellWord, shellList, valuesOfWords } from "./shell-list.ts";
import { prerequisitesOf } from "./task-runners.ts";

const MAX_NESTING = 20;
const CHANGES_THE_SHELL = /^(?:export|unset|set|source|\.|eval|exec|exit|trap|ulimit|umask|pushd|alias)$/;
const MEASURES_COVERAGE = /^(?:nyc|c8)$/;
/** With any of these, a recipe's text does not tell all that it does. */
const RECIPE_MAGIC =
  /^\s*(?:(?:un)?export|-?include|import|ifn?eq|ifn?def|set|SHELL|MAKEFLAGS|\.[EIO][A-Z_]+|\[|#!)|\$[({][a-z-]+ |\{\{|[?!]=|^[^\t#=\n]+:[^=\n]+=/m;

export interface Command {
  /** What comes before the program: variables, and wrappers such as `uv run`. */
  wrappers: ShellWord[];
  /** The program and its arguments. */
  words: ShellWord[];
  folder: Folder;
  /** The package that it works for. */
  owner: Folder;
  /** What a package manager would have added to the environment. */
  env: Environment;
  /** What it comes down to. */
  steps: Step[];
}

type Setting = Pick<Command, "wrappers" | "folder" | "env"> & { nesting: number };

/** All the commands, unless some could not be told. */
function all(lists: (Command[] | undefined)[]): Command[] | undefined {
  return lists.every((list) => list !== undefined) ? lists.flat() : undefined;
}

function whole(words: ShellWord[], { wrappers, folder, env }: Setting): Command {
  return {
    wrappers,
    words,
    folder,
    owner: folder,
    env,
    steps: stepsOf(valuesOfWords([...wrappers, ...words]), folder),
  };
}

function splitShell(source: string, setting: Setting): Command[] | undefined {
  let { folder } = setting;
  const commands: Command[] = [];
  for (const words of shellList(source) ?? [[]]) {
    const [program, operand] = valuesOfWords(words);
    if (program === undefined || CHANGES_THE_SHELL.test(program)) return undefined;
    const next = program === "cd" ? operand && folder.at(operand) : folder;
    // A wrapper finds its settings from the folder that it starts in.
    if (!next || (next !== folder && setting.wrappers.length > 0)) return undefined;
    folder = next;
    if (program !== "cd") commands.push(...split(words, { ...setting, folder }));
  }
  return commands;
}

function packageEnvironment({ folder, name }: Script, env: Environment): Environment {
  const programs = folder.lineage.map(({ path }) => join(path, "node_modules/.bin"));
  return {
    ...env,
    PATH: [...new Set([...programs, ...(env.PATH?.split(delimiter) ?? [])])].join(delimiter),
    npm_lifecycle_event: name,
    npm_package_name: packageOf(folder)?.name ?? "",
    npm_package_json: join(folder.path, "package.json"),
  };
}

/** Whether a script's commands do without its runner what they do with it. */
function isPlain(script: Script, isOfPackage: boolean): boolean {
  const { folder } = script;
  if (!isOfPackage) {
    const files = folder.names.filter((name) => /^(?:(?:GNU)?make|\.?just)file$/i.test(name));
    // Only make knows whether a target that is a file has to be made.
    const isFile = script.hidden || (script.cmd[0] === "make" && folder.has(script.name));
    return !isFile && !files.some((name) => RECIPE_MAGIC.test(folder.text(name) ?? ""));
  }
  const root = rootOf(folder);
  const settings = `${root.text(".npmrc")}${root.text("pnpm-workspace.yaml")}`;
  const changesNode = /node-?options|use-?node-?version|script-?shell/i.test(settings);
  return !changesNode && !root.has(".pnp.cjs") && script.desc !== "wireit";
}

function splitScript(script: Script, scripts: Map<string, Script>, args: string[], outer: Setting): Command[] {
  const { folder, name } = script;
  const isOfPackage = scripts === node.scripts?.(folder);
  const setting = { ...outer, folder, nesting: outer.nesting + 1 };
  const dashes = script.cmd[0] === "npm" && args.length > 0 ? ["--"] : [];
  const unsplit = (): Command[] => [whole([...script.cmd, ...dashes, ...args].map(quoted), setting)];
  if (setting.nesting > MAX_NESTING || !isPlain(script, isOfPackage)) return unsplit();

  const inner = isOfPackage ? { ...setting, env: packageEnvironment(script, setting.env) } : setting;
  const own = script.shell().map((source) => splitShell(`${source} ${shellLine(args)}`, inner));
  const needed = (names: string[]): (Command[] | undefined)[] =>
    names.map((other) => {
      const found = scripts.get(other);
      // What a target needs, and no rule makes, may come from a pattern.
      return found ? splitScript(found, scripts, [], setting) : isOfPackage ? [] : undefined;
    });
  const [before, after] = isOfPackage ? [[`pre${name}`], [`post${name}`]] : [script.needs(), []];
  return all([...needed(before), ...own, ...needed(after)]) ?? unsplit();
}

function splitCalls(path: string, args: string[], setting: Setting): Command[] | undefined {
  const words = [programName(path), ...args];
  const { folder, wrappers } = setting;
  const ecosystem = ECOSYSTEMS.find(({ calls }) => calls?.(words, folder));
  if (!ecosystem || ecosystem.launches?.(words, folder, true).length) return undefined;
  // An option or a variable may change what a recipe does.
  if (ecosystem !== node && words.some((word) => /^-(?!C$|s$|j\d*$)|=/.test(word))) return undefined;

  const scriptsOf = (call: Call): Map<string, Script> => ecosystem.scripts?.(call.folder) ?? new Map();
  const isTaskRunner = /^(?:turbo|nx|lerna)$/.test(words[0] ?? "");
  const isAsked = ({ name }: Call): boolean => !isTaskRunner || words.some((word) => word.split(/[=,]/).includes(name));
  const calls =
    ecosystem.calls?.(words, folder)?.filter((call) => isAsked(call) && scriptsOf(call).has(call.name)) ?? [];
  const movesWrapper = wrappers.length > 0 && calls.some((call) => call.folder !== folder);
  if (calls.length === 0 || calls.some(({ doubtful }) => doubtful)) return undefined;
  if (movesWrapper && wrappers.some(({ value }) => !/^(?:env|cross-env|npx|pnpm|exec)$|=/.test(value)))
    return undefined;

  // A package has more dependencies than any that it depends on.
  const inOrder = calls.toSorted((a, b) => dependenciesOf(a.folder).size - dependenciesOf(b.folder).size);
  return all(
    inOrder.map((call) => {
      const first = isTaskRunner ? prerequisitesOf(path, call) : [];
      const script = scriptsOf(call).get(call.name);
      if (!first || !script) return undefined;
      const builds = first.map((cmd) => ({ ...whole(cmd.map(quoted), setting), owner: call.folder }));
      return [...builds, ...splitScript(script, scriptsOf(call), call.args ?? [], setting)];
    }),
  );
}

function split(words: ShellWord[], setting: Setting): Command[] {
  const [path = "", ...args] = valuesOfWords(words);
  const program = programName(path);
  const inner = wrapped([program, ...args]);
  // Such a manager may run the program in other packages, and xargs adds to its arguments.
  const isOpaque = program === "xargs" || (/^(?:p?npm|yarn)$/.test(program) && args[1]?.startsWith("-"));
  if (inner && !isOpaque) {
    // Some tests alone would not reach its threshold.
    const own = MEASURES_COVERAGE.test(program) ? [] : words.slice(0, -inner.length);
    return split(words.slice(-inner.length), { ...setting, wrappers: [...setting.wrappers, ...own] });
  }
  const isShell = /^(?:ba)?sh$/.test(program) && args[0] === "-c" && args.length === 2;
  const parts = isShell ? splitShell(args[1] ?? "", setting) : splitCalls(path, args, setting);
  return parts ?? [whole(words, setting)];
}

/** In the order in which they run. What cannot be taken apart stays one command. */
export function commandsOf({ home, check, env }: Pick<Clues, "home" | "check" | "env">): Command[] {
  const folder = new Tree(home).top.at(check.dir);
  if (!folder) return [];
  return split(check.cmd.map(quoted), { wrappers: [], folder, env: { PATH: env.PATH ?? "" }, nesting: 0 });
}
