import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { assess } from "../../src/builds/parse/assess.ts";
import { Cutter } from "../../src/builds/parse/cutter.ts";

const FOLDER = join(import.meta.dir, "../recordings");

export const RECORDINGS = readdirSync(FOLDER).filter((name) => name.endsWith(".cast"));
export const EXPECTED = JSON.parse(readFileSync(join(FOLDER, "expected.json"), "utf8"));

/** A recording's writes as `[ms, bytes]`, and the times of its edits. */
export function load(name: string): { writes: [number, Buffer][]; edits: number[] } {
  const events = readFileSync(join(FOLDER, name), "utf8")
    .trim()
    .split("\n")
    .slice(1)
    .map((line) => JSON.parse(line));
  const timed = (kind) =>
    events.filter((event) => event[1] === kind).map(([s, , text]) => [Math.round(s * 1000), Buffer.from(text)]);
  return { writes: timed("o"), edits: timed("m").map(([time]) => time) };
}

/** The builds in some writes. */
export function cut(writes, chosen) {
  const builds = [];
  const cutter = new Cutter({ chosen });
  // The cutter keeps only the last 20, and uses the memory of the others again.
  cutter.complete = (build) => {
    build.version ||= builds.push(build);
  };
  cutter.reset(0, 0);
  for (const [time, bytes] of writes) cutter.feed(bytes, time);
  cutter.settle(Number.MAX_SAFE_INTEGER);
  const describe = (build) => {
    const { startedAt, completedAt, superseded, start } = build;
    return { ...assess(build, "/srv/app"), output: build.output.text(), startedAt, completedAt, superseded, start };
  };
  return { builds: builds.map(describe), rules: cutter.rules };
}

/** The same bytes at the same times, in pieces of these sizes. */
export function rechunk(writes, sizes) {
  let next = 0;
  const merged = [...Map.groupBy(writes, ([time]) => time)].map(([time, group]) => [
    time,
    Buffer.concat(group.map(([, bytes]) => bytes)),
  ]);
  return merged.flatMap(([time, bytes]) => {
    const pieces = [];
    for (let at = 0; at < bytes.length; at += pieces.at(-1)[1].length) {
      pieces.push([time, bytes.subarray(at, at + sizes[next++ % sizes.length])]);
    }
    return pieces;
  });
}
