// Goes past the limits that docs/limits.md states, under a cap on memory and time.

import assert from "node:assert/strict";
import { readlinkSync, realpathSync } from "node:fs";
import process from "node:process";
import { BINARY } from "../scripts/toolbox.ts";
import { cleanUp } from "../tests/support/system.ts";
import { TASK_LIMITS, type Trial } from "./limits-tasks.ts";
import { VERDICT_LIMITS } from "./limits-verdicts.ts";
import { carrying, figure, peakMb, timed } from "./measure.ts";
import { type HostKind, MARK } from "./stage.ts";

const CAP_MB = 600;
const CAP_MS = 120_000;

/** The peak memory of each of our own processes and of the editor. What a task runs does not count. */
function peaks(): { pid: number; mb: number }[] {
  return carrying(MARK).flatMap((pid) => {
    try {
      const program = readlinkSync(`/proc/${pid}/exe`);
      return program === realpathSync(BINARY) || program.endsWith("/nvim") ? { pid, mb: peakMb(pid) } : [];
    } catch {
      return [];
    }
  });
}

/** Kills a process that passes the cap. */
async function capped({ run }: Trial, host: HostKind): Promise<{ mb: number; ms: number }> {
  let most = 0;
  const sample = (): void => {
    for (const { pid, mb } of peaks()) {
      most = Math.max(most, mb || 0);
      if (mb > CAP_MB) process.kill(pid, "SIGKILL");
    }
  };
  const sampler = setInterval(sample, 200);
  const late = Bun.sleep(CAP_MS).then(() => Promise.reject(new Error(`It took over ${CAP_MS / 1000} s.`)));
  try {
    const ms = await timed(() => Promise.race([run(host), late]));
    sample();
    return { mb: most, ms };
  } finally {
    clearInterval(sampler);
    await cleanUp();
    assert(most <= CAP_MB, `A process took ${figure(most, "MB")}.`);
  }
}

/** Prints a line for each trial as it ends. */
export async function limits(): Promise<string> {
  let trials = 0;
  let failures = 0;
  for (const trial of [...TASK_LIMITS, ...VERDICT_LIMITS]) {
    for (const host of trial.hosts ?? (["local", "shared", "nvim"] as const)) {
      const label = `        ${trial.limit} (${host}):`;
      trials++;
      try {
        const { mb, ms } = await capped(trial, host);
        console.log(label, `${figure(mb, "MB")}, ${figure(ms / 1000, "s")}`);
      } catch (error) {
        failures++;
        console.log(label, error);
      }
    }
  }
  assert(failures === 0, `${failures} of ${trials} trials failed.`);
  return `${trials} trials`;
}
