import type { Bound, Page, Position } from "../output/journal.ts";

export const STATUSES = ["PENDING", "RUNNING", "SUCCESS", "FAILURE", "CANCELED"] as const;
export const OUTCOMES = ["exited", "stopped", "restarted", "disposed"] as const;
export type Outcome = (typeof OUTCOMES)[number];

export interface Task {
  id: number;
  name: string;
  status: (typeof STATUSES)[number];
  /** 128 + N after signal N. */
  exitCode?: number;
  signal?: string;
  /** A string is a shell command. A compound task has none. */
  cmd?: string | string[];
  cwd: string;
  /** In seconds. */
  timeStart?: number;
  timeEnd?: number;
  /** `agent` is another agent that is still connected; `departed` is one that has gone. */
  owner: "self" | "user" | "agent" | "departed";
  parentId?: number;
  children: number[];
  /** A dependency that starts nothing, as this other task already runs its command. */
  duplicateOf?: number;
  /** It, or a task under it, is pending or running. */
  active: boolean;
  pid?: number;
  /** It runs on a terminal, which echoes input, and not on a pipe. */
  terminal: boolean;
  /** The patterns of its problem matcher that begin and end a build. */
  markers?: { start?: string; end: string };
  /** overseer starts it again when a file is saved. */
  restartsOnSave?: boolean;
  /** Why it could not start, or which of its dependencies failed. */
  error?: string;
  /** Each start after the first begins a new run. */
  run: number;
  /** Finished lines before the current run. */
  runStart: number;
  /** Finished lines that the journal has dropped. */
  dropped: number;
  end: Position;
}

/** Where a follower stands, and the last revision of the task's state that it has seen. */
export interface Cursor {
  run: number;
  from: Bound;
  revision: number;
}

/** The next page of one run, with the task's state. */
export interface Update extends Page {
  task: Task;
  revision: number;
  run: number;
  /** When the run began, in ms. */
  runTime: number;
  /** Set once the run has ended and no output is left to fetch. */
  ending?: Ending;
}

export interface Ending {
  outcome: Outcome;
  /** In ms. */
  time: number;
  exitCode?: number;
  signal?: string;
  /** The run's last line number. Absent while a task that is being stopped can still write. */
  total?: number;
}

export interface Launch {
  source: { cmd: string[] } | { template: number; params: Record<string, unknown> };
  name?: string;
  cwd?: string;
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
}

export interface Launched {
  started?: Task;
  duplicate?: Task;
}

export interface Member {
  pid: number;
  name: string;
  /** It was running or reading a disk, and not asleep, when it was looked at. */
  active: boolean;
  /** With that of the children it has waited for. */
  cpuMs: number;
  /** The TCP ports on which it listens. */
  ports: number[];
  /** These three are details, which take longer to get. */
  command?: string;
  cwd?: string;
  /** At most this long ago it started. */
  ageMs?: number;
}

/** What lives of a task's process tree. */
export interface Processes {
  members: Member[];
  /** The TCP ports on which they listen. */
  ports: number[];
}

/** A process that listens on a port. */
export interface Holder {
  pid: number;
  name: string;
  taskId?: number;
}

/** What a stop did not end gently. */
export interface Ended {
  /** These outlived SIGKILL. */
  survivors: number[];
  killed: number[];
  /** Programs that the user may share, such as tmux. */
  spared: { pid: number; name: string }[];
}

export interface Stopped extends Ended {
  status: Task["status"];
}

export const GRACE_MS = 3000;
export const MAX_GRACE_MS = 60_000;

export interface Param {
  name: string;
  type: string;
  required: boolean;
  default?: unknown;
  choices?: unknown[];
  /** The display names of `choices`, where they have any. */
  labels?: string[];
}

export interface Template {
  name: string;
  provider: string;
  desc?: string;
  params: Param[];
  runningTaskId?: number;
  /** Set on the template that was asked for by name; `start` takes it. */
  handle?: number;
}

export interface Provider {
  name: string;
  available: number;
  total: number;
  /** overseer's own reason for offering nothing. */
  message?: string;
  timedOut: boolean;
}

export interface Catalogue {
  dir: string;
  templates: Template[];
  providers: Provider[];
}

/** A problem matcher's latest result, and the output offset at which it was set. */
export interface Findings {
  offset: number;
  items: { file: string; line: number; column?: number; type?: string; code?: string; message: string }[];
}

export interface EditorFacts {
  pid: number;
  cwd: string;
  version: string;
  overseerVersion: string;
  exrc: boolean;
  hasLocalConfig: boolean;
}

/** What a host has only if its tasks live in an editor. */
export interface Editor {
  describe(): Promise<EditorFacts>;
  templates(cwd: string | undefined, wanted?: string): Promise<Catalogue>;
  findings(id: number): Promise<Findings | undefined>;
}

/** Provides tasks with append-only output. A task that does not exist is a `NOT_FOUND` error. */
export interface TaskHost {
  readonly kind: "nvim" | "local";
  readonly editor?: Editor;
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
  /** Starts a task again after `stop(id, "restarted")`. `env` is added to its own. */
  rerun(id: number, env?: Record<string, string>): Promise<Task>;
  /** Returns the task as it was just before the input. */
  send(id: number, text: string, enter: boolean): Promise<Task>;
  /** The processes of each of these tasks that has any. */
  processes(ids: number[], details?: boolean): Promise<Map<number, Processes>>;
  /** Undefined where the process cannot be seen, as another user's or a container's. */
  holder(port: number): Promise<Holder | undefined>;
  close(): Promise<void>;
}
