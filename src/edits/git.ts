// Runs git so that it writes nothing, takes no lock, and runs nothing that a repository's configuration names.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";
import { gitDirectoryOf } from "../checkout.ts";
import { clip } from "../output/budget.ts";
import { MIB } from "../output/capture.ts";
import { stat } from "./files.ts";
import { decodePaths } from "./raw-paths.ts";

const LIMIT_MS = 60_000;
const MAX_SETTINGS = 1000;
const MAX_OUTPUT = 256 * MIB;
// What `git rev-parse --local-env-vars` lists. In a hook of git's they point at the repository that runs it.
// GIT_CONFIG_COUNT is left alone: git never sets it, and containers give `safe.directory` by it.
const LOCAL_VARIABLE =
  /^GIT_(?:ALTERNATE_OBJECT_DIRECTORIES|COMMON_DIR|CONFIG|CONFIG_PARAMETERS|DIR|GRAFT_FILE|IMPLICIT_WORK_TREE|INDEX_FILE|INTERNAL_SUPER_PREFIX|NO_REPLACE_OBJECTS|OBJECT_DIRECTORY|PREFIX|REPLACE_REF_BASE|SHALLOW_FILE|WORK_TREE)$/;
const RUNS_PROGRAMS = String.raw`^(filter\..*\.(clean|process)|core\.fsmonitor)$`;

type Setting = [key: string, value: string];

export class GitError extends Error {
  /** There is no git, or no repository. */
  readonly isAbsent: boolean;

  constructor(message: string, isAbsent = false) {
    super(message);
    this.isAbsent = isAbsent;
  }
}

export function withoutLocalGit<T>(env: Record<string, T>): Record<string, T> {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !LOCAL_VARIABLE.test(name)));
}

/** The directories that this process's environment declares safe. Its other settings may hold secrets. */
function trusted(): Setting[] {
  const { env } = process;
  const count = Math.min(Number(env.GIT_CONFIG_COUNT) || 0, MAX_SETTINGS);
  return Array.from(
    { length: count },
    (_, index): Setting => [env[`GIT_CONFIG_KEY_${index}`] ?? "", env[`GIT_CONFIG_VALUE_${index}`] ?? ""],
  ).filter(([key]) => key.toLowerCase() === "safe.directory");
}

/** The variables that give git these settings, and those directories. */
export function gitVariables(settings: Setting[] = []): Record<string, string> {
  const all = [...trusted(), ...settings];
  const pairs = all.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  return { GIT_CONFIG_COUNT: String(all.length), ...Object.fromEntries(pairs) };
}

/** The records of a command with -z, or another's output as one. `top` holds `.git`, and no other repository is looked for. */
function run(top: string, args: string[], settings: Setting[] = [], index?: string): Promise<string[]> {
  const env = {
    ...withoutLocalGit(process.env),
    ...gitVariables(settings),
    ...(index && { GIT_INDEX_FILE: index }),
    LC_ALL: "C",
    GIT_OPTIONAL_LOCKS: "0",
    GIT_NO_LAZY_FETCH: "1",
    // Before 2.45 git knows only this way to keep a partial clone from fetching, with a program that its settings name.
    GIT_ALLOW_PROTOCOL: "",
    GIT_CEILING_DIRECTORIES: dirname(top),
  };
  const options = { cwd: top, env, maxBuffer: MAX_OUTPUT, timeout: LIMIT_MS, encoding: "buffer" } as const;
  return new Promise((resolve, reject) => {
    execFile("git", ["-c", "safe.bareRepository=explicit", ...args], options, (error, stdout, stderr) => {
      const foundNothing = /^(?:config|grep)$/.test(args[0] ?? "") && error?.code === 1;
      if (!error || foundNothing)
        return resolve(stdout.length === 0 ? [] : decodePaths(stdout).replace(/\0$/, "").split("\0"));
      const cause = error.killed ? `it took over ${LIMIT_MS / 1000} s` : String(stderr).split("\n")[0] || error.message;
      const isAbsent = error.code === "ENOENT" || cause.includes("not a git repository");
      reject(new GitError(`git ${args[0]} failed: ${clip(cause, 200)}`, isAbsent));
    });
  });
}

export interface Git {
  (...args: string[]): Promise<string[]>;
  /** The names of the filters that it does without. */
  filters: string[];
}

/** Such a file system shows every file as executable, and git's own files too. */
const keepsModes = (top: string): boolean => ((stat(join(gitDirectoryOf(top), "HEAD"))?.mode ?? 0o100) & 0o100) === 0;

/**
 * git for one repository, without its filters and with no file monitor but the built-in one. With `index` it reads that
 * in place of the repository's, and sees the files as a commit would.
 */
export async function gitAt(top: string, index?: string): Promise<Git> {
  const found = await run(top, ["config", "-z", "--get-regexp", RUNS_PROGRAMS]);
  const settings = found.flatMap((record): Setting[] => {
    const [key = "", value = "true"] = record.split("\n");
    if (key === "core.fsmonitor") return [[key, String(value === "true")]];
    return [
      [key, ""],
      [key.replace(/\w+$/, "required"), "false"],
    ];
  });
  // A script that has lost its mode breaks a check, whether or not git is told to care.
  if (!index && existsSync(join(top, ".git")) && keepsModes(top)) settings.push(["core.fileMode", "true"]);
  const filters = [...new Set(found.flatMap((record) => /^filter\.([\w-]+)\.\w+\n/.exec(record)?.[1] ?? []))];
  return Object.assign((...args: string[]) => run(top, args, settings, index), { filters });
}
