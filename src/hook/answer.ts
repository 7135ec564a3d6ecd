// What the hook says at each event of an agent's.

import { editsOf } from "../blame/authors.ts";
import type { Agent } from "../blame/model.ts";
import { type Finding, overall } from "../blame/result.ts";
import { assign, hasUnheld, markTold, newsAfterEdit, newsAtFinish } from "../blame/unreported.ts";
import type { Checker } from "../checker/checker.ts";
import { Round } from "../checker/checks/round.ts";
import { LATE } from "../checker/sync-edits.ts";
import { realPath } from "../checkout.ts";
import { isMarkdown } from "../edits/files.ts";
import { EditorBusy } from "../errors.ts";
import { listSome } from "../output/budget.ts";
import { Scope } from "../scope.ts";
import { secretsIn } from "../tasks/secrets.ts";
import type { Inquiry } from "../watchers/await-result.ts";
import { type Told, Wording } from "./agent-message.ts";
import { greeting } from "./on-start.ts";
import type { HookReply, HookRequest } from "./request.ts";
import { changesSince, notChecked, usersLine } from "./user-summary.ts";

const MAX_SENT_BACK = 3;
// A task that is not known to build, and goes on printing, is given this long at a finish.
const STRANGER_MS = 4000;
const QUICK_CHECKS_MS = 3000;
// The last look may take this long past the deadline.
const LAST_LOOK_MS = 500;
// The hook gives up 800 ms past the deadline.
const LAST_REPLY_MS = 700;

const errorsOf = (findings: Finding[]): Told[] =>
  findings.flatMap((finding) => finding.errors().map((error) => ({ ...error, finding })));

/** One event of one agent. */
class Occasion {
  readonly #checker: Checker;
  readonly #request: HookRequest;
  readonly #agent: Agent;
  readonly #wording: Wording;
  readonly #signal: AbortSignal;

  constructor(checker: Checker, request: HookRequest, agent: Agent, wording: Wording, signal: AbortSignal) {
    this.#checker = checker;
    this.#request = request;
    this.#agent = agent;
    this.#wording = wording;
    this.#signal = signal;
  }

  async afterTool(): Promise<HookReply> {
    const { ledger } = this.#checker.books;
    const { agent: id } = this.#request;
    const edits = editsOf({ ...ledger, edits: this.#checker.edits }, id, this.#agent.answeredAt);
    const standing = this.#checker.standingErrors();
    if (edits.length === 0 && newsAfterEdit(ledger, id, standing).items.length === 0) return {};
    const findings = await this.#findings(edits.length > 0 ? "edit" : "glance", newsAfterEdit);
    this.#agent.answeredAt = Math.max(this.#agent.answeredAt, edits.at(-1)?.time ?? 0);
    const news = newsAfterEdit(ledger, id, errorsOf(findings));
    if (this.#isTooLate) return {};
    markTold(news, id, "told");
    return news.items.length > 0 ? { context: this.#wording.news(news, "edit") } : {};
  }

  async finish(): Promise<HookReply> {
    const [checker, agent] = [this.#checker, this.#agent];
    const { ledger } = checker.books;
    const { agent: id, isRepeat } = this.#request;
    // The user has begun a new turn, though the agent was never let go.
    if (!isRepeat && agent.turnAt > agent.sentBackAt) Object.assign(agent, { sentBack: 0, sentToWait: false });
    const edits = editsOf({ ...ledger, edits: checker.edits }, id, agent.letGoAt);
    if (edits.length === 0) return this.#finishWithoutEdits();

    const findings = await this.#findings("all", newsAtFinish);
    const errors = errorsOf(findings);
    const news = newsAtFinish(ledger, id, errors);
    if (this.#isTooLate) return { line: notChecked("the checker did not answer in time") };
    const building = findings.filter(({ state }) => state === "building");
    if (agent.sentBack < MAX_SENT_BACK && news.items.length > 0) {
      markTold(news, id, "held");
      return this.#sendBack(this.#wording.news(news, "finish"));
    }
    if (agent.sentBack < MAX_SENT_BACK && building.length > 0 && !agent.sentToWait) {
      agent.sentToWait = true;
      return this.#sendBack(this.#waitFor(building, edits.at(-1)?.path ?? ""));
    }
    const code = checker.edits.filter(({ path, time }) => time >= (edits[0]?.time ?? 0) && !isMarkdown(path));
    const whole = overall(findings, code, checker.blindness !== undefined);
    const cause = checker.blindness ?? checker.checks.problem?.replace(/\.$/, "");
    const changes = changesSince(checker.checks.changes, agent.reportedAt ?? agent.firstAt);
    agent.reportedAt = Date.now();
    const line = cause
      ? notChecked(cause)
      : usersLine(findings, assign(ledger, id, errors), whole, this.#wording, changes);
    return this.#letGo(checker.hasWork || changes.length > 0 ? line : undefined);
  }

  /** The hook may have gone while this process was too busy to see that, and what it is told would be lost. */
  get #isTooLate(): boolean {
    return Date.now() > this.#request.deadline + LAST_REPLY_MS;
  }

  #finishWithoutEdits(): HookReply {
    const { books, blindness, hasWork } = this.#checker;
    if (!hasWork) return this.#letGo(undefined);
    const { letGoAt, toolAt } = this.#agent;
    const moves = books.ledger.edits.filter(({ isByGit }) => isByGit).map((edit) => ({ ...edit, isByGit: false }));
    if (editsOf({ ...books.ledger, edits: moves }, this.#request.agent, letGoAt).length > 0) {
      return this.#letGo(notChecked("git has changed files, and the agent has edited none"));
    }
    return this.#letGo(blindness && toolAt > letGoAt ? notChecked(blindness) : undefined);
  }

  #waitFor(building: Finding[], edited: string): string {
    const subjects = listSome(
      building.map((finding) => this.#wording.subject(finding)),
      5,
    );
    const call = `overseer_check {"changed": [${this.#wording.quote(this.#wording.path(edited), 300)}], "timeout_ms": 120000}`;
    return `overseer-mcp: Your edits have no verdict yet. Still running: ${subjects}. Before you finish, wait for it with ${call}.`;
  }

  #sendBack(reason: string): HookReply {
    this.#agent.sentBack++;
    this.#agent.sentBackAt = Date.now();
    return { reason };
  }

  #letGo(line: string | undefined): HookReply {
    Object.assign(this.#agent, { letGoAt: this.#request.at, sentBack: 0, sentToWait: false });
    return { line };
  }

  /** What is to run. `all` is a finish. */
  #round(reach: Inquiry["reach"]): Round {
    const { agent, deadline, env } = this.#request;
    const { ledger } = this.#checker.books;
    const askedAt = Date.now();
    const isFinish = reach === "all";
    return new Round(this.#checker, {
      occasion: isFinish ? "finish" : reach === "edit" ? "edit" : "none",
      env,
      askedAt,
      deadline: isFinish ? deadline : Math.min(deadline, askedAt + QUICK_CHECKS_MS),
      // A tool may have mended what lies outside the checkout.
      retriesBefore: isFinish ? this.#agent.toolAt : 0,
      hasNew: (errors) => hasUnheld(ledger, agent, errors),
    });
  }

  /** Every finding; or, as soon as there is a new error, those that have come by then. */
  async #findings(reach: Inquiry["reach"], newsOf: typeof newsAfterEdit): Promise<Finding[]> {
    const checker = this.#checker;
    const { agent, deadline } = this.#request;
    const scope = new Scope(this.#signal);
    const inquiry = { reach, edits: checker.edits, named: [], deadline, strangersUntil: Date.now() + STRANGER_MS };
    const round = this.#round(reach);
    const early: Finding[] = [];
    const tasks = await new Promise<Finding[]>((resolve, reject) => {
      const onFinding = (finding: Finding): void => {
        if (finding.check === undefined) early.push(finding);
        const mayEnd = this.#agent.sentBack < MAX_SENT_BACK && finding.ok === false;
        const hasNew =
          mayEnd && newsOf(checker.books.ledger, agent, errorsOf([finding])).items.some(({ blame }) => blame === "new");
        // Those that need no wait come in the same moment.
        if (hasNew) scope.after(20, () => resolve([...early]));
      };
      const asked = [checker.ask(inquiry, scope.signal, onFinding), round.run(scope.signal, onFinding)] as const;
      Promise.all(asked).then(([found]) => resolve(found), reject);
    }).finally(scope.close);
    // Another agent's tool may have named a file meanwhile.
    await checker.refresh(Math.max(deadline, Date.now()) + LAST_LOOK_MS);
    // Nothing counts as told to a hook that has gone.
    this.#signal.throwIfAborted();
    round.markReceived();
    return [...tasks, ...round.findings()];
  }
}

async function answer(checker: Checker, request: HookRequest, signal: AbortSignal): Promise<HookReply> {
  const { kind, deadline, cwd, env } = request;
  const wording = new Wording(checker.home, realPath(cwd), () => [...secretsIn(env), ...checker.roster.secrets]);
  if (kind === "start" || kind === "prompt") {
    // What is edited from now on can then be told from what came before.
    await checker.refresh(deadline);
    return kind === "start" ? greeting(checker, wording) : {};
  }
  if (!(await checker.refresh(deadline))) return kind === "finish" ? { line: notChecked(LATE) } : {};
  const agent = checker.books.ledger.agents.get(request.agent);
  if (!agent) return {};
  const occasion = new Occasion(checker, request, agent, wording, signal);
  const reply = await (kind === "finish" ? occasion.finish() : occasion.afterTool());
  checker.saveSoon();
  return reply;
}

export async function answerHook(checker: Checker, request: HookRequest, signal: AbortSignal): Promise<HookReply> {
  try {
    return await answer(checker, request, signal);
  } catch (error) {
    if (!(error instanceof EditorBusy)) throw error;
    return request.kind === "finish" ? { line: notChecked("Neovim did not answer") } : {};
  }
}
