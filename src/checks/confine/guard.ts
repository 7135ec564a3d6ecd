// The guard runs inside a means on Linux, and sees each write and each connection of a run. So it can shield any number
// of uncommitted files, and tell the run's own writes from an editor's. It stops mistakes: a program can outwit it.

import { dirname } from "node:path";
import script from "./guard.pl" with { type: "text" };
import { machinePorts } from "./machine.ts";
import type { Means } from "./means.ts";
import { FRESH } from "./mounts.ts";
import { type Entry, perlCommand } from "./perl.ts";
import { TOOL_OUTPUT } from "./places.ts";
import { accessOf, type Policy } from "./policy.ts";

const NAME_SOCKETS = ["/run/systemd/resolve/io.systemd.Resolve", "/run/nscd/socket"];

/**
 * What the log of a run holds. `started` says that confinement was set up, and the rest is the guard's: the paths that
 * it `wrote` or `moved` in the checkout, the uncommitted `work` and the other paths that it tried to `write`, and the `socket`,
 * loopback `port` and `remote` port of each connection. `bound` are its own ports.
 */
export type Noted = "started" | "wrote" | "moved" | "work" | "write" | "socket" | "port" | "remote" | "bound";
export type Log = (kind: Noted) => string[];

export function parseLog(text: string): Log {
  const entries = [...text.matchAll(/([^\0]*)\0([^\0]*)\0/g)];
  return (kind) => entries.flatMap(([, own, value = ""]) => (own === kind ? value : []));
}

/** The files to keep as they are, by their full paths. */
export interface Shield {
  checkout: string;
  /** Those that were uncommitted at the time `since`. */
  work: string[];
  /** What others save from then on is kept too, unless git ignores it or it is in `outputs`. */
  since?: number;
  outputs: string[];
}

/** The words to put before a command. */
export function guard(
  perl: string,
  means: Means,
  policy: Policy,
  { checkout, work, since, outputs }: Shield,
): string[] {
  const { rules, network, folder } = policy;
  const own = means.isIsolated ? FRESH : [];
  const isOpenAround = (path: string): boolean =>
    accessOf(rules, dirname(path)) === "write" || own.some((fresh) => path.startsWith(`${fresh}/`));
  const paths = [...rules].flatMap(([path, access]): Entry[] => {
    if (access === "write") return [["write", path]];
    return isOpenAround(path) ? [["shut", path]] : [];
  });
  return perlCommand(perl, folder, "guard", script, [
    ["checkout", checkout],
    ...own.map((path) => ["write", path] as const),
    ...paths,
    ...work.map((path) => ["work", path] as const),
    ...(since === undefined ? [] : [["since", since] as const, ["generated", TOOL_OUTPUT.source] as const]),
    ...outputs.map((path) => ["output", path] as const),
    ...(network ? [["network", 1] as const, ...NAME_SOCKETS.map((path) => ["socket", path] as const)] : []),
    ...(network || means.isIsolated ? [] : machinePorts().map((port) => ["port", port] as const)),
  ]);
}
