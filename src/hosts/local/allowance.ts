// A process hands its `nice` value and its limits down to its children. A supervisor's tasks are to have their caller's.

import { existsSync, readFileSync } from "node:fs";
import { getPriority } from "node:os";
import type { Allowance } from "../../tasks/host.ts";

export const PRLIMIT = "/usr/bin/prlimit";
const NICE = "/usr/bin/nice";
const LIMITS = "/proc/self/limits";
// prlimit's names for the rows of that file.
const NAMES =
  "cpu fsize data stack core rss nproc nofile memlock as locks sigpending msgqueue nice rtprio rttime".split(" ");
// Every runtime raises its own limit on open files as far as it may, so nobody has asked for more than this.
const PLENTY_OF_FILES = 65_536;

const amount = (limit: string): number => (limit === "unlimited" ? Number.POSITIVE_INFINITY : Number(limit));
const least = (a: string, b: string): string => (amount(a) <= amount(b) ? a : b);

/** Only Linux shows the limits. That on resident memory is a task's tag. */
export function ownAllowance(): Allowance {
  const rows = existsSync(LIMITS) ? readFileSync(LIMITS, "utf8").matchAll(/ (\d+|unlimited) +(\d+|unlimited) /g) : [];
  const limits = [...rows].map(([, soft = "", hard = ""], row) => ({ name: NAMES[row] ?? "", soft, hard }));
  return { nice: getPriority(), limits: limits.filter(({ name }) => name !== "" && name !== "rss") };
}

export interface Grant {
  /** What goes before the command. */
  prefix: string[];
  /** What it gets in place of what was wanted. A process cannot lower its `nice` value, or raise a hard limit. */
  shortfalls: string[];
}

export function grant(wanted: Allowance | undefined): Grant {
  const result: Grant = { prefix: [], shortfalls: [] };
  if (!wanted) return result;
  const own = ownAllowance();
  if (wanted.nice > own.nice && existsSync(NICE)) result.prefix.push(NICE, "-n", String(wanted.nice - own.nice));
  else if (wanted.nice !== own.nice) result.shortfalls.push(`nice ${own.nice}, not ${wanted.nice}`);

  const canSet = existsSync(PRLIMIT);
  const options: string[] = [];
  for (const present of own.limits) {
    const { name, soft, hard } = wanted.limits.find((limit) => limit.name === present.name) ?? present;
    const given = canSet ? { soft: least(soft, present.hard), hard: least(hard, present.hard) } : present;
    if (given.soft !== present.soft || given.hard !== present.hard)
      options.push(`--${name}=${given.soft}:${given.hard}`);
    const isPlenty = name === "nofile" && amount(given.soft) >= PLENTY_OF_FILES;
    if (given.soft !== soft && !isPlenty) result.shortfalls.push(`the limit ${name} ${given.soft}, not ${soft}`);
  }
  if (options.length > 0) result.prefix.push(PRLIMIT, ...options, "--");
  return result;
}
