// What is said at the start of a session.

import type { Checker } from "../checker/checker.ts";
import { checkoutOf } from "../checkout.ts";
import { claimOffer, readChecks } from "../checks/config.ts";
import { listSome } from "../output/budget.ts";
import { suggestChecks } from "../project/suggestions.ts";
import type { Wording } from "./agent-message.ts";
import type { HookReply } from "./request.ts";

const MAX_CONTEXT = 600;
const MAX_CHECKS_TEXT = 150;

/** As many items as fit, and a count of the others. */
function within(room: number, items: string[]): string {
  const shown = items.filter((_, index) => items.slice(0, index + 1).join(", ").length <= room - 15);
  return shown.join(", ") + (items.length > shown.length ? ` and ${items.length - shown.length} more` : "");
}

export async function greeting({ roster, checks }: Checker, wording: Wording): Promise<HookReply> {
  const running = roster.current.filter(({ task }) => task.active);
  const processes = await running[0]?.tracker.host.processes(running.map(({ task }) => task.id));
  const tasks = running.map(({ task: { id, name } }) => {
    const ports = processes?.get(id)?.ports.slice(0, 3) ?? [];
    return `${id} ${wording.quote(name, 50)}${ports.length > 0 ? ` on port ${ports.join(" and ")}` : ""}`;
  });
  const names = within(
    MAX_CHECKS_TEXT,
    checks.on.map(({ name }) => name),
  );
  const ofChecks =
    names && ` These checks run by themselves after your edits, and you will hear of what fails: ${names}.`;
  const start = " These tasks are already running, and overseer_tail reads them: ";
  const room = MAX_CONTEXT - `overseer-mcp:${start}.${ofChecks}`.length;
  const ofTasks = tasks.length > 0 ? `${start}${within(room, tasks)}.` : "";
  return ofTasks || ofChecks ? { context: `overseer-mcp:${ofTasks}${ofChecks}` } : {};
}

/** The user is offered a repository's suggestions once. */
export async function offer(cwd: string): Promise<string | undefined> {
  const checkout = checkoutOf(cwd);
  const { checks, offered } = readChecks(cwd);
  if (!checkout || offered || checks.length > 0) return undefined;
  const { suggestions } = await suggestChecks(checkout);
  if (suggestions.length === 0 || !(await claimOffer(checkout))) return undefined;
  const names = listSome(
    suggestions.map(({ name }) => name),
    6,
  );
  return `overseer-mcp can tell the agent what its edits break, with this project's own checks (${names}). To see them, run: overseer-mcp checks`;
}
