// Enters a check's result in the ledger, after what it is to be compared with.

import { record, seedLane } from "../../blame/compare.ts";
import type { Ledger } from "../../blame/model.ts";
import { enter, type Reported } from "../../blame/reported.ts";
import type { Check } from "../../checks/config.ts";
import type { Execution } from "../../checks/execute.ts";
import { commandOf, type History } from "../../checks/history.ts";
import { mix } from "../../digest.ts";
import { shiftOf } from "../../edits/content.ts";
import { matcherOf } from "../../edits/pathspec.ts";

export const laneOf = (check: Check): string => `check ${commandOf(check)}`;

/** The content that a result is on, and the time of the look that found it. */
export interface Basis {
  content: string;
  at: number;
}

/** A check does not see every content, so this goes back through the edits to the last one whose result is known. */
function findBaseline(ledger: Ledger, check: Check, history: History, basis: Basis): { hasUnseenEdits: boolean } {
  const lane = laneOf(check);
  const { latest, passes } = history;
  if (latest && latest.at > (ledger.lanes.get(lane)?.now.startedAt ?? 0)) {
    const faults = latest.errors.map(([file, what]) => ({ file, what }));
    record(ledger, lane, {
      startedAt: latest.at,
      readUntil: latest.at,
      endedAt: latest.at,
      faults,
      paths: check.paths ?? [],
    });
  }
  const since = ledger.lanes.get(lane)?.now.startedAt ?? 0;
  const matches = matcherOf(check.paths);
  const edits = ledger.edits.filter(
    ({ time, path, isOutput }) => time > since && time <= basis.at && !isOutput && matches(path),
  );
  let { content } = basis;
  for (const [index, edit] of [...edits.entries()].reverse()) {
    content = mix(content, shiftOf(edit));
    const from = edits[index - 1]?.time ?? since + 1;
    if (from >= edit.time || !passes.some(([passed]) => passed === content)) continue;
    seedLane(ledger, lane, from);
    return { hasUnseenEdits: false };
  }
  return { hasUnseenEdits: latest !== undefined && latest.content !== content };
}

/** `history` is as it was before this result. */
export function enterResult(
  ledger: Ledger,
  check: Check,
  history: History,
  basis: Basis,
  result: Pick<Execution, "ok" | "diagnostics" | "isPartial">,
): Reported[] {
  const { ok, diagnostics, isPartial } = result;
  const { at } = basis;
  const baseline = ok ? {} : findBaseline(ledger, check, history, basis);
  const times = { startedAt: at, readUntil: at, endedAt: at };
  return enter(
    ledger,
    laneOf(check),
    { ...times, ...baseline, isPartial, paths: check.paths ?? [] },
    ok ? undefined : diagnostics,
  );
}
