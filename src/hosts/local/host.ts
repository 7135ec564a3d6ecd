import { isDeepStrictEqual } from "node:util";
import { UserError } from "../../errors.ts";
import { MIB } from "../../output/capture.ts";
import { type Bound, JOURNAL_BYTES, type Page } from "../../output/journal.ts";
import { Bell } from "../../scope.ts";
import { directory } from "../../tasks/directory.ts";
import {
  type Cursor,
  GRACE_MS,
  type Holder,
  type Launch,
  type Launched,
  type Marks,
  type Outcome,
  type Processes,
  type Rerun,
  type Stopped,
  type Task,
  type TaskHost,
  type Update,
} from "../../tasks/host.ts";
import { canonical } from "../same-command.ts";
import { readHolder, readProcesses, WANTED } from "../trees/report.ts";
import { grant } from "./allowance.ts";
import type { Command } from "./child.ts";
import { type Ids, OwnIds } from "./ids.ts";
import { Memory } from "./memory.ts";
import { look, type Scanned } from "./scans.ts";
import { LocalTask, type Surroundings } from "./task.ts";
import { Watchdog } from "./tree.ts";

const TOTAL_BYTES = 128 * MIB;
const MAX_TASKS = 1000;

function shortfallNote(shortfalls: string[]): string {
  return `It runs with ${shortfalls.join("; ")}, as the supervisor's first client did. After overseer-mcp down, the next supervisor starts with its own caller's`;
}

/** control.lua does the same. */
function differingVariables(command: Command, callers: Record<string, string>): string[] {
  const overridden = { ...command.defaults, ...command.env };
  const names = Object.keys({ ...command.inherited, ...callers });
  return names.filter((name) => !Object.hasOwn(overridden, name) && command.inherited[name] !== callers[name]);
}

function isSameCommand(a: Command, b: Command): boolean {
  return isDeepStrictEqual([canonical(a.cmd), a.cwd, a.env], [canonical(b.cmd), b.cwd, b.env]);
}

/** Tasks as children of this process. They end with it, even when it is killed. */
export class LocalHost implements TaskHost {
  readonly kind = "local";
  readonly gatherMs = 0;
  readonly #tasks = new Map<number, LocalTask>();
  readonly #memory = new Memory();
  readonly #listBell = new Bell();
  readonly #surroundings: Surroundings;
  readonly #ids: Ids;
  #listRevision = 0;
  #unchecked = 0;

  /** `ended` hears of the end of every run. */
  constructor(journalBytes: number = JOURNAL_BYTES, ended?: () => void, ids: Ids = new OwnIds()) {
    this.#ids = ids;
    this.#surroundings = { watchdog: new Watchdog(), journalBytes, ended, grew: (bytes) => this.#grew(bytes) };
  }

  async list(): Promise<Task[]> {
    return [...this.#tasks.values()].reverse().map((task) => task.summary());
  }

  async get(id: number): Promise<Task> {
    return this.#find(id).summary();
  }

  async lastId(): Promise<number> {
    return this.#ids.last;
  }

  async nextList(revision: number, signal: AbortSignal): Promise<number> {
    while (revision === this.#listRevision) await this.#listBell.next(signal);
    return this.#listRevision;
  }

  async read(id: number, from: Bound, to: Bound): Promise<Page> {
    return this.#find(id).journal.read(from, to);
  }

  async next(id: number, cursor: Cursor, signal: AbortSignal): Promise<Update> {
    for (;;) {
      const task = this.#find(id);
      const update = task.update(cursor);
      if (update) return update;
      await task.bell.next(signal);
    }
  }

  async start(launch: Launch): Promise<Launched> {
    const { source, name, inherited, defaults, env = {}, duplicate: policy, dryRun, terminal, umask } = launch;
    if (!("cmd" in source)) throw new Error("the local host was handed a template");
    const { prefix, shortfalls } = grant(launch.allowance);
    const command = { cmd: source.cmd, cwd: directory(launch.cwd), inherited, defaults, env, terminal, umask, prefix };
    const tasks = [...this.#tasks.values()];
    const duplicate = tasks
      .find((task) => (task.running || launch.lingering?.includes(task.id)) && isSameCommand(task.command, command))
      ?.summary();
    if (dryRun || (duplicate && policy === "reuse")) return { duplicate };
    if (tasks.length >= MAX_TASKS) throw new UserError(`There are ${MAX_TASKS} tasks, the limit. Dispose of some.`);
    const title = (name ?? source.cmd.join(" ")).replaceAll("\n", " ");
    const task = this.#ids.take((id) => {
      const made = new LocalTask({ id, name: title, check: launch.check }, command, this.#surroundings);
      made.start();
      return made;
    });
    this.#tasks.set(task.id, task);
    this.#listChanged();
    return { started: task.summary(), duplicate, notes: shortfalls.length > 0 ? [shortfallNote(shortfalls)] : [] };
  }

  async stop(id: number, reason: Exclude<Outcome, "exited">, graceMs: number): Promise<Stopped> {
    const task = this.#find(id);
    const ending = task.stop(reason, graceMs);
    const { status } = task.summary();
    const ended = await ending;
    if (reason === "disposed" && this.#tasks.delete(id)) {
      task.bell.ring();
      this.#listChanged();
    }
    return { ...ended, status };
  }

  async rerun(id: number, env?: Record<string, string>, callers?: Record<string, string>): Promise<Rerun> {
    const task = this.#find(id);
    if (task.stoppedFor === "restarted") {
      task.start({ ...task.command, env: { ...task.command.env, ...env } });
    } else if (!task.running) throw new UserError("It was stopped during the restart.");
    else if (Object.keys(env ?? {}).length > 0)
      throw new UserError("Another restart got there first, without this env. Restart it again.");
    return { ...task.summary(), differs: callers && differingVariables(task.command, callers) };
  }

  async send(id: number, text: string, enter: boolean): Promise<Task> {
    const task = this.#find(id);
    if (!task.running) throw new UserError("The task has just ended, so it takes no input. Restart it first.");
    task.child?.send(text, enter);
    return task.summary();
  }

  pace(id: number, offset: number): void {
    this.#tasks.get(id)?.pace(offset);
  }

  async processes(ids: number[], details = false): Promise<Map<number, Processes>> {
    const { output, owners } = await this.#look(ids, details ? WANTED.details : WANTED.members);
    return readProcesses(output, owners);
  }

  async holder(port: number): Promise<Holder | undefined> {
    const { output, owners } = await this.#look([...this.#tasks.keys()], WANTED.holders);
    return readHolder(output, owners, port);
  }

  async mark(id: number, marks: Marks): Promise<void> {
    Object.assign(this.#find(id).marks, marks);
  }

  async remember(name: string, add: string[] = []): Promise<string[]> {
    return this.#memory.add(name, add);
  }

  async close(): Promise<void> {
    const stops = await Promise.allSettled([...this.#tasks.values()].map((task) => task.stop("stopped", GRACE_MS)));
    this.#surroundings.watchdog.close();
    const failure = stops.find((stop) => stop.status === "rejected");
    if (failure) throw failure.reason;
  }

  #find(id: number): LocalTask {
    const task = this.#tasks.get(id);
    if (!task) throw new UserError(`Task ${id} no longer exists. List the tasks.`, "NOT_FOUND");
    return task;
  }

  async #look(ids: number[], wanted: number): Promise<{ output: string; owners: number[] }> {
    const asked = new Map<Scanned, number>();
    for (const id of ids) {
      const tree = this.#tasks.get(id)?.child?.tree;
      if (tree && !tree.ended) asked.set(tree, id);
    }
    if (asked.size === 0 && wanted !== WANTED.holders) return { output: "", owners: [] };
    const { output, trees } = await look([...asked.keys()], wanted);
    return { output, owners: trees.map((tree) => asked.get(tree) ?? 0) };
  }

  #listChanged(): void {
    this.#listRevision++;
    this.#listBell.ring();
  }

  /** Holds all journals to their total limit, at the cost of the largest. */
  #grew(bytes: number): void {
    this.#unchecked += bytes + 200;
    if (this.#unchecked < MIB) return;
    this.#unchecked = 0;
    const journals = [...this.#tasks.values()].map((task) => task.journal);
    while (journals.reduce((sum, journal) => sum + journal.weight, 0) > TOTAL_BYTES) {
      const largest = journals.reduce((a, b) => (b.weight > a.weight ? b : a));
      for (const target = largest.weight * 0.9; largest.weight > target; ) largest.dropOldest();
    }
  }
}
