import type { Folder } from "./folder.ts";

export type Language = "js" | "python" | "go" | "rust" | "jvm";
export type Kind = "types" | "lint" | "test";
export type Hazard =
  | "rewrites files"
  | "wipes or migrates a database"
  | "deploys or publishes"
  | "drives a browser"
  | "serves or watches"
  | "fails on any uncommitted edit"
  | "needs cgo for -race, which is off or has no C compiler";

/** A command that a project declares under a name: a package script, a make target, a just recipe. */
export interface Script {
  name: string;
  /** Its name as a template, spelled as overseer.nvim's provider does. */
  title: string;
  desc?: string;
  cmd: string[];
  /** Their values follow `cmd`, in this order. */
  params?: Parameter[];
  /** It is there for other scripts to call, and is no template. */
  hidden?: boolean;
  /** It cannot run without an argument or an answer. */
  asks?: boolean;
  folder: Folder;
  /** What it runs, as the source of one shell each. */
  shell(): string[];
  /** What those shells are started with, such as `-e`. */
  shellOptions?: string[];
  /** The scripts of the same file that run with it. */
  needs(): string[];
}

export interface Parameter {
  name: string;
  required: boolean;
  /** It takes any number of values. */
  list: boolean;
  /** Absent where the default is an expression. */
  default?: string;
}

/** A command's call of a script. */
export interface Call {
  folder: Folder;
  name: string;
  /** What the script gets after its own words. */
  args?: string[];
  /** A filter may leave it out. */
  doubtful?: boolean;
}

/** A command that is a check by the custom of its language, although the project gives it no name. */
export interface Custom {
  kind: Kind;
  /** Absent where it is named for its kind. */
  name?: string;
  cmd: string[];
  /** Tells it from another of its kind in the folder. */
  label: string;
  /** It is one of several runs of its tool, so that no other makes it needless. */
  partial?: boolean;
  /** Why it cannot be a check here. */
  flaw?: string;
}

/** How a project gets its dependencies. */
export interface Installer {
  folder: Folder;
  commands: string[][];
  /** None of them is in the checkout. */
  isMissing: boolean;
  /** Where it puts the programs of the dependencies. Absent where it installs none. */
  programs?: "checkout" | "PATH";
  /** Whether a line of a failed run says that one is not installed. */
  explains(line: string): boolean;
}

export interface Ecosystem {
  name: string;
  /** That of the tools which its installer serves. */
  language?: Language;
  /** Any of these files makes a folder a project of its own. */
  manifests?: string[];
  scripts?(folder: Folder): Map<string, Script>;
  /** The other folders of the workspace that has its root here. */
  members?(folder: Folder): Folder[];
  /** The scripts that a command may run, if its program is one of this ecosystem's runners. */
  calls?(words: string[], folder: Folder): Call[] | undefined;
  /** The commands that such a runner starts, other than scripts. `called` says that it runs a script too. */
  launches?(words: string[], folder: Folder, called: boolean): { source: string; folder: Folder }[];
  /** For each check, the names of scripts that it usually has, the best first. */
  usualNames?: Record<string, string[]>;
  /** Its file in a subfolder is usually a part of the one above, unless a manifest lies beside it. */
  recursive?: boolean;
  customs?(folder: Folder): Custom[];
  /** The words that start one of its tools in this checkout. */
  launcher?(folder: Folder, program: string): string[] | undefined;
  /** `project` has a manifest, and `cmd` is the check's command. */
  installer?(project: Folder, cmd: string[]): Installer | undefined;
  /** What a tool does by its configuration, which its words do not show. */
  hazard?(words: string[], folder: Folder): Hazard | undefined;
}

export function byName(scripts: Script[]): Map<string, Script> {
  // A runner would take such a name for an option.
  return new Map(scripts.filter(({ name }) => !/^-|^$|\0/.test(name)).map((script) => [script.name, script]));
}

/** The usual names of checks among make's targets and just's recipes. */
export const TARGET_NAMES = {
  types: ["typecheck", "type-check", "mypy"],
  lint: ["lint"],
  test: ["test", "tests", "test-unit", "test_unit", "unit-test", "unit-tests", "unittest", "unit"],
  check: ["check"],
};
