// Plays an agent's turns against the compiled program, with the events that Claude Code sends.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { $ } from "bun";
import { BINARY } from "../../scripts/toolbox.ts";
import { apply } from "./copy.ts";
import type { Changes, Edit } from "./edits.ts";

/** As the plugins pass it. */
const WAIT_SECONDS = "120";
const TOLD_TO_WAIT = "no verdict yet";

export interface Turn {
  /** What the model was told after each tool call. */
  contexts: string[];
  /** It was told to wait for a check that was still running. */
  wait?: string;
  /** The errors that sent it back. */
  reason?: string;
  /** What the user was told. */
  line?: string;
  /** In the hook, over all of the turn's events. */
  ms: number;
}

interface Reply {
  hookSpecificOutput?: { additionalContext?: string };
  reason?: string;
  systemMessage?: string;
}

export class Agent {
  readonly #dir: string;
  readonly #scratch: string;
  #hookMs = 0;

  constructor(dir: string, scratch: string) {
    this.#dir = dir;
    this.#scratch = scratch;
  }

  /** Runs the program with a state of its own, and outside any editor. */
  async cli(args: string[], input = ""): Promise<{ code: number; stdout: string; stderr: string }> {
    const own = { XDG_STATE_HOME: join(this.#scratch, "state"), OVERSEER_MCP_DIR: join(this.#scratch, "run") };
    const env = { ...process.env, ...own, NVIM: undefined, CLAUDE_PROJECT_DIR: undefined };
    const child = Bun.spawn([BINARY, ...args], { cwd: this.#dir, env, stdin: Buffer.from(input), stderr: "pipe" });
    const [code, stdout, stderr] = await Promise.all([child.exited, child.stdout.text(), child.stderr.text()]);
    return { code, stdout, stderr };
  }

  /** A turn begins with a prompt, unless the agent has just been sent back. */
  async turn(changes: Changes, route: Edit["route"], isRepair = false): Promise<Turn> {
    this.#hookMs = 0;
    if (!isRepair) await this.#fire("UserPromptSubmit", { prompt: "Go on." });
    const replies = route === "tool" ? await this.#byTool(changes) : [await this.#byShell(changes)];
    const contexts = replies.map((reply) => reply.hookSpecificOutput?.additionalContext ?? "");
    const first = await this.#fire("Stop", { stop_hook_active: isRepair });
    const wait = first.reason?.includes(TOLD_TO_WAIT) ? first.reason : undefined;
    const { reason, systemMessage } = wait ? await this.#fire("Stop", { stop_hook_active: true }) : first;
    return { contexts, wait, reason, line: systemMessage, ms: this.#hookMs };
  }

  async #byTool(changes: Changes): Promise<Reply[]> {
    const replies: Reply[] = [];
    for (const [file, text] of Object.entries(changes)) {
      apply(this.#dir, { [file]: text });
      const tool_input = { file_path: join(this.#dir, file) };
      replies.push(await this.#fire("PostToolUse", { tool_name: "Write", tool_input }));
    }
    return replies;
  }

  async #byShell(changes: Changes): Promise<Reply> {
    const steps = Object.entries(changes).map(([file, text], index) => {
      if (text === null) return `rm ${$.escape(`./${file}`)}`;
      const source = join(this.#scratch, `text-${index}`);
      writeFileSync(source, text);
      return `cp ${$.escape(source)} ${$.escape(`./${file}`)}`;
    });
    const call = { tool_name: "Bash", tool_input: { command: steps.join(" && ") } };
    await this.#fire("PreToolUse", call);
    await $`sh -c ${call.tool_input.command}`.cwd(this.#dir);
    return this.#fire("PostToolUse", call);
  }

  async #fire(hook_event_name: string, fields: object): Promise<Reply> {
    const input = JSON.stringify({ session_id: "trial", cwd: this.#dir, hook_event_name, ...fields });
    const start = performance.now();
    const { code, stdout, stderr } = await this.cli(["hook", "--wait", WAIT_SECONDS], input);
    this.#hookMs += performance.now() - start;
    if (code !== 0) throw new Error(`The hook exited with ${code} at ${hook_event_name}: ${stderr}`);
    return stdout ? JSON.parse(stdout) : {};
  }
}
