// `overseer_check` and `check`, on the caller's side.

import { checkoutOf } from "../checkout.ts";
import { NamedFiles } from "../edits/named-files.ts";
import type { TaskHost } from "../tasks/host.ts";
import type { LocalUrl } from "../tasks/http.ts";
import type { CheckerLink } from "./process/link.ts";
import { Report } from "./report.ts";
import { tasksOf } from "./roster.ts";

export interface Wanted {
  /** Where the caller is. */
  cwd: string;
  changed: string[];
  url?: LocalUrl;
  timeoutMs: number;
}

/** One verdict on the checkout. No checker is started where there is nothing for it to follow. */
export async function check(host: TaskHost, link: CheckerLink, wanted: Wanted, signal: AbortSignal): Promise<Report> {
  const { cwd, url, timeoutMs } = wanted;
  const changed = new NamedFiles(wanted.changed, cwd).paths;
  const tasks = await host.list();
  const own = checkoutOf(cwd) ? [] : tasks.filter(({ owner }) => owner === "self").map(({ id }) => id);
  if (tasksOf(link.seat.home, tasks, own).length === 0) return { ok: null, rows: [], unchecked: [] };
  return link.ask("check", { cwd, changed, url: url?.href, timeoutMs, own }, Report, signal);
}
