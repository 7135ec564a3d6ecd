// Runs git so that it writes nothing, takes no lock, and runs nothing that a repository's configuration names.

import { execFile } from "node:child_process";
import { dirname } from "node:path";
import process from "node:process";
import { clip } from "../output/budget.ts";
import { MIB } from "../output/capture.ts";

const LIMIT_MS = 60_000;
const MAX_OUTPUT = 256 * MIB;
// What `git rev-parse --local-env-vars` lists. In a hook of git's they point at the repository that runs it.
const LOCAL_VARIABLE =
  /^GIT_(?:ALTERNATE_OBJECT_DIRECTORIES|COMMON_DIR|CONFIG|CONFIG_COUNT|CONFIG_PARAMETERS|DIR|GRAFT_FILE|IMPLICIT_WORK_TREE|INDEX_FILE|INTERNAL_SUPER_PREFIX|NO_REPLACE_OBJECTS|OBJECT_DIRECTORY|PREFIX|REPLACE_REF_BASE|SHALLOW_FILE|WORK_TREE)$/;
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

/** The records of a command with -z, or another's output as one. `top` holds `.git`, and no other repository is looked for. */
function run(top: string, args: string[], settings: Setting[] = []): Promise<string[]> {
  const env = {
    ...withoutLocalGit(process.env),
    LC_ALL: "C",
    GIT_OPTIONAL_LOCKS: "0",
    GIT_NO_LAZY_FETCH: "1",
    GIT_CEILING_DIRECTORIES: dirname(top),
    GIT_CONFIG_COUNT: String(settings.length),
    ...Object.fromEntries(
      settings.flatMap(([key, value], index) => [
        [`GIT_CONFIG_KEY_${index}`, key],
        [`GIT_CONFIG_VALUE_${index}`, value],
      ]),
    ),
  };
  const options = { cwd: top, env, maxBuffer: MAX_OUTPUT, timeout: LIMIT_MS };
  return new Promise((resolve, reject) => {
    execFile("git", ["-c", "safe.bareRepository=explicit", ...args], options, (error, stdout, stderr) => {
      const foundNothing = args[0] === "config" && error?.code === 1;
      if (!error || foundNothing) return resolve(stdout === "" ? [] : stdout.replace(/\0$/, "").split("\0"));
      const cause = error.killed ? `it took over ${LIMIT_MS / 1000} s` : stderr.split("\n")[0] || error.message;
      const isAbsent = error.code === "ENOENT" || cause.includes("not a git repository");
      reject(new GitError(`git ${args[0]} failed: ${clip(cause, 200)}`, isAbsent));
    });
  });
}

export type Git = (...args: string[]) => Promise<string[]>;

/** git for one repository, without its filters and with no file monitor but the built-in one. */
export async function gitAt(top: string): Promise<Git> {
  const found = await run(top, ["config", "-z", "--get-regexp", RUNS_PROGRAMS]);
  const settings = found.flatMap((record): Setting[] => {
    const [key = "", value = "true"] = record.split("\n");
    if (key === "core.fsmonitor") return [[key, String(value === "true")]];
    return [
      [key, ""],
      [key.replace(/\w+$/, "required"), "false"],
    ];
  });
  return (...args) => run(top, args, settings);
}
