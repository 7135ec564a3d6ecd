// One run of a check, from the content that it begins on to a result that belongs to that content.

import type { Reported } from "../../blame/reported.ts";
import type { Check } from "../../checks/config.ts";
import { type Execution, execute } from "../../checks/execute.ts";
import { type History, historyOf, MAX_PASSES, MAX_PATHS, type Results } from "../../checks/history.ts";
import { addOutputs, type Writes, writesBetween } from "../../checks/outputs.ts";
import { matcherOf } from "../../edits/pathspec.ts";
import type { TreeState } from "../../edits/working-tree.ts";
import { explain, UserError } from "../../errors.ts";
import { listSome, quote } from "../../output/budget.ts";
import { Scope } from "../../scope.ts";
import type { Environment } from "../../tasks/environment.ts";
import type { Checker } from "../checker.ts";
import { LATE } from "../sync-edits.ts";
import { type Basis, enterResult } from "./baseline.ts";

const LOOK_MS = 120_000;
/** A run is overdue this long after twice its usual time. */
const OVERDUE_MS = 3000;
const OVERDUE_POLL_MS = 500;

export interface Outcome extends Execution {
  /** Absent where the run is of no one content. */
  basis?: Basis;
  endedAt: number;
  errors: Reported[];
  /** A caller has had it. */
  isReceived?: boolean;
}

const names = (paths: string[]): string => listSome(paths.map(quote), 3);

export class Run {
  readonly #checker: Checker;
  readonly #check: Check;
  readonly #env: Environment;
  /** It is the run of `checks on` or `checks add`, which shows what the command does. */
  readonly #isTrial: boolean;
  /** When its first look began. */
  since: number | undefined;
  /** Those of its current task. */
  task: { id: number; startedAt: number } | undefined;

  constructor(checker: Checker, check: Check, env: Environment, isTrial: boolean) {
    this.#checker = checker;
    this.#check = check;
    this.#env = env;
    this.#isTrial = isTrial;
  }

  /** A result is void if the content changes under it. The check then runs once more. */
  async perform(signal: AbortSignal): Promise<Outcome> {
    const untold = (note: string, isUnfit = false): Outcome => ({
      id: this.task?.id,
      ok: null,
      diagnostics: [],
      errors: [],
      endedAt: Date.now(),
      note,
      isUnfit,
    });
    try {
      const first = await this.#attempt(signal, []);
      const last = "disturbed" in first ? await this.#attempt(signal, first.rewritten) : first;
      if ("endedAt" in last) return last;
      return untold(
        `The content changed during two runs in a row, the last time in ${names(last.disturbed)}. Check again.`,
      );
    } catch (error) {
      signal.throwIfAborted();
      return untold(`It could not be run. ${explain(error)}`, true);
    }
  }

  async #look(): Promise<TreeState> {
    const checker = this.#checker;
    const cause = (await checker.refresh(Date.now() + LOOK_MS)) ? checker.blindness : LATE;
    const { tree } = checker.books;
    if (cause || !tree) throw new UserError(`The content cannot be read, as ${cause}.`);
    return tree;
  }

  /** `suspects` are untracked files that the attempt before has changed. */
  async #attempt(
    signal: AbortSignal,
    suspects: string[],
  ): Promise<Outcome | { disturbed: string[]; rewritten: string[] }> {
    const [checker, check] = [this.#checker, this.#check];
    const { home, books, checks } = checker;
    const before = await this.#look();
    this.since ??= before.lookedAt;
    const execution = await this.#execute(before, signal);
    const after = await this.#look();
    const writes = await writesBetween(home, before, after, books.ledger);
    const disturbed = checks.changeResults((results) =>
      this.#noteWrites(results, writes, execution?.durationMs, before.lookedAt),
    );
    if (!execution) return { disturbed: writes.changed, rewritten: [] };
    const outcome = { ...execution, endedAt: Date.now(), errors: [] };

    const isOwnWork = (path: string): boolean => !books.ledger.edits.findLast((edit) => edit.path === path)?.namedBy;
    const changed = this.#isTrial ? writes.changed.filter(isOwnWork) : [];
    // What it writes once more is an output. A formatter finds nothing to do the second time.
    const rewritten = [
      ...changed.filter((path) => writes.others.includes(path)),
      ...suspects.filter((path) => !writes.untracked.includes(path)),
    ];
    if (rewritten.length > 0) {
      const note = `It rewrote ${names(rewritten)}, which has not been undone. A check must only read the source.`;
      return { ...outcome, ok: null, diagnostics: [], isUnfit: true, note };
    }
    if (execution.ok === null) return outcome;
    const [content, contentAfter] = await Promise.all([before, after].map((tree) => checks.contentOf(check, tree)));
    if (content === undefined || content !== contentAfter || disturbed.length > 0) {
      return {
        disturbed: disturbed.length > 0 ? disturbed : writes.changed,
        rewritten: changed.filter((path) => disturbed.includes(path)),
      };
    }
    const basis = { content, at: before.lookedAt };
    return {
      ...outcome,
      basis,
      errors: checks.changeResults((results) => this.#keep(historyOf(results, check), basis, execution)),
    };
  }

  /**
   * Undefined if it was given up, being both overdue and void. An edit may have made it loop for ever, and the repair
   * must not wait for that.
   */
  async #execute(before: TreeState, signal: AbortSignal): Promise<Execution | undefined> {
    const { home, hosts, books, checks } = this.#checker;
    const check = this.#check;
    const scope = new Scope(signal);
    const giveUpIfVoid = async (): Promise<void> => {
      const trees = [before, books.tree ?? before];
      const [then, now] = await Promise.all(trees.map((tree) => checks.contentOf(check, tree).catch(() => undefined)));
      if (then && now && then !== now) scope.close();
      else scope.after(OVERDUE_POLL_MS, giveUpIfVoid);
    };
    const usualMs = this.#isTrial ? undefined : checks.durationOf(check);
    if (usualMs !== undefined) scope.after(2 * usualMs + OVERDUE_MS, giveUpIfVoid);
    try {
      return await execute({ home, host: hosts.started }, check, this.#env, scope.signal, (id) => {
        this.task = { id, startedAt: Date.now() };
      });
    } catch (error) {
      if (signal.aborted || !scope.signal.aborted) throw error;
      return undefined;
    } finally {
      scope.close();
    }
  }

  /** Learns the outputs, and returns the other files of the check's that were written under it. */
  #noteWrites(results: Results, writes: Writes, durationMs: number | undefined, since: number): string[] {
    const { home, books } = this.#checker;
    const history = historyOf(results, this.#check);
    const doubtful = new Set(writes.doubtful);
    const learnt = [...history.wrote, ...(this.#isTrial ? writes.made : [])].filter((path) => !doubtful.has(path));
    const known = new Set([...results.outputs.map(([path]) => path), ...learnt]);
    addOutputs(
      home,
      results,
      books.ledger,
      writes.untracked.filter((path) => known.has(path)),
      since,
    );
    history.wrote = writes.untracked.filter((path) => !doubtful.has(path)).slice(-MAX_PATHS);
    if (durationMs !== undefined) history.durations = [...history.durations, durationMs].slice(-2);
    if (this.#isTrial)
      history.touches = writes.others.filter((path) => !writes.changed.includes(path)).slice(-MAX_PATHS);
    const touches = new Set(history.touches);
    const foreign = [
      ...writes.untracked.filter((path) => !known.has(path)),
      ...writes.others.filter((path) => !touches.has(path)),
    ];
    return foreign.filter(matcherOf(this.#check.paths));
  }

  #keep(history: History, basis: Basis, execution: Execution): Reported[] {
    const { content, at } = basis;
    const others = history.passes.filter(([passed]) => passed !== content);
    const errors = enterResult(
      this.#checker.books.ledger,
      this.#check,
      { ...history, passes: others },
      basis,
      execution,
    );
    history.passes = execution.ok ? [...others, [content, at] as [string, number]].slice(-MAX_PASSES) : others;
    history.latest = { content, at, errors: errors.map(({ fault }) => [fault.file, fault.what]) };
    this.#checker.saveSoon();
    return errors;
  }
}
