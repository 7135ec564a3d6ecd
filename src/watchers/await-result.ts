// Gets one task's verdict from the judge, and decides how long that is worth waiting for.

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Reported } from "../blame/reported.ts";
import type { Finding, Gap } from "../blame/result.ts";
import {
  type Answer,
  diagnosticsOf,
  NEVER,
  noteListeners,
  QUIET_MS,
  SIGN,
  standing,
  tellEditor,
  waitForRuling,
} from "../builds/index.ts";
import { isError } from "../diagnostics/diagnostics.ts";
import { failureExcerpt } from "../diagnostics/excerpt.ts";
import { rebased } from "../diagnostics/rebase.ts";
import { isMarkdown } from "../edits/files.ts";
import type { LocalUrl } from "../tasks/http.ts";
import type { FollowedTask } from "./followed-task.ts";
import { enterBuilds, enterProbe, laneOf, probeLane } from "./record-builds.ts";
import type { WatcherMemory } from "./triggers.ts";
import { isWatcher, triggersOf } from "./triggers.ts";
import { isCommand } from "./will-exit.ts";

export interface Inquiry {
  /** `glance` waits for no build. `edit` waits for those of watchers, and `all` for whatever seems to be at work. */
  reach: "glance" | "edit" | "all";
  /** Oldest first, with paths from the top. */
  edits: { path: string; time: number }[];
  /** The files that the caller has named. Markdown among them counts like any other. */
  named: string[];
  /** One of those does not exist. */
  misspelt?: boolean;
  url?: LocalUrl;
  deadline: number;
  /** The limit for a task that merely prints, and is not known to build. */
  strangersUntil: number;
}

export interface Surroundings {
  home: string;
  stored: WatcherMemory;
}

// How long after an edit a watcher may take to begin a build.
const PATIENCE_MS = { glance: 0, edit: 1500, all: QUIET_MS };
// A task that is not known to watch gets this long to show that it does.
const SHOW_MS = 400;
const LOOK_MS = 1000;
// Enough for a request of ours, or for a look at the processes behind a build that has ended.
const CONFIRM_MS = 2000;

/** One call's question to one task. */
export class ResultWait {
  readonly #followed: FollowedTask;
  readonly #inquiry: Inquiry;
  readonly #around: Surroundings;
  readonly #signal: AbortSignal;
  /** The edits that this task may care about. */
  readonly #edits: Inquiry["edits"];

  constructor(followed: FollowedTask, inquiry: Inquiry, around: Surroundings, signal: AbortSignal) {
    this.#followed = followed;
    this.#inquiry = inquiry;
    this.#around = around;
    this.#signal = signal;
    const readsMarkdown = triggersOf(around.stored, followed).reactsTo.some(isMarkdown);
    this.#edits = inquiry.edits.filter(
      ({ path }) => readsMarkdown || !isMarkdown(path) || inquiry.named.includes(path),
    );
  }

  async ask(): Promise<Finding> {
    const { tracker } = this.#followed;
    const { reach, url, deadline } = this.#inquiry;
    // A new checker may have megabytes to read.
    while (!tracker.caughtUp && Date.now() < deadline) await tracker.bell.next(this.#signal, deadline - Date.now());
    // With no edit, a build that is under way is still worth its wait.
    const editAt = this.#edits.at(-1)?.time ?? (reach === "all" && tracker.cutter.open ? tracker.runTime : undefined);
    await tracker.meetProcesses();
    await noteListeners(tracker, NEVER);
    if (await this.#isStillRunning()) return this.#finding("building", standing(tracker, editAt));
    const until = url ? deadline : await this.#worthWaitingUntil(editAt);
    if (until === undefined) return this.#asItStands();

    const edit = editAt === undefined ? undefined : { paths: this.#pathsFor(editAt), time: () => editAt };
    const patienceMs = PATIENCE_MS[reach];
    const { misspelt } = this.#inquiry;
    const wait = { edit, url, patienceMs, misspelt, deadline: until, askedAt: Date.now(), afterVersion: 0 };
    const outcome = await waitForRuling(tracker, wait, this.#signal);
    if (outcome.state === "verdict") return this.#fresh(outcome.answer, editAt ?? 0);
    // A log that merely goes on is no build.
    const isLog = url === undefined && (reach === "glance" || !this.#isKnown) && !standing(tracker, editAt).ok;
    const isBuilding = outcome.state === "timeout" && !isLog;
    return isBuilding ? this.#finding("building", { ok: null, failing: [], notes: [] }) : this.#asItStands();
  }

  /** The same question again, where the task has stirred while others were waited for. */
  async askAgain(first: Finding): Promise<Finding> {
    const editAt = this.#edits.at(-1)?.time ?? NEVER;
    const isLate = first.state === "standing" && this.#inquiry.reach === "all" && !this.#isKnown;
    return isLate && this.#hasPrintedSince(editAt) ? this.ask() : first;
  }

  get #isKnown(): boolean {
    const { tracker, task } = this.#followed;
    const { reacts } = triggersOf(this.#around.stored, this.#followed);
    return Boolean(tracker.cutter.rules || reacts || task.restartsOnSave);
  }

  #hasPrintedSince(time: number): boolean {
    const { cutter, exit } = this.#followed.tracker;
    return (exit?.time ?? 0) >= time || cutter.readers.some(({ newsAt }) => newsAt >= time);
  }

  /** Waits for a command that ends by itself, however silent it is, unless it fails before that. */
  async #isStillRunning(): Promise<boolean> {
    const { tracker } = this.#followed;
    const { reach, deadline } = this.#inquiry;
    let lookedAt = 0;
    const isRunning = async (): Promise<boolean> => {
      const hasFailed = tracker.latest?.said === false && tracker.latest.startedAt >= tracker.runTime;
      if (hasFailed || tracker.exit || isWatcher(tracker, triggersOf(this.#around.stored, this.#followed)))
        return false;
      // It may have begun to listen, or have started its work.
      if ((this.#isCommand() || this.#followsEdit) && Date.now() - lookedAt >= LOOK_MS) {
        lookedAt = Date.now();
        await tracker.tree?.look().catch(() => {});
      }
      return !tracker.exit && this.#isCommand();
    };
    while (await isRunning()) {
      if (reach !== "all" || Date.now() >= deadline) return true;
      await tracker.bell.next(
        this.#signal,
        Math.min(deadline, tracker.undecidedUntil, Date.now() + LOOK_MS) - Date.now(),
      );
      tracker.settle();
    }
    return false;
  }

  get #followsEdit(): boolean {
    return this.#followed.tracker.runTime >= (this.#edits.at(-1)?.time ?? NEVER);
  }

  #isCommand(): boolean {
    const { tracker, task } = this.#followed;
    const builds = tracker.cutter.readers.flatMap((reader) => reader.builds);
    return isCommand({
      name: task.name,
      cmd: [task.cmd ?? []].flat(),
      members: tracker.tree?.members ?? [],
      ageMs: Date.now() - tracker.runTime,
      isReady: builds.some((build) => build.has(SIGN.ready)),
      hasPassed: builds.some(({ version, said }) => version > 0 && said),
      endsByItself: triggersOf(this.#around.stored, this.#followed).endsByItself === true,
      followsEdit: this.#followsEdit,
    });
  }

  /** Undefined where how the task stands is the whole answer. */
  async #worthWaitingUntil(editAt: number | undefined): Promise<number | undefined> {
    const { tracker } = this.#followed;
    const { reach, deadline, strangersUntil } = this.#inquiry;
    if (editAt === undefined) return undefined;
    if (reach === "glance") {
      const told = tracker.builds.filter(({ startedAt, said }) => startedAt >= editAt && said !== null);
      // The second build after an edit is sure to have read it, and so is a run that began later.
      const isPlain = told.length > 1 || editAt < tracker.runTime || standing(tracker).state === "building";
      return isPlain || !(this.#isKnown || this.#hasPrintedSince(editAt)) ? undefined : Date.now() + CONFIRM_MS;
    }
    if (this.#isKnown) return deadline;
    if (reach === "all" && !tracker.exit) {
      await sleep(Math.max(0, Math.min(editAt + SHOW_MS, deadline) - Date.now()), undefined, { signal: this.#signal });
    }
    if (!this.#hasPrintedSince(editAt)) return undefined;
    return reach === "all" ? Math.min(deadline, strangersUntil) : 0;
  }

  /** The files that a server may have to be asked for: those edited since its last verdict. */
  #pathsFor(editAt: number): string[] {
    const { tracker, answered } = this.#followed;
    const since = Math.max(editAt > answered[1] ? answered[1] : answered[0], Math.min(editAt - 1, tracker.runTime));
    const paths = this.#edits.filter(({ time }) => time > since).map(({ path }) => path);
    return [...new Set([...paths, ...this.#inquiry.named])].map((path) => join(this.#around.home, path));
  }

  #fresh(answer: Answer, editAt: number): Promise<Finding> {
    const followed = this.#followed;
    if (answer.ok !== null && editAt > followed.answered[1]) followed.answered = [followed.answered[1], editAt];
    enterProbe(followed, this.#around.home, this.#around.stored.ledger, answer);
    return this.#finding("fresh", answer, editAt);
  }

  #asItStands(): Promise<Finding> {
    const { state, ...answer } = standing(this.#followed.tracker, this.#edits.at(-1)?.time);
    const running = state === "building" && this.#inquiry.reach !== "glance" && answer.ok === false;
    return this.#finding(state === "settled" ? "standing" : state, running ? { ...answer, ok: null } : answer);
  }

  /** A file that the watcher has let pass, though it reacted to it before or drops what comes during a run. */
  #missedFile(): string | undefined {
    const { readers } = this.#followed.tracker.cutter;
    const { reactsTo } = triggersOf(this.#around.stored, this.#followed);
    const startedAt = Math.max(this.#followed.tracker.runTime, ...readers.map(({ lastStartedAt }) => lastStartedAt));
    const lastBuilds = readers.flatMap(({ rules, builds }) =>
      rules.kind === "runner" && !rules.restarts ? builds.slice(-1) : [],
    );
    const wasBusyAt = (time: number): boolean =>
      lastBuilds.some(({ ended, completedAt }) => ended && completedAt > time);
    return this.#edits.findLast(({ path, time }) => time > startedAt && (reactsTo.includes(path) || wasBusyAt(time)))
      ?.path;
  }

  async #finding(state: Finding["state"], answer: Answer, editAt = 0): Promise<Finding> {
    const followed = this.#followed;
    const { task, tracker } = followed;
    const { home } = this.#around;
    const { ok, build, failing, notes } = answer;
    if (build && state !== "fresh" && ok !== null) await tracker.readFindings(build);
    if (ok !== null || state === "fresh") await tellEditor(tracker, answer);
    const diagnostics = rebased(diagnosticsOf(tracker, answer), tracker.cwd, home);
    const hasPlace = diagnostics.some(isError);
    const gap = this.#gap(state, hasPlace);
    return {
      id: task.id,
      name: task.name,
      state,
      ok,
      exitCode: task.exitCode,
      diagnostics: ok === null && state !== "fresh" ? [] : diagnostics,
      note: notes.join(" ") || undefined,
      lastLines: ok === false && !hasPlace ? failureExcerpt(tracker.linesOf(failing[0] ?? build)) : undefined,
      passedAt: ok ? Math.max(editAt, build?.startedAt ?? 0) : this.#earlierPassAt(),
      gap,
      errors: () => (ok === false && gap?.kind !== "missed" ? this.#errors() : []),
    };
  }

  #gap(state: Finding["state"], hasPlace: boolean): Gap | undefined {
    const { tracker } = this.#followed;
    if (tracker.exit && isWatcher(tracker, triggersOf(this.#around.stored, this.#followed))) return { kind: "died" };
    if (state === "exited") return hasPlace && this.#followed.task.exitCode ? { kind: "failed" } : undefined;
    const file = state === "standing" && !tracker.exit ? this.#missedFile() : undefined;
    return file === undefined ? undefined : { kind: "missed", file };
  }

  /** Its latest pass, where that is from before the latest edit. */
  #earlierPassAt(): number | undefined {
    const { ok, build } = standing(this.#followed.tracker);
    return ok && build && build.startedAt < (this.#edits.at(-1)?.time ?? 0) ? build.startedAt : undefined;
  }

  /** Those of its watchers that are not at work on a new edit. One save may build twice. */
  #errors(): ReturnType<Finding["errors"]> {
    const followed = this.#followed;
    enterBuilds(followed, this.#around.home, this.#around.stored.ledger);
    const editAt = this.#around.stored.ledger.edits.at(-1)?.time ?? NEVER;
    const busy = followed.tracker.cutter.readers
      .filter(({ pending }) => pending && pending.said !== false)
      .filter(({ builds }) => !builds.some(({ ended, startedAt }) => ended && startedAt >= editAt));
    const stale = followed.tracker.exit ? [] : busy.map((reader) => laneOf(followed, reader));
    const probed = followed.lanes.get(probeLane(followed))?.errors ?? [];
    // A server's log has the same errors in other words, once something has requested that file.
    const isRepeat = (error: Reported): boolean =>
      !probed.includes(error) &&
      probed.some(({ diagnostic }) => diagnostic && diagnostic.file === error.diagnostic?.file);
    return [...followed.lanes].flatMap(([lane, { errors }]) =>
      stale.includes(lane) ? [] : errors.filter((error) => !isRepeat(error)),
    );
  }
}
