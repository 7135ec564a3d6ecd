// What is said at the start of a session.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { markTold, newsAfterEdit } from "../blame/unreported.ts";
import type { Checker } from "../checker/checker.ts";
import { checkoutOf } from "../checkout.ts";
import type { CheckSet } from "../checks/check-set.ts";
import { type Check, claimOffer, readChecks } from "../checks/config.ts";
import { SAVED_FILE } from "../checks/saved/format.ts";
import { claimNews } from "../checks/saved/offers.ts";
import { suggestChecks } from "../checks/suggestions.ts";
import { listSome } from "../output/budget.ts";
import type { Wording } from "./agent-message.ts";
import { errorsOf } from "./event.ts";
import type { HookReply } from "./request.ts";

const MAX_CONTEXT = 600;
const MAX_CHECKS_TEXT = 100;
const TO_SEE = "To see them, run: overseer-mcp checks";

const firstOffer = (names: string): string =>
  `overseer-mcp can tell the agent what its edits break, with this project's own checks (${names}). ${TO_SEE}`;

/** As many items as fit, and a count of the others. */
function within(room: number, items: string[]): string {
  const shown = items.filter((_, index) => items.slice(0, index + 1).join(", ").length <= room - 15);
  return shown.join(", ") + (items.length > shown.length ? ` and ${items.length - shown.length} more` : "");
}

/** Only what will happen is promised. */
function promiseOf(checks: CheckSet): string {
  const named = (isWanted: (check: Check) => boolean): string =>
    within(
      MAX_CHECKS_TEXT,
      checks.on.filter(isWanted).map(({ name }) => name),
    );
  const [unasked, asked] = [named(({ when }) => when !== "ask"), named(({ when }) => when === "ask")];
  return [
    unasked && ` These checks run by themselves after your edits, and you will hear of what fails: ${unasked}.`,
    asked && ` These run only through overseer_check: ${asked}.`,
  ].join("");
}

/** The checks that have failed after an earlier session's finish, when nobody was there to hear of it. */
function unheardIn(checker: Checker): string[] {
  const { ledger } = checker.stored;
  const owing = [...ledger.agents].filter(([, agent]) => agent.owedSince !== undefined && agent.isResting);
  const errors = owing.length > 0 ? errorsOf(checker.checkFindings()) : [];
  const names = owing.flatMap(([id]) => {
    const news = newsAfterEdit(ledger, id, errors);
    markTold(news, id, "told");
    return news.items.flatMap(({ blame, error }) => (blame === "another's" ? [] : (error.finding.check ?? [])));
  });
  return [...new Set(names)];
}

export async function onStart(checker: Checker, wording: Wording): Promise<HookReply> {
  const { watchers, checks } = checker;
  const running = watchers.current.filter(({ task }) => task.active);
  const processes = await running[0]?.tracker.host.processes(running.map(({ task }) => task.id));
  const tasks = running.map(({ task: { id, name } }) => {
    const ports = processes?.get(id)?.ports.slice(0, 3) ?? [];
    return `${id} ${wording.quote(name, 50)}${ports.length > 0 ? ` on port ${ports.join(" and ")}` : ""}`;
  });
  const unheard = within(MAX_CHECKS_TEXT, unheardIn(checker));
  const failure = unheard && ` Failed after the last finish: ${unheard}.`;
  const ofChecks = promiseOf(checks) + (failure && `${failure} overseer_check has the errors.`);
  const start = " These tasks are already running, and overseer_tail reads them: ";
  const room = MAX_CONTEXT - `overseer-mcp:${start}.${ofChecks}`.length;
  const ofTasks = tasks.length > 0 ? `${start}${within(room, tasks)}.` : "";
  return ofTasks || ofChecks
    ? { context: `overseer-mcp:${ofTasks}${ofChecks}`, line: failure ? `overseer-mcp:${failure}` : undefined }
    : {};
}

async function offerSaved(checkout: string, hasChecks: boolean): Promise<string | undefined> {
  const { suggestions, problems } = await suggestChecks(checkout);
  if (problems.length > 0) return `overseer-mcp: ${problems[0]}`.replace(/\p{Cc}+/gu, " ");
  const names = listSome(await claimNews(checkout, suggestions), 6);
  if (!names) return undefined;
  return hasChecks
    ? `overseer-mcp: ${SAVED_FILE} has new or changed checks (${names}). Yours stay as they are. ${TO_SEE}`
    : firstOffer(names);
}

/** The user is offered a repository's suggestions once, and each change to its saved checks. */
export async function offer(cwd: string): Promise<string | undefined> {
  const checkout = checkoutOf(cwd);
  const { checks, offered } = readChecks(cwd);
  if (checkout && existsSync(join(checkout, SAVED_FILE))) return offerSaved(checkout, checks.length > 0);
  if (!checkout || offered || checks.length > 0) return undefined;
  const { suggestions } = await suggestChecks(checkout);
  if (suggestions.length === 0 || !(await claimOffer(checkout))) return undefined;
  const names = listSome(
    suggestions.map(({ name }) => name),
    6,
  );
  return firstOffer(names);
}
