// What the two kinds of trial have in common.

import type { Agent } from "./agent.ts";

export interface Setting {
  /** Works in the copy in which checks are on. */
  agent: Agent;
  /** The copy in which the project's own commands run. */
  truthDir: string;
  /** A folder that may outlive the trial, for what a later one can reuse. */
  store: string;
  log(turn: object): void;
  signal: AbortSignal;
}

export interface Result {
  figures: Record<string, string>;
  isRight: boolean;
}
