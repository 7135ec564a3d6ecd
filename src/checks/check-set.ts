// The checks of one worktree, with what their files hold at the latest look and what is known of that.

import { availableParallelism } from "node:os";
import { Contents } from "../edits/content.ts";
import type { TreeState } from "../edits/working-tree.ts";
import { explain } from "../errors.ts";
import { remembered } from "../remembered.ts";
import type { Environment } from "../tasks/environment.ts";
import { type Check, type ChecksFile, readChecks, upgrade } from "./config.ts";
import { dependenciesIn, environmentOf } from "./fingerprint.ts";
import { commandOf, type History, MAX_PATHS } from "./history.ts";
import { adoptMade, dropOutputs, type UnderWay } from "./outputs.ts";
import { type Fingerprint, isSameFingerprint, isWholeResult, type RunRecord } from "./record.ts";
import { ResultStore } from "./result-store.ts";
import type { Rewrite } from "./safeguard.ts";
import { QUICK_MS, usualMs } from "./usual-time.ts";
import type { Workplace } from "./workplace.ts";

// After all checks have been turned off, a finish still has that to report.
const CHANGES_MS = 3_600_000;
const MAX_REWRITES = 50;

/** A check's runs on one fingerprint, and those on others. Both begin with the oldest. */
export interface Runs {
  runs: RunRecord[];
  earlier: RunRecord[];
}

export class CheckSet {
  readonly #sums: Contents;
  /** By command. */
  readonly #contents = new Map<string, string>();
  /** For each look: the dependencies, and each caller's environment by command. */
  readonly #settings = new WeakMap<
    TreeState,
    { dependencies: string; callers: WeakMap<Environment, Map<string, string>> }
  >();
  #updating: Promise<void> = Promise.resolve();
  readonly underWay = new Set<UnderWay>();
  readonly place: Workplace;
  readonly store: ResultStore;
  /** The latest look. */
  tree: TreeState | undefined;
  on: Check[] = [];
  /** Those that `checks on` or `checks add` has yet to finish with. */
  trials: Check[] = [];
  changes: ChecksFile["changes"] = [];
  /** The next run may pass on what one of these has left, so they are told apart from any result. */
  rewrites: Rewrite[] = [];
  /** Why the file of checks cannot be read. */
  problem: string | undefined;

  constructor(place: Workplace) {
    this.place = place;
    this.store = new ResultStore(place.home);
    this.#sums = new Contents(place.home);
  }

  get all(): Check[] {
    const trials = this.trials.filter(({ name }, index) => this.trials.findIndex((one) => one.name === name) === index);
    return [...this.on.filter(({ name }) => !trials.some((trial) => trial.name === name)), ...trials];
  }

  get isInUse(): boolean {
    return (
      this.all.length > 0 || this.problem !== undefined || (this.changes.at(-1)?.at ?? 0) > Date.now() - CHANGES_MS
    );
  }

  /** Whether the user's consent for it stands. */
  isAllowed(check: Check): boolean {
    const terms = (one: Check): string => JSON.stringify([one.name, commandOf(one), one.allow]);
    return this.all.some((one) => terms(one) === terms(check));
  }

  addRewrite(rewrite: Rewrite): void {
    this.rewrites = [...this.rewrites, rewrite].slice(-MAX_REWRITES);
  }

  /** Reads the files, which another process may have changed. It returns further files to look at. */
  load(): string[] {
    try {
      const file = readChecks(this.place.home);
      ({ checks: this.on, changes: this.changes } = file);
      // Where it cannot be written, it still serves as it is.
      upgrade(this.place.home, file).catch(() => {});
      this.problem = undefined;
    } catch (error) {
      [this.on, this.problem] = [[], explain(error)];
    }
    if (this.all.length > 0) this.store.load();
    return this.store.results.named;
  }

  /** Works out each check's content after a look, or at the latest if another has come since. */
  update(tree: TreeState): Promise<void> {
    // One at a time, so that the last to end has known all outputs.
    this.#updating = this.#updating
      .catch(() => {})
      .then(() => this.#updateAt(this.tree && this.tree.lookedAt > tree.lookedAt ? this.tree : tree));
    return this.#updating;
  }

  async #updateAt(tree: TreeState): Promise<void> {
    const { home, ledger } = this.place;
    const checks = [...this.on, ...this.trials];
    if (checks.length === 0) return;
    const { results } = this.store;
    const hasAdopted = adoptMade(this.place, results, [...this.underWay]);
    const starts = [...this.underWay].map(({ at }) => at);
    const hasDropped = dropOutputs(home, results, ledger, starts.length > 0 ? Math.min(...starts) : undefined);
    const named = [...tree.named.keys()].slice(-MAX_PATHS);
    if (hasAdopted || hasDropped || named.length !== results.named.length)
      this.store.change((latest) => Object.assign(latest, { named, outputs: results.outputs }));
    const sums = await this.#sumsAt(tree, checks);
    this.tree = tree;
    for (const [index, check] of checks.entries()) this.#contents.set(commandOf(check), sums[index] ?? "");
  }

  /** At the latest look. */
  contentOf(check: Check): string | undefined {
    return this.#contents.get(commandOf(check));
  }

  fingerprintOf(check: Check, env: Environment): Fingerprint | undefined {
    const content = this.contentOf(check);
    return this.tree && content !== undefined ? { content, ...this.#settingAt(this.tree, check, env) } : undefined;
  }

  async fingerprintAt(tree: TreeState, check: Check, env: Environment): Promise<Fingerprint> {
    const setting = this.#settingAt(tree, check, env);
    return { content: (await this.#sumsAt(tree, [check]))[0] ?? "", ...setting };
  }

  /** Without a caller's environment, the setting is taken to be that of the latest run on this content. */
  runsOf(check: Check, env?: Environment): Runs {
    const own = this.store.historyOf(check).runs.filter(({ check: name = check.name }) => name === check.name);
    const content = this.#isInFlux(check) ? undefined : this.contentOf(check);
    const onContent = own.filter(({ fingerprint }) => fingerprint.content === content);
    const fingerprint = onContent.length > 0 && env ? this.fingerprintOf(check, env) : onContent.at(-1)?.fingerprint;
    const isOnIt = (run: RunRecord): boolean => !!fingerprint && isSameFingerprint(run.fingerprint, fingerprint);
    // A pass ends once the same content has failed, in whatever setting.
    const failedAt = onContent.findLast((run) => run.end === "failed" && !isOnIt(run))?.at ?? 0;
    const runs = onContent.filter((run) => isOnIt(run) && (run.end !== "passed" || run.at > failedAt));
    return { runs, earlier: this.guideOf(check).runs.filter((run) => !runs.includes(run)) };
  }

  /** The history that says how long things take. A new worktree begins with that of another. */
  guideOf(check: Check): Pick<History, "runs" | "testMs"> {
    const own = this.store.historyOf(check);
    const hasWhole = ({ runs }: History): boolean => runs.some(isWholeResult);
    const other = hasWhole(own) ? undefined : this.store.elsewhere(check).find(hasWhole);
    return other ? { runs: [...other.runs, ...own.runs], testMs: other.testMs } : own;
  }

  usualMs(check: Check): number | undefined {
    return usualMs(this.guideOf(check).runs, availableParallelism());
  }

  /** Its whole run is not worth splitting. */
  isQuick(check: Check): boolean {
    return (this.usualMs(check) ?? Number.POSITIVE_INFINITY) <= QUICK_MS;
  }

  /** Its files have changed under its run, which goes on. That may be its doing, so what they hold may not last. */
  #isInFlux(check: Check): boolean {
    const now = this.contentOf(check);
    return [...this.underWay].some(
      ({ check: name, content = now, signal }) => name === check.name && !signal.aborted && content !== now,
    );
  }

  #settingAt(tree: TreeState, check: Check, env: Environment): Omit<Fingerprint, "content"> {
    const { home } = this.place;
    const known = this.#settings.get(tree) ?? { dependencies: dependenciesIn(home, tree), callers: new WeakMap() };
    const byCommand: Map<string, string> = known.callers.get(env) ?? new Map();
    this.#settings.set(tree, known);
    known.callers.set(env, byCommand);
    const environment = remembered(byCommand, `${commandOf(check)} ${check.allow}`, () =>
      environmentOf(home, check, env),
    );
    return { dependencies: known.dependencies, environment };
  }

  #sumsAt(tree: TreeState, checks: Check[]): Promise<string[]> {
    const outputs = new Set(this.store.results.outputs.map(([path]) => path));
    const sets = checks.map(({ paths }) => paths);
    return this.#sums.sums(tree, sets, (path) => outputs.has(path));
  }
}
