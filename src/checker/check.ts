// One verdict on all tasks of a checkout.

import { isAbsolute, relative, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type Answer,
  catchUp,
  diagnosticsOf,
  GENERAL,
  NEVER,
  noteListeners,
  standing,
  type Tracker,
  tellEditor,
  waitForRuling,
} from "../builds/index.ts";
import type { Trackers } from "../builds/trackers.ts";
import { checkoutOf, realPath } from "../checkout.ts";
import type { Diagnostic } from "../diagnostics/diagnostics.ts";
import { NamedFiles } from "../edits/named-files.ts";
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
  const ok = answer?.ok ?? null;
  const diagnostics = answer ? diagnosticsOf(tracker, answer) : [];
  if (answer) await tellEditor(tracker, answer);
  const fromCaller = (file: string): string => relative(realPath(cwd), realPath(resolve(task.cwd, file)));
  const placed = diagnostics.map((diagnostic) => ({ ...diagnostic, file: fromCaller(diagnostic.file) }));
  return {
    task: tracker.task ?? task,
    tracker,
    state,
    ok,
    diagnostics: placed,
    note: answer?.notes?.join(" ") || undefined,
    isProof: answer?.probe !== undefined && answer.probe === answer.build,
  };
}

/** How a task stands, without a wait. */
function asItStands(tracker: Tracker, task: Task, cwd: string, editAt?: number): Promise<Finding> {
  const { state, ...answer } = standing(tracker, editAt);
  return finding(tracker, task, cwd, state === "settled" ? "standing" : state, answer.ok === null ? undefined : answer);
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
    const tracker = this.#trackers.for(task, {}, NEVER);
    await catchUp(tracker, this.#signal);
    await noteListeners(tracker, editAt ?? NEVER);
    if (editAt === undefined && !url) return asItStands(tracker, task, cwd);
    const isKnown =
      hasReacted || url !== undefined || tracker.cutter.rules !== undefined || task.restartsOnSave === true;
    if (!isKnown && heedsStrangers && !tracker.exit)
      await sleep(Math.max(0, Math.min((editAt ?? 0) + GLANCE_MS, this.#deadline) - Date.now()));
    const isReacting = Math.max(tracker.cutter.time, tracker.exit?.time ?? 0) >= (editAt ?? 0);
    if (!isKnown && !isReacting) return asItStands(tracker, task, cwd, editAt);
    const deadline = isKnown || heedsStrangers ? this.#deadline : 0;
    const wait = { edit: edits, url, patienceMs, deadline, askedAt: Date.now(), afterVersion: 0 };
    const outcome = await waitForRuling(tracker, wait, this.#signal);
    if (outcome.state === "verdict") return finding(tracker, task, cwd, "fresh", outcome.answer);
    const found = await asItStands(tracker, task, cwd, editAt);
    // A log that merely goes on is no build.
    const isWatcher = hasReacted || tracker.cutter.readers.some(({ rules }) => rules !== GENERAL);
    if (outcome.state !== "timeout" || !(isWatcher || url !== undefined)) return found;
    const { open, readers } = tracker.cutter;
    const isMissed = !url && !open && readers.every(({ lastStartedAt }) => lastStartedAt < (editAt ?? 0));
    return { ...found, state: "building", ok: null, diagnostics: [], note: isMissed ? MISSED : undefined };
  }
}

export function overall(findings: Finding[]): boolean | null {
  if (findings.some(({ ok }) => ok === false)) return false;
  return findings.some(({ ok }) => ok) && !findings.some(({ state }) => state === "building") ? true : null;
}
