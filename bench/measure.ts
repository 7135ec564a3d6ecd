// What the benchmarks share. The figures of processes come from /proc, so they need Linux.

import { readdirSync, readFileSync } from "node:fs";

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
}

export async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Each trial's median. They take turns, so that a change in the machine's load falls on all alike. */
export async function alternate(rounds: number, trials: (() => Promise<number>)[]): Promise<number[]> {
  const results = trials.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, trial] of trials.entries()) results[index]?.push(await trial());
  }
  return results.map(median);
}

export function peakMb(pid: number): number {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;
}

export function cpuMs(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]?.split(" ") ?? [];
  return (Number(fields[11]) + Number(fields[12])) * 10;
}

export function descriptors(pid: number): number {
  return readdirSync(`/proc/${pid}/fd`).length;
}

/** The live processes that have this text in their environment. */
export function carrying(text: string): number[] {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      return /^\d+$/.test(pid) && readFileSync(`/proc/${pid}/environ`, "utf8").includes(text) ? Number(pid) : [];
    } catch {
      return [];
    }
  });
}

export function figure(value: number, unit = ""): string {
  return `${Number(value.toPrecision(3))}${unit && ` ${unit}`}`;
}
