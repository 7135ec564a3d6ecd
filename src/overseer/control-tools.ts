import * as v from "valibot";
import { flag, text, texts } from "../mcp/fields.ts";
import { restart, run, send } from "../tasks/control.ts";
import { AGENT_DEFAULTS } from "../tasks/environment.ts";
import { stopAndDismiss } from "../tasks/marks.ts";
import { endedJson, observationText, startedJson } from "../tasks/report.ts";
import type { Started } from "../tasks/results.ts";
import { selectOwnTask } from "../tasks/select.ts";
import { type Context, defineTool } from "./context.ts";
import { conditions, env, force, grace, readiness, settle, task, waiting } from "./fields.ts";

async function startedReply(started: Started, { alerts, lookout }: Context): Promise<string> {
  lookout.watch([started.task, ...started.children]);
  return JSON.stringify({ ...startedJson(started), alert: await alerts.after(started.task) });
}

export const runTask = defineTool({
  name: "overseer_run",
  description:
    "Start a long-running command (dev server, watcher) as a task that the user can see. Pass cmd or template. It returns once every wait_ argument holds, with urls and ports; with only timeout_ms, on exit. If the same command is already running, that task is returned.",
  effect: "add",
  input: {
    cmd: v.optional(texts('Program and arguments, no shell: ["npm","run","dev"]')),
    template: v.optional(text("A name from overseer_list_templates")),
    params: v.optional(v.pipe(v.record(v.string(), v.unknown()), v.description("The template's params"))),
    name: v.optional(text("Task name; also allows a second copy")),
    cwd: v.optional(text("Directory (default: Neovim's, or yours if in another checkout)")),
    env,
    settle_ms: settle,
    ...waiting,
    terminal: v.optional(v.pipe(v.boolean(), v.description("Give it a terminal where the default is a pipe"))),
  },
  async handler(args, context, signal) {
    const { host } = context;
    const cmd = args.cmd?.length === 0 && args.template !== undefined ? undefined : args.cmd;
    return startedReply(await run(host, { ...args, cmd, defaults: AGENT_DEFAULTS }, readiness(args), signal), context);
  },
});

export const restartTask = defineTool({
  name: "overseer_restart",
  description: "Stop a task, wait until its processes are gone, and start it again. Waits as overseer_run does.",
  effect: "change",
  input: { task, force, settle_ms: settle, ...waiting, env, grace_ms: grace },
  async handler(args, context, signal) {
    const { host } = context;
    const wanted = readiness(args);
    const target = await selectOwnTask(host, args.task, args.force);
    return startedReply(
      await restart(host, target, { env: args.env, graceMs: args.grace_ms }, wanted, signal),
      context,
    );
  },
});

export const stopTask = defineTool({
  name: "overseer_stop",
  description: "Stop a task. Returns once its whole process tree is gone; its output stays readable.",
  effect: "change",
  input: { task, force, grace_ms: grace },
  async handler(args, { host, alerts }) {
    const target = await selectOwnTask(host, args.task, args.force);
    const stopped = await stopAndDismiss(host, target, args.grace_ms);
    return JSON.stringify({
      id: target.id,
      status: stopped.status,
      ...endedJson(stopped),
      alert: await alerts.after(target),
    });
  },
});

export const disposeTask = defineTool({
  name: "overseer_dispose",
  description: "Stop a task if it runs, and remove it with its output.",
  effect: "change",
  input: { task, force, grace_ms: grace },
  async handler(args, { host, alerts }) {
    const target = await selectOwnTask(host, args.task, args.force);
    const ended = await host.stop(target.id, "disposed", args.grace_ms);
    return JSON.stringify({ id: target.id, disposed: true, ...endedJson(ended), alert: await alerts.after(target) });
  },
});

export const sendToTask = defineTool({
  name: "overseer_send",
  description:
    "Type into a running task: answer a prompt, or press a watch mode's key. Returns the output that follows.",
  effect: "change",
  input: {
    task,
    text: v.optional(text("What to type; \\u0003 is Ctrl-C"), ""),
    enter: flag("Press Enter after it", true),
    force,
    wait_for: waiting.wait_for,
    timeout_ms: waiting.timeout_ms,
  },
  async handler(args, { host, alerts }, signal) {
    const wanted = conditions(args);
    const target = await selectOwnTask(host, args.task, args.force);
    const seen = await send(host, target, args, wanted, signal);
    return observationText({ ...seen, alert: await alerts.after(seen.task) });
  },
});
