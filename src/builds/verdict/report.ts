import { fromFindings, tidy } from "../../diagnostics/diagnostics.ts";
import { Places } from "../../diagnostics/places.ts";
import { UserError } from "../../errors.ts";
import { clip, sliceWhole } from "../../output/budget.ts";
import { screenLines } from "../../output/clean.ts";
import { collect } from "../../output/garbage.ts";
import type { Findings } from "../../tasks/host.ts";
import { type Assessment, linesOf } from "../parse/assess.ts";
import { type Build, SIGN } from "../parse/build.ts";
import { generalSigns } from "../parse/signs.ts";
import type { Tracker } from "../tracker.ts";
import type { Answer } from "./answer.ts";
import { lastLines } from "./failures.ts";

export const FORMATS = ["raw", "text", "summary"] as const;
export const MAX_CHARS = 20_000;
const MAX_DIAGNOSTICS = 20;
// In the editor's quickfix list.
const MAX_LISTED = 1000;

export interface View {
  format?: (typeof FORMATS)[number];
  maxChars?: number;
  offset?: number;
  /** How to get at what `maxChars` leaves out. */
  advice?: string;
}

export const iso = (time: number): string => new Date(time).toISOString();

function defaultFormat(tracker: Tracker): "raw" | "text" {
  const { rules } = tracker.cutter;
  return rules?.marked && !rules.preset && !rules.matcher ? "raw" : "text";
}

export function outputLength(tracker: Tracker, build: Build): number {
  const raw = build.output.text();
  return (defaultFormat(tracker) === "raw" ? raw : screenLines(raw).join("\n")).length;
}

/** A problem matcher keeps only its latest result, which is this build's if it was set before the next one began. */
async function findingsFor(tracker: Tracker, build: Build): Promise<Findings | undefined> {
  const findings = tracker.task && (await tracker.host.editor?.findings(tracker.task.id).catch(() => undefined));
  const next =
    tracker.builds.find(({ version }) => version > build.version)?.startOffset ?? tracker.cutter.open?.offset;
  if (!findings?.items.length || findings.offset < build.endOffset) return undefined;
  return findings.offset <= (next ?? tracker.offset) ? findings : undefined;
}

function page(text: string, { maxChars = MAX_CHARS, offset, advice = "" }: View): Record<string, unknown> {
  if (offset === undefined) return { output: clip(text, maxChars, advice), truncated: text.length > maxChars };
  if (offset > text.length) throw new UserError(`offset ${offset} is past the end of the output, at ${text.length}.`);
  const output = sliceWhole(text, offset, offset + maxChars) || sliceWhole(text, offset, offset + 2);
  const end = offset + output.length;
  return { output, truncated: output.length < text.length, nextOffset: end < text.length ? end : undefined };
}

/** The verdict on the whole task, with the diagnostics of every failure that stands. The editor hears of the latest. */
export async function verdictOf(tracker: Tracker, { build, ok, failing = [] }: Answer): Promise<Assessment> {
  const own = tracker.assess(build);
  const others = failing.filter((other) => other !== build).flatMap((other) => tracker.assess(other).diagnostics);
  const findings = await findingsFor(tracker, build);
  const found = findings && fromFindings(findings, new Places(tracker.cwd));
  const diagnostics = tidy([...(found ?? own).diagnostics, ...others]);
  const verdict = found?.conclusive || own.ok === false ? false : ok === undefined ? own.ok : ok;
  const isCurrent = build === tracker.latest || tracker.cutter.readers.some(({ builds }) => builds.at(-1) === build);
  if (isCurrent && tracker.task) {
    const state = verdict === null ? "untold" : verdict ? "well" : "failing";
    await tracker.host.editor?.report(tracker.task.id, state, diagnostics.slice(0, MAX_LISTED)).catch(() => {});
  }
  return { ok: verdict, diagnostics };
}

/** What to do about a build that tells nothing. */
function nextStep({ rules }: Build, { cutter }: Tracker): string {
  if (cutter.readers.some((reader) => reader.rules.onRequest)) {
    return "This server compiles a file only when it is requested. Pass url, of a page that uses the file.";
  }
  if (rules.marked) return "Nothing in this build tells whether it passed. Give a fail marker, or read the output.";
  if (rules.kind === "tool")
    return "The watcher built nothing, or has no word for a pass. Read lastLines, or run its check once.";
  return "Nothing in the output tells whether it passed. For a server, pass url; else give an end marker and a fail marker.";
}

function notesOn(
  tracker: Tracker,
  { build, deleted, notes = [], failing = [] }: Answer,
  ok: boolean | null,
): string | undefined {
  const earlier = failing.filter((other) => other !== build && other.version > 0 && other.version < build.version);
  const versions = earlier.map(({ version }) => version).join(", ");
  return (
    [
      deleted?.length && "If one of those paths is misspelt, this build may be older than your edit.",
      versions && `The failure of build ${versions} still stands: that part has not been built since.`,
      ...notes,
      ok === null && notes.length === 0 && nextStep(build, tracker),
    ]
      .filter(Boolean)
      .join(" ") || undefined
  );
}

const isFrame = (line: string): boolean => /^\s+(?:at |\d+: )/.test(line);

/** A build as the tools return it. */
export async function buildJson(tracker: Tracker, answer: Answer, view: View): Promise<Record<string, unknown>> {
  const { build, failing = [] } = answer;
  const { dropped } = build.output;
  // The lines of a long build take several times its size, which would come on top of the flood's dead buffers.
  if (dropped > 0) collect();
  // Read before anything is awaited: an expired build's memory is used again.
  const raw = build.output.text();
  const format = view.format ?? defaultFormat(tracker);
  const text = (format === "summary" ? defaultFormat(tracker) : format) === "raw" ? raw : screenLines(raw).join("\n");
  const culprit = failing[0] ?? build;
  const culpritsText = culprit === build ? raw : culprit.output.text();
  const ending = (): string[] => (culpritsText === "" ? tracker.recentLines : linesOf(culprit, culpritsText));
  const { ok, diagnostics } = await verdictOf(tracker, answer);
  const unexplained =
    ok === false && diagnostics[0]?.severity !== "error" && (format === "summary" || culprit !== build);
  return {
    version: build.version,
    ok,
    startedAt: iso(build.startedAt),
    completedAt: iso(build.completedAt),
    durationMs: build.completedAt - build.startedAt,
    superseded: build.superseded || undefined,
    skipped: answer.skipped,
    assumedDeleted: answer.deleted?.length ? answer.deleted.slice(0, 10).map((path) => clip(path, 200)) : undefined,
    note: notesOn(tracker, answer, ok),
    diagnostics: diagnostics.slice(0, MAX_DIAGNOSTICS),
    diagnosticCount: diagnostics.length,
    outputLength: text.length,
    droppedBytes: dropped || undefined,
    ...(format === "summary" ? { truncated: false } : page(text, view)),
    lastLines: unexplained || ok === null ? evidence(ending(), ok) : undefined,
    exitCode: build.exitCode,
  };
}

/** The end of the output; of a failure, from the line that first showed it. */
function evidence(lines: string[], ok: boolean | null): string {
  const shown = lines.filter((line) => line !== "" && !isFrame(line));
  const first = ok === false ? shown.findIndex((line) => generalSigns(line, false) === SIGN.alarm) : -1;
  return lastLines(
    first >= 0 && first < shown.length - 10 ? [...shown.slice(first, first + 5), "…", ...shown.slice(-4)] : shown,
    10,
    500,
  );
}
