// What the endurance trials share.

import { mkdtempSync, rmSync } from "node:fs";
import process from "node:process";
import fc from "fast-check";
import { existingSocketFor } from "../src/hosts/shared/address.ts";
import { SupervisorConnection } from "../src/hosts/shared/connection.ts";
import { type Connection, connect } from "../tests/support/client.ts";
import { type Editor, startEditor } from "../tests/support/editor.ts";
import { cli, defer, project } from "../tests/support/system.ts";

/** The trials' supervisors and checks never meet the user's. All that a trial starts has this path in its environment, even they. */
export const MARK = mkdtempSync("/tmp/omcp-endurance-");
process.env.OVERSEER_MCP_DIR = MARK;
process.env.XDG_STATE_HOME = `${MARK}/state`;
process.on("exit", () => rmSync(MARK, { recursive: true, force: true }));

export type HostKind = "local" | "shared" | "nvim";

export interface Stage {
  dir: string;
  editor: Editor | undefined;
  /** Connects one more agent. */
  agent(): Promise<Connection>;
}

/** A project, and a host for its tasks. */
export async function stage(host: HostKind, files: Record<string, string> = {}, mode?: "n" | "t"): Promise<Stage> {
  const dir = project(files);
  const editor = host === "nvim" ? await startEditor({ dir, mode }) : undefined;
  if (host === "shared") defer(() => cli(["down"], { cwd: dir }));
  const agent = () => connect(["overseer", "--host", host], { cwd: dir, env: { NVIM: editor?.address } });
  return { dir, editor, agent };
}

/** The running supervisor of a project. */
export async function supervisorOf(dir: string): Promise<{ pid: number; socket: string }> {
  const socket = existingSocketFor(dir) ?? "";
  const connection = await SupervisorConnection.find(socket, { visitor: true });
  if (!connection) throw new Error(`${dir} has no supervisor.`);
  connection.close();
  return { pid: connection.greeting.pid, socket };
}

/** What a script prints in a PID namespace of its own, where it sees no other process and can end none. */
export async function inNamespace(script: string): Promise<string> {
  const flags = ["--map-root-user", "--pid", "--fork", "--mount-proc", "--kill-child"];
  const cmd = ["unshare", ...flags, "sh", "-c", '"$@" & wait $!', "sh", process.execPath, script];
  const child = Bun.spawn(cmd, { env: process.env, stderr: "inherit" });
  defer(() => child.kill("SIGKILL"));
  const text = await child.stdout.text();
  if ((await child.exited) !== 0) throw new Error(`${script} failed. ${text}`);
  return text.trim();
}

export const range = (length: number): number[] => Array.from({ length }, (_, index) => index);

/** The same values in every run. */
export function seeded<T>(values: fc.Arbitrary<T>, count: number, seed: number): T[] {
  return fc.sample(values, { seed, numRuns: count, unbiased: true });
}
