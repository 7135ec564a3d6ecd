// The `shared` host beside pm2, for speed.ts.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { $ } from "bun";
import { BINARY } from "../scripts/toolbox.ts";
import { project } from "../tests/support/system.ts";
import { alternate, carrying, figure, median, residentMb, timed } from "./measure.ts";
import { compared, type Row } from "./works.ts";

const SCRIPT = "echo hello; exec sleep 1000";

interface Manager {
  work: string[][];
  end: string[];
  daemon: RegExp;
}

const OURS: Manager = {
  work: [
    [BINARY, "run", "--host", "shared", "--name", "job", "--wait-for", "hello", "--", "sh", "-c", SCRIPT],
    [BINARY, "tail", "--host", "shared", "job"],
    [BINARY, "stop", "--host", "shared", "job"],
  ],
  end: [BINARY, "down"],
  daemon: /^\S*overseer-mcp\0/,
};

function pm2(path: string): Manager {
  return {
    work: [
      [path, "start", SCRIPT, "--name", "job"],
      [path, "logs", "job", "--nostream"],
      [path, "stop", "job"],
    ],
    end: [path, "kill"],
    daemon: /God Daemon/,
  };
}

/** One round in a new project, where no daemon runs yet. */
async function round({ work, end, daemon }: Manager, megabytes: number[]): Promise<number> {
  const home = project();
  const run = (command: string[]) =>
    $`${command}`
      .cwd(home)
      .env({ ...process.env, PM2_HOME: `${home}/.pm2` })
      .text();
  let output = "";
  const ms = await timed(async () => {
    for (const command of work) output += await run(command);
  });
  assert.match(output, /hello$/m);
  await Bun.sleep(1000);
  const pid = carrying("").findLast((pid) => daemon.test(readFileSync(`/proc/${pid}/cmdline`, "utf8")));
  megabytes.push(residentMb(pid ?? assert.fail("No daemon runs.")));
  await run(end);
  return ms;
}

export async function supervisor(pm2Path?: string): Promise<Row[]> {
  const managers = pm2Path ? [OURS, pm2(pm2Path)] : [OURS];
  const memories = managers.map((): number[] => []);
  const times = await alternate(
    9,
    managers.map((manager, index) => () => round(manager, memories[index] ?? [])),
  );
  const [ours = 0, other] = memories.map(median);
  return [
    compared("`run`, `tail` and `stop` on `shared`, from cold", times, 0.15, "pm2"),
    {
      work: "An idle supervisor's memory",
      ours: figure(ours, "MB"),
      reference: other ? `pm2: ${figure(other, "MB")}` : "",
      target: "≤ 45 MB",
      met: ours <= 45,
    },
  ];
}
