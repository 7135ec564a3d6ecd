import * as v from "valibot";
import { OUTCOMES, STATUSES } from "../../tasks/host.ts";

const number = v.number();
const text = v.string();
const maybeNumber = v.optional(number);
const maybeText = v.optional(text);

export const Task = v.object({
  id: number,
  name: text,
  status: v.picklist(STATUSES),
  exitCode: maybeNumber,
  cmd: v.optional(v.union([text, v.array(text)])),
  cwd: text,
  timeStart: maybeNumber,
  timeEnd: maybeNumber,
  owner: v.picklist(["self", "user", "agent", "departed"]),
  parentId: maybeNumber,
  children: v.array(number),
  duplicateOf: maybeNumber,
  active: v.boolean(),
  pid: maybeNumber,
  terminal: v.boolean(),
  markers: v.optional(v.object({ start: maybeText, end: text })),
  restartsOnSave: v.optional(v.boolean()),
  error: maybeText,
  run: number,
  runStart: number,
  dropped: number,
  end: v.object({ offset: number, line: number }),
});

export const Page = v.object({
  offset: number,
  line: number,
  bytes: v.custom<Buffer>(Buffer.isBuffer),
  times: v.array(number),
  cut: v.boolean(),
  more: v.boolean(),
});

export const Update = v.object({
  ...Page.entries,
  task: Task,
  revision: number,
  run: number,
  runTime: number,
  ending: v.optional(
    v.object({ outcome: v.picklist(OUTCOMES), time: number, exitCode: maybeNumber, total: maybeNumber }),
  ),
});

export const Launched = v.object({ started: v.optional(Task), duplicate: v.optional(Task) });

export const Stopped = v.object({ output: text, status: v.picklist(STATUSES) });

/** What tree.sh printed, and the task of each tree that it was given. */
export const Trees = v.object({ output: text, owners: v.array(number) });

export const Place = v.object({ cwd: text, hostname: text, inode: maybeText });

const Param = v.object({
  name: text,
  type: text,
  required: v.boolean(),
  default: v.optional(v.unknown()),
  choices: v.optional(v.array(v.unknown())),
  labels: v.optional(v.array(text)),
});

export const Catalogue = v.object({
  dir: text,
  templates: v.array(
    v.object({
      name: text,
      provider: text,
      desc: maybeText,
      params: v.array(Param),
      runningTaskId: maybeNumber,
      handle: maybeNumber,
    }),
  ),
  providers: v.array(
    v.object({ name: text, available: number, total: number, message: maybeText, timedOut: v.boolean() }),
  ),
});

export const Findings = v.optional(
  v.object({
    offset: number,
    items: v.array(
      v.object({ file: text, line: number, column: maybeNumber, type: maybeText, code: maybeText, message: text }),
    ),
  }),
);

export const Editor = v.object({
  pid: number,
  cwd: text,
  version: text,
  overseerVersion: text,
  exrc: v.boolean(),
  hasLocalConfig: v.boolean(),
});
