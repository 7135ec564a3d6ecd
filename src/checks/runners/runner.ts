// What a test runner has to provide, so that a check knows each test's result and can run some tests alone.

import type { Step } from "../../project/commands/steps.ts";
import type { Environment } from "../../tasks/environment.ts";

/** What went wrong in a test. */
export interface Failure {
  /** The most telling place, with its path from the top of the checkout. Absent where none is known. */
  place?: { file: string; line: number; column?: number };
  message: string;
  detail?: string;
}

/** A test is known by its file and its name, which are the same whether it passes or fails, alone or with others. */
export interface TestResult {
  /** From the top of the checkout. */
  file?: string;
  name: string;
  status: "passed" | "failed" | "skipped";
  /** What it takes to run, also if this result came from the runner's cache. */
  ms?: number;
  failure?: Failure;
  /** How many of its subtests have failed, where they have no results of their own. */
  failedSubtests?: number;
}

/** A file or a package that did not load or compile, or that ended its process. It may hide any number of tests. */
export interface LoadFailure extends Failure {
  /** The test file, or the package's folder, from the top of the checkout. */
  file: string;
  /** It is one of a compiler's errors, which are told apart by their messages. `file` is then the file that has it. */
  isBuildError?: boolean;
  code?: string;
}

export interface TestReport {
  tests: TestResult[];
  loadFailures: LoadFailure[];
  /** Further tests that are only counted, as there are too many. */
  unlisted?: { passed: number; skipped: number };
  /** What each test file takes with its loading and its set-up, where the runner says more than its tests' times. */
  fileMs?: Map<string, number>;
  /** A sentence on why tests may be missing: the runner stopped early, or its report is cut short, damaged or too large. */
  gap?: string;
  /** The run says nothing of the checkout's code, whatever its tests did. */
  unfit?: Unfitness;
  /** Its imports led to another worktree or to a copy of the project, which only a run of ours can compare. */
  ranOtherCode?: boolean;
}

/** Two sentences, for the agent and the user. */
export interface Unfitness {
  note: string;
  cure: string;
}

/** The tests of these files, from the top of the checkout. With `names`, the file's other tests may be left out. */
export type Selection = { file: string; names?: string[] }[];

/** One run of a check's command, in which the runner may start any number of times, behind any script. */
export interface RunSetting {
  /** The top of the checkout, and the command's directory. Both are full paths. */
  home: string;
  cwd: string;
  /** An empty private folder for this run and this runner, outside the checkout. The run may write in it. */
  scratch: string;
  /** The command's steps that start this runner. */
  steps: Step[];
  /** Without it, the runner does what the command says. */
  only?: Selection;
  /** No result may come from the runner's own cache. */
  isRerun: boolean;
}

/** What a whole run has held, to compare another run's closing lines with. */
export interface SuiteSize {
  /** Those that passed or failed. */
  tests: number;
  files: string[];
}

export interface TestRunner {
  name: string;
  isStartedBy(step: Step): boolean;
  /** Whether another step needs `prepare` too, as one that trusts the same cache. No report is expected of it. */
  isKinOf?(step: Step): boolean;
  /** Whether it would by custom take this file for one with tests. */
  isTestFile(path: string): boolean;
  /** Returns the environment in which the unchanged command leaves a report in `scratch`. */
  prepare(setting: RunSetting, env: Environment): Environment;
  /** `lines` are the run's clean output. Undefined if the runner never started. It does not throw. */
  read(setting: RunSetting, lines: string[]): TestReport | undefined;
  /** Whether the output of a run that was not ours closes with no failure, and with no fewer tests than before. */
  showsPass(lines: string[], before: SuiteSize): boolean;
}
