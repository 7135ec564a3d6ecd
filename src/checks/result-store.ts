// The results of one worktree as this process knows them: the file, which others write too, and what its own runs printed.

import { keepLatest } from "../blame/model.ts";
import { stampOf, stat } from "../edits/files.ts";
import type { Check } from "./config.ts";
import {
  commandOf,
  type History,
  historyOf,
  noResults,
  otherResultsFiles,
  type Results,
  readResults,
  resultsFileOf,
  withRun,
  writeResults,
} from "./history.ts";
import type { RunOutput, RunRecord } from "./record.ts";

/** For each check. An older failure runs again if its words are needed. */
const MAX_OUTPUTS = 20;

interface Read {
  stamp: string;
  results: Results;
}

export class ResultStore {
  readonly #home: string;
  /** By the check's name, and by the time of the run. */
  readonly #outputs = new Map<string, Map<number, RunOutput>>();
  #own: Read = { stamp: "", results: noResults() };
  #others = new Map<string, Read>();

  constructor(home: string) {
    this.#home = home;
  }

  get results(): Results {
    return this.#own.results;
  }

  /** Reads the file again if another process has changed it. */
  load(): void {
    const known = this.#own;
    this.#own = read(resultsFileOf(this.#home), known);
    if (this.#own !== known) this.#attachOutputs();
  }

  /** On a full disk the change stays in memory. */
  change<T>(step: (results: Results) => T): T {
    this.load();
    const value = step(this.results);
    try {
      const file = resultsFileOf(this.#home);
      writeResults(file, this.results);
      this.#own.stamp = stampOf(stat(file));
    } catch {
      // A successor runs the checks again.
    }
    return value;
  }

  /** `testMs` has the times of the test files that the run had. */
  add(check: Check, run: RunRecord, testMs?: Map<string, number>): void {
    const outputs = this.#outputs.get(check.name) ?? new Map<number, RunOutput>();
    if (run.output) keepLatest(outputs, run.endedAt, run.output, MAX_OUTPUTS);
    this.#outputs.set(check.name, outputs);
    this.change((results) => {
      const history = historyOf(results, check);
      history.runs = withRun(history.runs, run);
      // Only a run of everything shows that a file is gone.
      const hadAll = !run.hasGap && !run.output?.request.after && !run.faults.some(({ kind }) => kind === "load");
      if (testMs) history.testMs = [...new Map([...(hadAll ? [] : history.testMs), ...testMs])];
    });
    this.#attachOutputs();
  }

  historyOf(check: Check): History {
    return historyOf(this.results, check);
  }

  /** The same check's histories in the repository's other worktrees. */
  elsewhere(check: Check): History[] {
    const files = otherResultsFiles(this.#home);
    this.#others = new Map(files.map((file) => [file, read(file, this.#others.get(file))]));
    const command = commandOf(check);
    return [...this.#others.values()].flatMap(({ results }) =>
      results.histories.filter((one) => one.command === command),
    );
  }

  #attachOutputs(): void {
    for (const run of this.results.histories.flatMap(({ runs }) => runs))
      run.output = this.#outputs.get(run.check ?? "")?.get(run.endedAt);
  }
}

function read(file: string, known: Read | undefined): Read {
  const stamp = stampOf(stat(file));
  return known?.stamp === stamp ? known : { stamp, results: readResults(file) };
}
