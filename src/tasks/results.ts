// What the operations on tasks return. report.ts formats them.

import type { Ended, Task } from "./host.ts";
import type { Presence } from "./processes.ts";
import type { Block } from "./read.ts";
import type { Waited } from "./wait.ts";

/** What a caller learns about a task: its state, some of its lines, and how a wait ended. */
export interface Observation {
  task: Task;
  disposed: boolean;
  block: Block;
  wait?: Waited;
  note?: string;
  /** What has gone wrong in the caller's other tasks. */
  alert?: string;
}

export interface Started extends Observation {
  urls: string[];
  alreadyRunning?: true;
  duplicateOf?: number;
  /** The tasks under a compound task, or its dependencies. */
  children: Task[];
  presence: Presence;
  /** What the stop of a restart did. */
  ended?: Ended;
}
