// What an agent is told at the start of its session.

import type { Checker } from "../checker.ts";
import type { HookReply } from "../process/protocol.ts";
import type { Wording } from "./wording.ts";

const MAX_CONTEXT = 600;

/** As many items as fit, and a count of the others. */
function within(room: number, items: string[]): string {
  const shown = items.filter((_, index) => items.slice(0, index + 1).join(", ").length <= room - 15);
  return shown.join(", ") + (items.length > shown.length ? ` and ${items.length - shown.length} more` : "");
}

export async function greeting({ roster }: Checker, wording: Wording): Promise<HookReply> {
  const running = roster.current.filter(({ task }) => task.active);
  const processes = await running[0]?.tracker.host.processes(running.map(({ task }) => task.id));
  const tasks = running.map(({ task: { id, name } }) => {
    const ports = processes?.get(id)?.ports.slice(0, 3) ?? [];
    return `${id} ${wording.quote(name, 50)}${ports.length > 0 ? ` on port ${ports.join(" and ")}` : ""}`;
  });
  if (tasks.length === 0) return {};
  const start = "overseer-mcp: These tasks are already running, and overseer_tail reads them: ";
  return { context: `${start}${within(MAX_CONTEXT - start.length - 1, tasks)}.` };
}
