// One event of one agent, as the checker sees it.

import { editsOf } from "../blame/authors.ts";
import type { Agent, Edit } from "../blame/model.ts";
import type { Finding } from "../blame/result.ts";
import type { Checker } from "../checker/checker.ts";
import { type Evaluation, evaluate } from "../checker/evaluate.ts";
import type { Terms } from "../checks/query.ts";
import type { Inquiry } from "../watchers/await-result.ts";
import type { Told, Wording } from "./agent-message.ts";
import type { HookRequest } from "./request.ts";

// A task that is not known to build, and goes on printing, is given this long at a finish.
const STRANGER_MS = 4000;
// The last look may take this long past the deadline.
const LAST_LOOK_MS = 500;
// The hook gives up 800 ms past the deadline.
const LAST_REPLY_MS = 700;

export interface AgentsEvent {
  checker: Checker;
  request: HookRequest;
  agent: Agent;
  wording: Wording;
  signal: AbortSignal;
}

export const errorsOf = (findings: Finding[]): Told[] =>
  findings.flatMap((finding) => finding.errors().map((error) => ({ ...error, finding })));

/** The hook may have gone while this process was too busy to see that, and what it is told would be lost. */
export const isTooLate = ({ request }: AgentsEvent): boolean => Date.now() > request.deadline + LAST_REPLY_MS;

/** Those of the agent and its subagents. */
export function editsAfter({ checker, request }: AgentsEvent, time: number): Edit[] {
  return editsOf({ ...checker.stored.ledger, edits: checker.edits }, request.agent, time);
}

/** `isNews` says whether some errors are reason to answer at once, and to start nothing slow. */
export function evaluateFor(
  { checker, request, signal }: AgentsEvent,
  reach: Inquiry["reach"],
  terms: Partial<Terms>,
  isNews: (errors: Told[]) => boolean,
): Promise<Evaluation> {
  const { deadline, env } = request;
  const askedAt = Date.now();
  const isOvertakenBy = (findings: Finding[]): boolean => isNews(errorsOf(findings));
  const asking = {
    inquiry: { reach, edits: checker.edits, named: [], deadline, strangersUntil: askedAt + STRANGER_MS },
    terms: { env, askedAt, deadline, retriesBefore: 0, isOvertakenBy, ...terms },
    isDecisive: (finding: Finding) => isNews(errorsOf([finding])),
    lookUntil: () => Math.max(deadline, Date.now()) + LAST_LOOK_MS,
  };
  return evaluate(checker, asking, signal);
}
