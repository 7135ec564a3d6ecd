// Reads the journals that the hooks write: one file for each start of the runner, and one JSON entry on each line.

import * as v from "valibot";
import { filesIn, linesOf, mergedReport, ReportGap } from "../report-files.ts";
import type { RunSetting, TestReport } from "../runner.ts";
import { Results } from "./results.ts";

const THROWN = {
  file: v.optional(v.string()),
  error: v.optional(v.string()),
  isOutput: v.optional(v.boolean()),
  line: v.optional(v.number()),
};

const Entry = v.variant("kind", [
  v.object({
    kind: v.literal("test"),
    name: v.string(),
    status: v.picklist(["passed", "failed", "skipped"]),
    ms: v.optional(v.number()),
    ...THROWN,
  }),
  v.object({ kind: v.literal("file"), file: v.string(), ms: v.number() }),
  v.object({ kind: v.literal("fault"), ...THROWN }),
  v.object({ kind: v.literal("gap"), why: v.string() }),
  v.object({ kind: v.literal("start"), cwd: v.string() }),
  v.object({ kind: v.literal("end") }),
]);

/** `updateCommand` with a test file after it writes that file's snapshots. */
export function readJournals(setting: RunSetting, updateCommand?: string[]): TestReport | undefined {
  return mergedReport(filesIn(setting.scratch, ".jsonl"), (path, report) => {
    const results = new Results(setting, report, updateCommand);
    let hasEnded = false;
    for (const line of linesOf(path)) {
      const entry = v.parse(Entry, JSON.parse(line));
      if (entry.kind === "test") results.addTest(entry, entry);
      else if (entry.kind === "file") results.addTime(entry.file, entry.ms);
      else if (entry.kind === "fault") results.addLoadFailure(entry);
      else if (entry.kind === "gap") report.gap ??= entry.why;
      else if (entry.kind === "start") results.cwd = entry.cwd;
      else hasEnded = true;
    }
    if (!hasEnded) throw new ReportGap("The runner ended before it had reported all of its tests.");
  });
}
