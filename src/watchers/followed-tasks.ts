// Which tasks speak for a checkout.

import { catchUp } from "../builds/index.ts";
import { belongsTo } from "../checkout.ts";
import { digest } from "../digest.ts";
import { canonical } from "../hosts/same-command.ts";
import type { Task, TaskHost } from "../tasks/host.ts";
import { sharedSecrets } from "../tasks/marks.ts";
import { FollowedTask } from "./followed-task.ts";

const CATCH_UP_MS = 1000;

const commandOf = ({ cmd = [], cwd }: Task): string => digest(JSON.stringify([canonical([cmd].flat()), cwd]));

/** Oldest first. A compound task has no output, and one that was stopped has nothing to say. A check speaks for its own. */
export function tasksOf(home: string, all: Task[], own: number[] = []): Task[] {
  const directories = new Set([...new Set(all.map(({ cwd }) => cwd))].filter((cwd) => belongsTo(home, cwd)));
  return all
    .filter(({ cmd, status }) => cmd !== undefined && status !== "CANCELED" && status !== "PENDING")
    .filter((task) => !task.check)
    .filter(({ id, cwd }) => directories.has(cwd) || own.includes(id))
    .reverse();
}

/** Waits until the follower has seen what the list has shown of its task. */
async function readUpTo(followed: FollowedTask | undefined, listed: Task, signal: AbortSignal): Promise<void> {
  if (!followed) return;
  const { tracker } = followed;
  await catchUp(tracker, signal);
  const isBehind = (): boolean =>
    followed.task.run < listed.run || (!tracker.exit && (tracker.offset < listed.end.offset || !listed.active));
  for (const deadline = Date.now() + CATCH_UP_MS; isBehind() && Date.now() < deadline; ) {
    await tracker.bell.next(signal, deadline - Date.now());
  }
}

/** The tasks that the checker follows. */
export class FollowedTasks {
  readonly #home: string;
  readonly #onVerdict: () => void;
  readonly #followed = new Map<number, FollowedTask>();
  /** Outside git, tasks elsewhere that a caller has started. */
  readonly adopted = new Set<number>();
  #checkRows: Task[] = [];
  /** Those of the tasks' own variables. */
  secrets: string[] = [];
  /** Oldest first. */
  current: FollowedTask[] = [];

  constructor(home: string, onVerdict: () => void) {
    this.#home = home;
    this.#onVerdict = onVerdict;
  }

  /** Resolves once each task's output has been read, as far as it went when this was called. */
  async update(host: TaskHost | undefined, signal: AbortSignal): Promise<void> {
    if (!host) return this.close();
    const [all, secrets] = await Promise.all([host.list(), sharedSecrets(host)]);
    this.secrets = secrets;
    const tasks = tasksOf(this.#home, all, [...this.adopted]);
    this.#checkRows = all.filter((task) => task.check && belongsTo(this.#home, task.cwd));
    const kept = new Map<number, FollowedTask>();
    for (const task of tasks) {
      const known = this.#followed.get(task.id);
      const markers = task.marks?.markers ?? {};
      const isSame = known?.tracker.host === host && JSON.stringify(known.markers) === JSON.stringify(markers);
      // Copies that run side by side each have verdicts of their own.
      const isCopy = [...kept.values()].some(
        (other) => other.key === commandOf(task) && other.task.active && task.active,
      );
      const key = isCopy ? `${commandOf(task)} ${task.id}` : commandOf(task);
      const isLost = known?.tracker.exit?.error !== undefined && task.error === undefined;
      kept.set(task.id, isSame && !isLost ? known : new FollowedTask(host, task, key, markers, this.#onVerdict));
    }
    for (const [id, followed] of this.#followed) if (kept.get(id) !== followed) followed.close();
    this.#followed.clear();
    for (const [id, followed] of kept) this.#followed.set(id, followed);

    await Promise.all(tasks.map((task) => readUpTo(kept.get(task.id), task, signal)));
    const latest = new Map(this.all.map((one) => [one.key, one]));
    const isReplaced = (one: FollowedTask): boolean => !one.task.active && latest.get(one.key) !== one;
    const isDismissed = ({ task: { id, run } }: FollowedTask): boolean =>
      tasks.some((listed) => listed.id === id && listed.marks?.dismissedRun === run);
    this.current = [...kept.values()].filter((one) => !isReplaced(one) && !isDismissed(one));
  }

  /** The id of a check's task, while that exists. */
  rowOf(check: string): number | undefined {
    return this.#checkRows.find((task) => task.check?.name === check)?.id;
  }

  /** Also those that a later run has replaced, in the order of their runs. */
  get all(): FollowedTask[] {
    return [...this.#followed.values()].sort((a, b) => a.tracker.runTime - b.tracker.runTime);
  }

  close(): void {
    for (const followed of this.#followed.values()) followed.close();
    this.#followed.clear();
    this.current = [];
    this.#checkRows = [];
  }
}
