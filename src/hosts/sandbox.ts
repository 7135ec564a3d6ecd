// An agent's own shell may run in a sandbox, while its MCP servers and hooks run outside.

import { readFileSync } from "node:fs";
import process from "node:process";

const VARIABLES = ["SANDBOX_RUNTIME", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"];

export const USE_THE_TOOLS =
  "In an agent's sandbox, use the MCP tools, such as overseer_list_tasks and overseer_run, which work from outside it.";

/** With the network allowed, Codex sets no variable on Linux. It then shows only as the first process. */
export function inSandbox(): boolean {
  if (VARIABLES.some((name) => process.env[name])) return true;
  try {
    return readFileSync("/proc/1/cmdline", "utf8").includes("codex-linux-sandbox");
  } catch {
    // There is no /proc, or it hides the processes of other users.
    return false;
  }
}

/** The cause of a failure that a sandbox may explain, with the way round it if this is one. */
export function withSandboxAdvice(message: string): string {
  return inSandbox() ? `${message} ${USE_THE_TOOLS}` : message;
}
