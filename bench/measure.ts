// What the benchmarks share. The figures of processes come from /proc, so they need Linux.

import { readdirSync, readFileSync } from "node:fs";
import process from "node:process";

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
}

export async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The processor's time for some work of this process, which the machine's load does not lengthen. */
export function cpuTimed<T>(work: () => T): { ms: number; result: T } {
  const before = process.cpuUsage();
  const result = work();
  return { ms: process.cpuUsage(before).user / 1000, result };
}

/** Each trial's median. They take turns, so that a change in the machine's load falls on all alike. */
export async function alternate(rounds: number, trials: (() => Promise<number>)[]): Promise<number[]> {
  const results = trials.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, trial] of trials.entries()) results[index]?.push(await trial());
  }
  return results.map(median);
}

function statusMb(pid: number, field: string): number {
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;
}

export const peakMb = (pid: number): number => statusMb(pid, "VmHWM");
export const residentMb = (pid: number): number => statusMb(pid, "VmRSS");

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
