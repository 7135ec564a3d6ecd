// The second hook of a finish. It waits for the runs that the first has left going, and wakes the agent if they fail.

import { markTold, newsAtFinish } from "../blame/unreported.ts";
import type { Checker } from "../checker/checker.ts";
import { lossesSince } from "../checks/losses/losses.ts";
import { type AgentsEvent, editsAfter, errorsOf, evaluateFor } from "./event.ts";
import { curesFor, hiddenBy, sendBack } from "./on-stop.ts";
import type { HookReply, HookRequest } from "./request.ts";

// A client starts both hooks at once, so the first may reach the checker after the second.
const FINISH_MS = 5000;
const RECHECK_MS = 500;

/** Waits for the finish's own answer, and says whether that has let the agent go. */
export async function isLetGo(checker: Checker, request: HookRequest, signal: AbortSignal): Promise<boolean> {
  for (;;) {
    const agent = checker.stored.ledger.agents.get(request.agent);
    if (!checker.finishing.has(request.agent)) {
      if (agent && agent.letGoAt >= Math.max(agent.toolAt, agent.turnAt, agent.sentBackAt, 1)) return true;
      if ((agent?.sentBackAt ?? 0) >= request.at || Date.now() > request.at + FINISH_MS) return false;
    }
    await checker.scheduler.bell.next(signal, RECHECK_MS);
  }
}

export async function onLate(event: AgentsEvent): Promise<HookReply> {
  const { checker, request, agent, wording, signal } = event;
  const { scheduler, stored } = checker;
  if (agent.owedSince === undefined || agent.isCapped) return {};
  const { letGoAt } = agent;
  // A checker that was killed has taken its runs with it.
  if (!scheduler.isBusy) await evaluateFor(event, "glance", { occasion: "finish", deadline: 0 }, () => false);
  // Once the agent edits or finishes again, its own events tell it.
  while (
    agent.letGoAt === letGoAt &&
    !checker.finishing.has(request.agent) &&
    editsAfter(event, letGoAt).length === 0
  ) {
    const news = newsAtFinish(stored.ledger, request.agent, errorsOf(checker.checkFindings()));
    if (news.items.length > 0) {
      markTold(news, request.agent, "held");
      return sendBack(event, wording.news(news, "finish"));
    }
    if (!scheduler.isBusy) {
      const since = editsAfter(event, agent.owedSince ?? letGoAt)[0]?.time ?? letGoAt;
      const losses = await lossesSince(checker.checks, request.env, since);
      const mendable = hiddenBy(event, losses) ?? curesFor(event, checker.checkFindings());
      return mendable ? sendBack(event, mendable) : {};
    }
    await scheduler.bell.next(signal);
  }
  return {};
}
