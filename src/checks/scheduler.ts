// Starts the runs that the callers' goals need, the most urgent first, and stops those that nobody needs.

import { availableParallelism } from "node:os";
import { isAimedAt, mayBeAgents, ownRunsAt } from "../blame/authors.ts";
import type { Edit } from "../blame/model.ts";
import { editsIn } from "../blame/timeline.ts";
import { repositoryOf } from "../checkout.ts";
import { explain } from "../errors.ts";
import { Bell, Scope } from "../scope.ts";
import { needAfterBuild, waitsForBuild } from "./build-order.ts";
import type { CheckSet } from "./check-set.ts";
import { Choices } from "./clues.ts";
import type { Check } from "./config.ts";
import { allowedBy, mayWrite } from "./confine/allow.ts";
import { type Goal, type Need, needOf } from "./goal.ts";
import { commandOf } from "./history.ts";
import { alone } from "./lock.ts";
import { ownCommandOf } from "./own-run.ts";
import { isWholeResult, type RunRequest } from "./record.ts";
import { Run } from "./run.ts";

/** How many quick runs and parts go side by side. */
const SLOTS = Math.max(2, availableParallelism());
const URGENT_SLOTS = 2;
// While something runs, the files are looked at this often, and for no more than this share of the time.
const LOOK_MS = 1000;
const LOOK_SHARE = 0.05;

/** Why a goal has ended without being met. */
export type Ending = { kind: "overtaken" } | { kind: "broken"; note: string };

interface Active {
  run: Run;
  isSlow: boolean;
  slots: number;
}

export class Scheduler {
  readonly #checks: CheckSet;
  readonly #life: Scope;
  readonly #choices: Choices;
  readonly #goals = new Map<Goal, Need | undefined>();
  readonly #endings = new WeakMap<Goal, Ending>();
  /** By the check's name. */
  readonly #active = new Map<string, Active>();
  #isWatching = false;
  /** Rings whenever a goal or a run may have changed. */
  readonly bell = new Bell();

  constructor(checks: CheckSet, life: AbortSignal) {
    this.#checks = checks;
    this.#life = new Scope(life);
    this.#choices = new Choices(checks, () => this.advance());
    life.addEventListener("abort", () => {
      for (const { run } of this.#active.values()) run.giveUp("cancelled");
    });
  }

  get isBusy(): boolean {
    return this.#goals.size + this.#active.size > 0;
  }

  /** A goal stays when its caller has gone, until it is met or a later one takes its place. */
  add(goals: Goal[]): void {
    for (const goal of goals) {
      goal.content = this.#checks.contentOf(goal.check);
      const isReplaced = ({ check, wait, content, depth, isFirst }: Goal): boolean =>
        check.name === goal.check.name && !wait && !isFirst && (content !== goal.content || depth === goal.depth);
      for (const other of [...this.#goals.keys()].filter(isReplaced)) this.#goals.delete(other);
      this.#goals.set(goal, undefined);
    }
    this.advance();
  }

  withdraw(goals: Goal[]): void {
    for (const goal of goals) this.#goals.delete(goal);
    this.advance();
  }

  /** Undefined once it has ended. */
  needOf(goal: Goal): Need | undefined {
    return this.#goals.get(goal);
  }

  endingOf(goal: Goal): Ending | undefined {
    return this.#endings.get(goal);
  }

  /** Some caller's goal for this check that has yet to be met. */
  openGoalOf({ name }: Check): Goal | undefined {
    return [...this.#goals.keys()].findLast(({ check }) => check.name === name);
  }

  runOf({ name }: Check): Run | undefined {
    const run = this.#active.get(name)?.run;
    return run?.signal.aborted ? undefined : run;
  }

  /** Brings the runs in line with the goals and the latest look. */
  advance(): void {
    if (this.#life.signal.aborted) return;
    this.#stopOutdated();
    for (const goal of this.#goals.keys()) {
      if (this.#checks.isAllowed(goal.check))
        this.#goals.set(goal, needOf(goal, this.#checks, this.#choices, this.runOf(goal.check)));
      else this.#goals.delete(goal);
    }
    const needs = new Map(this.#goals);
    for (const [goal, own] of needs) {
      const need = needAfterBuild(this.#checks, goal, needs, this.#active) ?? own;
      if (need) this.#goals.set(goal, need);
      else this.#goals.delete(goal);
    }
    this.#stopWaiting();
    this.#startNext();
    this.#watch();
    this.bell.ring();
  }

  #stopOutdated(): void {
    for (const { run } of this.#active.values()) {
      const { check, request, isFirst } = run.order;
      const isAgents = !isFirst && this.#isAgentsToRun(check, request.kind === "part");
      const isAsked = this.#goalsOf(check).some(({ isUnasked }) => !isUnasked);
      if (!this.#checks.isAllowed(check) || (isAgents && !isAsked)) run.giveUp("cancelled");
      else if (this.#isOutdated(run)) run.giveUp("void");
    }
  }

  /** A run that waits for a lock gives up its place if its reason has changed. */
  #stopWaiting(): void {
    for (const { run, isSlow } of this.#active.values()) {
      const needs = this.#goalsOf(run.order.check).flatMap((goal) => this.#goals.get(goal) ?? []);
      const isAwaited = needs.some((need) => need.isAwaited);
      if (!run.basis && (needs.length === 0 || (isSlow && isAwaited === run.order.isLowPriority)))
        run.giveUp("cancelled");
    }
  }

  /** Somebody has edited its files. What the run may have written itself is judged at its end. */
  #isOutdated(run: Run): boolean {
    const { basis } = run;
    const { check, isFirst } = run.order;
    const checks = this.#checks;
    const { home, ledger } = checks.place;
    if (!basis || checks.contentOf(check) === basis.fingerprint.content) return false;
    const isOnlyBaseline = isFirst || !checks.guideOf(check).runs.some(isWholeResult);
    if (isOnlyBaseline) return false;
    const { touches } = checks.store.historyOf(check);
    const edits = editsIn(ledger.edits, check.paths).filter(({ time }) => time > basis.at);
    const allowed = allowedBy(check.allow ?? [], home);
    const mayBeOwn = ({ path, isUntracked }: Edit): boolean =>
      isUntracked || touches.includes(path) || mayWrite(allowed, `${home}/${path}`);
    if (!edits.every(mayBeOwn)) return true;
    const agents = edits.filter((edit) => mayBeAgents(ledger, edit, basis.at));
    if (agents.length === 0) return false;
    const wrote = run.writesSoFar();
    return agents.some((edit) => !wrote(edit.path) || isAimedAt(ledger, edit));
  }

  /** An agent's shell is running this very command, or with `byTests` any tests while the check has some too. */
  #isAgentsToRun(check: Check, byTests: boolean): boolean {
    const { home, ledger } = this.#checks.place;
    const runs = ownRunsAt(ledger, Date.now());
    const hasTests = (): boolean => this.#checks.guideOf(check).runs.some(({ tests }) => tests);
    return runs.some((run) => run.command === ownCommandOf(home, check) || (byTests && run.hasTests && hasTests()));
  }

  #goalsOf({ name }: Check): Goal[] {
    return [...this.#goals.keys()].filter(({ check }) => check.name === name);
  }

  /** Lower goes first: a doubt, what somebody waits for, tests before other parts, and then the shortest. */
  #rankOf(goal: Goal, { request, isAwaited }: Need): number[] {
    const runs = this.#checks.runsOf(goal.check).runs.length;
    return [
      Number(request?.kind !== "retry"),
      Number(!isAwaited),
      request?.part?.isWide ? -1 : runs,
      Number(!request?.part?.only),
      this.#checks.usualMs(goal.check) ?? 0,
    ];
  }

  #startNext(): void {
    const ready = [...this.#goals]
      .flatMap(([goal, need]) => (need ? { goal, need, rank: this.#rankOf(goal, need) } : []))
      .filter(({ goal }) => !goal.isUnasked || !this.#isAgentsToRun(goal.check, true))
      .sort((a, b) => a.rank.map((value, index) => value - (b.rank[index] ?? 0)).find((order) => order !== 0) ?? 0);
    for (const isSlow of [false, true]) {
      for (const { goal, need } of ready.filter((one) => one.need.isSlow === isSlow)) {
        if (!need.request || this.#active.has(goal.check.name)) continue;
        const quick = ready.filter((one) => !one.need.isSlow && this.#goals.has(one.goal));
        const due = quick.map((one) => one.goal.check);
        if (waitsForBuild(this.#checks, goal.check, due, this.#active)) continue;
        const slots = isSlow ? 0 : this.#slotsFor(goal, need.request);
        const hasUrgent = quick.some((one) => !one.goal.isFirst);
        if (isSlow ? hasUrgent || !this.#hasRoomForSlow(need) : !this.#hasSlots(slots)) continue;
        const isSkippable = (need.request.kind === "part" && !isSlow) || (isSlow && goal.wait !== undefined);
        if (isSkippable && goal.isOvertaken?.()) this.#end(goal, { kind: "overtaken" });
        else this.#start(goal, { ...need, request: need.request }, slots);
      }
    }
  }

  /** The runs that tell of a break soonest. Test runners use several cores, so on a small machine these run alone. */
  #slotsFor({ check, env }: Goal, request: RunRequest): number {
    const isFirstTests = request.part?.only && this.#checks.runsOf(check, env).runs.length === 0;
    return isFirstTests || request.kind === "retry" ? URGENT_SLOTS : 1;
  }

  /** An urgent run starts at once. Room is kept for one while a likely part of tests is being chosen. */
  #hasSlots(slots: number): boolean {
    const taken = [...this.#active.values()].map((active) => active.slots);
    if (slots === URGENT_SLOTS)
      return taken.filter((one) => one === URGENT_SLOTS).length * URGENT_SLOTS + slots <= SLOTS;
    const isChoosing = [...this.#goals].some(
      ([{ check }, need]) => need && !need.request && !need.isSlow && this.#checks.guideOf(check).testMs.length > 0,
    );
    return taken.reduce((sum, one) => sum + one, isChoosing ? URGENT_SLOTS : 0) + slots <= SLOTS;
  }

  /** One that somebody waits for starts beside one that nobody does, which has the lower priority. */
  #hasRoomForSlow({ isAwaited }: Need): boolean {
    return ![...this.#active.values()].some(({ run, isSlow }) => isSlow && !(isAwaited && run.order.isLowPriority));
  }

  #end(goal: Goal, ending: Ending): void {
    this.#goals.delete(goal);
    this.#endings.set(goal, ending);
  }

  #start(goal: Goal, { request, isSlow, isAwaited }: Required<Need>, slots: number): void {
    const checks = this.#checks;
    const { home } = checks.place;
    const { check, env, isFirst = false, isRerun = false } = goal;
    const run = new Run(checks, { check, request, env, isFirst, isRerun, isLowPriority: !isAwaited });
    const perform = async (): Promise<void> => {
      // The checker of another editor may have had its turn first.
      checks.load();
      const isNeeded = this.#goalsOf(check).some((one) => needOf(one, checks, this.#choices, undefined));
      if (isNeeded && !run.signal.aborted) await run.perform();
    };
    const inTurn = async (): Promise<void> => {
      const own = (): Promise<void> => alone(`${home} ${commandOf(check)}`, run.signal, perform);
      return isSlow ? alone(isAwaited ? `slow ${repositoryOf(home)}` : "background", run.signal, own) : own();
    };
    this.#active.set(check.name, { run, isSlow, slots });
    void inTurn()
      .catch((error: unknown) => {
        const note = `It could not be run. ${explain(error)}`;
        if (!run.signal.aborted) for (const one of this.#goalsOf(check)) this.#end(one, { kind: "broken", note });
      })
      .finally(() => {
        this.#active.delete(check.name);
        this.advance();
      });
  }

  /** No event tells of the user's edits, or of the start of an agent's own run. */
  #watch(afterMs = LOOK_MS): void {
    if (this.#isWatching || !this.isBusy) return;
    this.#isWatching = true;
    this.#life.after(afterMs, async () => {
      const startedAt = Date.now();
      // The next request meets the same failure, and reports it.
      if (this.isBusy) await this.#checks.place.snapshot().catch(() => {});
      this.#isWatching = false;
      this.#watch(Math.max(LOOK_MS, (Date.now() - startedAt) / LOOK_SHARE));
    });
  }
}
