// What is said after a tool, and at a new prompt: each error that is not old, once.

import type { Finding } from "../blame/result.ts";
import { hasUnheld, markTold, type News, newsAfterEdit } from "../blame/unreported.ts";
import { adoptOwnRun } from "../checks/own-run.ts";
import type { Told } from "./agent-message.ts";
import { type AgentsEvent, editsAfter, errorsOf, evaluateFor, isTooLate } from "./event.ts";
import type { HookReply } from "./request.ts";
import { toldLine } from "./user-summary.ts";

const CHECKS_MS = 3000;

function tell({ request, wording }: AgentsEvent, news: News<Told>): HookReply {
  markTold(news, request.agent, "told");
  return news.items.length > 0 ? { context: wording.news(news, "edit"), line: toldLine(news.items, wording) } : {};
}

export async function onTool(event: AgentsEvent): Promise<HookReply> {
  const { checker, request, agent } = event;
  const { ledger } = checker.stored;
  if (request.result) await adoptOwnRun(checker.checks, request.agent, request.result, request.env);
  checker.scheduler.advance();
  const edits = editsAfter(event, agent.answeredAt);
  const isEdited = edits.length > 0;
  if (!isEdited && newsAfterEdit(ledger, request.agent, checker.standingErrors()).items.length === 0) return {};
  const deadline = Math.min(request.deadline, Date.now() + CHECKS_MS);
  const terms = { occasion: isEdited ? "edit" : undefined, deadline, isEager: true } as const;
  const isNews = (errors: Told[]): boolean =>
    newsAfterEdit(ledger, request.agent, errors).items.some(({ blame }) => blame === "new");
  // What has been told is about to be repaired, too.
  const isOvertakenBy = (findings: Finding[]): boolean => hasUnheld(ledger, request.agent, errorsOf(findings));
  const { findings } = await evaluateFor(event, isEdited ? "edit" : "glance", { ...terms, isOvertakenBy }, isNews);
  agent.answeredAt = Math.max(agent.answeredAt, edits.at(-1)?.time ?? 0);
  return isTooLate(event) ? {} : tell(event, newsAfterEdit(ledger, request.agent, errorsOf(findings)));
}

/** A run that a finish left going may have failed since, and woken nobody. */
export function onPrompt(event: AgentsEvent): HookReply {
  const { checker, request, agent } = event;
  if (agent.owedSince === undefined) return {};
  const news = newsAfterEdit(checker.stored.ledger, request.agent, errorsOf(checker.checkFindings()));
  return tell(event, { ...news, items: news.items.filter(({ blame }) => blame !== "another's") });
}
