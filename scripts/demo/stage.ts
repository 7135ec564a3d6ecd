import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../toolbox.ts";

export interface Stage {
  dir: string;
  /** Keeps the demo's sockets and state apart from the user's own. */
  env: Record<string, string>;
  /** Steps to take at the end, the first of them first. */
  cleanups: (() => unknown)[];
  edit(from: string, to: string): void;
}

export function expect(condition: boolean, story: string): void {
  if (!condition) throw new Error(`Not true: ${story}`);
  console.log(`✓ ${story}`);
}

export async function inExample(show: (stage: Stage) => Promise<void>): Promise<void> {
  // A socket's path is short, which macOS's own temporary directory is not.
  const scratch = mkdtempSync("/tmp/overseer-mcp-demo-");
  const dir = join(scratch, "example");
  const cleanups: Stage["cleanups"] = [() => rmSync(scratch, { recursive: true })];
  const edit = (from: string, to: string): void => {
    const path = join(dir, "src/main.ts");
    console.log(`\nEditing src/main.ts: ${from} becomes ${to}`);
    writeFileSync(path, readFileSync(path, "utf8").replace(from, to));
  };
  try {
    cpSync(join(ROOT, "example"), dir, { recursive: true });
    symlinkSync(join(ROOT, "node_modules"), join(dir, "node_modules"));
    await show({ dir, cleanups, edit, env: { OVERSEER_MCP_DIR: join(scratch, "sockets"), XDG_STATE_HOME: scratch } });
  } finally {
    for (const cleanup of cleanups) await cleanup();
  }
}
