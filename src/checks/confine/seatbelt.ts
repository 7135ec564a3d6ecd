// Confinement on macOS, by sandbox-exec. Of two rules that match, the later one holds.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { machinePorts } from "./machine.ts";
import type { Means } from "./means.ts";
import { type Access, outermostFirst, type Policy } from "./policy.ts";

const PROGRAM = "/usr/bin/sandbox-exec";

// No service is listed that starts a program or gives out a secret, as launchd, Apple events and the keychain do.
const BASE = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read user-preference-read pseudo-tty file-read* file-map-executable)
(allow ipc-posix-sem ipc-posix-shm ipc-sysv-sem ipc-sysv-shm system-socket)
(allow signal process-info* (target same-sandbox))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.notification_center") (global-name "com.apple.system.logger")
  (global-name "com.apple.logd") (global-name "com.apple.bsd.dirhelper") (global-name "com.apple.FSEvents")
  (global-name "com.apple.PowerManagement.control"))
(allow file-write-data file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty") (literal "/dev/ptmx") (literal "/dev/dtracehelper")
  (subpath "/dev/fd") (regex #"^/dev/ttys[0-9]+$"))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))`;

const NETWORK = `(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow network-outbound (regex #"/\\.s\\.PGSQL\\.[0-9]+$") (regex #"/(mysql|redis|mongo)[^/]*\\.sock$"))
(allow mach-lookup
  (global-name "com.apple.SystemConfiguration.configd") (global-name "com.apple.SystemConfiguration.DNSConfiguration")
  (global-name "com.apple.networkd") (global-name "com.apple.trustd.agent") (global-name "com.apple.ocspd"))`;

const SOCKETS = "network-bind network-inbound network-outbound";
const VERBS: Record<Access, string[]> = {
  none: [`deny file-read-data file-write* ${SOCKETS}`],
  read: ["allow file-read-data", `deny file-write* ${SOCKETS}`],
  write: [`allow file-read-data file-write* ${SOCKETS}`],
};

const text = (value: string): string => `"${value.replace(/["\\]/g, "\\$&")}"`;

/** `ports` are those of the machine's servers. */
export function profileOf({ rules, network }: Policy, ports: number[]): string {
  const paths = outermostFirst(rules).flatMap(([path, access]) =>
    VERBS[access].map((verbs) => `(${verbs} (subpath ${text(path)}))`),
  );
  const servers = ports.map((port) => `(deny network-outbound (remote ip "localhost:${port}"))`);
  return [BASE, ...(network ? [NETWORK] : servers), ...paths, ""].join("\n");
}

export function seatbelt(): Means {
  return {
    name: "seatbelt",
    isIsolated: false,
    maxShielded: 1000,
    wrap(policy) {
      const path = join(policy.folder, "profile.sb");
      writeFileSync(path, profileOf(policy, policy.network ? [] : machinePorts()));
      return [PROGRAM, "-f", path];
    },
  };
}
