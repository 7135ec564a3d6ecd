import type { Environment } from "../tasks/environment.ts";

/** A program to start. Adding a report to a run, and confining it, each turn one of these into another. */
export interface Invocation {
  cmd: string[];
  /** A full path. */
  cwd: string;
  /** The whole environment. It holds secrets, so it is never written to a file. */
  env: Environment;
}
