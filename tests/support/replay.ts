// Plays a recording as an agent would use it: to each edit, and then on until the judge has an answer. Time is
// simulated and the process tree is idle, so only the output decides.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { assess } from "../../src/builds/parse/assess.ts";
import { Cutter, type CutterOptions } from "../../src/builds/parse/cutter.ts";
import { GENERAL } from "../../src/builds/parse/rules.ts";
import { readOutput } from "../../src/builds/verdict/output.ts";
import { strandsOf } from "../../src/builds/verdict/strands.ts";
import { load } from "./recordings.ts";

const STEP_MS = 50;
const PATIENCE_MS = 8000;
/** Chosen in place of a preset, it keeps any from being recognised. */
export const NO_PRESETS = { chosen: GENERAL };

interface Expected {
  command: string;
  builds: { ok: boolean | null; errors: { file: string; line: number }[] }[];
  silentPass?: boolean;
  lateOnPipe?: boolean;
}

export function corpus(folder: string): (Expected & { name: string })[] {
  const path = join(import.meta.dir, "../recordings", folder);
  const expected = JSON.parse(readFileSync(join(path, "expected.json"), "utf8"));
  return readdirSync(path).flatMap((file) => {
    const entry = file.endsWith(".cast") && expected[file.split(".")[0] ?? ""];
    return entry ? { ...entry, name: `${folder}/${file}` } : [];
  });
}

/** The verdict on the first build and on each edit. `ok` is undefined where the wait would time out. */
export function replay(name: string, options: CutterOptions = {}, cwd = "/srv/app") {
  const { writes, edits } = load(name);
  const cutter = new Cutter(options);
  cutter.reset(0, 0);
  const surroundings = { cwd, commands: [], assess: (build: Parameters<typeof assess>[0]) => assess(build, cwd) };
  let delay = 0;
  return [0, ...edits].map((recorded, index) => {
    const next = edits[index] ?? Number.POSITIVE_INFINITY;
    const due = writes.filter(([time]) => time >= recorded && time < next);
    const editAt = recorded + delay;
    const play = (until: number): void => {
      for (let write = due[0]; write && write[0] + delay <= until; write = due[0]) {
        cutter.feed(Buffer.from(write[1].toString().replaceAll("/srv/app", cwd)), write[0] + delay);
        due.shift();
      }
    };
    const limit = (due.at(-1)?.[0] ?? recorded) + delay + PATIENCE_MS;
    // The first build is asked about once it is over, as its start-up shows in no tree here.
    let now = index === 0 ? limit - PATIENCE_MS : editAt;
    let answer: { ok?: boolean | null; ms?: number; diagnostics: ReturnType<typeof assess>["diagnostics"] } = {
      diagnostics: [],
    };
    for (; now < limit && answer.ok === undefined; now += STEP_MS) {
      play(now);
      cutter.settle(now);
      cutter.cutAt(editAt, now);
      const question = { editAt: editAt - (index === 0 ? 100 : 0), afterVersion: 0, askedAt: editAt };
      const ruling = readOutput(strandsOf(cutter.readers, surroundings, editAt), question);
      if (!ruling || ruling.at > now) continue;
      if (ruling.build) cutter.complete(ruling.build.build);
      const diagnostics = ruling.failing.flatMap(({ build }) => assess(build, cwd).diagnostics);
      answer = { ok: ruling.ok, ms: now - editAt, diagnostics };
    }
    play(Number.POSITIVE_INFINITY);
    delay = Math.max(delay, now - next);
    return answer;
  });
}

export const placesOf = (items: { file: string; line: number; severity?: string }[]): string[] =>
  [
    ...new Set(items.filter(({ severity }) => severity !== "warning").map(({ file, line }) => `${file}:${line}`)),
  ].sort();

/** Counts how the verdicts on a corpus compare with its labels, and lists what differs. */
export function score(entries: ReturnType<typeof corpus>, options: CutterOptions, cwd?: string) {
  const count = {
    failures: 0,
    caught: 0,
    placeable: 0,
    placed: 0,
    passes: 0,
    confirmable: 0,
    confirmed: 0,
    falsePasses: 0,
    falseAlarms: 0,
  };
  const misses: string[] = [];
  for (const { name, command, builds, silentPass, lateOnPipe } of entries) {
    const isLate = lateOnPipe && name.includes(".pipe.");
    for (const [index, { ok, diagnostics }] of replay(name, { ...options, command }, cwd).entries()) {
      const wanted = builds[index] ?? { ok: null, errors: [] };
      const [got, places] = [placesOf(diagnostics).join(), placesOf(wanted.errors).join()];
      count.falsePasses += Number(ok === true && wanted.ok === false);
      if (isLate && !(ok && !wanted.ok)) continue;
      if (wanted.ok === false) {
        count.failures++;
        count.caught += Number(ok === false);
        count.placeable += Number(places !== "");
        count.placed += Number(places !== "" && got === places);
      } else if (wanted.ok) {
        count.passes++;
        count.falseAlarms += Number(ok === false);
        count.confirmable += Number(!silentPass);
        count.confirmed += Number(!silentPass && ok === true);
      }
      const differs = ok !== wanted.ok && !(silentPass && ok === null && wanted.ok);
      if (differs || (places !== "" && got !== places))
        misses.push(`${name} #${index}: ${ok} [${got}], not ${wanted.ok} [${places}]`);
    }
  }
  return { ...count, misses };
}
