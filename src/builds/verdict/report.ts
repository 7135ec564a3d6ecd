import { failureExcerpt } from "../../diagnostics/excerpt.ts";
import { UserError } from "../../errors.ts";
import { clip, sliceWhole } from "../../output/budget.ts";
import { screenLines } from "../../output/clean.ts";
import { collect } from "../../output/garbage.ts";
import { linesOf } from "../parse/assess.ts";
import type { Build } from "../parse/build.ts";
import type { Tracker } from "../tracker.ts";
import { diagnosticsOf, tellEditor } from "./answer.ts";
import type { Numbered } from "./await.ts";
import { lastLines } from "./failures.ts";

export const FORMATS = ["raw", "text", "summary"] as const;
export const MAX_CHARS = 20_000;
const MAX_DIAGNOSTICS = 20;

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

function page(text: string, { maxChars = MAX_CHARS, offset, advice = "" }: View): Record<string, unknown> {
  if (offset === undefined) return { output: clip(text, maxChars, advice), truncated: text.length > maxChars };
  if (offset > text.length) throw new UserError(`offset ${offset} is past the end of the output, at ${text.length}.`);
  const output = sliceWhole(text, offset, offset + maxChars) || sliceWhole(text, offset, offset + 2);
  const end = offset + output.length;
  return { output, truncated: output.length < text.length, nextOffset: end < text.length ? end : undefined };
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

function notesOn(tracker: Tracker, { ok, build, deleted, notes, failing }: Numbered): string | undefined {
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

/** A build as the tools return it. */
function buildJson(tracker: Tracker, answer: Numbered, view: View): Record<string, unknown> {
  const { ok, build, failing } = answer;
  const { dropped } = build.output;
  // The lines of a long build take several times its size, which would come on top of the flood's dead buffers.
  if (dropped > 0) collect();
  const raw = build.output.text();
  const format = view.format ?? defaultFormat(tracker);
  const text = (format === "summary" ? defaultFormat(tracker) : format) === "raw" ? raw : screenLines(raw).join("\n");
  const culprit = failing[0] ?? build;
  const culpritsText = culprit === build ? raw : culprit.output.text();
  const ending = (): string[] => (culpritsText === "" ? tracker.recentLines : linesOf(culprit, culpritsText));
  const diagnostics = diagnosticsOf(tracker, answer);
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
    note: notesOn(tracker, answer),
    diagnostics: diagnostics.slice(0, MAX_DIAGNOSTICS),
    diagnosticCount: diagnostics.length,
    outputLength: text.length,
    droppedBytes: dropped || undefined,
    ...(format === "summary" ? { truncated: false } : page(text, view)),
    lastLines: unexplained ? failureExcerpt(ending()) : ok === null ? lastLines(ending(), 10, 500) : undefined,
    exitCode: build.exitCode,
  };
}

/** The reply for a build. The editor hears of the verdict too. */
export async function reportBuild(tracker: Tracker, answer: Numbered, view: View): Promise<Record<string, unknown>> {
  // Read before anything is awaited: an expired build's memory is used again.
  const json = buildJson(tracker, answer, view);
  await tellEditor(tracker, answer);
  return json;
}
