import * as v from "valibot";
import { PRESET_NAMES } from "../builds/parse/presets/index.ts";
import { awaitBuild } from "../builds/verdict/await.ts";
import type { Wording } from "../builds/verdict/failures.ts";
import { FORMATS, reportBuild } from "../builds/verdict/report.ts";
import { UserError } from "../errors.ts";
import { choice, integer, text } from "../mcp/fields.ts";
import { optionalPattern } from "../output/pattern.ts";
import { optionalUrl } from "../tasks/http.ts";
import { shareMarkers } from "../tasks/marks.ts";
import { tail } from "../tasks/observe.ts";
import { withPresence } from "../tasks/processes.ts";
import { observationText } from "../tasks/report.ts";
import { STATUSES } from "../tasks/schemas.ts";
import { nameHas, selectTask } from "../tasks/select.ts";
import { defineTool } from "./context.ts";
import { changedFiles, conditions, pageUrl, verdictTimeout, waiting } from "./fields.ts";
import { taskList } from "./lists.ts";

const WORDING: Wording = {
  afterVersion: "after_version",
  unrecognised:
    "No known watcher was recognised, so the output is read by general rules, which need changed. To have its builds cut exactly, pass preset, or start_marker and end_marker.",
};

const someTask = v.optional(text("Task id, or a part of its name (default: the newest)"));

export const listTasks = defineTool({
  name: "overseer_list_tasks",
  description:
    "List tasks, newest first, with status, ports and origin (agent or user). mine marks those that you started.",
  effect: "read",
  input: {
    status: v.optional(choice(STATUSES, "Only this status")),
    filter: v.optional(text("Part of the name")),
  },
  async handler({ status, filter = "" }, { host }) {
    const tasks = await host.list();
    const wanted = tasks.filter((task) => nameHas(task.name, filter) && (status ?? task.status) === task.status);
    const hasMovedOn = tasks.some(({ owner }) => owner === "self");
    return taskList(await withPresence(host, wanted), hasMovedOn ? undefined : host.loss);
  },
});

export const tailTask = defineTool({
  name: "overseer_tail",
  description:
    "Read, search or wait on a task's output. Returns a status line, then lines. Pass its total back as since to get only new lines; from > since+1 shows a gap. A wait tests every line of the current run after since, and also ends when the task does.",
  effect: "read",
  input: {
    task: someTask,
    lines: v.optional(integer("How many lines, or matches (default 10)", 0)),
    since: v.optional(integer("Only lines after this number", 0)),
    from: v.optional(integer("Read forward from this line", 1)),
    grep: v.optional(text("Only lines matching this regex, as N:text")),
    context: v.optional(integer("Lines around each grep match", 0, 100)),
    ...waiting,
    max_bytes: v.optional(integer("Limit of the reply", 100, 1_000_000), 10_000),
  },
  async handler(args, { host, alerts }, signal) {
    const { since, from } = args;
    if (since !== undefined && from !== undefined) throw new UserError("Pass since or from, not both.");
    if (args.context && args.grep === undefined) throw new UserError("context goes with grep. Pass both, or neither.");
    const reading = {
      after: from === undefined ? since : from - 1,
      forward: from !== undefined,
      count: args.lines ?? 10,
      view: [since, from, args.grep, args.lines].every((given) => given === undefined),
      maxBytes: args.max_bytes,
      grep: optionalPattern(args.grep, "grep"),
      context: args.context,
    };
    const wanted = conditions(args);
    const seen = await tail(host, await selectTask(host, args.task), reading, wanted, signal);
    return observationText({ ...seen, alert: await alerts.after(seen.task) });
  },
});

export const awaitTaskBuild = defineTool({
  name: "overseer_await_build",
  description:
    'Did my edit pass? Get the verdict of any task (watcher, dev server, test run): ok (null: cannot tell) and diagnostics with file and line. After an edit pass changed and format "summary": the answer is never a build that started before it.',
  effect: "read",
  input: {
    task: someTask,
    changed: changedFiles,
    after_version: v.optional(integer("First build after this (default: the latest)", 0)),
    preset: v.optional(choice(PRESET_NAMES, "Default: recognised from the output")),
    start_marker: v.optional(text("For other watchers: text that opens a build")),
    end_marker: v.optional(text("Text that closes a build")),
    format: v.optional(choice(FORMATS, "summary has no output")),
    timeout_ms: verdictTimeout,
    fail_marker: v.optional(text("Text that only a failed build has")),
    url: pageUrl,
  },
  async handler(args, { host, trackers, alerts }, signal) {
    const task = await selectTask(host, args.task);
    const markers = { preset: args.preset, start: args.start_marker, end: args.end_marker, fail: args.fail_marker };
    const tracker = trackers.for(task, markers);
    await shareMarkers(host, task, markers);
    const wanted = {
      afterVersion: args.after_version,
      changed: args.changed,
      url: optionalUrl(args.url, "url"),
      timeoutMs: args.timeout_ms,
    };
    const answer = await awaitBuild(tracker, wanted, WORDING, signal);
    const build = await reportBuild(tracker, answer, { format: args.format, advice: "; overseer_tail has them" });
    return JSON.stringify({ ...build, alert: await alerts.after(tracker.task ?? task) });
  },
});
