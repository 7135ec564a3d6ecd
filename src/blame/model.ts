// The ledger knows who edited what, and which verdict each error came with. This folder has no clock and does no I/O.

import type { FileChange } from "../edits/working-tree.ts";

/** A `session_id` with its `agent_id`. All times are in ms. */
export interface Agent {
  session: string;
  /** Its first event, and its latest. */
  firstAt: number;
  lastAt: number;
  /** When its turn began. */
  turnAt: number;
  /** Its latest event was a finish, so it may be waiting for the user. */
  isResting: boolean;
  /** When it last had the result of a tool. */
  toolAt: number;
  /** A shell or MCP call that has had no closing event yet. */
  open?: Pick<Call, "from" | "mentions" | "runs" | "writes">;
  /** One that a prompt has closed. It counts only if its closing event comes after all. */
  interrupted?: Agent["open"];
  /** It has started something that may write at any time. */
  hasBackground?: boolean;
  /** Its edits up to then have been waited for. */
  answeredAt: number;
  letGoAt: number;
  /** It was let go while some check had no whole result for its edits after this time. */
  owedSince?: number;
  /** Digests of the user's latest line about it, and of the cures and vanished errors that have sent it back. */
  lastLine?: string;
  heldFor?: string[];
  /** How many finishes in a row have sent it back. */
  sentBack: number;
  sentBackAt: number;
  /** One of those was for a build that was still under way. */
  sentToWait?: boolean;
  /** It was last let go for having been sent back too often. */
  isCapped?: boolean;
  /** What happens to the checks after this is news for the user's line. No file's time sets it, as that lags the clock. */
  reportedAt: number;
}

/** What an agent's shell command does that a check might do too. */
export interface OwnRun {
  /** A digest of its words and its directory, if it is one plain command. */
  command?: string;
  hasTests: boolean;
}

/** A time in which an agent may have written any file. */
export interface Call {
  agent: string;
  from: number;
  to: number;
  /** Digests of the file names in its command. */
  mentions?: string[];
  runs?: OwnRun;
  /** Its command only reads, or runs tests. An edit that comes meanwhile is, or may be, the user's. */
  writes?: "never" | "rarely";
  isBackground?: boolean;
}

export interface Edit extends FileChange {
  /** The agents whose tools named the file. */
  namedBy?: string[];
  /** Stands for what all files held after it, but for Markdown. */
  content: string;
  /** The start of a build that was under way when this untracked file was written. */
  duringBuild?: number;
  /** A check or a build has written it, so it is no edit after all. */
  isOutput?: boolean;
}

/** The verdict that some errors came with. */
export interface Arrival {
  /** The start of the verdict before it, if there is one that can be compared. */
  after?: number;
  /** It is sure to have read the edits up to then, and may have read those up to its end. */
  readUntil: number;
  endedAt: number;
  /** Only a check has these: the pathspecs of the files that it depends on. */
  paths?: string[];
  /** The content has changed in ways that no known edit explains. */
  hasUnseenEdits?: boolean;
  /** The verdict before it had other errors, which may have hidden these. */
  mayHaveBeenHidden?: boolean;
}

export interface Entry {
  /** From the top of the checkout. Empty for a failure with no place. */
  file: string;
  arrival: Arrival;
  /** It is no longer reported, but errors that came then may only be hiding it. */
  hiddenAt?: number;
  /** It stood on this very content before. */
  earlier?: Gone;
  /** The agents that have heard of it, and those that it has sent back. */
  told?: string[];
  held?: string[];
}

export interface Gone {
  arrival: Arrival;
  until: number;
}

/** Those of one build, or of what stands for a check. */
export interface Errors {
  startedAt: number;
  /** By key, which holds a digest and none of the error's text. */
  entries: Map<string, Entry>;
}

/** The verdicts of one watcher, command or check. */
export interface Lane {
  now: Errors;
  before?: Errors;
  /** The content that its latest verdicts were on. */
  seen: { content: string; startedAt: number }[];
  gone: Map<string, Gone>;
}

export interface Ledger {
  agents: Map<string, Agent>;
  calls: Call[];
  /** Oldest first. */
  edits: Edit[];
  lanes: Map<string, Lane>;
}

export const MAX_LANES = 500;

export function emptyLedger(): Ledger {
  return { agents: new Map(), calls: [], edits: [], lanes: new Map() };
}

/** Puts a value last in a map, and drops the first ones past `max`. */
export function keepLatest<K, V>(map: Map<K, V>, key: K, value: V, max: number): void {
  map.delete(key);
  map.set(key, value);
  for (const oldest of map.keys()) {
    if (map.size <= max) break;
    map.delete(oldest);
  }
}
