// The checks of one worktree: what each stands at, and which is running.

import { repositoryOf } from "../../checkout.ts";
import { type Check, type ChecksFile, readChecks } from "../../checks/config.ts";
import {
  commandOf,
  historyOf,
  MAX_PATHS,
  noResults,
  type Results,
  readResults,
  writeResults,
} from "../../checks/history.ts";
import { alone } from "../../checks/lock.ts";
import { dropOutputs } from "../../checks/outputs.ts";
import { Contents } from "../../edits/content.ts";
import type { TreeState } from "../../edits/working-tree.ts";
import { explain } from "../../errors.ts";
import { Scope } from "../../scope.ts";
import type { Environment } from "../../tasks/environment.ts";
import type { Checker } from "../checker.ts";
import { enterResult } from "./baseline.ts";
import { type Outcome, Run } from "./run.ts";

const QUICK_MS = 3000;
const SLOW_MS = 120_000;
// After all checks have been turned off, a finish still has that to report.
const CHANGES_MS = 3_600_000;

interface Running {
  check: Check;
  run: Run;
  scope: Scope;
  done: Promise<Outcome | undefined>;
}

export class Checks {
  readonly #checker: Checker;
  readonly #life: AbortSignal;
  readonly #sums: Contents;
  /** These three are by command. */
  readonly #contents = new Map<string, string>();
  readonly #outcomes = new Map<string, Outcome>();
  readonly #running = new Map<string, Running>();
  #results = noResults();
  /** The file of results could not be written, so those in memory are the newer ones. */
  #isUnsaved = false;
  on: Check[] = [];
  /** Those that `checks on` or `checks add` has yet to finish with. */
  trials: Check[] = [];
  changes: ChecksFile["changes"] = [];
  /** Why the file of checks cannot be read. */
  problem: string | undefined;

  constructor(checker: Checker, life: AbortSignal) {
    this.#checker = checker;
    this.#life = life;
    this.#sums = new Contents(checker.home);
  }

  get all(): Check[] {
    return [...this.on.filter(({ name }) => !this.trials.some((trial) => trial.name === name)), ...this.trials];
  }

  get isInUse(): boolean {
    return (
      this.all.length > 0 || this.problem !== undefined || (this.changes.at(-1)?.at ?? 0) > Date.now() - CHANGES_MS
    );
  }

  /** Reads the files, which another process may have changed. It returns further files to look at. */
  load(): string[] {
    const { home } = this.#checker;
    try {
      ({ checks: this.on, changes: this.changes } = readChecks(home));
      this.problem = undefined;
    } catch (error) {
      [this.on, this.problem] = [[], explain(error)];
    }
    // Consent has ended for these.
    const wanted = new Set([...this.on, ...this.trials].map(commandOf));
    for (const [command, { scope }] of this.#running) if (!wanted.has(command)) scope.close();
    if (wanted.size > 0 && !this.#isUnsaved) this.#results = readResults(home);
    return this.#results.named;
  }

  /** Works out each check's content, after a look. */
  async update(tree: TreeState): Promise<void> {
    const { home, books } = this.#checker;
    const checks = this.all;
    if (checks.length === 0) return;
    const starts = [...this.#running.values()].flatMap(({ run }) => run.since ?? []);
    const hasDropped = dropOutputs(
      home,
      this.#results,
      books.ledger,
      starts.length > 0 ? Math.min(...starts) : undefined,
    );
    const named = [...tree.named.keys()].slice(-MAX_PATHS);
    if (hasDropped || named.length !== this.#results.named.length) this.#save({ ...this.#results, named });
    const sums = await this.#sums.sums(
      tree,
      checks.map(({ paths }) => paths),
      this.#isOutput(),
    );
    for (const [index, check] of checks.entries()) {
      this.#contents.set(commandOf(check), sums[index] ?? "");
      this.#reuse(check, tree.lookedAt);
    }
  }

  async contentOf({ paths }: Check, tree: TreeState): Promise<string | undefined> {
    return (await this.#sums.sums(tree, [paths], this.#isOutput()))[0];
  }

  changeResults<T>(step: (results: Results) => T): T {
    const results = this.#isUnsaved ? this.#results : readResults(this.#checker.home);
    const value = step(results);
    this.#save(results);
    return value;
  }

  durationOf(check: Check): number | undefined {
    return historyOf(this.#results, check).durations.at(-1);
  }

  isQuick(check: Check): boolean {
    return check.when === "edit" || (this.durationOf(check) ?? SLOW_MS) <= QUICK_MS;
  }

  whenOf(check: Check): NonNullable<Check["when"]> {
    const slow = historyOf(this.#results, check).durations.filter((ms) => ms > SLOW_MS);
    return check.when ?? (this.isQuick(check) ? "edit" : slow.length === 2 ? "ask" : "finish");
  }

  /** When it passed on the content as it is, if it has. */
  passedAt(check: Check): number | undefined {
    const content = this.#contents.get(commandOf(check));
    return historyOf(this.#results, check).passes.find(([passed]) => passed === content)?.[1];
  }

  /** Whether its stored verdict is a failure on the content as it is. */
  hasFailed(check: Check): boolean {
    const { latest } = historyOf(this.#results, check);
    return latest !== undefined && latest.content === this.#contents.get(commandOf(check)) && latest.errors.length > 0;
  }

  /** Its latest run in this process, unless that was on other content. */
  outcomeOf(check: Check): Outcome | undefined {
    const outcome = this.#outcomes.get(commandOf(check));
    return outcome?.basis && outcome.basis.content !== this.#contents.get(commandOf(check)) ? undefined : outcome;
  }

  runOf(check: Check): Running | undefined {
    return this.#running.get(commandOf(check));
  }

  /** Starts a run, unless one is under way. It goes on when its caller has gone, and gives nothing if it is not needed after all. */
  start(check: Check, env: Environment, purpose: "refresh" | "rerun" | "trial"): Running {
    const command = commandOf(check);
    const known = this.#running.get(command);
    if (known) return known;
    const { home } = this.#checker;
    const scope = new Scope(this.#life);
    const run = new Run(this.#checker, check, env, purpose === "trial");
    const perform = async (): Promise<Outcome | undefined> => {
      // The checker of another editor may have had its turn first.
      this.load();
      if (purpose === "refresh" && this.passedAt(check) !== undefined) return undefined;
      const outcome = await run.perform(scope.signal);
      this.#outcomes.set(command, outcome);
      // It may have shown that some files are outputs.
      const { tree } = this.#checker.books;
      if (tree) await this.update(tree);
      return outcome;
    };
    const inTurn = (): Promise<Outcome | undefined> =>
      this.isQuick(check) ? perform() : alone(`slow ${repositoryOf(home)}`, scope.signal, perform);
    const done = alone(`${home} ${command}`, scope.signal, inTurn)
      .catch(() => undefined)
      .finally(() => {
        scope.close();
        this.#running.delete(command);
      });
    const running = { check, run, scope, done };
    this.#running.set(command, running);
    return running;
  }

  #isOutput(): (path: string) => boolean {
    const outputs = new Set(this.#results.outputs.map(([path]) => path));
    return (path) => outputs.has(path);
  }

  /** A pass that holds again ends the errors that came since. */
  #reuse(check: Check, at: number): void {
    const content = this.#contents.get(commandOf(check)) ?? "";
    const { latest } = historyOf(this.#results, check);
    if (this.passedAt(check) === undefined || !latest?.errors.length) return;
    this.changeResults((results) => {
      const history = historyOf(results, check);
      enterResult(this.#checker.books.ledger, check, history, { content, at }, { ok: true, diagnostics: [] });
      history.latest = { content, at, errors: [] };
    });
  }

  #save(results: Results): void {
    this.#results = results;
    try {
      writeResults(this.#checker.home, results);
      this.#isUnsaved = false;
    } catch {
      this.#isUnsaved = true;
    }
  }
}
