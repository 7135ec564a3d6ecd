import { lstatSync } from "node:fs";
import type { NetConnectOpts } from "node:net";
import { messageOf, UserError } from "../../errors.ts";
import { USE_THE_TOOLS } from "../sandbox.ts";

/** Only `absent` shows that nothing runs behind a socket. */
type Reason = "absent" | "forbidden" | "unknown";

const REASONS: Record<string, Reason> = {
  ENOENT: "absent",
  ENOTSOCK: "absent",
  ECONNREFUSED: "absent",
  EPERM: "forbidden",
  EACCES: "forbidden",
};

const codeOf = (error: unknown): string => (error as NodeJS.ErrnoException).code ?? "";

function isMissing(path: string): boolean {
  try {
    lstatSync(path);
    return false;
  } catch (error) {
    return codeOf(error) === "ENOENT";
  }
}

/** A sandbox forbids the call before anything has looked for the socket. */
export function reasonFor(error: unknown, address: NetConnectOpts): Reason {
  const reason = REASONS[codeOf(error)] ?? "unknown";
  return reason === "forbidden" && "path" in address && isMissing(address.path) ? "absent" : reason;
}

/** A connection that could not be made. */
export class Unreachable extends UserError {
  readonly reason: Reason;

  /** `describe` words the failure, unless it is one of permission. */
  constructor(error: unknown, address: NetConnectOpts, describe: (cause: string) => string) {
    const reason = reasonFor(error, address);
    const forbidden = `This process may not connect to the socket (${messageOf(error)}), so it cannot see or change the tasks. ${USE_THE_TOOLS}`;
    super(reason === "forbidden" ? forbidden : describe(messageOf(error)), "NO_EDITOR");
    this.reason = reason;
  }
}
