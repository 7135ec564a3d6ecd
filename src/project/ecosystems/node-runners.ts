// How package managers and the runners on top of them choose scripts.

import { relative } from "node:path";
import * as v from "valibot";
import { shellWord } from "../../output/shell.ts";
import { sortWords, valuesOf, type Words } from "../commands/words.ts";
import type { Call } from "../ecosystem.ts";
import { type Folder, perFolder } from "../folder.ts";
import { Texts } from "../formats/manifest.ts";
import { membersOf, packageAround, packageOf, rootOf } from "../formats/package.ts";
import { matcher } from "../workspaces.ts";

const MANAGER = /^(?:npm|pnpm|yarn|bun)$/;
const FILTER = /^(?:-F|--(?:filter|workspace|scope|include|exclude|ignore|since|affected|projects))$/;
/** A filter that is not understood. */
const UNCLEAR = "";
const DIRECTORY = /^(?:-C|--(?:prefix|dir|cwd))$/;
const TAKES_VALUE =
  /^(?:-[FC]|--(?:filter|workspace|scope|include|exclude|ignore|projects|prefix|dir|cwd|(?:workspace-)?concurrency|reporter|loglevel|jobs))$/;

const Tasks = v.optional(v.record(v.string(), v.object({ dependsOn: Texts })));
const turboTasks = perFolder((root) => {
  const file = root.find("turbo.json", "turbo.jsonc");
  const config = file ? root.manifest(file, "jsonc", v.object({ tasks: Tasks, pipeline: Tasks })) : undefined;
  return new Map(Object.entries({ ...config?.pipeline, ...config?.tasks }));
});

type Target = Pick<Call, "folder" | "doubtful">;

/** The members that filters choose. Only globs of names and paths are understood; with any other, each may be meant. */
function chosen(folder: Folder, filters: string[]): Target[] {
  const root = rootOf(folder);
  const members = membersOf(root);
  if (filters.length === 0) return members.map((member) => ({ folder: member }));
  const matches = filters.map((filter) => {
    const fits = matcher(/^!|\.\.\.|[[{]/.test(filter) ? UNCLEAR : filter.replace(/^\.\//, ""));
    return members.filter((member) => fits(packageOf(member)?.name ?? "") || fits(relative(root.path, member.path)));
  });
  if (matches.every((some) => some.length > 0)) return matches.flat().map((member) => ({ folder: member }));
  return members.map((member) => ({ folder: member, doubtful: true }));
}

/** An option that leaves packages out names none that is meant. */
function filtersOf({ options }: Words): string[] {
  const filters = options.filter(([name]) => FILTER.test(name));
  return filters.map(([name, value]) => (value && !/exclude|ignore|since/.test(name) ? value : UNCLEAR));
}

/** Where a package manager's command runs, and its words from the script's or program's name on. */
function managerCommand([manager = "", ...all]: string[], from: Folder): { targets: Target[]; words: string[] } {
  const dashes = all.concat("--").indexOf("--");
  const args = all.map((arg, index) => (manager === "npm" && arg === "-w" && index < dashes ? "--workspace" : arg));
  const verbs = /^(?:run|run-script|exec|recursive|workspaces|foreach|workspace)$/;
  const takesValue = (index: number): boolean => TAKES_VALUE.test(args[index] ?? "") || args[index] === "workspace";
  const found = args.findIndex((arg, index) => !arg.startsWith("-") && !verbs.test(arg) && !takesValue(index - 1));
  const start = found < 0 ? args.length : found;
  // npm takes options after the script's name as its own, up to `--`.
  const end = manager === "npm" ? Math.max(dashes, start + 1) : start + 1;
  const own = sortWords(args.slice(0, end), TAKES_VALUE);
  const [verb, member = ""] = own.positional;
  const filters = verb === "workspace" ? [member] : filtersOf(own);
  const inAll =
    /^(?:recursive|workspaces)$/.test(verb ?? "") ||
    valuesOf(own, /^(?:-r|--recursive|-?-ws|--workspaces)$/).length > 0;
  const named = from.at(valuesOf(own, DIRECTORY)[0] ?? ".") ?? from;
  const nearest = packageAround(named) ?? named;
  const isRoot = valuesOf(own, /^(?:-w|--workspace-root)$/).length > 0;
  const targets =
    inAll || filters.length > 0 ? chosen(nearest, filters) : [{ folder: isRoot ? rootOf(nearest) : nearest }];
  return { targets, words: [args[start] ?? "", ...args.slice(end).filter((arg) => arg !== "--")] };
}

function scriptsLike(folder: Folder, fits: (name: string) => boolean): string[] {
  return Object.keys(packageOf(folder)?.scripts ?? {}).filter(fits);
}

/** In these runners' globs, a colon is what a slash is in a path. */
function globbed(folder: Folder, task: string): Call[] {
  const [glob = "", ...args] = task.split(" ").filter((word) => word !== "--");
  const fits = matcher(glob.replaceAll(":", "/"));
  return scriptsLike(folder, (name) => fits(name.replaceAll(":", "/"))).map((name) => ({ folder, name, args }));
}

function managerCalls(words: string[], from: Folder): Call[] {
  const {
    targets,
    words: [name = "", ...args],
  } = managerCommand(words, from);
  if (words.includes("exec") || (words[0] === "bun" && /^(?:test|build)$/.test(words[1] ?? ""))) return [];
  // pnpm takes a regular expression. Its plain parts tell which scripts it may mean.
  const parts = /^\/.+\/$/.test(name) ? (name.match(/[\w:-]+/g) ?? [""]) : undefined;
  return targets.flatMap((target) => {
    const names = parts
      ? scriptsLike(target.folder, (other) => other.includes(parts[0] ?? ""))
      : [name === "t" ? "test" : name];
    return names.map((one) => ({ ...target, name: one, args }));
  });
}

/** turbo, nx and lerna run the scripts of that name in the members, after those that these depend on. */
function monorepoCalls(all: string[], folder: Folder): Call[] {
  const end = all.concat("--").indexOf("--");
  const words = sortWords(all.slice(1, end), TAKES_VALUE);
  const names = [...words.positional, ...valuesOf(words, /^--targets?$/)].flatMap((name) => name.split(","));
  const filters = [...filtersOf(words), ...(names.includes("affected") ? [UNCLEAR] : [])];
  const tasks = turboTasks(folder);
  const wanted = new Set(names);
  for (const name of wanted) for (const other of tasks.get(name)?.dependsOn ?? []) wanted.add(other.replace("^", ""));
  return [...wanted].flatMap((task) => {
    const name = task.replace(/^.*#/, "");
    const isAsked = names.includes(task);
    const inRoot = task.startsWith("//#") || tasks.has(`//#${name}`) ? [{ folder, name }] : [];
    const targets = task.startsWith("//#") ? [] : chosen(folder, isAsked ? filters : [UNCLEAR]);
    return [...inRoot, ...targets.map((target) => ({ ...target, name, args: isAsked ? all.slice(end + 1) : [] }))];
  });
}

const concurrent = (args: string[]): string[] =>
  sortWords(args, /^(?:-[ncpms]|--(?:names|prefix|prefix-colors|max-processes|success))$/).positional;
const SHORTHAND = /^(?:npm|pnpm|yarn|bun):/;

export function calls(words: string[], folder: Folder): Call[] | undefined {
  const [program = "", ...args] = words;
  if (MANAGER.test(program)) return managerCalls(words, folder);
  if (program === "node" && args[0] === "--run") return [{ folder, name: args[1] ?? "", args: args.slice(3) }];
  if (/^(?:turbo|nx|lerna)$/.test(program)) return monorepoCalls(words, folder);
  if (/^(?:npm-run-all2?|run-[sp])$/.test(program)) {
    return sortWords(args, /^--max-parallel$/).positional.flatMap((task) => globbed(folder, task));
  }
  if (!/^conc(?:urrently)?$/.test(program)) return undefined;
  const tasks = concurrent(args).filter((task) => SHORTHAND.test(task));
  return tasks.flatMap((task) => globbed(folder, task.replace(SHORTHAND, "").replace(/\*(?:\(!.*\))?/, "**")));
}

export function launches(words: string[], folder: Folder, called: boolean): { source: string; folder: Folder }[] {
  const [program = "", ...args] = words;
  if (/^conc(?:urrently)?$/.test(program)) {
    return concurrent(args).flatMap((source) => (SHORTHAND.test(source) ? [] : { source, folder }));
  }
  // Where there is no such script, pnpm, yarn and bun run an installed program of that name.
  if (called || !/^(?:pnpm|yarn|bun)$/.test(program)) return [];
  const command = managerCommand(words, folder);
  if (/^(?:test|build|install|publish|npm|audit|)$/.test(command.words[0] ?? "")) return [];
  return command.targets.map((target) => ({ source: command.words.map(shellWord).join(" "), folder: target.folder }));
}
