import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** A linter for `src/`, which fails on each line that says BAD. It counts its runs in `.git/runs-NAME`. */
export const LINT = {
  "lint.sh": `echo >> "$(git rev-parse --git-common-dir)/runs-\${1:-lint}"\n! grep -rn BAD src | sed 's/\\(:[0-9]*\\):/\\1:1: error: /' | grep .\n`,
  "src/a.c": "fine\n",
  "README.md": "",
};

export function runs({ dir }, name = "lint") {
  const path = join(dir, `.git/runs-${name}`);
  return existsSync(path) ? readFileSync(path, "utf8").length : 0;
}

/** Lets a check count its runs. */
export const COUNTING = ["--allow", "write:.git"];

export const add = (s, name, ...rest) => s.shell("checks", "add", name, ...COUNTING, ...rest);
export const addLint = (s, ...flags) => add(s, "lint", "--when", "edit", ...flags, "--", "sh", "lint.sh");
export const listed = async (s) => JSON.parse((await s.shell("checks", "--json")).stdout);
