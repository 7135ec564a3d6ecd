// Real breaks: a past bug fix is taken out of HEAD, and its tests are left in.

import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { commandFor, isTestFile } from "./alone.ts";
import { type Changes, isCode } from "./code-edits.ts";
import { apply, contentOf, git } from "./copy.ts";
import { type Ran, run } from "./truth.ts";

const MAX_COMMITS = 3000;
const LIMIT_MS = 3 * 60_000;
const FIX_WORDS = ["fix", "bug", "regress", "crash", "incorrect", "wrong"];
const BELONGS_TO_TESTS = /(?:^|\/)(?:tests?|__tests__|testdata|[\w-]+-test)\/|(?:^|\/)conftest\.py$|\.test-d\.ts$/;

interface Commit {
  commit: string;
  subject: string;
  sources: string[];
  tests: string[];
}

export interface Fix {
  commit: string;
  subject: string;
  /** Takes the fix out. */
  changes: Changes;
  undo: Changes;
  /** Runs the first of the commit's test files that passes with the fix, and fails without it. */
  command: string;
}

/** Newest first. A commit that adds or deletes a source file is more of a feature than a fix. */
function fixingCommits(dir: string): Commit[] {
  const format = ["--no-merges", "--no-renames", "--name-status", "--format=%x00%h %s"];
  const log = git(dir, "log", `-${MAX_COMMITS}`, ...format, "-i", ...FIX_WORDS.map((word) => `--grep=${word}`));
  return log.split("\0").flatMap((entry) => {
    const [head = "", ...rows] = entry.trim().split(/\n+/);
    const files = rows.map((row) => ({ status: row[0], file: row.slice(2) }));
    const tests = files.map(({ file }) => file).filter((file) => isTestFile(file) && existsSync(join(dir, file)));
    const sources = files.filter(({ file }) => isCode(file) && !isTestFile(file) && !BELONGS_TO_TESTS.test(file));
    if (tests.length === 0 || sources.length === 0 || sources.some(({ status }) => status !== "M")) return [];
    const [commit = "", ...words] = head.split(" ");
    return { commit, subject: words.join(" "), sources: sources.map(({ file }) => file), tests };
  });
}

/** Nothing, if later commits have changed the same lines. */
function withoutFix(dir: string, { commit, sources }: Commit): Pick<Fix, "changes" | "undo"> | undefined {
  if (!sources.every((file) => existsSync(join(dir, file)))) return undefined;
  const read = (): Changes => Object.fromEntries(sources.map((file) => [file, readFileSync(join(dir, file), "utf8")]));
  const undo = read();
  const patch = git(dir, "diff-tree", "--patch", commit, "--", ...sources);
  if (spawnSync("git", ["apply", "--reverse"], { cwd: dir, input: patch }).status !== 0) return undefined;
  const changes = read();
  apply(dir, undo);
  return { changes, undo };
}

export async function runWithout(fix: Fix, dir: string, signal: AbortSignal): Promise<Ran> {
  apply(dir, fix.changes);
  return run(fix.command, dir, LIMIT_MS, signal).finally(() => apply(dir, fix.undo));
}

export const runWith = (fix: Fix, dir: string, signal: AbortSignal): Promise<Ran> =>
  run(fix.command, dir, LIMIT_MS, signal);

async function tryCommit(dir: string, candidate: Commit, signal: AbortSignal): Promise<Fix | null> {
  const edit = withoutFix(dir, candidate);
  if (!edit) return null;
  for (const file of candidate.tests) {
    const fix = { commit: candidate.commit, subject: candidate.subject, ...edit, command: commandFor(dir, file) };
    // A run that was ended at its limit has no code, and is no failure.
    const { code } = await runWithout(fix, dir, signal);
    if (code && (await runWith(fix, dir, signal)).code === 0) return fix;
  }
  return null;
}

/** The newest fixes. `dir` is a copy that may be edited, and `store` keeps what was learned of each commit. */
export async function findFixes(dir: string, count: number, store: string, signal: AbortSignal): Promise<Fix[]> {
  const content = contentOf(dir);
  const fixes: Fix[] = [];
  for (const candidate of fixingCommits(dir)) {
    if (fixes.length === count) break;
    const file = join(store, `${content}-${candidate.commit}.json`);
    if (!existsSync(file)) writeFileSync(file, JSON.stringify(await tryCommit(dir, candidate, signal)));
    const fix: Fix | null = JSON.parse(readFileSync(file, "utf8"));
    if (fix) fixes.push(fix);
  }
  return fixes;
}
