// Follows the agents' events, and says whose an edit is.

import { basename } from "node:path";
import { digest } from "../digest.ts";
import { CTIME_LAG_MS } from "../edits/files.ts";
import type { OwnRun } from "./model.ts";
import { type Agent, type Call, type Edit, keepLatest, type Ledger } from "./model.ts";

const MAX_AGENTS = 256;
const MAX_CALLS = 2000;
// A call that has had no closing event for this long is taken to be over.
const MAX_OPEN_MS = 15 * 60_000;
// How long a call is taken to have run, if no event shows when it began.
const UNTIMED_MS = 10_000;

// During a longer call the user may as well have saved a file that its command does not name.
const BRIEF_CALL_MS = 2000;

export interface AgentEvent {
  kind: "start" | "prompt" | "before" | "after" | "finish";
  at: number;
  /** For a parent, this is the session. */
  agent: string;
  session: string;
  /** The tool is a shell or an MCP server's, which may write any file. */
  isCall?: boolean;
  isBackground?: boolean;
  mentions?: string[];
  runs?: OwnRun;
  writes?: Call["writes"];
}

export interface Authors {
  agents: string[];
  /** Otherwise it may be by any one of them, or by none. */
  isSure: boolean;
}

export const mentionOf = (path: string): string => digest(basename(path), 6);

function newAgent({ session, at }: AgentEvent): Agent {
  return {
    session,
    firstAt: at,
    lastAt: at,
    turnAt: 0,
    isResting: true,
    toolAt: 0,
    answeredAt: 0,
    letGoAt: 0,
    sentBack: 0,
    sentBackAt: 0,
    reportedAt: at,
  };
}

/** Another call may be under way beside this one, or something that the agent has left running. */
function writesIn({ open, hasBackground }: Agent, { writes }: AgentEvent): Call["writes"] {
  if (!writes || (open && !open.writes)) return undefined;
  return hasBackground || open?.writes === "rarely" ? "rarely" : writes;
}

/** The time before this event in which the agent may have written any file. */
function callBefore(agent: Agent, event: AgentEvent): Call | undefined {
  const span = { agent: event.agent, to: event.at };
  if (event.kind === "prompt" || event.kind === "start") return undefined;
  const isClosing = event.kind === "after" && event.isCall;
  const open = agent.open ?? (isClosing ? agent.interrupted : undefined);
  if (open) return { ...span, ...open, to: isClosing ? event.at : Math.min(event.at, open.from + MAX_OPEN_MS) };
  if (isClosing) {
    // Of calls that run side by side, the first to end has closed them all.
    const earliest = agent.isResting ? event.at - UNTIMED_MS : agent.lastAt;
    return { ...span, from: earliest, mentions: event.mentions, writes: writesIn(agent, event) };
  }
  return agent.hasBackground && !agent.isResting ? { ...span, from: agent.lastAt, isBackground: true } : undefined;
}

export function takeEvent(ledger: Ledger, event: AgentEvent): void {
  const { kind, at, session, mentions, runs } = event;
  const agent = ledger.agents.get(event.agent) ?? newAgent(event);
  const call = callBefore(agent, event);
  // Its first event may close a command that has changed the checks.
  if (call && !ledger.agents.has(event.agent)) agent.reportedAt = call.from;
  if (call && ledger.calls.push(call) > MAX_CALLS) ledger.calls.shift();
  if (kind === "prompt" || kind === "start") {
    // A call that was denied or interrupted has no closing event.
    for (const other of ledger.agents.values()) {
      if (other.session === session) [other.interrupted, other.open] = [other.open ?? other.interrupted, undefined];
    }
  } else {
    agent.open = kind === "before" ? { from: at, mentions, runs, writes: writesIn(agent, event) } : undefined;
    agent.interrupted = undefined;
  }
  agent.hasBackground ||= event.isBackground;
  agent.isResting = kind === "finish" || kind === "start";
  agent.firstAt = Math.min(agent.firstAt, call?.from ?? at);
  agent.lastAt = at;
  if (kind === "after" || kind === "before") agent.toolAt = at;
  if (kind === "prompt") agent.turnAt = at;
  keepLatest(ledger.agents, event.agent, agent, MAX_AGENTS);
}

/** The agent, and for a parent its subagents too. */
export function familyOf({ agents }: Ledger, id: string): Set<string> {
  return new Set([id, ...[...agents].flatMap(([other, { session }]) => (session === id ? other : []))]);
}

/** Says whose an edit is, for any number of edits. */
export function authorship({ agents, calls }: Ledger): (edit: Edit) => Authors {
  const running = [...agents].flatMap(([agent, { open, hasBackground, isResting, lastAt }]): Call[] => {
    if (open) return [{ agent, ...open, to: open.from + MAX_OPEN_MS }];
    return hasBackground && !isResting ? [{ agent, from: lastAt, to: lastAt + MAX_OPEN_MS, isBackground: true }] : [];
  });
  const all = [...calls, ...running].filter(({ writes }) => writes !== "never");
  const agentsOf = (some: Call[]): string[] => [...new Set(some.map(({ agent }) => agent))];
  // The files of one command mostly share their time.
  const byTime = new Map<number, Call[]>();
  return ({ namedBy, isByGit, time, path }) => {
    if (namedBy) return { agents: namedBy, isSure: true };
    if (isByGit) return { agents: [], isSure: true };
    const around = byTime.get(time) ?? all.filter(({ from, to }) => from - CTIME_LAG_MS <= time && time <= to);
    byTime.set(time, around);
    const active = around.filter(({ isBackground }) => !isBackground);
    if (active.length === 0) return { agents: agentsOf(around), isSure: around.length === 0 };
    const naming =
      agentsOf(active).length > 1 ? active.filter(({ mentions }) => mentions?.includes(mentionOf(path))) : [];
    const suspects = naming.length > 0 ? naming : active;
    const authors = agentsOf(suspects);
    const isSurelyBy = (call: Call): boolean => {
      const end = running.includes(call) ? time : call.to;
      return !call.writes && (end - call.from <= BRIEF_CALL_MS || call.mentions?.includes(mentionOf(path)) === true);
    };
    return { agents: authors, isSure: authors.length === 1 && suspects.some(isSurelyBy) };
  };
}

/** What the agent or its subagents have, or may have, edited after a time. */
export function editsOf(ledger: Ledger, id: string, after: number): Edit[] {
  const [family, authorsOf] = [familyOf(ledger, id), authorship(ledger)];
  return ledger.edits.filter((edit) => edit.time > after && authorsOf(edit).agents.some((agent) => family.has(agent)));
}

/** Whether an agent's tool names the file, or a command that was running does. */
export function isAimedAt({ agents, calls }: Ledger, { namedBy, path, time }: Edit): boolean {
  const open = [...agents.values()].flatMap((agent) => (agent.open ? { ...agent.open, to: time } : []));
  const around = [...calls, ...open].filter(
    ({ from, to, mentions }) => from - CTIME_LAG_MS <= time && time <= to && mentions?.length,
  );
  return namedBy !== undefined || around.some(({ mentions }) => mentions?.includes(mentionOf(path)));
}

/** Whether a file that was written during a run may be an agent's work. The call that started the run does not count. */
export function mayBeAgents(ledger: Ledger, edit: Edit, runAt: number): boolean {
  const { time } = edit;
  const isOpen = [...ledger.agents.values()].some(
    ({ open }) => open && open.from > runAt && open.from - CTIME_LAG_MS <= time,
  );
  const isInCall = ledger.calls.some(
    ({ from, to, isBackground }) => !isBackground && from > runAt && from - CTIME_LAG_MS <= time && time <= to,
  );
  return isOpen || isInCall || isAimedAt(ledger, edit);
}

/** What the agents' shells are running at this time. */
export function ownRunsAt({ agents }: Ledger, time: number): OwnRun[] {
  return [...agents.values()].flatMap(({ open }) => (open?.runs && time < open.from + MAX_OPEN_MS ? open.runs : []));
}
