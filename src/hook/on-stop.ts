// The finish: sends the agent back, or lets it go with one line for the user.

import { existsSync } from "node:fs";
import { blameFor } from "../blame/attribute.ts";
import { editsOf } from "../blame/authors.ts";
import type { Edit } from "../blame/model.ts";
import { type Finding, overall } from "../blame/result.ts";
import { assign, hasUnheld, markTold, newsAtFinish } from "../blame/unreported.ts";
import type { Evaluation } from "../checker/evaluate.ts";
import { type Coverage, coverageOf, withCoverage } from "../checks/coverage.ts";
import { type Losses, lossesSince } from "../checks/losses/losses.ts";
import type { Vanished } from "../checks/losses/vanished.ts";
import type { Rewrite } from "../checks/safeguard.ts";
import { digest } from "../digest.ts";
import { isMarkdown } from "../edits/files.ts";
import type { Told } from "./agent-message.ts";
import { type AgentsEvent, editsAfter, errorsOf, evaluateFor, isTooLate } from "./event.ts";
import type { HookReply } from "./request.ts";
import { changesSince, notChecked, usersLine, withRewrites } from "./user-summary.ts";

const MAX_SENT_BACK = 3;
// A finish that waits this long works out the checks' coverage meanwhile. In a monorepo there is no time for that at its deadline.
const LONG_WAIT_MS = 2000;

export function sendBack({ agent }: AgentsEvent, reason: string): HookReply {
  agent.sentBack++;
  agent.sentBackAt = Date.now();
  return { reason };
}

function letGo({ agent, request }: AgentsEvent, line: string | undefined): HookReply {
  Object.assign(agent, {
    letGoAt: request.at,
    isCapped: agent.sentBack >= MAX_SENT_BACK,
    sentBack: 0,
    sentToWait: false,
  });
  return { line };
}

function withoutEdits(event: AgentsEvent): HookReply {
  const { stored, blindness, hasWork } = event.checker;
  if (!hasWork) return letGo(event, undefined);
  const { letGoAt, toolAt } = event.agent;
  const moves = stored.ledger.edits.filter(({ isByGit }) => isByGit).map((edit) => ({ ...edit, isByGit: false }));
  if (editsOf({ ...stored.ledger, edits: moves }, event.request.agent, letGoAt).length > 0)
    return letGo(event, notChecked("git has changed files, and the agent has edited none"));
  return letGo(event, blindness && toolAt > letGoAt ? notChecked(blindness) : undefined);
}

const cureIdOf = ({ check, cure }: Pick<Finding, "check" | "cure">): string => digest(`${check} ${cure}`);

/** Of a check's attempts that were prevented, the latest says all. */
function rewritesSince({ checks }: AgentsEvent["checker"], time: number): Rewrite[] {
  const recent = checks.rewrites.filter(({ at }) => at > time);
  return [...new Map(recent.map((one) => [one.isPrevented ? one.check : one.note, one])).values()];
}

/** Its message, for those of the agent's own errors that it has hidden and has yet to hear of. */
export function hiddenBy({ checker, request, agent, wording }: AgentsEvent, { vanished }: Losses): string | undefined {
  const blameOn = blameFor(checker.stored.ledger, request.agent);
  const idOf = ({ check, key }: Vanished): string => digest(`${check} ${key}`);
  const own = vanished.filter(
    (one) => one.entry && blameOn(one.entry) === "new" && !agent.heldFor?.includes(idOf(one)),
  );
  if (own.length === 0) return undefined;
  agent.heldFor = [...(agent.heldFor ?? []), ...own.map(idOf)];
  return wording.vanished(own);
}

/** Its message, for the checks without a verdict whose cure it has yet to hear of. */
export function curesFor({ agent, wording }: AgentsEvent, findings: Finding[]): string | undefined {
  const curable = findings.filter((finding) => finding.cure && !agent.heldFor?.includes(cureIdOf(finding)));
  if (curable.length === 0) return undefined;
  agent.heldFor = [...(agent.heldFor ?? []), ...curable.map(cureIdOf)];
  return wording.cures(curable);
}

/** Why the agent may not go yet. Each reason is given once. */
function objectionTo(
  event: AgentsEvent,
  { findings, overdue, withdraw }: Evaluation,
  losses: Losses,
  edited: string | undefined,
): string | undefined {
  const { checker, request, agent, wording } = event;
  // This comes first, since an error may only be the rewrite's.
  const rewrites = rewritesSince(checker, agent.reportedAt);
  const grave = rewrites.filter((one) => !one.isSlight && !agent.heldFor?.includes(cureIdOf(one)));
  if (grave.length > 0) {
    agent.heldFor = [...(agent.heldFor ?? []), ...grave.map(cureIdOf)];
    return wording.cures(grave.map((one) => ({ ...one, name: one.check })));
  }
  const news = newsAtFinish(checker.stored.ledger, request.agent, errorsOf(findings));
  if (news.items.length > 0) {
    markTold(news, request.agent, "held");
    withdraw();
    return wording.news(news, "finish");
  }
  const mendable = hiddenBy(event, losses) ?? curesFor(event, findings);
  if (mendable) return mendable;
  const building = findings.filter(
    ({ state, check }) => state === "building" && (check === undefined || overdue.includes(check)),
  );
  if (building.length === 0 || agent.sentToWait || edited === undefined) return undefined;
  agent.sentToWait = true;
  return wording.waitFor(building, edited);
}

function lineOn(
  { checker, request, agent, wording }: AgentsEvent,
  findings: Finding[],
  losses: Losses,
  edits: Edit[],
): string | undefined {
  const code = checker.edits.filter(({ path, time }) => time >= (edits[0]?.time ?? 0) && !isMarkdown(path));
  const whole = overall(findings, code, checker.blindness !== undefined);
  const cause = checker.blindness ?? checker.checks.problem?.replace(/\.$/, "");
  const changes = changesSince(checker.checks.changes, agent.reportedAt);
  const rewrites = rewritesSince(checker, agent.reportedAt);
  agent.reportedAt = Date.now();
  if (!checker.hasWork && changes.length === 0) return undefined;
  if (cause) return notChecked(cause);
  const items = assign(checker.stored.ledger, request.agent, errorsOf(findings));
  return withRewrites(usersLine({ findings, items, whole, losses, changes }, wording), rewrites);
}

export async function onStop(event: AgentsEvent): Promise<HookReply> {
  const { checker, request, agent } = event;
  // The user has begun a new turn, though the agent was never let go.
  if (!request.isRepeat && agent.turnAt > agent.sentBackAt) Object.assign(agent, { sentBack: 0, sentToWait: false });
  // Edits stay owed until every check has had its whole result on them.
  const since = agent.owedSince ?? agent.letGoAt;
  const edits = editsAfter(event, since);
  if (edits.length === 0) return withoutEdits(event);

  const edited = edits.findLast(({ time }) => time > agent.letGoAt)?.path;
  const maySendBack = agent.sentBack < MAX_SENT_BACK;
  // A tool, or the user between turns, may have mended what lies outside the checkout's files.
  const mendedAt = agent.heldFor ? Math.max(agent.toolAt, agent.turnAt) : 0;
  const retriesBefore = Math.max(mendedAt, edited === undefined ? 0 : agent.toolAt);
  const isNews = (errors: Told[]): boolean => maySendBack && hasUnheld(checker.stored.ledger, request.agent, errors);
  const terms = { occasion: "finish", retriesBefore, editedSince: edits[0]?.time } as const;
  // The client lets an agent go whose finish gets no answer, so the late hook has to take over.
  const unanswered = (): HookReply => {
    agent.owedSince = since;
    return letGo(event, notChecked("the checker did not answer in time"));
  };
  let coverage: Promise<Coverage> | undefined;
  const cover = (): Promise<Coverage> => (coverage ??= coverageOf(checker.checks));
  const timer = setTimeout(() => cover().catch(() => {}), LONG_WAIT_MS);
  const evaluation = await evaluateFor(event, "all", terms, isNews)
    .catch((error: unknown) => {
      if (event.signal.aborted) unanswered();
      throw error;
    })
    .finally(() => clearTimeout(timer));
  if (!existsSync(checker.home)) return letGo(event, notChecked("the checkout has been moved or deleted"));
  const losses = await lossesSince(checker.checks, request.env, edits[0]?.time ?? since);
  if (isTooLate(event)) return unanswered();
  const objection = maySendBack ? objectionTo(event, evaluation, losses, edited) : undefined;
  if (objection) return sendBack(event, objection);

  const line = lineOn(event, withCoverage(evaluation.findings, await cover()), losses, edits);
  const isSaid = edited === undefined && digest(line ?? "") === agent.lastLine;
  agent.lastLine = digest(line ?? "");
  Object.assign(agent, evaluation.isOwing ? { owedSince: since } : { owedSince: undefined, heldFor: undefined });
  return letGo(event, isSaid ? undefined : line);
}
