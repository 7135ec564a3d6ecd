// One verdict on all tasks of a checkout.

import { isAbsolute, relative, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { recall } from "../builds/evidence/recall.ts";
import type { Reader } from "../builds/parse/reader.ts";
import { GENERAL } from "../builds/parse/rules.ts";
import type { Tracker } from "../builds/tracker.ts";
import type { Trackers } from "../builds/trackers.ts";
import { type Answer, standing } from "../builds/verdict/answer.ts";
import { awaitBuild, catchUp, NoReaction } from "../builds/verdict/await.ts";
import { verdictOf } from "../builds/verdict/report.ts";
import { NEVER } from "../builds/verdict/timing.ts";
import { checkoutOf, realPath } from "../checkout.ts";
import type { Diagnostic } from "../diagnostics/diagnostics.ts";
import { NamedFiles } from "../edits/named-files.ts";
import { BuildError } from "../errors.ts";
import type { Task, TaskHost } from "../tasks/host.ts";
import type { LocalUrl } from "../tasks/http.ts";

export interface CheckRequest {
  /** Where the caller is. */
  cwd: string;
  changed: string[];
  url?: LocalUrl;
  timeoutMs: number;
  /** How long after the edit a watcher may take to begin a build. */
  patienceMs: number;
  /** Also wait for a task that is not known to watch, if it prints after the edit. */
  heedsStrangers: boolean;
}

export interface Finding {
  task: Task;
  tracker: Tracker;
  ok: boolean | null;
  /** With paths from the caller's directory. */
  diagnostics: Diagnostic[];
  /** `fresh` speaks of the edit, `standing` of what came before, and `exited` of a run that ended before it. */
  state: "fresh" | "standing" | "building" | "exited";
  note?: string;
  /** The verdict is from a request of ours. */
  isProof?: boolean;
}

/** The name of the host's set of the tasks that have reacted to an edit. */
const REACTING = "reacting";
// A task that is not known to watch gets this long to show that it does.
const GLANCE_MS = 400;
const MISSED = "No build has begun since the edit. The watcher may have missed it: write the file again.";
const NO_ADVICE = { afterVersion: "after_version", unrecognised: "" };

/** From now on, checks and hooks wait for these tasks as they do for a known watcher. */
export async function rememberReacting(host: TaskHost, findings: Finding[]): Promise<void> {
  const ids = findings.map(({ task }) => String(task.id));
  if (ids.length > 0) await host.remember(REACTING, ids);
}

function isWithin(folder: string, path: string): boolean {
  const from = relative(folder, path);
  return from !== ".." && !from.startsWith("../") && !isAbsolute(from);
}

/** Whether a path is in the caller's checkout, or outside git under its directory. */
export function belongsTo(cwd: string, path: string): boolean {
  const checkout = checkoutOf(cwd);
  return checkout ? checkoutOf(path) === checkout : isWithin(realPath(cwd), realPath(path));
}

/** A compound task has no output, and one that was stopped has nothing to say. */
export async function tasksOf(host: TaskHost, cwd: string): Promise<Task[]> {
  const isOwnOutsideGit = (task: Task): boolean => task.owner === "self" && checkoutOf(cwd) === undefined;
  return (await host.list())
    .filter((task) => task.cmd !== undefined && task.status !== "CANCELED" && task.status !== "PENDING")
    .filter((task) => belongsTo(cwd, task.cwd) || isOwnOutsideGit(task))
    .reverse();
}

async function finding(
  tracker: Tracker,
  task: Task,
  cwd: string,
  state: Finding["state"],
  answer?: Answer,
): Promise<Finding> {
  const { ok, diagnostics } = answer ? await verdictOf(tracker, answer) : { ok: null, diagnostics: [] };
  const fromCaller = (file: string): string => relative(realPath(cwd), realPath(resolve(task.cwd, file)));
  const placed = diagnostics.map((diagnostic) => ({ ...diagnostic, file: fromCaller(diagnostic.file) }));
  return {
    task: tracker.task ?? task,
    tracker,
    state,
    ok,
    diagnostics: placed,
    note: answer?.notes?.join(" ") || undefined,
    isProof: answer?.isProof,
  };
}

/** Whether a skim has left out output from after the edit, or some of a known watcher's latest build. */
function hasSkippedTooMuch({ skippedUntil, cutter }: Tracker, editAt = NEVER): boolean {
  const lacksBuild = ({ rules, builds }: Reader): boolean =>
    rules.kind === "server" ? builds.length === 0 : builds.length < 2 && builds[0]?.start !== "line";
  const watchers = cutter.readers.filter(({ rules }) => rules !== GENERAL);
  return skippedUntil >= editAt || (skippedUntil > 0 && watchers.some(lacksBuild));
}

/** How a task stands, without a wait. */
async function asItStands(tracker: Tracker, task: Task, cwd: string, editAt?: number): Promise<Finding> {
  const { exit, cutter } = tracker;
  if (exit && editAt !== undefined && (exit.time ?? 0) < editAt) return finding(tracker, task, cwd, "exited");
  // A server that has failed has had its say, though more lines may follow.
  const hasFailed = cutter.readers.some(({ isUp, open }) => isUp && open?.said === false);
  const isBuilding = !exit && ((cutter.open !== undefined && !hasFailed) || !tracker.caughtUp);
  const found = await finding(tracker, task, cwd, isBuilding ? "building" : "standing", standing(tracker));
  if (exit?.exitCode) return { ...found, ok: false };
  // A pass from before the edit says nothing of it.
  return found.ok && (isBuilding || editAt !== undefined) ? { ...found, ok: null, diagnostics: [] } : found;
}

export class Check {
  readonly #host: TaskHost;
  readonly #trackers: Trackers;
  readonly #request: CheckRequest;
  readonly #signal: AbortSignal;
  readonly #deadline: number;

  constructor(host: TaskHost, trackers: Trackers, request: CheckRequest, signal: AbortSignal) {
    this.#host = host;
    this.#trackers = trackers;
    this.#request = request;
    this.#signal = signal;
    this.#deadline = Date.now() + request.timeoutMs;
  }

  async run(tasks: Task[]): Promise<Finding[]> {
    const { cwd, changed, url } = this.#request;
    const edits = changed.length > 0 ? new NamedFiles(changed, cwd) : undefined;
    const reacting = await this.#host.remember(REACTING);
    const server = url && (await this.#serverOf(url, tasks));
    const one = (task: Task, isKnown = reacting.includes(String(task.id))): Promise<Finding> =>
      this.#one(task, edits, isKnown, task === server ? url : undefined);
    const first = await Promise.all(tasks.map((task) => one(task)));
    // A task that began to print while the others were waited for is reacting too.
    const isLate = ({ state, tracker }: Finding): boolean =>
      state === "standing" &&
      this.#request.heedsStrangers &&
      edits !== undefined &&
      tracker.cutter.time >= edits.time();
    const findings = await Promise.all(first.map((found) => (isLate(found) ? one(found.task, true) : found)));
    const reacted = findings.filter(
      ({ state, ok, tracker }) => state === "fresh" && ok !== null && !tracker.cutter.rules,
    );
    await rememberReacting(this.#host, reacted);
    return findings;
  }

  /** The task that holds the URL's port; or, as behind a proxy, the newest that runs. */
  async #serverOf(url: LocalUrl, tasks: Task[]): Promise<Task | undefined> {
    const processes = await this.#host.processes(tasks.map(({ id }) => id));
    return (
      tasks.find(({ id }) => processes.get(id)?.ports.includes(url.port)) ?? tasks.findLast(({ active }) => active)
    );
  }

  async #one(
    task: Task,
    edits: NamedFiles | undefined,
    hasReacted: boolean,
    url: LocalUrl | undefined,
  ): Promise<Finding> {
    const { cwd, patienceMs, heedsStrangers } = this.#request;
    const editAt = edits?.time();
    let tracker = this.#trackers.any(task, { skims: true });
    await catchUp(tracker, this.#signal);
    if (hasSkippedTooMuch(tracker, editAt)) tracker = this.#trackers.any(task, { skims: false });
    await catchUp(tracker, this.#signal);
    await recall(tracker, editAt ?? NEVER);
    if (editAt === undefined && !url) return asItStands(tracker, task, cwd);
    const isKnown =
      hasReacted || url !== undefined || tracker.cutter.rules !== undefined || task.restartsOnSave === true;
    if (!isKnown && heedsStrangers && !tracker.exit)
      await sleep(Math.max(0, Math.min((editAt ?? 0) + GLANCE_MS, this.#deadline) - Date.now()));
    const isReacting = Math.max(tracker.cutter.time, tracker.exit?.time ?? 0) >= (editAt ?? 0);
    if (!isKnown && !isReacting) return asItStands(tracker, task, cwd, editAt);
    const timeoutMs = isKnown || heedsStrangers ? Math.max(0, this.#deadline - Date.now()) : 0;
    try {
      const answer = await awaitBuild(
        tracker,
        { changed: edits?.paths, url, timeoutMs, patienceMs },
        NO_ADVICE,
        this.#signal,
      );
      const found = await finding(tracker, task, cwd, "fresh", answer);
      return tracker.exit?.exitCode ? { ...found, ok: false } : found;
    } catch (error) {
      if (!(error instanceof BuildError || error instanceof NoReaction)) throw error;
      const found = await asItStands(tracker, task, cwd, editAt);
      // A log that merely goes on is no build.
      const isWatcher = hasReacted || tracker.cutter.readers.some(({ rules }) => rules !== GENERAL);
      const timedOut = error instanceof BuildError && error.code === "TIMEOUT" && (isWatcher || url !== undefined);
      if (!timedOut) return found;
      const { open, readers } = tracker.cutter;
      const isMissed = !url && !open && readers.every(({ lastStartedAt }) => lastStartedAt < (editAt ?? 0));
      return { ...found, state: "building", ok: null, diagnostics: [], note: isMissed ? MISSED : undefined };
    }
  }
}

export function overall(findings: Finding[]): boolean | null {
  if (findings.some(({ ok }) => ok === false)) return false;
  return findings.some(({ ok }) => ok) && !findings.some(({ state }) => state === "building") ? true : null;
}
