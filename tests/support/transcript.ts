// Plays lines of output to a tracker's parts with simulated time, and asks the judge how the task stands.

import { assess } from "../../src/builds/parse/assess.ts";
import { Cutter } from "../../src/builds/parse/cutter.ts";
import { judgeStanding } from "../../src/builds/verdict/standing.ts";
import { strandsOf } from "../../src/builds/verdict/strands.ts";

/** A step is some output, or a pause in ms. Five seconds of silence follow the last. */
export function standingAfter(command: string, steps: (string | number)[], cwd = "/srv/app") {
  const cutter = new Cutter({ command });
  cutter.reset(0, 0);
  let now = 0;
  for (const step of steps) {
    if (typeof step === "number") now += step;
    else cutter.feed(Buffer.from(`${step}\n`), now);
  }
  cutter.settle(now + 5000);
  const strands = strandsOf(cutter.readers, { cwd, commands: [command], assess: (one) => assess(one, cwd) }, 0);
  const { ok, state, notes, failing } = judgeStanding({ strands, isBuilding: cutter.open !== undefined });
  const places = failing.flatMap(({ build }) =>
    assess(build, cwd).diagnostics.map(({ file, line }) => `${file}:${line}`),
  );
  return { ok, state, note: notes.join(" "), places: [...new Set(places)], preset: cutter.rules?.preset };
}
