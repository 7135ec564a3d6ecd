// A policy as mounts over a read-only view of the machine.

import { existsSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { realPath } from "../../checkout.ts";
import { stat } from "../../edits/files.ts";
import type { Environment } from "../../tasks/environment.ts";
import { accessOf, foldersOnPath, outermostFirst, type Policy, type Rules } from "./policy.ts";

/** A run has its own of each. The machine's hold the sockets of its servers. */
export const FRESH = ["/tmp", "/var/tmp", "/run", "/dev/shm"];
// bubblewrap reads the whole table of mounts for each that it makes.
export const MAX_MOUNTED_FILES = 50;
const SYSTEM_IN_RUN = ["/run/current-system", "/run/opengl-driver"];
const NAME_SERVICE = ["/run/systemd/resolve", "/run/nscd"];

export type Mount =
  /** An empty folder, which can be written only if it is fresh. */
  { kind: "fresh" | "hidden"; path: string } | { kind: "read" | "write"; path: string; source: string };

/** What lies in a fresh folder, and has to show there all the same: a toolchain, a home, the checkout's neighbours. */
export function stillNeeded({ rules, network }: Policy, env: Environment, needed: string[]): string[] {
  const named = [...needed, ...Object.values(env).flatMap((value) => value.split(/[: =]/))];
  const inTmp = named.flatMap((path) => /^\/(?:var\/)?tmp\/(?!\.\.?(?:\/|$))[^/]+/.exec(path) ?? []);
  const resolver = network ? [...NAME_SERVICE, realPath("/etc/resolv.conf")] : [];
  const inRun = [...foldersOnPath(env), ...SYSTEM_IN_RUN, ...resolver].filter((path) => path.startsWith("/run/"));
  const isShut = (path: string): boolean => !rules.has(path) && accessOf(rules, path) === "read";
  return [...[...new Set(inTmp)].filter((path) => stat(path)?.isDirectory()), ...inRun].filter(isShut);
}

/** In the order in which they are to be made. */
export function mountsFor(policy: Policy): Mount[] {
  const emptyFile = join(policy.folder, "empty");
  writeFileSync(emptyFile, "");
  const fresh = FRESH.filter((path) => existsSync(path) && realPath(path) === path && !policy.rules.has(path));
  const visible: Rules = new Map(fresh.map((path) => [path, "none"]));
  const mounts = fresh.map((path): Mount => ({ kind: "fresh", path }));
  for (const [path, access] of outermostFirst(policy.rules)) {
    const stats = stat(path);
    // A socket that is out of sight needs no cover, and may be gone before it gets one.
    const isOutOfSight = access === "none" && !stats?.isDirectory() && accessOf(visible, dirname(path)) === "none";
    if (!stats || isOutOfSight) continue;
    visible.set(path, access);
    if (access !== "none") mounts.push({ kind: access, path, source: path });
    else mounts.push(stats.isDirectory() ? { kind: "hidden", path } : { kind: "read", path, source: emptyFile });
  }
  return mounts.sort((a, b) => a.path.length - b.path.length);
}
