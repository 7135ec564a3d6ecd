// A git checkout with checks, and an agent that works in it. Both commands use them.

import assert from "node:assert/strict";
import { agent } from "../tests/support/agent.ts";
import { cli, defer, git, project } from "../tests/support/system.ts";

export const PASSES = ["true"];

/** A new repository with these files committed. Its checker and its supervisor end with the part. */
export function checkout(files: Record<string, string>): string {
  const dir = project(files);
  git(dir, "init", "-q", "-b", "main");
  git(dir, "add", ".");
  git(dir, "-c", "gc.auto=0", "commit", "-q", "-m", "files");
  defer(() => cli(["down"], { cwd: dir }));
  return dir;
}

/** A shell command of ours that has to succeed. */
export async function shell(cwd: string, ...args: string[]): Promise<string> {
  const { code, stdout, stderr } = await cli(args, { cwd });
  assert.equal(code, 0, `${args.join(" ")}: ${stdout}${stderr}`);
  return stdout;
}

export function addCheck(dir: string, name: string, when: string, cmd: string[]): Promise<string> {
  return shell(dir, "checks", "add", name, "--when", when, "--", ...cmd);
}

/** With the flags that the plugins give the hook. */
export function agentIn(dir: string, session = "one"): ReturnType<typeof agent> {
  return agent({ dir }, session, { flags: ["--wait", "120"] });
}
