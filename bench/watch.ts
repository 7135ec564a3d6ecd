// The speed of the `watch` server, for speed.ts.

import assert from "node:assert/strict";
import { join } from "node:path";
import { connect } from "../tests/support/client.ts";
import { alternate, figure, median, peakMb, timed } from "./measure.ts";
import { compared, type Row } from "./works.ts";

const MARKERS = ["--start-marker", "File change detected", "--end-marker", "Watching for"];
const PEAK_MB = 117;

const serve = (flags: string[], cmd: string[]) => connect(["watch", "--host", "local", ...flags, "--", ...cmd]);

export async function watchStart(): Promise<Row[]> {
  const handshakes: number[] = [];
  const firstLine = async (): Promise<number> => {
    const before = performance.now();
    const s = await serve(MARKERS, ["sh", "-c", "echo first line; exec cat"]);
    handshakes.push(performance.now() - before);
    while (!(await s.json("get_live_output")).output.includes("first line")) await Bun.sleep(1);
    const ms = performance.now() - before;
    await s.client.close();
    return ms;
  };
  const [ms = 0] = await alternate(21, [firstLine]);
  return [
    compared("`watch`: from its spawn to its command's first line", [ms, median(handshakes)], 1.5, "its handshake"),
  ];
}

async function flood(work: string, flags: string[], builds: number, cmd: string[]): Promise<Row[]> {
  let peak = 0;
  const ours = () =>
    timed(async () => {
      const s = await serve(flags, cmd);
      assert.equal((await s.json("await_build", { afterVersion: builds - 1 })).version, builds);
      peak = Math.max(peak, peakMb(s.pid));
      void s.client.close();
    });
  const plain = () => timed(() => Bun.spawn(["sh", "-c", '"$@" | cat > /dev/null', "sh", ...cmd]).exited);
  return [
    compared(`\`watch\`: ${work}`, await alternate(5, [ours, plain]), 2.2, "piped to `cat`"),
    { work: "Its peak memory", ours: figure(peak, "MB"), target: `≤ ${PEAK_MB} MB`, met: peak <= PEAK_MB },
  ];
}

export async function watch(): Promise<Row[]> {
  const printer = (...args: string[]): string[] => ["node", join(import.meta.dir, "watcher.mjs"), ...args];
  return [
    ...(await flood("310 MB in 30 builds, markers", MARKERS, 30, printer("30", "310"))),
    ...(await flood("310 MB in 30 builds, recognised", [], 30, printer("30", "310"))),
    ...(await flood("1 GB in one build", MARKERS, 1, printer("1", "1000"))),
  ];
}

/** A printer that costs next to nothing, so the ratio shows all of our own work. */
export function watchYes(): Promise<Row[]> {
  const lines = `yes '${"compiling a module ".padEnd(99, ".")}' | head -n 103334`;
  const script = `for _ in $(seq 30); do echo File change detected; ${lines}; echo Watching for changes; done`;
  return flood("310 MB of `yes \\| head` in 30 builds", MARKERS, 30, ["sh", "-c", script]);
}
