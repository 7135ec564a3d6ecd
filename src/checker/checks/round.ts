// Which checks one call runs, in what order, and what they then have to say.

import type { Reported } from "../../blame/reported.ts";
import type { Finding } from "../../blame/result.ts";
import type { Check } from "../../checks/config.ts";
import { matcherOf } from "../../edits/pathspec.ts";
import { Scope } from "../../scope.ts";
import { checkTitle } from "../../tasks/check-task.ts";
import type { Environment } from "../../tasks/environment.ts";
import type { Checker } from "../checker.ts";

export interface Plan {
  /** Each runs the stale checks whose `when` is that or an earlier one. `none` runs nothing. */
  occasion: "none" | "edit" | "finish" | "ask";
  env: Environment;
  askedAt: number;
  deadline: number;
  /** The names of the only checks that it is about. */
  only?: string[];
  /** A failure that has been received, and ended before this time, runs again. */
  retriesBefore: number;
  /** No result is reused. */
  rerun?: boolean;
  /** Whether these errors are new to the caller. */
  hasNew(errors: Reported[]): boolean;
}

const ORDER = ["none", "edit", "finish", "ask"];

export class Round {
  readonly #checker: Checker;
  readonly #plan: Plan;
  /** Those that are to run, and have not ended. */
  readonly #due = new Set<Check>();
  /** Slow ones that were not started, as a quick one has new errors. */
  readonly #skipped = new Set<string>();

  constructor(checker: Checker, plan: Plan) {
    this.#checker = checker;
    this.#plan = plan;
  }

  /** Resolves when all have ended, or at the deadline. `onFinding` hears of each that has a result. */
  async run(signal: AbortSignal, onFinding?: (finding: Finding) => void): Promise<void> {
    const { checks } = this.#checker;
    const scope = new Scope(signal);
    scope.after(this.#plan.deadline - Date.now(), scope.close);
    const [quick, slow] = [
      checks.on.filter((check) => checks.isQuick(check)),
      checks.on.filter((check) => !checks.isQuick(check)),
    ];
    for (const check of checks.on) if (this.#concerns(check) && this.#isDue(check)) this.#due.add(check);
    const settle = async (check: Check): Promise<void> => {
      if (this.#due.has(check)) await this.#bringUpToDate(check, scope.signal);
      if (!scope.signal.aborted) onFinding?.(this.#findingOf(check));
    };
    const all = async (): Promise<void> => {
      await Promise.all(quick.map(settle));
      const hasNew = quick.some((check) => this.#plan.hasNew(checks.outcomeOf(check)?.errors ?? []));
      for (const check of slow.toSorted((a, b) => (checks.durationOf(a) ?? 0) - (checks.durationOf(b) ?? 0))) {
        if (hasNew && !checks.runOf(check) && this.#due.delete(check)) this.#skipped.add(check.name);
        await settle(check);
      }
    };
    await Promise.race([all(), scope.closed()]).finally(scope.close);
    signal.throwIfAborted();
  }

  /** How each stands after the latest look. */
  findings(): Finding[] {
    return this.#checker.checks.all.filter((check) => this.#concerns(check)).map((check) => this.#findingOf(check));
  }

  /** The caller has had these findings, so a failure among them runs again for the next. */
  markReceived(): void {
    const { checks } = this.#checker;
    for (const outcome of checks.all.map((check) => checks.outcomeOf(check))) if (outcome) outcome.isReceived = true;
  }

  #concerns({ name }: Check): boolean {
    return this.#plan.only?.includes(name) ?? true;
  }

  #isDue(check: Check): boolean {
    const { checks } = this.#checker;
    const { occasion, rerun, retriesBefore } = this.#plan;
    // A finish waits for whatever is running, and starts only its own.
    const isWanted = ORDER.indexOf(checks.whenOf(check)) <= ORDER.indexOf(occasion);
    if (checks.runOf(check)) return isWanted || occasion === "finish";
    if (this.#checker.blindness) return false;
    if (!isWanted || rerun) return isWanted;
    if (checks.passedAt(check) !== undefined) return false;
    const outcome = checks.outcomeOf(check);
    if (!outcome) return true;
    // A run that gave no verdict says nothing of any later edit.
    const isOutdated = !outcome.basis && (this.#checker.edits.at(-1)?.time ?? 0) > outcome.endedAt;
    const wasVoid = !outcome.basis && !outcome.isCutShort && !outcome.isUnfit;
    return isOutdated || wasVoid || (outcome.isReceived === true && outcome.endedAt < retriesBefore);
  }

  async #bringUpToDate(check: Check, signal: AbortSignal): Promise<void> {
    const { checks } = this.#checker;
    const shared = checks.runOf(check);
    const outcome = shared && (await shared.done);
    const isServed = shared !== undefined && outcome?.basis !== undefined && checks.outcomeOf(check) === outcome;
    // One that was stopped while this call waited for it stays stopped.
    const wasStopped = outcome?.isCutShort === true;
    if (signal.aborted) return;
    if (!isServed && !wasStopped)
      await checks.start(check, this.#plan.env, this.#plan.rerun ? "rerun" : "refresh").done;
    this.#due.delete(check);
  }

  #findingOf(check: Check): Finding {
    const { checks, roster } = this.#checker;
    const { name } = check;
    const running = checks.runOf(check);
    const outcome = checks.outcomeOf(check);
    const passedAt = checks.passedAt(check);
    const isOwn = outcome !== undefined && outcome.endedAt >= this.#plan.askedAt;
    const base = {
      id: running?.run.task?.id ?? (isOwn ? outcome.id : roster.rowOf(name)),
      name: checkTitle(name),
      check: name,
    };
    const untold = { ...base, ok: null, diagnostics: [], errors: () => [], gap: { kind: "unchecked" } as const };
    // What was known of the content no longer holds.
    if (this.#checker.blindness) return { ...untold, state: "standing" };
    const isWaiting = [...this.#due].some((due) => due.name === name) || checks.trials.includes(check);
    if (isWaiting || (running && passedAt === undefined)) {
      return {
        ...untold,
        state: "building",
        note: running?.run.task ? "It is still running. Check again." : "It has yet to run. Check again.",
      };
    }
    if (passedAt !== undefined && !(isOwn && !outcome.ok) && !(this.#plan.rerun && !isOwn)) {
      const diagnostics = outcome?.ok ? outcome.diagnostics : [];
      // The row may be that of a later run, on other content.
      const id = outcome?.ok ? base.id : undefined;
      return {
        ...base,
        id,
        state: "fresh",
        ok: true,
        diagnostics,
        passedAt,
        covers: matcherOf(check.paths),
        reused: !isOwn || undefined,
        errors: () => [],
      };
    }
    if (outcome?.ok === false) {
      const { exitCode, diagnostics, lastLines, note, errors } = outcome;
      return { ...base, state: "fresh", ok: false, exitCode, diagnostics, lastLines, note, errors: () => errors };
    }
    const skipped = this.#skipped.has(name) ? "It was not run, as a quicker check has new errors." : undefined;
    return {
      ...untold,
      state: "standing",
      note: skipped ?? outcome?.note ?? "It has no result for the files as they are. Check again.",
    };
  }
}
