// biome-ignore-all lint/style/noRestrictedGlobals: only Bun has terminals of its own, and this module asks before it uses it.
//
// Bun's terminals and util-linux's `script` lose no output. node-pty loses the end of a flood, and macOS's `script`
// fails on a socket as its input, so Node and Deno have no terminal there.

import { spawnSync } from "node:child_process";
import { constants as os } from "node:os";
import process from "node:process";
import { shellWord } from "../../output/shell.ts";
import { type Link, type LinkEvents, type Spawn, TERMINAL_SIZE } from "./link.ts";
import { PipeLink } from "./pipe.ts";

const SCRIPT = "/usr/bin/script";
const { columns, rows } = TERMINAL_SIZE;

class BunLink implements Link {
  readonly #terminal: Bun.Terminal | undefined;
  readonly pid: number;
  readonly isTerminal = true;
  readonly drained: Promise<void>;
  unread = 0;

  constructor({ cmd, cwd, env }: Spawn, events: LinkEvents) {
    let done = (): void => {};
    this.drained = new Promise((resolve) => {
      done = resolve;
    });
    const child = Bun.spawn(cmd, {
      cwd,
      env,
      detached: true,
      terminal: {
        cols: columns,
        rows,
        data: (_, bytes) => events.output(Buffer.from(bytes)),
        drain: () => {
          this.unread = 0;
        },
        exit: () => done(),
      },
    });
    this.pid = child.pid;
    this.#terminal = child.terminal;
    void child.exited.then((exitCode) => {
      const signal = child.signalCode;
      events.exit(typeof signal === "string" ? { exitCode: 128 + os.signals[signal], signal } : { exitCode });
    });
  }

  write(bytes: Buffer): void {
    this.unread += bytes.length;
    this.#terminal?.write(bytes);
  }

  close(): void {
    this.#terminal?.close();
  }
}

/** `script` runs its command through $SHELL. The task's own SHELL, and names that a shell drops, are put back after it. */
function underScript({ cmd, cwd, env }: Spawn): Spawn {
  const restored = Object.entries(env).filter(([name]) => name === "SHELL" || !/^[A-Za-z_]\w*$/.test(name));
  // The values stay out of the command line, which every user of the machine can read.
  const carriers = restored.map(([name, value], index): [string, string] => [
    `OVERSEER_MCP_${index}`,
    `${name}=${value}`,
  ]);
  const words = [...carriers.map(([name]) => `-u ${name}`), "-u SHELL", ...carriers.map(([name]) => `"$${name}"`)];
  const command = `/usr/bin/env ${words.join(" ")} ${cmd.map(shellWord).join(" ")}`;
  // The shell stays between the two, since `script` loses track of a child that a stop has halted. It says nothing.
  const line = `/bin/stty cols ${columns} rows ${rows}; trap : INT QUIT; exec 3>&2 2>/dev/null; (exec ${command} 2>&3 3>&-); exit $?`;
  return {
    cmd: [SCRIPT, "-qefc", line, "/dev/null"],
    cwd,
    env: { ...env, ...Object.fromEntries(carriers), SHELL: "/bin/sh" },
  };
}

let hasScript: boolean | undefined;

/** A process on a terminal of its own, or undefined where no sound one can be had. */
export function openTerminal(given: Spawn, events: LinkEvents): Link | undefined {
  const spawn = { ...given, env: { ...given.env, TERM: "xterm-256color" } };
  if (process.versions.bun) return new BunLink(spawn, events);
  hasScript ??= process.platform === "linux" && String(spawnSync(SCRIPT, ["--version"]).stdout).includes("util-linux");
  return hasScript ? new PipeLink(underScript(spawn), events, true) : undefined;
}
