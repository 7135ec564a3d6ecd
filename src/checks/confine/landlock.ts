// Confinement by Landlock, which needs no install. It can only allow, and knows no loopback. So where the kernel lets a
// process have namespaces, the same mounts as bubblewrap's come first.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import script from "./landlock.pl" with { type: "text" };
import type { Means } from "./means.ts";
import { MAX_MOUNTED_FILES, mountsFor } from "./mounts.ts";
import { type Entry, perlCommand } from "./perl.ts";
import type { Rules } from "./policy.ts";

const DEVICES = ["null", "zero", "full", "random", "urandom", "tty", "ptmx", "shm"].map((name) => `/dev/${name}`);

/** All of a folder but for what is hidden, as whole files and folders. */
function readableIn(folder: string, hidden: string[]): string[] {
  const inside = hidden.filter((path) => path.startsWith(join(folder, "/")));
  if (inside.length === 0) return [folder];
  try {
    return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
      const path = join(folder, entry.name);
      return entry.isSymbolicLink() || inside.includes(path) ? [] : readableIn(path, inside);
    });
  } catch {
    // What we cannot list, the check need not read.
    return [];
  }
}

const pathsWith = (rules: Rules, access: string): string[] =>
  [...rules].flatMap(([path, own]) => (own === access ? path : []));

export function landlock(perl: string, isIsolated: boolean): Means {
  return {
    name: "landlock",
    isIsolated,
    maxShielded: isIsolated ? MAX_MOUNTED_FILES : 0,
    wrap(policy) {
      const { rules, network, folder } = policy;
      const mounts = isIsolated ? mountsFor(policy) : [];
      // Root could read a hidden file from its disk.
      const hidden = ["/dev", ...(isIsolated ? [] : pathsWith(rules, "none"))];
      const readable = ["/", ...pathsWith(rules, "read")].flatMap((path) => readableIn(path, hidden));
      const fresh = mounts.flatMap(({ kind, path }) => (kind === "fresh" ? path : []));
      const writable = [...pathsWith(rules, "write"), ...fresh, ...DEVICES, "/dev/pts"];
      return perlCommand(perl, folder, "landlock", script, [
        ...(isIsolated ? [["isolate", network ? "files" : "files and network"] as const] : []),
        ...mounts.flatMap((mount): Entry[] => [
          ["source", "source" in mount ? mount.source : ""],
          [`mount ${mount.kind}`, mount.path],
        ]),
        ...readable.map((path): Entry => ["read", path]),
        ...writable.map((path): Entry => ["write", path]),
        ...(network ? ["/run/systemd/resolve", "/run/nscd"].map((path): Entry => ["write", path]) : []),
      ]);
    },
  };
}
