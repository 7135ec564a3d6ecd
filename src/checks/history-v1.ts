// Reads version 1 of the stored results. Those say nothing of the setting, so they tell which errors are old and give no pass.

import * as v from "valibot";
import { digestOf } from "../blame/error-id.ts";
import type { RunError, RunRecord } from "./record.ts";

const texts = v.array(v.string());
const pairs = v.array(v.tuple([v.string(), v.string()]));

const HistoryV1 = v.pipe(
  v.object({
    command: v.string(),
    passes: v.array(v.tuple([v.string(), v.number()])),
    latest: v.optional(v.object({ content: v.string(), at: v.number(), errors: pairs })),
    durations: v.array(v.number()),
    wrote: texts,
    touches: texts,
  }),
  v.transform(({ passes, latest, durations, ...rest }) => {
    const results = passes.map(([content, at]) => ({ content, at, errors: [] as [string, string][] }));
    const runs = [...results, ...(latest?.errors.length ? [latest] : [])].map(
      ({ content, at, errors }): RunRecord => ({
        kind: "whole",
        fingerprint: { content },
        at,
        endedAt: at,
        ms: Math.max(0, ...durations),
        end: errors.length > 0 ? "failed" : "passed",
        faults: errors.map(([file, what]) => ({ file, what })),
      }),
    );
    return { ...rest, runs: runs.sort((a, b) => a.at - b.at), testMs: [] };
  }),
);

export const ResultsV1 = v.object({ histories: v.array(HistoryV1), outputs: pairs, named: texts });

/** Version 1 knew a failing test by its place and its message. Where those are as they were, it is the same failure. */
export function withTestsRecognised(run: RunRecord, errors: RunError[]): RunRecord {
  if (run.check !== undefined || run.faults.length === 0) return run;
  const today = new Map(
    errors.flatMap(({ fault, diagnostic: shown }) =>
      shown?.test === undefined ? [] : [[`${digestOf(shown.test, shown.message)} ${shown.file}`, fault] as const],
    ),
  );
  return { ...run, faults: run.faults.map((fault) => today.get(`${fault.what} ${fault.file}`) ?? fault) };
}
