import { spawn } from "node:child_process";
import { realpathSync } from "node:fs";
import process from "node:process";
import { messageOf, UserError } from "../../errors.ts";
import { clip } from "../../output/budget.ts";
import { inSandbox, withSandboxAdvice } from "../sandbox.ts";

export const READY = "ready";
const START_MS = 20_000;
// What the runtimes need to find this program again. Nothing else of the first client's reaches the new process.
const KEPT = ["HOME", "DENO_DIR", "XDG_CACHE_HOME"];
// In the background it is no child of the client, whose tree may be ended as a whole. Nor does it carry the tag of a
// task that the client runs in, or the client's soft limits on time and size, of which it could die.
const DETACH = 'for limit in m t f d v; do ulimit -S -$limit "$(ulimit -H -$limit)"; done 2>/dev/null; "$@" 2>&1 &';

/** This very program, on this very runtime. */
function self(): string[] {
  const entry = process.argv[1] ?? "";
  if (entry.startsWith("/$bunfs/")) return [process.execPath];
  return [process.execPath, ...(process.versions.deno ? ["run", "-A", "--no-lock"] : []), realpathSync(entry)];
}

/** Those of this process's variables that are set. */
export function variables(names: string[]): Record<string, string> {
  return Object.fromEntries(names.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : [])));
}

/** Starts a supervisor. It resolves once the checkout has one, which may be a rival's. */
export function launchSupervisor(checkout: string, directory: string): Promise<void> {
  const env = { PATH: `/usr/bin:/bin:${process.env.PATH ?? ""}`, OVERSEER_MCP_DIR: directory };
  return launch("supervisor", ["supervise", checkout], env);
}

/** Starts this program in the background, and resolves when that has printed `READY`. */
export function launch(role: string, args: string[], env: Record<string, string>): Promise<void> {
  return new Promise((resolve, reject) => {
    const child = spawn("/bin/sh", ["-c", DETACH, "sh", ...self(), ...args], {
      cwd: "/",
      env: { ...variables(KEPT), ...env },
      detached: true,
      stdio: ["ignore", "pipe", "ignore"],
    });
    let said = "";
    // Codex's sandbox keeps even its last words from us.
    const silence = `it exited without a word${inSandbox() ? ", as it does where Unix sockets are forbidden" : ""}.`;
    const finish = (cause?: string): void => {
      clearTimeout(timer);
      child.stdout.destroy();
      if (cause === undefined) resolve();
      else reject(new UserError(withSandboxAdvice(`No ${role} could be started: ${clip(cause, 500)}`), "NO_EDITOR"));
    };
    const timer = setTimeout(() => finish(`it did not answer in ${START_MS / 1000} s.`), START_MS);
    child.on("error", (error) => finish(messageOf(error)));
    child.stdout.on("end", () => finish(said.replace("overseer-mcp: ", "").trim() || silence));
    child.stdout.on("data", (data: Buffer) => {
      said += data.toString();
      if (said.split("\n").includes(READY)) finish();
    });
  });
}
