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
  open?: Pick<Call, "from" | "mentions">;
  /** One that a prompt has closed. It counts only if its closing event comes after all. */
  interrupted?: Agent["open"];
  /** It has started something that may write at any time. */
  hasBackground?: boolean;
  /** Its edits up to then have been waited for. */
  answeredAt: number;
  letGoAt: number;
  /** How many finishes in a row have sent it back. */
  sentBack: number;
  sentBackAt: number;
  /** When the user last had a line about it. */
  reportedAt?: number;
  /** One of those was for a build that was still under way. */
  sentToWait?: boolean;
}

/** A time in which an agent may have written any file. */
export interface Call {
  agent: string;
  from: number;
  to: number;
  /** Digests of the file names in its command. */
  mentions?: string[];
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

export interface Verdict {
  startedAt: number;
  /** By key, which holds a digest and none of the error's text. */
  entries: Map<string, Entry>;
}

/** The verdicts of one watcher, command or check. */
export interface Lane {
  now: Verdict;
  before?: Verdict;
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
