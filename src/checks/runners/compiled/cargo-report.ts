// Reads the events of one start of `cargo test`, which has a folder for each test binary.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { ownFrame } from "../../../diagnostics/frames.ts";
import { Places } from "../../../diagnostics/places.ts";
import type { Report } from "../../../diagnostics/report.ts";
import { filesIn, linesOf, ReportGap } from "../report-files.ts";
import type { Failure, TestReport, TestResult } from "../runner.ts";
import { endedMessage, failureOf, WHOLE_FILE } from "../wording.ts";
import { addBuildErrors } from "./build-errors.ts";
import { Crate, type Identity } from "./cargo-sources.ts";

interface Event {
  type: string;
  event?: string;
  name?: string;
  exec_time?: number;
  stdout?: string;
  message?: string;
}

interface Binary {
  crate: Crate;
  /** They count from the workspace, as the compiler does. */
  places: Places;
  /** The last lines that were no events. With --nocapture they have the panics. */
  printed: string[];
}

const STATUS: Record<string, TestResult["status"]> = { ok: "passed", failed: "failed", ignored: "skipped" };
const PANIC = /^thread '(.*)'(?: \(\d+\))? panicked at (.+):(\d+):(\d+):$/;
const AFTER_PANIC = /^(?:stack backtrace:|note: (?:run with|Some details)|thread '|$)/;
const LAST_LINES = 6;
/** What a shell makes of a process that SIGKILL has ended. */
const KILLED_CODE = "137";

const textOf = (path: string): string | undefined => (existsSync(path) ? readFileSync(path, "utf8").trim() : undefined);

function causeOf({ name, stdout, message }: Event, { places, printed }: Binary): Report {
  const lines = stdout === undefined ? printed : stripVTControlCharacters(stdout).split("\n");
  // A test may have caught an earlier panic.
  const at = lines.findLastIndex((line) => PANIC.test(line) && (stdout !== undefined || line.includes(`'${name}'`)));
  const own = stdout === undefined ? [] : lines.filter(Boolean);
  const [, , path = "", line, column] = PANIC.exec(lines[at] ?? "") ?? [];
  const rest =
    at < 0
      ? own.slice(
          Math.max(
            0,
            own.findIndex((one) => /^error/i.test(one)),
          ),
        )
      : lines.slice(at + 1);
  const end = rest.findIndex((one) => AFTER_PANIC.test(one));
  const [first, ...notes] = [...(message?.split("\n") ?? []), ...rest.slice(0, end < 0 ? undefined : end)];
  const file = path && places.own(path);
  const isOwn = file && places.isInProject(file);
  const place = isOwn ? { file, line: Number(line), column: Number(column) } : ownFrame(rest, places);
  return { place: place && places.isInProject(place.file) ? place : undefined, message: first, notes };
}

function failureIn(event: Event, test: Identity, binary: Binary): Failure {
  const { crate, places } = binary;
  const { place, ...told } = failureOf(causeOf(event, binary), places);
  const definition = { file: test.file, line: crate.lineOf(test) };
  return { ...told, place: place ? { ...place, file: crate.fromHome(place.file) } : definition };
}

function endOf(running: string[], code: string | undefined, { crate, places, printed }: Binary): Failure {
  const test = running[0] === undefined ? undefined : crate.identityOf(running[0]);
  const message = endedMessage("the tests", code === KILLED_CODE ? ["Killed"] : []);
  const notes = [...running.map((name) => `Running: ${name}`), ...printed.filter(Boolean).slice(-LAST_LINES)];
  return failureOf({ place: test && { file: test.file, line: crate.lineOf(test) }, message, notes }, places);
}

function addBinary(folder: string, binary: Binary, report: TestReport): void {
  const { crate, printed } = binary;
  const ended: [Identity, Event][] = [];
  const running = new Set<string>();
  let suite: string | undefined;
  for (const line of linesOf(join(folder, "events"))) {
    const event: Event = line.startsWith(">") ? { type: "line" } : JSON.parse(line);
    const { type, event: state = "", name = "" } = event;
    if (type === "line") printed.push(stripVTControlCharacters(line.slice(1)));
    else if (type === "suite") suite = state;
    else if (state === "started") running.add(name);
    else if (STATUS[state] && running.delete(name)) ended.push([crate.identityOf(name), event]);
  }
  // Doctests of one item are numbered by their order, and end in any.
  ended.sort(([a], [b]) => (a.line ?? 0) - (b.line ?? 0));
  for (const [test, event] of ended) {
    const status = STATUS[event.event ?? ""] ?? "failed";
    const failure = status === "failed" ? failureIn(event, test, binary) : undefined;
    report.tests.push({ file: test.file, name: test.name, status, ms: (event.exec_time ?? 0) * 1000, failure });
  }
  const code = textOf(join(folder, "code"));
  if (existsSync(join(folder, "opaque")) && code !== KILLED_CODE) {
    const notes = printed.filter(Boolean).slice(-LAST_LINES);
    const failure =
      code === "0" ? undefined : failureOf({ message: `It exited with code ${code}`, notes }, binary.places);
    report.tests.push({ file: crate.root, name: WHOLE_FILE, status: failure ? "failed" : "passed", failure });
    return;
  }
  const isWhole = suite !== undefined && suite !== "started" && running.size === 0;
  if (isWhole && (code === "0" || ended.some(([, { event }]) => event === "failed"))) return;
  // Several tests run at a time, so it is the binary that has failed.
  report.loadFailures.push({ file: crate.root, ...endOf([...running], code, binary) });
  if (!isWhole) report.gap ??= `The tests of ${crate.root} ended before all of them had run.`;
}

/** `folder` is the one that the shim has made for the start. `lines` are the whole run's output. */
export function addCargoStart(folder: string, home: string, lines: string[], report: TestReport): void {
  const workspace = textOf(join(folder, "root")) ?? home;
  const places = new Places(workspace);
  const failures = (): number => report.loadFailures.length + report.tests.filter(({ failure }) => failure).length;
  const before = failures();
  const runs = filesIn(folder, ".run");
  for (const run of runs) {
    const crate = new Crate(home, workspace, textOf(join(run, "source")) ?? ".");
    addBinary(run, { crate, places, printed: [] }, report);
  }
  const code = textOf(join(folder, "code"));
  if (code === "0" || (code === "101" && failures() > before)) return;
  // Cargo builds every target before it runs any.
  if (runs.length === 0 && addBuildErrors(lines, workspace, home, report)) return;
  throw new ReportGap("cargo ended before it had run every test.");
}
