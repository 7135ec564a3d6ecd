import { realpathSync } from "node:fs";
import { UserError } from "../errors.ts";
import { clip, sliceWhole } from "../output/budget.ts";
import { screenLines } from "../output/clean.ts";
import type { Findings } from "../tasks/host.ts";
import { type Answer, lastLines } from "./await.ts";
import type { Build } from "./cutter.ts";
import { diagnose, fromFindings, judge } from "./diagnostics.ts";
import type { Tracker } from "./tracker.ts";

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
  return tracker.cutter.rules?.preset ? "text" : "raw";
}

export function outputLength(tracker: Tracker, build: Build): number {
  const raw = build.output.text();
  return (defaultFormat(tracker) === "raw" ? raw : screenLines(raw).join("\n")).length;
}

function roots(cwd: string): string[] {
  try {
    return [cwd, realpathSync(cwd)];
  } catch {
    return [cwd];
  }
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

/** A build as the tools return it. */
export async function buildJson(tracker: Tracker, answer: Answer, view: View): Promise<Record<string, unknown>> {
  const { build } = answer;
  // Read before anything is awaited: an expired build's memory is used again.
  const raw = build.output.text();
  const { dropped } = build.output;
  const lines = screenLines(raw);
  const format = view.format ?? defaultFormat(tracker);
  const text = (format === "summary" ? defaultFormat(tracker) : format) === "raw" ? raw : lines.join("\n");
  const paths = roots(tracker.task?.cwd ?? ".");
  const findings = await findingsFor(tracker, build);
  const diagnosis = findings
    ? fromFindings(findings, paths)
    : diagnose(lines, tracker.cutter.rules?.formats ?? [], paths);
  const { ok, diagnostics } = judge(build.ok, diagnosis);
  const unexplained = ok === false && diagnostics[0]?.severity !== "error";
  return {
    version: build.version,
    ok,
    startedAt: iso(build.startedAt),
    completedAt: iso(build.completedAt),
    durationMs: build.completedAt - build.startedAt,
    superseded: build.superseded || undefined,
    skipped: answer.skipped,
    assumedDeleted: answer.deleted?.length ? answer.deleted.slice(0, 10).map((path) => clip(path, 200)) : undefined,
    note: answer.deleted?.length
      ? "If one of those paths is misspelt, this build may be older than your edit."
      : undefined,
    diagnostics: diagnostics.slice(0, MAX_DIAGNOSTICS),
    diagnosticCount: diagnostics.length,
    outputLength: text.length,
    droppedBytes: dropped || undefined,
    ...(format === "summary"
      ? {
          truncated: false,
          lastLines: unexplained
            ? lastLines(
                lines.filter((line) => !/^\s+(?:at |\d+: )/.test(line)),
                10,
                500,
              )
            : undefined,
        }
      : page(text, view)),
  };
}
