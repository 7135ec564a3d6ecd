// One call's question to all checks: the goals that it makes, its wait for them, and what they then have to say.

import type { Finding } from "../blame/result.ts";
import { Scope } from "../scope.ts";
import type { Environment } from "../tasks/environment.ts";
import type { CheckSet } from "./check-set.ts";
import type { Goal } from "./goal.ts";
import { depthOn, type When } from "./plan.ts";
import { findingOf } from "./result.ts";
import type { Scheduler } from "./scheduler.ts";

export interface Terms {
  /** Decides how far each check is run. Without it, nothing is. */
  occasion?: When;
  /** The name of the one check that is run. */
  only?: string;
  env: Environment;
  askedAt: number;
  deadline: number;
  /** A failure that has been received, and ended before this time, runs again. */
  retriesBefore: number;
  isRerun?: boolean;
  /** When the edits began that the caller answers for. */
  editedSince?: number;
  /** A likely part's failure is told before the test has run again by itself. */
  isEager?: boolean;
  /** Whether these findings make it pointless to start a slow run. */
  isOvertakenBy(findings: Finding[]): boolean;
}

export class Query {
  readonly #checks: CheckSet;
  readonly #scheduler: Scheduler;
  readonly #terms: Terms;
  readonly #goals: Goal[];
  /** The checks of which not even a likely part had ended by the deadline. */
  overdue: string[] = [];

  constructor(checks: CheckSet, scheduler: Scheduler, terms: Terms) {
    this.#checks = checks;
    this.#scheduler = scheduler;
    this.#terms = terms;
    const { occasion, env, askedAt, deadline, retriesBefore, isRerun, editedSince } = terms;
    const settled = checks.all.filter(
      (check) => !checks.trials.includes(check) && check.name === (terms.only ?? check.name),
    );
    this.#goals = settled.flatMap((check): Goal[] => {
      const depth = occasion && depthOn(occasion, check, checks.usualMs(check));
      if (!depth) return [];
      const wait = { until: deadline, isForAll: occasion === "ask" };
      const isOvertaken = (): boolean => terms.isOvertakenBy(this.findings());
      const wish = { depth, askedAt, retriesBefore, isRerun };
      return [{ ...wish, check, env, editedSince, isUnasked: occasion !== "ask", wait, isOvertaken }];
    });
  }

  /** Resolves when nothing is left that is worth its wait, or at the deadline. The rest goes on in the background. */
  async wait(signal: AbortSignal, onProgress: () => void): Promise<void> {
    const scheduler = this.#scheduler;
    const scope = new Scope(signal);
    scope.after(this.#terms.deadline - Date.now(), scope.close);
    const awaited = (): Goal[] => this.#goals.filter((goal) => scheduler.needOf(goal)?.isAwaited);
    scheduler.add(this.#goals);
    try {
      while (awaited().length > 0 && !scope.signal.aborted) {
        onProgress();
        await scheduler.bell.next(scope.signal).catch(() => {});
      }
      onProgress();
      const isOverdue = (goal: Goal): boolean => !(scheduler.needOf(goal)?.isSlow && scheduler.needOf(goal)?.hasParts);
      this.overdue = awaited()
        .filter(isOverdue)
        .map(({ check }) => check.name);
    } finally {
      scope.close();
    }
  }

  /** The caller has its answer. With `withdraws`, nothing more is started for it. */
  leave(withdraws: boolean): void {
    for (const goal of this.#goals) goal.wait = undefined;
    this.#scheduler.withdraw(withdraws ? this.#goals : []);
  }

  /** How each check stands after the latest look. */
  findings(): Finding[] {
    const { env, askedAt, isEager } = this.#terms;
    return this.#checks.all.map((check) => {
      const goal = this.#goals.find((one) => one.check.name === check.name);
      return findingOf(this.#checks, this.#scheduler, check, { env, askedAt, goal, isEager });
    });
  }

  /** Whether a check that was to run has no whole result among these findings. */
  isOwing(findings: Finding[]): boolean {
    const isWanted = ({ check }: Finding): boolean => this.#goals.some((goal) => goal.check.name === check);
    return findings.some((finding) => finding.isRunning || (finding.ok === null && isWanted(finding)));
  }

  /** The caller has had the findings, so a failure among them runs again for the next. */
  markReceived(): void {
    const runs = this.#checks.all.flatMap((check) => this.#checks.runsOf(check, this.#terms.env).runs);
    for (const { output } of runs) if (output) output.isReceived = true;
  }
}
