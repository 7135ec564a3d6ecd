import { Alerts } from "../alerts/alerts.ts";
import { Lookout } from "../alerts/lookout.ts";
import { Trackers } from "../builds/trackers.ts";
import { errorJson } from "../builds/verdict/failures.ts";
import type { CheckerLink } from "../daemon/client.ts";
import { BuildError, explain } from "../errors.ts";
import type { ServerDefinition, Tool } from "../mcp/definitions.ts";
import { clip } from "../output/budget.ts";
import type { TaskHost } from "../tasks/host.ts";
import { checkTasks, enableTool } from "./check-tools.ts";
import type { Context } from "./context.ts";
import { disposeTask, restartTask, runTask, sendToTask, stopTask } from "./control-tools.ts";
import { listTemplates } from "./list-templates.ts";
import { prompts } from "./prompts.ts";
import { awaitTaskBuild, listTasks, tailTask } from "./read-tools.ts";
import { resources } from "./resources.ts";
import { Whereabouts } from "./whereabouts.ts";

export const TOOLS: Tool<Context>[] = [
  listTasks,
  listTemplates,
  tailTask,
  runTask,
  restartTask,
  stopTask,
  disposeTask,
  sendToTask,
  awaitTaskBuild,
  checkTasks,
  enableTool,
];

const INSTRUCTIONS =
  "Start long-running commands (dev servers, watchers) with overseer_run, never in the shell. " +
  "Look at overseer_list_templates before composing a command. " +
  "Don't poll or sleep: pass wait_for, wait_port or wait_url. " +
  "After an edit, call overseer_check with changed (one task: overseer_await_build). " +
  "Clean up only your own tasks (mine: true).";

const PLACES: Record<TaskHost["kind"], string> = {
  nvim: "Tasks run in the user's Neovim, where they see them, and outlive this server.",
  shared:
    "Tasks outlive this server and are shared in this checkout, so list them first. The user can follow them with `overseer-mcp tail --all -f` and end them with `overseer-mcp down`.",
  local: "There is no Neovim here; tasks end with this server.",
};

/** `checkerHere` gives that of this process's checkout. `passedOver` says why the hosts before this one are not used. */
export function overseerServer(
  host: TaskHost,
  checkerHere: () => CheckerLink,
  passedOver: string[] = [],
): ServerDefinition<Context> {
  const trackers = new Trackers(host);
  const lookout = new Lookout(host);
  const context: Context = { host, checker: checkerHere(), trackers, lookout, alerts: new Alerts(host) };
  const whereabouts = new Whereabouts((home) => {
    context.checker.close();
    context.checker = checkerHere();
    host.moveTo?.(home);
  });
  return {
    instructions: [INSTRUCTIONS, PLACES[host.kind], ...passedOver.map((cause) => clip(cause, 300))].join(" "),
    context,
    beforeCall: (roots) => whereabouts.follow(roots),
    tools: TOOLS,
    prompts: prompts(host),
    resources: resources(host),
    // An error about builds has the same form as on the watch server.
    errorText: (error) => (error instanceof BuildError ? errorJson(error) : clip(explain(error), 4000)),
    async close() {
      trackers.close();
      context.checker.close();
      lookout.close();
      await host.close();
    },
  };
}
