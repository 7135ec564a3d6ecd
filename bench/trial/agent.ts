// Plays an agent's turns against the compiled program, with the events that Claude Code sends.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { $ } from "bun";
import { BINARY } from "../../scripts/toolbox.ts";
import type { Changes } from "./code-edits.ts";
import { apply } from "./copy.ts";
import type { Edit } from "./edits.ts";

/** As Claude Code's settings pass it. */
const WAIT_SECONDS = "30";
const TOLD_TO_WAIT = "no verdict yet";
const WAKES = 2;

export interface Turn {
  /** What the model was told after each tool call. */
  contexts: string[];
  /** It was told to wait for a check that was still running. */
  wait?: string;
  /** The errors that sent it back. */
  reason?: string;
  /** What the user was told. */
  line?: string;
  /** The errors that woke it after it had been let go. */
  late?: string;
  /** In the hook, over all of the turn's events. */
  ms: number;
}

export type Finish = Pick<Turn, "wait" | "reason" | "line">;

/** What the trial reads of a row of `checks --json`. */
export interface CheckRow {
  name: string;
  on: boolean;
  cmd: string[];
  dir: string;
  duration_ms?: number | null;
  partial?: boolean;
  tests?: { passed: number; failed: number; skipped: number };
}

interface Reply {
  hookSpecificOutput?: { additionalContext?: string };
  reason?: string;
  systemMessage?: string;
}

interface Exit {
  code: number;
  stdout: string;
  stderr: string;
}

export class Agent {
  readonly dir: string;
  readonly #scratch: string;
  /** A late hook outlives its finish, and may outlive the next turn. */
  readonly #lateHooks = new Set<Promise<Exit>>();
  #isSentBack = false;

  constructor(dir: string, scratch: string) {
    this.dir = dir;
    this.#scratch = scratch;
  }

  /** Runs the program with a state of its own, and outside any editor. */
  async cli(args: string[], input = ""): Promise<Exit> {
    const own = { XDG_STATE_HOME: join(this.#scratch, "state"), OVERSEER_MCP_DIR: join(this.#scratch, "run") };
    const env = { ...process.env, ...own, NVIM: undefined, CLAUDE_PROJECT_DIR: undefined };
    const child = Bun.spawn([BINARY, ...args], { cwd: this.dir, env, stdin: Buffer.from(input), stderr: "pipe" });
    const [code, stdout, stderr] = await Promise.all([child.exited, child.stdout.text(), child.stderr.text()]);
    return { code, stdout, stderr };
  }

  async turnChecksOn(): Promise<CheckRow[]> {
    const { code, stdout, stderr } = await this.cli(["checks", "on"]);
    console.log(stdout + stderr);
    if (code !== 0) throw new Error("No check was turned on, so there is nothing to try.");
    const rows = (await this.checks()).filter(({ on }) => on);
    for (const { name, tests } of rows) if (tests) console.log(`Tests of ${name}: ${JSON.stringify(tests)}`);
    return rows;
  }

  async checks(): Promise<CheckRow[]> {
    return JSON.parse((await this.cli(["checks", "--json"])).stdout);
  }

  /** A prompt, the edit and the finish. An agent that is let go then stays idle until its late hooks have ended. */
  async turn(changes: Changes, route: Edit["route"]): Promise<Turn> {
    const start = performance.now();
    await this.prompt();
    const contexts = await this.edit(changes, route);
    const finish = await this.finish();
    const ms = performance.now() - start;
    return { contexts, ...finish, late: finish.reason ? undefined : await this.idle(), ms };
  }

  /** An agent that has been sent back goes on without a prompt. */
  async prompt(): Promise<void> {
    if (!this.#isSentBack) await this.#fire("UserPromptSubmit", { prompt: "Go on." });
  }

  /** Gives what the model was told after each tool call. */
  async edit(changes: Changes, route: Edit["route"]): Promise<string[]> {
    const replies = route === "tool" ? await this.#byTool(changes) : [await this.#byShell(changes)];
    return replies.map((reply) => reply.hookSpecificOutput?.additionalContext ?? "");
  }

  async finish(): Promise<Finish> {
    const first = await this.#stop();
    const wait = first.reason?.includes(TOLD_TO_WAIT) ? first.reason : undefined;
    const { reason, systemMessage } = wait ? await this.#stop() : first;
    return { wait, reason, line: systemMessage };
  }

  /** Waits until a late hook wakes the agent, and gives its message, or until all of them have ended. */
  async idle(): Promise<string | undefined> {
    while (this.#lateHooks.size > 0) {
      const ended = await Promise.race([...this.#lateHooks].map(async (hook) => ({ hook, ...(await hook) })));
      this.#lateHooks.delete(ended.hook);
      if (ended.code === 0) continue;
      if (ended.code !== WAKES) throw new Error(`The late hook exited with ${ended.code}: ${ended.stderr}`);
      this.#isSentBack = true;
      return ended.stderr;
    }
    return undefined;
  }

  /** The client starts both of a finish's hooks at once, and waits for only one. */
  async #stop(): Promise<Reply> {
    const fields = { stop_hook_active: this.#isSentBack };
    this.#lateHooks.add(this.cli(["hook", "--late"], this.#event("Stop", fields)));
    const reply = await this.#fire("Stop", fields, ["--wait", WAIT_SECONDS]);
    this.#isSentBack = reply.reason !== undefined;
    return reply;
  }

  async #byTool(changes: Changes): Promise<Reply[]> {
    const replies: Reply[] = [];
    for (const [file, text] of Object.entries(changes)) {
      apply(this.dir, { [file]: text });
      const tool_input = { file_path: join(this.dir, file) };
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
    await $`sh -c ${call.tool_input.command}`.cwd(this.dir);
    return this.#fire("PostToolUse", call);
  }

  #event(hook_event_name: string, fields: object): string {
    return JSON.stringify({ session_id: "trial", cwd: this.dir, hook_event_name, ...fields });
  }

  async #fire(name: string, fields: object, flags: string[] = []): Promise<Reply> {
    const { code, stdout, stderr } = await this.cli(["hook", ...flags], this.#event(name, fields));
    if (code !== 0) throw new Error(`The hook exited with ${code} at ${name}: ${stderr}`);
    return stdout ? JSON.parse(stdout) : {};
  }
}
