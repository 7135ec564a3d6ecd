import type { Bound, Page } from "../output/journal.ts";
import type {
  Allowance,
  Catalogue,
  EditorFacts,
  Ending,
  Findings,
  Holder,
  Launched,
  Marks,
  Processes,
  Rerun,
  Stopped,
  Task,
  TaskCheck,
  Update,
} from "./schemas.ts";

export type * from "./schemas.ts";
export type Outcome = Ending["outcome"];

/** Where a follower stands, and the last revision of the task's state that it has seen. */
export interface Cursor {
  run: number;
  from: Bound;
  revision: number;
}

export interface Launch {
  source: { cmd: string[] } | { template: number; params: Record<string, unknown> };
  name?: string;
  cwd?: string;
  check?: TaskCheck;
  /** The caller's environment, which holds secrets: a host keeps it in memory only. */
  inherited: Record<string, string>;
  /** Variables above the inherited ones, and below a template's. */
  defaults?: Record<string, string>;
  /** Variables above all others. Only these and a template's tell one task from another. */
  env?: Record<string, string>;
  /** What to do about a running task with the same command, directory and environment. */
  duplicate: "reuse" | "start";
  /** Tasks whose command has exited and left a server behind. They count as running. */
  lingering?: number[];
  /** Only look for such a task, and start nothing. */
  dryRun?: boolean;
  /** Run as on the local host: on one pipe, with no variable of the editor, and no longer than this process lives. */
  attached?: boolean;
  /** A terminal, or else a pipe. Each host has its own default. */
  terminal?: boolean;
  umask?: number;
  allowance?: Allowance;
}

export const GRACE_MS = 3000;
export const MAX_GRACE_MS = 60_000;

/** What a host has only if its tasks live in an editor. */
export interface Editor {
  describe(): Promise<EditorFacts>;
  templates(cwd: string | undefined, wanted?: string): Promise<Catalogue>;
  findings(id: number): Promise<Findings | undefined>;
  /** Says how a task stands, for the user's notice. `errors` are what `:OverseerMcpErrors` lists. */
  report(id: number, state: "well" | "failing" | "crashed" | "untold", errors?: object[]): Promise<void>;
}

/** Provides tasks with append-only output. A task that does not exist is a `NOT_FOUND` error. */
export interface TaskHost {
  readonly kind: "nvim" | "shared" | "local";
  readonly editor?: Editor;
  /** Says why tasks that a caller knew of may be missing, as when an earlier supervisor was killed. */
  readonly loss?: string;
  /** How long a follower lets a flood gather before it asks for more. */
  readonly gatherMs: number;
  /** Newest first. */
  list(): Promise<Task[]>;
  get(id: number): Promise<Task>;
  /** The highest id that any task has had. */
  lastId(): Promise<number>;
  /** Resolves with a new revision once the set of tasks differs from the one at `revision`. */
  nextList(revision: number, signal: AbortSignal): Promise<number>;
  read(id: number, from: Bound, to: Bound): Promise<Page>;
  /** Resolves once there is output past the cursor, or the task's state has changed. */
  next(id: number, cursor: Cursor, signal: AbortSignal): Promise<Update>;
  start(launch: Launch): Promise<Launched>;
  /** Resolves once the process tree is gone. `disposed` removes the task. */
  stop(id: number, reason: Exclude<Outcome, "exited">, graceMs: number): Promise<Stopped>;
  /** Starts a task again after `stop(id, "restarted")`. `env` is added to its own, and `callers` only compared. */
  rerun(id: number, env?: Record<string, string>, callers?: Record<string, string>): Promise<Rerun>;
  /** Returns the task as it was just before the input. */
  send(id: number, text: string, enter: boolean): Promise<Task>;
  /** The processes of each of these tasks that has any. */
  processes(ids: number[], details?: boolean): Promise<Map<number, Processes>>;
  /** Undefined where the process cannot be seen, as another user's or a container's. */
  holder(port: number): Promise<Holder | undefined>;
  /** Sets those of a task's marks that are given. */
  mark(id: number, marks: Marks): Promise<void>;
  /** Adds to a named set that the host keeps in memory for its clients, and returns the members from before. */
  remember(name: string, add?: string[]): Promise<string[]>;
  /** For a host that belongs to a checkout: this process has gone into another worktree. */
  moveTo?(home: string): void;
  close(): Promise<void>;
}
