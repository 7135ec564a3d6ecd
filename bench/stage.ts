// What the endurance trials share.

import { mkdtempSync, rmSync } from "node:fs";
import process from "node:process";
import fc from "fast-check";
import { existingSocketFor } from "../src/hosts/shared/address.ts";
import { SupervisorConnection } from "../src/hosts/shared/connection.ts";
import { type Connection, connect } from "../tests/support/client.ts";
import { type Editor, startEditor } from "../tests/support/editor.ts";
import { cli, defer, project } from "../tests/support/system.ts";

/** The trials' supervisors never meet the user's. All that a trial starts has this path in its environment, even they. */
export const MARK = mkdtempSync("/tmp/omcp-endurance-");
process.env.OVERSEER_MCP_DIR = MARK;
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

export const range = (length: number): number[] => Array.from({ length }, (_, index) => index);

/** The same values in every run. */
export function seeded<T>(values: fc.Arbitrary<T>, count: number, seed: number): T[] {
  return fc.sample(values, { seed, numRuns: count, unbiased: true });
}
