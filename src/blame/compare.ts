// Compares each of a watcher's builds with the one before, to find which errors came with it.

import { contentAt } from "./edit-log.ts";
import type { Fault } from "./error-id.ts";
import { keysOf, PLACELESS } from "./error-id.ts";
import { type Arrival, type Entry, type Errors, keepLatest, type Lane, type Ledger, MAX_LANES } from "./model.ts";
import { renamesBy } from "./timeline.ts";

const MAX_SEEN = 200;
const MAX_GONE = 5000;
const SECOND_BUILD_MS = 3000;

export interface Result extends Pick<Arrival, "readUntil" | "endedAt"> {
  startedAt: number;
  faults: Fault[];
  /** Some of its output was lost, and with that some errors. */
  isPartial?: boolean;
  /** It has tried only some of the code, as a server does. An error that it lacks may stand, and is no news if it does. */
  isSample?: boolean;
}

const PLACELESS_KEY = keysOf([PLACELESS])[0] ?? "";

/** The entries of a verdict under the names that their files have at `until`. */
function renamed({ edits }: Ledger, { entries, startedAt }: Errors, until: number): Map<string, Entry> {
  const moves = renamesBy(edits.filter(({ time }) => time > startedAt && time <= until));
  if (moves.size === 0) return entries;
  return new Map(
    [...entries].map(([key, entry]) => {
      const file = moves.get(entry.file);
      return file ? [key.slice(0, -entry.file.length) + file, { ...entry, file }] : [key, entry];
    }),
  );
}

/** Errors that have vanished stay as hidden while a newer one stands: a syntax error hides every type error. */
function carryVanished(
  lane: Lane,
  was: Map<string, Entry>,
  now: Map<string, Entry>,
  result: Result,
  until: number,
): void {
  let newestAt = result.isPartial || result.isSample ? Number.POSITIVE_INFINITY : 0;
  for (const { arrival } of now.values()) newestAt = Math.max(newestAt, arrival.readUntil);
  for (const [key, entry] of was) {
    if (now.has(key)) continue;
    const { file, arrival, earlier, hiddenAt = result.readUntil } = entry;
    if (newestAt >= hiddenAt) now.set(key, { ...(result.isSample ? entry : { file, arrival, earlier }), hiddenAt });
    if (entry.hiddenAt !== undefined) continue;
    keepLatest(lane.gone, key, { arrival: earlier?.arrival ?? arrival, until }, MAX_GONE);
  }
}

/** When the newest of the errors came that have just vanished. */
function newestVanished(was: Map<string, Entry>, keys: Set<string>): number {
  let newestAt = 0;
  for (const [key, { arrival, hiddenAt }] of was) {
    if (hiddenAt === undefined && !keys.has(key)) newestAt = Math.max(newestAt, arrival.readUntil);
  }
  return newestAt;
}

/** The start of the verdict before. Where one save has built twice, the first build may not have read it yet. */
function windowStart({ edits }: Ledger, seen: Lane["seen"], { startedAt, endedAt }: Result): number | undefined {
  const [last, earlier] = [seen.at(-1)?.startedAt, seen.at(-2)?.startedAt];
  if (last === undefined || earlier === undefined || startedAt - last > SECOND_BUILD_MS) return last;
  return edits.some(({ time }) => time > last && time <= endedAt) ? last : earlier;
}

/** Gives a lane a first verdict without errors, so that those of its next one are new. */
export function seedLane(ledger: Ledger, id: string, startedAt: number): void {
  record(ledger, id, { startedAt, readUntil: startedAt, endedAt: startedAt, faults: [] });
}

/** Adds a verdict to a lane. One that is no later than the lane's latest is a better reading of that, and replaces it. */
export function record(ledger: Ledger, id: string, result: Result): void {
  const { startedAt, faults, isPartial, isSample, ...times } = result;
  const known = ledger.lanes.get(id);
  const replaced = known && startedAt <= known.now.startedAt ? known.now : undefined;
  const before = [known?.now, known?.before].find((verdict) => verdict && verdict.startedAt < startedAt);
  const was = before ? renamed(ledger, before, result.readUntil) : new Map<string, Entry>();
  // A failure with no place may have been any of these errors.
  const hadNoPlace = was.has(PLACELESS_KEY) && was.get(PLACELESS_KEY)?.hiddenAt === undefined;
  const content = contentAt(ledger, result.readUntil);
  const seen = (known?.seen ?? []).filter((one) => one.startedAt < startedAt);
  const arrival: Arrival = { ...times, after: hadNoPlace || isPartial ? undefined : windowStart(ledger, seen, result) };
  const sameContent = seen.filter((one) => one.content === content);
  const lane: Lane = {
    now: { startedAt, entries: new Map() },
    before,
    seen: [...seen, { content, startedAt }].slice(-MAX_SEEN),
    gone: known?.gone ?? new Map(),
  };
  const keys = keysOf(faults);
  const liftedAt = newestVanished(was, new Set(keys));
  const entryFor = (key: string, file: string): Entry => {
    const stood = [replaced?.entries.get(key), was.get(key)].find((entry) => entry && entry.hiddenAt === undefined);
    if (stood) return stood;
    const hidden = was.get(key);
    if (hidden && isSample) return { ...hidden, hiddenAt: undefined };
    const isUncovered = hidden?.hiddenAt !== undefined && (isPartial || liftedAt >= hidden.hiddenAt);
    if (isUncovered) return { file, arrival: hidden.arrival, earlier: hidden.earlier };
    const gone = lane.gone.get(key);
    const isBack =
      gone && sameContent.some((one) => one.startedAt > (gone.arrival.after ?? 0) && one.startedAt < gone.until);
    return { file, arrival, earlier: isBack ? gone : undefined };
  };
  for (const [index, key] of keys.entries()) lane.now.entries.set(key, entryFor(key, faults[index]?.file ?? ""));
  const lastEdit = ledger.edits.findLast(({ time }) => time > (before?.startedAt ?? 0) && time <= result.readUntil);
  carryVanished(lane, was, lane.now.entries, result, lastEdit?.time ?? startedAt);
  keepLatest(ledger.lanes, id, lane, MAX_LANES);
}
