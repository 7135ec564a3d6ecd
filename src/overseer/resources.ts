import { UserError } from "../errors.ts";
import type { Resources } from "../mcp/definitions.ts";
import { clip, quote } from "../output/budget.ts";
import type { TaskHost } from "../tasks/host.ts";
import { read } from "../tasks/observe.ts";
import { withPresence } from "../tasks/processes.ts";
import { observationText } from "../tasks/report.ts";
import { taskList } from "./lists.ts";

const TASKS = "overseer://tasks";
const OUTPUT = "overseer://task/{id}/output";
const READING = { forward: false, count: 500, maxBytes: 20_000 };

export function resources(host: TaskHost): Resources {
  let watching = false;
  return {
    templates: [
      {
        uriTemplate: OUTPUT,
        name: "task-output",
        description: "A task's status line and latest output",
        mimeType: "text/plain",
      },
    ],

    async list() {
      // Clients list resources as they connect, and an editor that is away must not fail that.
      const tasks = await host.list().catch(() => []);
      return [
        { uri: TASKS, name: "tasks", description: "All tasks, newest first", mimeType: "application/json" },
        ...tasks.map(({ id, name }) => ({
          uri: OUTPUT.replace("{id}", String(id)),
          name: clip(name, 100),
          mimeType: "text/plain",
        })),
      ];
    },

    async read(uri) {
      if (uri === TASKS) {
        return taskList(await withPresence(host, await host.list())).map((text, index) => ({
          text,
          mimeType: index ? "text/plain" : "application/json",
        }));
      }
      const id = /^overseer:\/\/task\/(\d{1,9})\/output$/.exec(uri)?.[1];
      if (!id)
        throw new UserError(`There is no resource ${quote(uri)}. There are ${TASKS} and ${OUTPUT}.`, "NOT_FOUND");
      const task = await host.get(Number(id));
      return [
        {
          mimeType: "text/plain",
          text: observationText({ task, disposed: false, block: await read(host, task, READING) }),
        },
      ];
    },

    async complete(uriTemplate, argument, prefix) {
      if (uriTemplate !== OUTPUT || argument !== "id") return [];
      return (await host.list()).map(({ id }) => String(id)).filter((id) => id.startsWith(prefix));
    },

    // Connecting here also loads the bridge, so the user's tasks are recorded from before the agent's first edit.
    async watch(changed, signal) {
      if (watching) return;
      watching = true;
      try {
        for (let revision = await host.nextList(-1, signal); ; changed())
          revision = await host.nextList(revision, signal);
      } catch {
        // The next tool call says what is wrong, and starts this again.
        watching = false;
      }
    },
  };
}
