// A check's task is known by its command, so that any client can tell it on any host.

import type { Task } from "./host.ts";

// A program may read a pipe on its stdin in place of its files, even one that is closed.
const WITHOUT_INPUT = ["/bin/sh", "-c", 'exec "$@" </dev/null'];
const PREFIX = "check ";

export const checkTitle = (name: string): string => PREFIX + name;

export const checkCommand = (name: string, cmd: string[]): string[] => [...WITHOUT_INPUT, checkTitle(name), ...cmd];

/** The check that a task runs, if it is a check's. */
export function checkOf({ cmd }: Pick<Task, "cmd">): { name: string; cmd: string[] } | undefined {
  if (!Array.isArray(cmd) || WITHOUT_INPUT.some((word, index) => cmd[index] !== word)) return undefined;
  const [title = "", ...own] = cmd.slice(WITHOUT_INPUT.length);
  return title.startsWith(PREFIX) ? { name: title.slice(PREFIX.length), cmd: own } : undefined;
}
