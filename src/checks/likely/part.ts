// The part of a check that is most likely to fail after some edits.

import type { Step } from "../../project/commands/steps.ts";
import type { Environment } from "../../tasks/environment.ts";
import type { Selection, TestRunner } from "../runners/runner.ts";

/** A command that does some of a check's work. What it finds, the whole command would find too. */
export interface Part {
  cmd: string[];
  /** From the top of the checkout, which is ".". */
  dir: string;
  /** Added to the check's environment. */
  env?: Environment;
  /** The only tests that its runners are to run. */
  only?: Selection;
  /** The files and folders whose errors it finds, all of them. From the top of the checkout, which is ".". */
  covers: string[];
  /** For the user's line, such as "3 test files" or "the edited files". */
  label: string;
  /** It has the next likeliest tests, and runs only ahead of a whole run that nobody waits for. */
  isWide?: boolean;
}

/** What a part is chosen from. Paths count from the top of the checkout. */
export interface Clues {
  home: string;
  check: { cmd: string[]; dir: string };
  /** What the check's command comes down to, and the known runners among that. */
  steps: Step[];
  runners: TestRunner[];
  /** The caller's, which says where programs are. */
  env: Environment;
  /** The check's files that have changed since its last whole result, the latest last. Some may be gone. */
  edited: string[];
  /** All files of the checkout that git does not ignore. */
  files: string[];
  /** The test files that its whole runs have had, each with its time. Empty where no run has left a report. */
  testMs: Map<string, number>;
  /** Its latest whole run ended early, so it may have more test files than those. */
  hasGap?: boolean;
  /** The files with errors that its latest runs have brought. */
  failed: string[];
  /** What a whole run usually takes. */
  wholeMs: number | undefined;
  /** A lasting folder of this check in this worktree, outside the checkout, for a tool's incremental state. */
  cache: string;
}

export const testFilesLabel = (count: number): string => (count === 1 ? "1 test file" : `${count} test files`);

/** Names several parts. Their test files are counted together. */
export function labelsOf(parts: Part[]): string[] {
  const files = new Set(parts.flatMap(({ only = [] }) => only.map(({ file }) => file)));
  return [...new Set(parts.map(({ only, label }) => (only?.length ? testFilesLabel(files.size) : label)))];
}
