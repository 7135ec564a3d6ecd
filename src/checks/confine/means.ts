import type { Policy } from "./policy.ts";

export type MeansName = "bubblewrap" | "landlock" | "seatbelt";

/** One way to hold a program to a policy. */
export interface Means {
  name: MeansName;
  /** A run gets a /tmp and a loopback of its own. */
  isIsolated: boolean;
  /** How many single files in a writable folder it can keep read-only. */
  maxShielded: number;
  /** The words to put before a command. They start it confined, or not at all. */
  wrap(policy: Policy): string[];
}
