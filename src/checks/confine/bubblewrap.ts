// Confinement by bubblewrap, from 0.8 on: new namespaces, and a read-only view of the machine.

import process from "node:process";
import type { Means } from "./means.ts";
import { MAX_MOUNTED_FILES, type Mount, mountsFor } from "./mounts.ts";

// Root would keep the right to undo the mounts. These are what its ordinary programs need.
const ROOTS_RIGHTS = ["CHOWN", "DAC_OVERRIDE", "FOWNER", "SETGID", "SETUID", "NET_BIND_SERVICE"];

function flagsOf(mount: Mount): string[] {
  if ("source" in mount) return [mount.kind === "write" ? "--bind" : "--ro-bind", mount.source, mount.path];
  return ["--perms", mount.kind === "fresh" ? "1777" : "0755", "--tmpfs", mount.path];
}

export function bubblewrap(program: string): Means {
  const rights = process.getuid?.() === 0 ? ROOTS_RIGHTS : [];
  return {
    name: "bubblewrap",
    isIsolated: true,
    maxShielded: MAX_MOUNTED_FILES,
    wrap(policy) {
      const mounts = mountsFor(policy);
      return [
        ...[program, "--die-with-parent", "--unshare-pid", "--unshare-ipc"],
        ...(policy.network ? [] : ["--unshare-net"]),
        ...["--cap-drop", "ALL", ...rights.flatMap((right) => ["--cap-add", `CAP_${right}`])],
        ...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
        ...mounts.flatMap(flagsOf),
        // Only now, as what shows inside a hidden folder needed a place there.
        ...mounts.flatMap(({ kind, path }) => (kind === "hidden" ? ["--remount-ro", path] : [])),
        "--",
      ];
    },
  };
}
