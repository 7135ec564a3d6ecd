// Enters a check's standing errors in the ledger, beside the runs that show when each came.

import { faultOf, keysOf } from "../blame/error-id.ts";
import { enterStanding, type Sighting } from "../blame/first-seen.ts";
import type { Entry, Lane } from "../blame/model.ts";
import type { Reported } from "../blame/reported.ts";
import type { CheckSet } from "./check-set.ts";
import type { Check } from "./config.ts";
import { commandOf } from "./history.ts";
import { withTestsRecognised } from "./history-v1.ts";
import { hasResult, keysIn, type RunRecord, sightingOf } from "./record.ts";
import type { Failing, Standing } from "./standing.ts";

/** One request asks several times, and a linter may have thousands of errors. */
const entered = new WeakMap<RunRecord, { state: string; errors: Reported[] }>();

/** A failing test that is gone, while one of a new name fails in its file with the same words, has only been renamed. */
function withTestsRenamed(run: RunRecord, failing: Failing[]): RunRecord {
  const [known, standing] = [keysIn(run), new Set(failing.map(({ key }) => key))];
  const keys = [...known];
  const fresh = failing.filter(({ key, fault }) => fault.says !== undefined && !known.has(key));
  if (fresh.length === 0) return run;
  const faults = run.faults.map((fault, index) => {
    if (standing.has(keys[index] ?? "")) return fault;
    const heir = fresh.find((one) => one.fault.file === fault.file && one.fault.says === fault.says);
    const names = heir?.run.output?.traces?.tests?.get(fault.file)?.keys() ?? [];
    if (!heir || [...names].some((test) => faultOf(fault.file, { test, message: "" }).what === fault.what))
      return fault;
    fresh.splice(fresh.indexOf(heir), 1);
    return heir.fault;
  });
  return { ...run, faults };
}

/** All runs that may show when some errors came, but for those that are to be judged. */
function baselinesOf(
  { store }: CheckSet,
  check: Check,
  isOwn: (run: RunRecord) => boolean,
  failing: Failing[],
): Sighting[] {
  const sightings = (runs: RunRecord[]): Sighting[] =>
    runs
      .filter((run) => run.kind !== "retry" && hasResult(run) && !isOwn(run))
      .map((run) => sightingOf(withTestsRenamed(withTestsRecognised(run, failing), failing)));
  const { runs } = store.historyOf(check);
  const own = sightings(runs);
  const elsewhere = store.elsewhere(check).flatMap((history) => sightings(history.runs));
  // A run whose files changed under it is of no one content. It shows only which errors were there by its end.
  const disturbed = own.length > 0 ? [] : runs.filter(({ end, faults }) => end === "void" && faults.length > 0);
  return [
    ...own,
    ...elsewhere.map((one) => ({ ...one, dependencies: undefined, isElsewhere: true })),
    ...disturbed.map((run) => ({ ...sightingOf(run), content: "", at: run.endedAt, hasGap: true })),
  ];
}

/** `failing` are those of the standing's errors that are to be told. */
export function enterErrors(checks: CheckSet, check: Check, standing: Standing, failing: Failing[]): Reported[] {
  const { ledger } = checks.place;
  const latest = standing.runs.at(-1);
  if (!latest || failing.length === 0) return [];
  const lane = `check ${check.name} ${commandOf(check)}`;
  const state = (): string => [failing.length, ledger.edits.at(-1)?.time, ledger.lanes.get(lane)?.now.startedAt].join();
  const known = entered.get(latest);
  if (known?.state === state()) return known.errors;
  const faults = failing.map(({ fault }) => fault);
  const covers = standing.whole ? undefined : standing.runs.flatMap((run) => run.covers ?? []);
  const now = { ...sightingOf(latest), covers, faults };
  enterStanding(
    ledger,
    lane,
    check.paths ?? [],
    now,
    baselinesOf(checks, check, (run) => standing.runs.includes(run), failing),
  );
  const keys = keysOf(faults);
  const errors = failing.map(({ run: _, ...error }, index) => ({ ...error, lane, key: keys[index] ?? "" }));
  entered.set(latest, { state: state(), errors });
  return errors;
}

/** When an error came, as it looked at the end of the run that had it. The ledger is left as it is. */
export function entryAtItsTime(checks: CheckSet, check: Check, error: Failing): Entry | undefined {
  const { run, key } = error;
  const { ledger } = checks.place;
  const then = { ...ledger, edits: ledger.edits.filter(({ time }) => time <= run.at), lanes: new Map<string, Lane>() };
  const baselines = baselinesOf(checks, check, ({ at }) => at >= run.at, [error]);
  enterStanding(then, "", check.paths ?? [], sightingOf(run), baselines);
  return then.lanes.get("")?.now.entries.get(key);
}
