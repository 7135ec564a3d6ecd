// Seeded fuzzing of everything that reads a program's output: no crash, and time that grows only with the size.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import fc from "fast-check";
import { ROOT } from "../scripts/toolbox.ts";
import { Cutter } from "../src/builds/parse/cutter.ts";
import { PRESET_NAMES, PRESETS } from "../src/builds/parse/presets/index.ts";
import { makeRules } from "../src/builds/parse/rules.ts";
import { diagnose } from "../src/diagnostics/diagnostics.ts";
import { GENERAL_FORMATS } from "../src/diagnostics/formats.ts";
import { loosePlaces } from "../src/diagnostics/loose-places.ts";
import { Places } from "../src/diagnostics/places.ts";
import { MIB } from "../src/output/capture.ts";
import { screenLines } from "../src/output/clean.ts";
import type { Markers } from "../src/tasks/host.ts";
import { figure } from "./measure.ts";

const INPUTS = 400;
const SMALL = 24 * 1024;
const SCALE = 8;
// Linear work grows 8 times, and quadratic work 64 times.
const MAX_GROWTH = 24;
// Below this, a time is mostly noise.
const FLOOR_MS = 2;

const FORMATS = [...new Set([...GENERAL_FORMATS, ...Object.values(PRESETS).flatMap(({ formats = [] }) => formats)])];
const ODD = ["\n", "\r", "\b", " ", ":", "(", "[", ".", "1", "a", "😀", "\x1b", "\x1b[", "\x1b]", "\x1b[1A", "a.b:1:1"];

function cutter(markers: Markers): (text: string) => void {
  return (text) => {
    const machine = new Cutter({ chosen: makeRules(markers) });
    const bytes = Buffer.from(text);
    for (let at = 0; at < bytes.length; at += 4096) machine.feed(bytes.subarray(at, at + 4096), 0);
    machine.settle(10_000);
  };
}

const READERS: Record<string, (text: string) => unknown> = {
  cleaner: screenLines,
  diagnostics: (text) => diagnose(text.split("\n"), FORMATS, new Places("/srv/app")),
  places: (text) => loosePlaces(text.split("\n"), new Places("/srv/app")),
  prefixes: (text) => cutter({})(`[0] \na:dev: cache miss, \n${text}`),
  recogniser: cutter({}),
  markers: cutter({ start: "a", end: "1" }),
  patterns: cutter({ start: "(a+)+$", end: ".*1.*:", regex: true }),
  ...Object.fromEntries(PRESET_NAMES.map((preset) => [preset, cutter({ preset })])),
};

/** A start, and a part that is repeated after it: pieces of real watchers' lines, and odd characters. */
function inputs(): [string, string][] {
  const folder = join(ROOT, "tests/recordings");
  const casts = readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".cast"))
    .sort();
  const events = casts.flatMap((name) => readFileSync(join(folder, name), "utf8").trim().split("\n").slice(1));
  const lines = [...new Set(events.flatMap((event) => screenLines(JSON.parse(event)[2])))];
  const piece = fc.tuple(fc.constantFrom(...lines), fc.nat(120)).map(([line, end]) => line.slice(0, end));
  const part = fc
    .array(fc.oneof(piece, fc.constantFrom(...ODD)), { minLength: 1, maxLength: 3 })
    .map((parts) => parts.join(""));
  return fc.sample(fc.tuple(part, part.filter(Boolean)), { seed: 13, numRuns: INPUTS, unbiased: true });
}

/** Processor time, which other load on the machine changes less than the clock's. */
function duration(read: (text: string) => unknown, text: string): number {
  const start = process.cpuUsage();
  read(text);
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000;
}

export async function fuzz(): Promise<string> {
  let slowest = 0;
  for (const [head, repeated] of inputs()) {
    const text = (size: number): string => `${head.padEnd(size, repeated)}\n`;
    for (const [name, read] of Object.entries(READERS)) {
      // Noise, or a change of engine at some size, spoils one step. Work that is not linear spoils them all.
      const linear = [SMALL, SMALL * SCALE].some((size) => {
        const ms = duration(read, text(size * SCALE));
        slowest = Math.max(slowest, (ms * MIB) / (size * SCALE));
        return ms < MAX_GROWTH * Math.max(FLOOR_MS, duration(read, text(size)));
      });
      assert(linear, `${name} is slower than linear on ${JSON.stringify([head, repeated])}`);
    }
  }
  return `${INPUTS} inputs at two sizes through ${Object.keys(READERS).length} readers; the slowest took ${figure(slowest, "ms")} for each MiB`;
}
