// Finds when each of a check's errors came: after the latest run that surely lacked it, and by the earliest since that had it.

import { type Fault, keysOf } from "./error-id.ts";
import { type Arrival, type Edit, type Entry, keepLatest, type Ledger, MAX_LANES } from "./model.ts";
import { editsIn, renamesBy, type Stretch, stretchesOf } from "./timeline.ts";

const MANIFEST = /(?:^|\/)(?:package(?:-lock)?\.json|pyproject\.toml|requirements[^/]*\.txt|[^/]*[.-]lock(?:\.yaml)?)$/;

/** What one run of a check has found. */
export interface Sighting {
  at: number;
  content: string;
  /** Absent where they cannot be compared with today's, as in another worktree. */
  dependencies?: string;
  faults: Fault[];
  /** The files and folders that it has looked at, if not all. */
  covers?: string[];
  /** It stopped early or lost output, so it may lack any error. */
  hasGap?: boolean;
  /** A runner has reported each test. */
  hasReport?: boolean;
  isElsewhere?: boolean;
}

/** A run, at a time for which it speaks. Its errors are under the names that their files have now. */
interface Point extends Stretch {
  run: Sighting;
  faults: Map<string, Fault>;
  /** No known edits lead from its content to the present one. */
  isAstray: boolean;
}

export function isCovered(covers: string[] | undefined, file: string): boolean {
  return !covers || covers.some((path) => file !== "" && (path === "." || `${file}/`.startsWith(`${path}/`)));
}

/** A check may have several tools, and only a runner's report shows that a part has run the one that finds this error. */
function hasLookedFor({ covers, hasReport }: Sighting, { file, kind }: Fault): boolean {
  return !covers || (hasReport === true && kind !== undefined && isCovered(covers, file));
}

function byKey(faults: Fault[]): Map<string, Fault> {
  const keys = keysOf(faults);
  return new Map(faults.map((fault, index) => [keys[index] ?? "", fault]));
}

/** The latest first. */
function pointsOf(edits: Edit[], stretches: Stretch[], runs: Sighting[]): Point[] {
  const renames = edits.filter(({ renamedFrom }) => renamedFrom);
  const pointAt = (stretch: Stretch, run: Sighting, isAstray: boolean): Point => {
    const moves = renamesBy(renames.filter(({ time }) => time >= stretch.until));
    const faults = run.faults.map((fault) => ({ ...fault, file: moves.get(fault.file) ?? fault.file }));
    return { ...stretch, run, faults: byKey(faults), isAstray };
  };
  const points = runs.flatMap((run) => {
    const own = stretches.filter(({ content }) => content === run.content);
    if (own.length > 0 || run.isElsewhere) return own.map((stretch) => pointAt(stretch, run, false));
    return pointAt({ content: run.content, from: run.at, until: run.at + 1 }, run, true);
  });
  const isOwn = ({ run }: Point): number => Number(!run.isElsewhere);
  return points.sort((a, b) => Math.sign(b.until - a.until) || isOwn(b) - isOwn(a) || b.run.at - a.run.at);
}

/** A run that lacks an error may only have had it hidden by others, as a syntax error hides every type error. */
type Hiding = "unlikely" | "possible" | "likely";

/** `later` has the error. What `earlier` had and `later` no longer has is what may have hidden it. */
function hidingIn(earlier: Point, later: Point, isReported: boolean): Hiding {
  if (earlier.run.hasGap) return "likely";
  const gone = [...earlier.faults].filter(
    ([key, { file }]) => !later.faults.has(key) && isCovered(later.run.covers, file),
  );
  if (isReported && earlier.run.hasReport) return gone.some(([, { kind }]) => kind === "load") ? "likely" : "unlikely";
  // Whatever failed there may have kept the tests from running.
  if (isReported && earlier.faults.size > 0) return "likely";
  return gone.length === 0 ? "unlikely" : gone.length < earlier.faults.size ? "possible" : "likely";
}

/** Goes back in time for any number of errors, most of which share their answer. */
class Search {
  readonly #points: Point[];
  readonly #edits: Edit[];
  readonly #paths: string[];
  readonly #known = new Map<string, Hiding>();
  readonly #arrivals = new Map<string, Arrival>();

  /** The first point is what stands now. */
  constructor(points: Point[], edits: Edit[], paths: string[]) {
    this.#points = points;
    this.#edits = edits;
    this.#paths = paths;
  }

  entryOf(key: string, fault: Fault): Entry {
    const arrival = this.#arrivalFrom(0, key, fault);
    const { after = 0 } = arrival;
    const present = this.#points[0]?.content;
    const again = this.#points.findIndex(
      ({ content, until, faults }) => content === present && until <= after && faults.has(key),
    );
    const until = this.#points[again]?.until;
    const earlier = until === undefined ? undefined : { arrival: this.#arrivalFrom(again, key, fault), until };
    return { file: fault.file, arrival, earlier };
  }

  #arrivalFrom(start: number, key: string, fault: Fault): Arrival {
    let first = start;
    let lacking: Partial<Record<Hiding, number>> = {};
    for (let index = start + 1; index < this.#points.length && lacking.unlikely === undefined; index++) {
      const point = this.#point(index);
      if (point.faults.has(key)) [first, lacking] = [index, {}];
      else if (hasLookedFor(point.run, fault)) lacking[this.#hiding(index, first, fault)] ??= index;
    }
    const sure = lacking.possible ?? lacking.unlikely;
    const id = [first, sure, sure ?? lacking.likely].join();
    const arrival = this.#arrivals.get(id) ?? this.#between(sure ?? lacking.likely, first, sure === undefined);
    this.#arrivals.set(id, arrival);
    return arrival;
  }

  #between(lacking: number | undefined, first: number, mayHaveBeenHidden: boolean): Arrival {
    const [paths, has] = [this.#paths, this.#point(first)];
    if (lacking === undefined) return { readUntil: has.from, endedAt: has.from, paths };
    const lacks = this.#point(lacking);
    // Where the same content has both lacked it and had it, no edit lies between the two.
    const isSame = lacks.until === has.until;
    const after = isSame ? Math.max(lacks.from, lacks.run.at) : lacks.until - 1;
    const at = isSame ? Math.max(after, has.run.at) : has.from;
    const [then, now] = [lacks.run.dependencies, has.run.dependencies];
    const hasEditedManifest = this.#edits.some(({ path, time }) => time > after && time <= at && MANIFEST.test(path));
    const isReinstalled = then !== undefined && now !== undefined && then !== now && !hasEditedManifest;
    const hasUnseenEdits = lacks.isAstray || isReinstalled;
    return { after, readUntil: at, endedAt: at, paths, hasUnseenEdits, mayHaveBeenHidden };
  }

  #hiding(earlier: number, later: number, { kind }: Fault): Hiding {
    const id = [earlier, later, kind !== undefined].join();
    const hiding = this.#known.get(id) ?? hidingIn(this.#point(earlier), this.#point(later), kind !== undefined);
    this.#known.set(id, hiding);
    return hiding;
  }

  #point(index: number): Point {
    return this.#points[index] as Point;
  }
}

/** Enters the errors that stand for a check in its lane. `runs` are its other runs, also those of other worktrees. */
export function enterStanding(ledger: Ledger, lane: string, paths: string[], now: Sighting, runs: Sighting[]): void {
  const edits = editsIn(ledger.edits, paths);
  const stretches = stretchesOf(edits, now.content);
  // A part that lacks an error of the whole run on the same content says nothing of when that came.
  const others = runs.filter(({ content, covers }) => content !== now.content || !covers);
  const [present, ...returns] = pointsOf(edits, stretches, [now]);
  const past = [...returns, ...pointsOf(edits, stretches, others)].sort((a, b) => Math.sign(b.until - a.until) || 0);
  if (!present) return;
  const search = new Search([present, ...past], edits, paths);
  const known = ledger.lanes.get(lane)?.now.entries ?? new Map<string, Entry>();
  const entries = new Map([...known].filter(([, { file }]) => !isCovered(now.covers, file)));
  for (const [key, fault] of present.faults) {
    const [stood, found] = [known.get(key), search.entryOf(key, fault)];
    // An error that has stood all along keeps the note of who has heard of it.
    const hasStood = stood && (found.arrival.after ?? -1) < stood.arrival.readUntil;
    entries.set(key, hasStood ? stood : found);
  }
  keepLatest(ledger.lanes, lane, { now: { startedAt: now.at, entries }, seen: [], gone: new Map() }, MAX_LANES);
}
