// The judge's first step: what the output alone says about an edit. It is a pure function of the builds.

import { CTIME_LAG_MS } from "../../edits/files.ts";
import type { Start } from "../parse/build.ts";
import type { Rules } from "../parse/rules.ts";
import { CHASE_MS, DOUBT_MS, MAX_DOUBT_MS, NEVER, QUIET_MS, quietNeeded, REACT_MS, SETTLE_MS } from "./timing.ts";

/** What the judge knows of a build. */
export interface Facts {
  ok: boolean | null;
  version: number;
  start: Start;
  startedAt: number;
  completedAt: number;
  lastOutputAt: number;
  failedAt?: number;
  ended: boolean;
  superseded?: boolean;
  interrupts?: boolean;
  /** What its `ok` leaves open. */
  note?: string;
}

/** One watcher of the task. */
export interface Strand<B extends Facts = Facts> {
  rules: Rules;
  /** Oldest first. */
  builds: B[];
  /** Earlier failures of parts that its later builds did not cover. */
  standing?: B[];
  /** Its program is in the task's tree, so its end line is the end of the work. */
  trusted?: boolean;
  /** It may hold output back, and no build of it takes longer than this. */
  buffersMs?: number;
  /** It has printed outside any build then. */
  stirredAt?: number;
  /** It may print nothing for a good edit. */
  silent?: boolean;
  /** A runner's own lines, or a request of ours: they count only for the edit that they follow. */
  passing?: boolean;
  /** Our own evidence that a server is up: a response, or a new process that listens. */
  proof?: boolean;
}

export interface ResultWait {
  /** When the last of the files changed. Without it, the answer is the first build after `afterVersion`. */
  editAt?: number;
  afterVersion: number;
  /** When the caller began to wait. */
  askedAt: number;
  /** A path does not exist, and may be a misspelling of the file whose build has yet to start. */
  misspelt?: boolean;
}

/** An answer that holds once `at` has come with no more output, and if `needsIdle`, the tree is idle. */
export interface Reading<B extends Facts = Facts> {
  ok: boolean | null;
  /** Absent where the task has not reacted, and need not. */
  build?: B;
  /** Every build whose failure stands. */
  failing: B[];
  at: number;
  needsIdle: boolean;
  /** Why the build may be older than the edit. */
  doubt?: "buffered" | "simultaneous" | "no start";
}

type Own<B extends Facts> = Omit<Reading<B>, "failing"> & { build: B };

function isFresh(build: Facts, { editAt, afterVersion }: ResultWait): boolean {
  if (build.superseded || (build.version > 0 && build.version <= afterVersion)) return false;
  if (editAt === undefined) return build.version > 0;
  return (build.start === "output" && build.ended ? build.completedAt : build.startedAt) >= editAt;
}

/** Bursts of a watcher with no lines of its own are one build until a start line or an edit comes between. */
function telling<B extends Facts>(builds: B[], { kind }: Rules): B | undefined {
  const first = kind === "server" ? builds.findLastIndex(({ start }) => start !== "output") : builds.length - 1;
  const group = builds.slice(Math.max(0, first));
  return group.find(({ ok }) => ok === false) ?? group.findLast(({ ok }) => ok) ?? group.at(-1);
}

/** The failures of a watcher that no later build has cleared. */
export function standingFailures<B extends Facts>({ builds, standing = [], rules, passing }: Strand<B>): B[] {
  const said = builds.filter(
    ({ superseded, version, ended, ok }) => !superseded && (ended || version > 0 || ok === false),
  );
  const last =
    rules.kind === "server" && !rules.onRequest
      ? said.findLast(({ ok, start }) => ok !== null || start === "line")
      : said.at(-1);
  return passing ? [] : [...new Set([...standing, ...(last?.ok === false ? [last] : [])])];
}

/** How long after its end a build waits for another that would show it to be stale. */
function doubtOf(
  build: Facts,
  strand: Strand,
  editAt: number,
): { until: number; doubt?: Reading["doubt"] } | undefined {
  const { start, startedAt, completedAt } = build;
  if (start === "output") {
    const spansEdit = startedAt < editAt || build.interrupts;
    if (spansEdit) return { until: completedAt + DOUBT_MS, doubt: "no start" };
    // The old process may log an error before the watcher has restarted it.
    if (strand.rules.wraps) return { until: editAt + DOUBT_MS };
    return strand.rules.kind === "server" ? undefined : { until: editAt + REACT_MS };
  }
  if (start === "run") return undefined;
  if (build.ok && start === "line" && strand.buffersMs !== undefined && completedAt - startedAt <= 1) {
    return {
      until: completedAt + Math.min(MAX_DOUBT_MS, Math.max(DOUBT_MS, strand.buffersMs * 1.25)),
      doubt: "buffered",
    };
  }
  if (startedAt >= editAt + CTIME_LAG_MS) return undefined;
  const { followsMs } = strand.rules;
  return followsMs ? { until: completedAt + followsMs } : { until: completedAt + DOUBT_MS, doubt: "simultaneous" };
}

/** Whether the watcher's open build has to reach its end line before anything can be said. */
function awaitsEndLine(strand: Strand, fresh: Facts[], proved: boolean): boolean {
  const last = strand.builds.at(-1);
  if (!last || last.ended || last.superseded) return false;
  const isProvedUp = fresh.includes(last) && proved && last.ok === null;
  return !isProvedUp && quietNeeded({ rules: strand.rules, start: last.start }, last.ok) === NEVER;
}

/** When the silence after a build with no end line has lasted long enough. `build` gives the verdict. */
function quietAt(rules: Rules, build: Facts, latest: Facts, proved: boolean): number {
  const hasFailed = build.ok === false;
  const quietMs = proved && !hasFailed ? SETTLE_MS : quietNeeded({ rules, start: latest.start }, build.ok);
  // A server's log may never pause, which must not hold back a failure or a proof for ever.
  const failedAt = rules.kind === "server" || rules.restarts ? (build.failedAt ?? NEVER) : NEVER;
  const knownAt = hasFailed ? failedAt : proved ? latest.startedAt : NEVER;
  return Math.min(latest.lastOutputAt + quietMs, knownAt + DOUBT_MS);
}

/** One watcher's answer; "building" while it has none yet; undefined if it has not reacted. */
function readWatcher<B extends Facts>(
  strand: Strand<B>,
  question: ResultWait,
  proved: boolean,
): Own<B> | "building" | undefined {
  const { rules, builds } = strand;
  const { editAt, askedAt } = question;
  const fresh = builds.filter((build) => isFresh(build, question));
  const chaseEnd = Math.max(askedAt, fresh.find(({ ended }) => ended)?.completedAt ?? NEVER) + CHASE_MS;
  if (awaitsEndLine(strand, fresh, proved)) {
    const chased = fresh.findLast(({ ended, completedAt }) => ended && completedAt > chaseEnd);
    return chased ? { ok: chased.ok, build: chased, at: 0, needsIdle: false } : "building";
  }

  const build = telling(fresh, rules);
  if (!build) return undefined;
  const { ok } = build;
  const latest = fresh.at(-1) ?? build;
  // More of a failure's lines may follow its end line.
  const endedAt = Math.max(latest.completedAt, ok === false ? build.lastOutputAt : 0);
  const settledAt = Math.min(endedAt + (rules.settleMs ?? SETTLE_MS), chaseEnd);
  const doubt = editAt === undefined ? undefined : doubtOf(build, strand, editAt);
  const misspeltUntil = question.misspelt && build.startedAt < askedAt ? askedAt + DOUBT_MS : 0;
  const at = Math.max(
    latest.ended ? settledAt : quietAt(rules, build, latest, proved),
    doubt?.until ?? 0,
    misspeltUntil,
  );

  const isServersFailure = ok === false && rules.kind === "server";
  const mayBeOneStep = ok === true && !strand.trusted;
  const needsIdle = doubt !== undefined || mayBeOneStep || (!latest.ended && !isServersFailure);
  return { ok, build, at, needsIdle, doubt: doubt?.doubt };
}

/** How long a watcher that has not reacted to the edit is given to do so. */
function patienceWith(strand: Strand, editAt: number): number {
  if (strand.passing || strand.builds.length === 0) return 0;
  if (strand.rules.beside || (strand.stirredAt ?? 0) >= editAt)
    return Math.max(editAt, strand.stirredAt ?? 0) + QUIET_MS;
  return editAt + (standingFailures(strand).length > 0 ? DOUBT_MS : REACT_MS);
}

/** The answer where no watcher has begun a build since the edit. */
function withoutReaction<B extends Facts>(strands: Strand<B>[], editAt: number): Reading<B> | undefined {
  const failing = strands.flatMap(standingFailures);
  // A server that fails a request has no start line for that.
  const build = failing.find(({ failedAt = 0, completedAt }) => failedAt >= editAt && failedAt > completedAt);
  if (build) return { ok: false, build, failing, at: build.lastOutputAt + DOUBT_MS, needsIdle: true };
  const mayBeSilent = strands.some(({ rules, silent }) => rules.onRequest || silent);
  return mayBeSilent ? { ok: null, failing: [], at: editAt + QUIET_MS, needsIdle: true } : undefined;
}

/** Undefined while a watcher is building, or where none has reacted. */
export function readOutput<B extends Facts>(strands: Strand<B>[], question: ResultWait): Reading<B> | undefined {
  const { editAt } = question;
  const proved = strands.some(
    ({ proof, builds }) => proof && builds.some((build) => build.ok && isFresh(build, question)),
  );
  const all = strands.map((strand) => ({ strand, own: readWatcher(strand, question, proved) }));
  const answers = all.flatMap(({ own }) => (typeof own === "object" ? own : []));
  const failing = all.flatMap(({ strand, own }) => {
    if (typeof own === "object")
      return [...new Set([...(own.ok === false ? [own.build] : []), ...(strand.standing ?? [])])];
    // A good response clears what a server that compiles on request had failed to compile.
    const cleared = proved && (strand.rules.onRequest || strands.filter(({ passing }) => !passing).length === 1);
    if (own === "building") return [];
    return cleared ? (strand.standing ?? []) : standingFailures(strand);
  });

  const failures = answers.filter(({ ok }) => ok === false);
  const [failure] = failures;
  if (failure) {
    // The watcher's own words come just after a failed request, and tell the most.
    const latest = answers.some(({ needsIdle }) => needsIdle) ? Math.min : Math.max;
    return {
      ...failure,
      failing,
      at: latest(...failures.map(({ at }) => at)),
      needsIdle: failures.every(({ needsIdle }) => needsIdle),
    };
  }
  if (all.some(({ own }) => own === "building")) return undefined;
  const best = answers.findLast(({ ok }) => ok) ?? answers.at(-1);
  if (!best) return editAt === undefined ? undefined : withoutReaction(strands, editAt);

  const waitsFor = all.filter(({ own, strand }) => !own && !(proved && strand.rules.onRequest));
  const patience =
    editAt === undefined ? [] : waitsFor.map(({ strand }) => patienceWith(strand, editAt)).filter(Boolean);
  return {
    ok: failing.length > 0 ? false : best.ok,
    build: best.build,
    failing,
    at: Math.max(...answers.map(({ at }) => at), ...patience),
    needsIdle: patience.length > 0 || answers.some(({ needsIdle }) => needsIdle),
    doubt: best.doubt,
  };
}
