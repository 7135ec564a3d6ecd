import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Cutter } from "../../src/builds/cutter.ts";

const FOLDER = join(import.meta.dir, "../recordings");

export const RECORDINGS = readdirSync(FOLDER).filter((name) => name.endsWith(".cast"));
export const EXPECTED = JSON.parse(readFileSync(join(FOLDER, "expected.json"), "utf8"));

/** A recording's writes as `[ms, bytes]`, and the times of its edits. */
export function load(name) {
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
export function cut(writes, rules) {
  const builds = [];
  const cutter = new Cutter(rules, (build) => builds.push({ ...build, output: build.output.text() }));
  cutter.reset(0, 0);
  for (const [time, bytes] of writes) cutter.feed(bytes, time);
  cutter.quiet();
  return { builds, rules: cutter.rules };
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
