import { withoutOutputs } from "../blame/edit-log.ts";
import type { Edit } from "../blame/model.ts";
import type { Reported } from "../blame/reported.ts";
import type { Finding } from "../blame/result.ts";
import { CheckSet } from "../checks/check-set.ts";
import { findingOf } from "../checks/result.ts";
import { Scheduler } from "../checks/scheduler.ts";
import { isMarkdown } from "../edits/files.ts";
import type { TreeState } from "../edits/working-tree.ts";
import { UserError } from "../errors.ts";
import { Scope } from "../scope.ts";
import type { TaskHost } from "../tasks/host.ts";
import type { LocalUrl } from "../tasks/http.ts";
import { type Inquiry, ResultWait } from "../watchers/await-result.ts";
import type { FollowedTask } from "../watchers/followed-task.ts";
import { FollowedTasks } from "../watchers/followed-tasks.ts";
import { enterBuilds, enterFirstProbe } from "../watchers/record-builds.ts";
import { learnTriggers } from "../watchers/triggers.ts";
import { type CheckerState, openState, saveState } from "./state-file.ts";
import { LATE, observe } from "./sync-edits.ts";

/** How the checker gets at its host. */
export interface Hosts {
  /** Undefined while there is none. */
  running(): Promise<TaskHost | undefined>;
  /** Starts one if need be. */
  started(): Promise<TaskHost>;
}

const LOOK_MS = 120_000;
// Builds that follow each other closely are entered together.
const GATHER_MS = 100;
// The output of a watcher with no start line is cut at each of the latest edits.
const CUT_EDITS = 20;

/** Holds the verdicts and the ledger of one checkout, on one host. */
export class Checker {
  readonly #life = new Scope();
  readonly #statePath: string | undefined;
  readonly #named = new Set<string>();
  #running: Promise<void> = Promise.resolve();
  #queued: Promise<void> | undefined;
  #hasLooked = false;
  #isGathering = false;
  #isUnsaved = false;
  readonly home: string;
  readonly hosts: Hosts;
  readonly stored: CheckerState;
  readonly watchers: FollowedTasks;
  readonly checks: CheckSet;
  readonly scheduler: Scheduler;
  /** The agents whose finish is being answered. */
  readonly finishing = new Set<string>();
  /** Why edits may have gone unseen at the last look. */
  blindness: string | undefined;

  /** Without `booksPath` it keeps nothing, and knows of no agent. */
  constructor(home: string, hosts: Hosts, statePath?: string) {
    this.home = home;
    this.hosts = hosts;
    this.#statePath = statePath;
    this.stored = openState(home, statePath);
    this.watchers = new FollowedTasks(home, () => this.refreshSoon());
    this.checks = new CheckSet({
      home,
      ledger: this.stored.ledger,
      snapshot: () => this.#snapshot(),
      host: () => hosts.started(),
      taskOf: (check) => this.watchers.rowOf(check),
    });
    this.scheduler = new Scheduler(this.checks, this.#life.signal);
  }

  /** Oldest first. */
  get edits(): Edit[] {
    return withoutOutputs(this.stored.ledger.edits);
  }

  /** There is a task or a check to speak for the checkout. */
  get hasWork(): boolean {
    return this.watchers.current.length > 0 || this.checks.all.length > 0 || this.checks.problem !== undefined;
  }

  /** How each check stands, with nothing started for it. */
  checkFindings(): Finding[] {
    const { checks, scheduler } = this;
    return checks.all.map((check) => findingOf(checks, scheduler, check, { askedAt: Date.now() }));
  }

  /** The errors of the latest verdicts, whether or not those are current. */
  standingErrors(): Reported[] {
    const builds = this.watchers.current.flatMap(({ lanes }) => [...lanes.values()]);
    return [...builds.flatMap(({ errors }) => errors), ...this.checkFindings().flatMap(({ errors }) => errors())];
  }

  /**
   * Brings the ledger up to date with the tasks, the hook's notes and the working tree, as they are from now on.
   * `named` are files to look at though git may not show them. False if that is not done by the deadline.
   */
  async refresh(deadline: number, named: string[] = []): Promise<boolean> {
    for (const path of named) this.#named.add(path);
    this.#queued ??= this.#running
      .catch(() => {})
      .then(() => {
        this.#queued = undefined;
        this.#running = this.#update().finally(() => this.scheduler.advance());
        return this.#running;
      });
    const scope = new Scope();
    const late = new Promise<false>((resolve) => scope.after(deadline - Date.now(), () => resolve(false)));
    return Promise.race([this.#queued.then(() => true), late]).finally(scope.close);
  }

  /** The same for news that nobody is waiting for. */
  refreshSoon(): void {
    if (this.#isGathering) return;
    this.#isGathering = true;
    this.#life.after(GATHER_MS, () => {
      this.#isGathering = false;
      // The next request meets the same failure, and reports it.
      this.refresh(Date.now() + 3_600_000).catch(() => {});
    });
  }

  /** Each task's finding. `onFinding` hears of each as it comes. */
  async ask(inquiry: Inquiry, signal: AbortSignal, onFinding?: (finding: Finding) => void): Promise<Finding[]> {
    const tasks = this.watchers.current;
    const server = inquiry.url && (await this.#serverOf(inquiry.url, tasks));
    const questions = tasks.map(
      (task) => new ResultWait(task, task === server ? inquiry : { ...inquiry, url: undefined }, this, signal),
    );
    const first = await Promise.all(
      questions.map(async (question) => {
        const finding = await question.ask();
        onFinding?.(finding);
        return { question, finding };
      }),
    );
    return Promise.all(first.map(({ question, finding }) => question.askAgain(finding)));
  }

  /** Saves the ledger after the reply that is being made: if this process dies between the two, that is made again. */
  saveSoon(): void {
    if (!this.#isUnsaved) this.#life.after(0, () => this.save());
    this.#isUnsaved = true;
  }

  save(): void {
    try {
      if (this.#isUnsaved && this.#statePath !== undefined) saveState(this.stored, this.#statePath);
    } catch {
      // They are still in memory, and a successor works from older ones.
    }
    this.#isUnsaved = false;
  }

  close(): void {
    this.#life.close();
    this.watchers.close();
  }

  async #snapshot(): Promise<TreeState> {
    const cause = (await this.refresh(Date.now() + LOOK_MS)) ? this.blindness : LATE;
    const { tree } = this.stored;
    if (cause || !tree) throw new UserError(`The content cannot be read, as ${cause}.`);
    return tree;
  }

  async #update(): Promise<void> {
    const { home, stored, watchers, checks } = this;
    const named = [...checks.load(), ...this.#named];
    this.#named.clear();
    // The tasks come first, so that the look finds every edit that their builds have read.
    await watchers.update(await this.hosts.running(), this.#life.signal);
    if (watchers.all.length === 0 && !checks.isInUse) return;
    const { hasNews, blindness } = await observe(home, stored, {
      named,
      readsNotes: this.#statePath !== undefined,
      unwatchedSince: this.#hasLooked ? undefined : watchers.all[0]?.tracker.runTime,
    });
    this.#hasLooked ||= blindness === undefined;
    this.blindness = blindness;
    if (stored.tree && !blindness) await checks.update(stored.tree);
    const state = (): string =>
      watchers.all.flatMap(({ lanes }) => [...lanes.values()].map((lane) => lane.state)).join();
    const before = state();
    const times = [...new Set(this.edits.filter(({ path }) => !isMarkdown(path)).map(({ time }) => time))].slice(
      -CUT_EDITS,
    );
    for (const followed of watchers.all) {
      followed.noteEdits(times);
      learnTriggers(followed, stored, home);
      enterBuilds(followed, home, stored.ledger);
      // Without it, the first errors are only not known to be new.
      enterFirstProbe(followed, home, stored.ledger).catch(() => {});
    }
    if (hasNews || state() !== before) this.saveSoon();
  }

  /** The task that holds the URL's port; or, as behind a proxy, the newest that runs. */
  async #serverOf(url: LocalUrl, tasks: FollowedTask[]): Promise<FollowedTask | undefined> {
    const processes = await tasks[0]?.tracker.host.processes(tasks.map(({ task }) => task.id));
    const holder = tasks.find(({ task }) => processes?.get(task.id)?.ports.includes(url.port));
    return holder ?? tasks.findLast(({ task }) => task.active);
  }
}
