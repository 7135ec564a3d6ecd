// What a host says of its tasks. The types come from here, and so does the check of every reply from another process.

import * as v from "valibot";

export const STATUSES = ["PENDING", "RUNNING", "SUCCESS", "FAILURE", "CANCELED"] as const;
export const OUTCOMES = ["exited", "stopped", "restarted", "disposed"] as const;

const number = v.number();
const text = v.string();
const flag = v.boolean();
const numbers = v.array(number);
const maybeNumber = v.optional(number);
const maybeText = v.optional(text);

/** How a task's output is to be cut into builds. */
export type Markers = v.InferOutput<typeof Markers>;
const Markers = v.object({
  preset: maybeText,
  start: maybeText,
  end: maybeText,
  fail: maybeText,
  regex: v.optional(flag),
});

/** What clients have said of a task, for a checker that may be another process or start later. */
export type Marks = v.InferOutput<typeof Marks>;
export const Marks = v.object({
  /** Every verdict on the task goes by these. */
  markers: v.optional(Markers),
  /** This run was stopped after it had ended, which leaves its status as it was. */
  dismissedRun: maybeNumber,
});

/** The check that a task runs, with the check's own command. The task's `cmd` has that in its wrappers. */
export type TaskCheck = v.InferOutput<typeof TaskCheck>;
export const TaskCheck = v.object({ name: text, cmd: v.array(text) });

export type Task = v.InferOutput<typeof Task>;
export const Task = v.object({
  id: number,
  name: text,
  status: v.picklist(STATUSES),
  /** 128 + N after signal N. */
  exitCode: maybeNumber,
  signal: maybeText,
  /** A string is a shell command. A compound task has none. */
  cmd: v.optional(v.union([text, v.array(text)])),
  cwd: text,
  check: v.optional(TaskCheck),
  marks: v.optional(Marks),
  /** In seconds. */
  timeStart: maybeNumber,
  timeEnd: maybeNumber,
  /** `agent` is another agent that is still connected; `departed` is one that has gone. */
  owner: v.picklist(["self", "user", "agent", "departed"]),
  parentId: maybeNumber,
  children: numbers,
  /** A dependency that starts nothing, as this other task already runs its command. */
  duplicateOf: maybeNumber,
  /** It, or a task under it, is pending or running. */
  active: flag,
  pid: maybeNumber,
  /** It runs on a terminal, which echoes input, and not on a pipe. */
  terminal: flag,
  /** That of the current run's terminal. */
  size: v.optional(v.object({ columns: number, rows: number })),
  /** Where in its output the program went to the alternate screen, while it is there. */
  screenOffset: maybeNumber,
  /** The patterns of its problem matcher that begin and end a build. */
  markers: v.optional(v.object({ start: maybeText, end: text })),
  /** overseer starts it again when a file is saved. */
  restartsOnSave: v.optional(flag),
  /** Why it could not start, or which of its dependencies failed. */
  error: maybeText,
  /** Each start after the first begins a new run. */
  run: number,
  /** Finished lines before the current run. */
  runStart: number,
  /** Finished lines that the journal has dropped. */
  dropped: number,
  end: v.object({ offset: number, line: number }),
});

/** output/journal.ts explains the fields. */
export const Page = v.object({
  offset: number,
  line: number,
  bytes: v.custom<Buffer>(Buffer.isBuffer),
  times: numbers,
  cut: flag,
  more: flag,
});

export type Ending = v.InferOutput<typeof Ending>;
const Ending = v.object({
  outcome: v.picklist(OUTCOMES),
  /** In ms. */
  time: number,
  exitCode: maybeNumber,
  signal: maybeText,
  /** The run's last line number. Absent while a task that is being stopped can still write. */
  total: maybeNumber,
});

/** The next page of one run, with the task's state. */
export type Update = v.InferOutput<typeof Update>;
export const Update = v.object({
  ...Page.entries,
  task: Task,
  revision: number,
  run: number,
  /** When the run began, in ms. */
  runTime: number,
  /** Set once the run has ended and no output is left to fetch. */
  ending: v.optional(Ending),
});

export type Launched = v.InferOutput<typeof Launched>;
export const Launched = v.object({
  started: v.optional(Task),
  duplicate: v.optional(Task),
  /** How the task differs from what its caller would expect. */
  notes: v.optional(v.array(text)),
});

export type Rerun = v.InferOutput<typeof Rerun>;
export const Rerun = v.object({
  ...Task.entries,
  /** The names of the variables that it would have otherwise, if this caller started it anew. */
  differs: v.optional(v.array(text)),
});

const limit = v.pipe(text, v.regex(/^(?:\d{1,20}|unlimited)$/));

/** What a process may use of the machine. */
export type Allowance = v.InferOutput<typeof Allowance>;
export const Allowance = v.object({
  nice: v.pipe(number, v.integer()),
  limits: v.array(v.object({ name: text, soft: limit, hard: limit })),
});

export type Member = v.InferOutput<typeof Member>;
const Member = v.object({
  pid: number,
  name: text,
  /** It was running or reading a disk, and not asleep, when it was looked at. */
  active: flag,
  /** With that of the children it has waited for. */
  cpuMs: number,
  /** The TCP ports on which it listens. */
  ports: numbers,
  /** These three are details, which take longer to get. */
  command: maybeText,
  cwd: maybeText,
  /** At most this long ago it started. */
  ageMs: maybeNumber,
});

/** What lives of a task's process tree, and the TCP ports on which that listens. */
export type Processes = v.InferOutput<typeof Processes>;
export const Processes = v.object({ members: v.array(Member), ports: numbers });

/** A process that listens on a port. */
export type Holder = v.InferOutput<typeof Holder>;
export const Holder = v.object({ pid: number, name: text, taskId: maybeNumber });

/** What a stop did not end gently. */
export type Ended = Omit<Stopped, "status">;
export type Stopped = v.InferOutput<typeof Stopped>;
export const Stopped = v.object({
  status: v.picklist(STATUSES),
  /** These outlived SIGKILL. */
  survivors: numbers,
  killed: numbers,
  /** Programs that the user may share, such as tmux. */
  spared: v.array(v.object({ pid: number, name: text })),
});

export type Param = v.InferOutput<typeof Param>;
const Param = v.object({
  name: text,
  type: text,
  required: flag,
  default: v.optional(v.unknown()),
  choices: v.optional(v.array(v.unknown())),
  /** The display names of `choices`, where they have any. */
  labels: v.optional(v.array(text)),
});

export type Template = v.InferOutput<typeof Template>;
const Template = v.object({
  name: text,
  provider: text,
  desc: maybeText,
  params: v.array(Param),
  runningTaskId: maybeNumber,
  /** Set on the template that was asked for by name; `start` takes it. */
  handle: maybeNumber,
});

export type Provider = v.InferOutput<typeof Provider>;
const Provider = v.object({
  name: text,
  available: number,
  total: number,
  /** overseer's own reason for offering nothing. */
  message: maybeText,
  timedOut: flag,
});

export type Catalogue = v.InferOutput<typeof Catalogue>;
export const Catalogue = v.object({ dir: text, templates: v.array(Template), providers: v.array(Provider) });

/** A problem matcher's latest result, and the output offset at which it was set. */
export type Findings = v.InferOutput<typeof Findings>;
export const Findings = v.object({
  offset: number,
  items: v.array(
    v.object({ file: text, line: number, column: maybeNumber, type: maybeText, code: maybeText, message: text }),
  ),
});

export type EditorFacts = v.InferOutput<typeof EditorFacts>;
export const EditorFacts = v.object({
  pid: number,
  cwd: text,
  version: text,
  overseerVersion: text,
  exrc: flag,
  hasLocalConfig: flag,
});
