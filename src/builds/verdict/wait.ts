import { NamedFiles } from "../../edits/named-files.ts";
import type { Member } from "../../tasks/host.ts";
import type { LocalUrl } from "../../tasks/http.ts";
import { Proof, restartsProgram } from "../evidence/probes.ts";
import { recall } from "../evidence/recall.ts";
import type { Build } from "../parse/build.ts";
import type { Exit, Tracker } from "../tracker.ts";
import { type Answer, withStanding } from "./answer.ts";
import { judge, type Question, type Ruling } from "./judge.ts";
import { coverageNote, objection, workersAt } from "./second-look.ts";
import type { Judged } from "./strands.ts";
import { DOUBT_MS, NEVER, PAUSE_MS, QUIET_MS } from "./timing.ts";

export interface Wanted {
  afterVersion?: number;
  changed?: string[];
  url?: LocalUrl;
  timeoutMs: number;
  /** Give up with `NoReaction` if no build has begun this long after the edit. */
  patienceMs?: number;
}

const AFTER_STEP_MS = 500;

const DOUBTS: Record<NonNullable<Ruling["doubt"]>, string | undefined> = {
  buffered: undefined,
  simultaneous:
    "The build began within milliseconds of the edit, and no other followed. To be sure, write the file again.",
  "no start": "The watcher was already printing when the edit came, and does not say when a build begins.",
};

/** The version that the answer must be later than. */
export function baseline(tracker: Tracker, { afterVersion, changed, url }: Wanted): number {
  // No build will follow a command that has run to its end.
  return afterVersion ?? (changed?.length || url || tracker.wholeRun ? 0 : (tracker.latest?.version ?? 0));
}

/** One call's wait for a verdict. */
export class Wait {
  readonly #tracker: Tracker;
  readonly #wanted: Wanted;
  readonly #askedAt: number;
  readonly #after: number;
  #earlyWorkers: Member[] = [];
  #calmAt = 0;
  readonly edits: NamedFiles | undefined;
  readonly proof: Proof;
  /** When to look again, if nothing happens before. */
  wakeAt = NEVER;

  constructor(tracker: Tracker, wanted: Wanted, askedAt: number, signal: AbortSignal) {
    this.#tracker = tracker;
    this.#wanted = wanted;
    this.#askedAt = askedAt;
    this.#after = baseline(tracker, wanted);
    this.edits = wanted.changed?.length ? new NamedFiles(wanted.changed, tracker.cwd) : undefined;
    this.proof = new Proof(tracker, wanted.url, this.edits?.paths ?? [], signal);
    tracker.edited = this.edits?.paths ?? [];
  }

  async begin(): Promise<void> {
    const tracker = this.#tracker;
    const editAt = this.edits?.time();
    if (editAt !== undefined) await recall(tracker, editAt);
    const isUnknown = editAt !== undefined && !tracker.cutter.rules && !tracker.exit;
    if (isUnknown) tracker.settle(editAt);
    if (isUnknown && (await tracker.tree?.look().catch(() => false))) this.#earlyWorkers = workersAt(tracker, editAt);
  }

  /** With a URL and no files, the question is how things stand from the call on. */
  get #editAt(): number | undefined {
    return this.edits?.time() ?? (this.#wanted.url ? this.#askedAt - DOUBT_MS : undefined);
  }

  /** The answer, if there is one by now. At the `last` look, one that is still being confirmed has to do. */
  async look(last: boolean, signal: AbortSignal): Promise<Answer | undefined> {
    const tracker = this.#tracker;
    const now = Date.now();
    const editAt = this.#editAt;
    this.wakeAt = NEVER;
    tracker.settle(editAt);
    if (tracker.wholeRun) return this.#runAnswer(tracker.wholeRun, editAt);
    if (editAt === undefined) return this.#nextBuild(last, signal);
    if (!tracker.caughtUp) return undefined;
    const question: Question = {
      editAt,
      afterVersion: this.#after,
      askedAt: this.#askedAt,
      misspelt: Boolean(this.edits?.deleted.length),
    };
    const proofAt = tracker.exit ? NEVER : this.proof.advance(editAt, now);
    const ruling = judge([...tracker.strands(editAt), ...this.proof.strands], question);
    this.wakeAt = Math.min(proofAt, tracker.undecidedUntil, ruling && ruling.at > now ? ruling.at : NEVER);
    if (!ruling) return undefined;
    if (tracker.exit) return this.#afterExit(ruling, tracker.exit);
    const awaitsProof = this.#awaitsProof(ruling);
    const answer = awaitsProof ? undefined : await this.#confirmed(ruling, editAt, last, signal);
    return answer ?? (last ? this.#unconfirmed(ruling, awaitsProof, now) : undefined);
  }

  /** Whether the task has let the edit pass: no output, nothing to request, and no work in its tree. */
  async isUnmoved(signal: AbortSignal): Promise<boolean> {
    const { cutter, tree, task, exit } = this.#tracker;
    const [editAt, { patienceMs }] = [this.#editAt, this.#wanted];
    if (
      patienceMs === undefined ||
      editAt === undefined ||
      this.#wanted.url ||
      this.proof.pending ||
      this.proof.strands.length > 0
    )
      return false;
    const hasMoved = (): boolean => this.#hasMoved(editAt);
    if (Date.now() < editAt + QUIET_MS) this.wakeAt = Math.min(this.wakeAt, editAt + QUIET_MS);
    if (hasMoved() || (exit && task?.restartsOnSave)) return false;
    if (Date.now() < editAt + patienceMs) {
      this.wakeAt = Math.min(this.wakeAt, editAt + patienceMs);
      return false;
    }
    // Only a watcher with no start line can be building in silence.
    const maySilentlyBuild = cutter.readers.some(({ rules }) => rules.startless === "any" && !rules.onRequest);
    const isIdle = !maySilentlyBuild || !tree || (await tree.isIdle(signal));
    this.wakeAt = Math.min(this.wakeAt, Date.now() + PAUSE_MS);
    return isIdle && !hasMoved();
  }

  /** A server answers an edit with a restart. Neither its log nor its run that never ends is a reaction. */
  #hasMoved(editAt: number): boolean {
    const { cutter, tree } = this.#tracker;
    const servers = cutter.readers.filter(
      (reader) => (reader.isUp || restartsProgram(reader, tree)) && reader.lastStartedAt < editAt,
    );
    if (servers.length === 0) return cutter.open !== undefined || cutter.time >= editAt;
    const mayBeShuttingDown = cutter.time >= editAt && Date.now() < editAt + QUIET_MS;
    const others = cutter.readers.filter((reader) => !servers.includes(reader));
    return mayBeShuttingDown || others.some(({ pending, lastOutputAt }) => pending || lastOutputAt >= editAt);
  }

  #awaitsProof({ ok, build }: Ruling<Judged>): boolean {
    const { pending, unanswered } = this.proof;
    // A request that is left behind would have its failure logged after the next edit.
    return ok === false ? pending && build?.build.rules.onRequest === true : pending || unanswered;
  }

  /** No further line will come. */
  #afterExit(ruling: Ruling<Judged>, { exitCode }: Exit): Answer | undefined {
    if (ruling.ok === false) return this.#answer(ruling);
    if (!ruling.build?.ended) return undefined;
    if (!exitCode) return this.#answer(ruling);
    return this.#answer({ ...ruling, ok: false }, `The task exited with code ${exitCode} after this build.`);
  }

  /** The answer, once the ruling's time has come and the process tree has nothing more to wait for. */
  async #confirmed(
    ruling: Ruling<Judged>,
    editAt: number,
    last: boolean,
    signal: AbortSignal,
  ): Promise<Answer | undefined> {
    if (!(await this.#holds(ruling, last, signal))) return undefined;
    const { ok, needsIdle, build } = ruling;
    const against = ok && needsIdle && build ? this.#objection(build.build, editAt) : undefined;
    if (against === undefined) return this.#answer(ruling);
    if (against !== "wait") return this.#answer({ ...ruling, ok: null }, against);
    this.wakeAt = Date.now() + PAUSE_MS;
    return undefined;
  }

  /** The time is up. A build that has ended is the best that there is, and one that has not is still open. */
  #unconfirmed(ruling: Ruling<Judged>, awaitsProof: boolean, now: number): Answer | undefined {
    const { ok, build, at, doubt } = ruling;
    if (!build || !(build.ended || ok === false)) return undefined;
    if (ok !== true) return this.#answer(ruling);
    const passedBut = (cause: string): string => `The time ran out: the build passed, but ${cause}. Wait again.`;
    if (awaitsProof) return this.#answer({ ...ruling, ok: null }, passedBut("the server has not answered"));
    if (at <= now) return this.#answer({ ...ruling, ok: null }, passedBut("the task is still at work"));
    return this.#answer(ruling, doubt && passedBut("a later build may still follow"));
  }

  async #holds(
    { at, needsIdle }: Pick<Ruling, "at" | "needsIdle">,
    last: boolean,
    signal: AbortSignal,
  ): Promise<boolean> {
    const { tree, offset, cutter } = this.#tracker;
    if (Date.now() < at) return false;
    if (!needsIdle || !tree) return true;
    const isIdle = await tree.isIdle(signal);
    // Output that came meanwhile has to be judged first, unless it is a log that never pauses.
    const isCurrent = last || this.#tracker.offset === offset || Date.now() > at + DOUBT_MS || cutter.time < at;
    this.wakeAt = isIdle ? 0 : Date.now() + PAUSE_MS;
    return isIdle && isCurrent && (this.#tracker.offset === offset || this.#stillHolds(at));
  }

  /** The task's exit, or its next line, reaches us a moment after the step that was waited for has left the tree. */
  #objection(build: Build, editAt: number): string | undefined {
    const against = objection(this.#tracker, build, editAt, this.#earlyWorkers);
    this.#calmAt = against === "wait" ? NEVER : Math.min(this.#calmAt, Date.now() + AFTER_STEP_MS);
    return against ?? (Date.now() < this.#calmAt ? "wait" : undefined);
  }

  #stillHolds(at: number): boolean {
    const editAt = this.#editAt;
    const question = { editAt, afterVersion: this.#after, askedAt: this.#askedAt };
    const again = judge([...this.#tracker.strands(editAt ?? NEVER), ...this.proof.strands], question);
    return again !== undefined && again.at <= at && again.ok !== false;
  }

  /** Without an edit: the first build after a version. */
  async #nextBuild(last: boolean, signal: AbortSignal): Promise<Answer | undefined> {
    const tracker = this.#tracker;
    const { builds } = tracker;
    const build = builds.find(({ version, superseded }) => version > this.#after && !superseded);
    this.wakeAt = tracker.undecidedUntil;
    if (!build) return undefined;
    const skipped = Math.max(0, (builds[0]?.version ?? 0) - this.#after - 1) || undefined;
    // An error may still follow the end line of the newest.
    if (build === tracker.latest && build.said !== false && !tracker.exit && !tracker.cutter.open && !last) {
      const ruling = judge(tracker.strands(NEVER), { afterVersion: build.version - 1, askedAt: this.#askedAt });
      this.wakeAt = ruling?.at ?? NEVER;
      if (ruling && !(await this.#holds(ruling, last, signal))) return undefined;
    }
    return { ...withStanding(tracker, build), skipped };
  }

  /** A command that has run to its end. */
  #runAnswer(build: Build, editAt: number | undefined): Answer | undefined {
    const deleted = this.edits?.deleted;
    if (build.version <= this.#after || build.completedAt < (editAt ?? 0)) return undefined;
    if (build.startedAt >= (editAt ?? 0)) return { build, deleted };
    if (this.#tracker.task?.restartsOnSave) return undefined;
    const notes = ["This run began before the edit. Restart the task for a verdict on it."];
    return { build, deleted, notes, ok: build.said === false ? false : null };
  }

  #answer({ ok, build: facts, failing, doubt }: Ruling<Judged>, caveat?: string): Answer {
    const { cutter } = this.#tracker;
    const build = facts?.build ?? cutter.draft(this.#askedAt);
    cutter.complete(build);
    const coverage = ok ? coverageNote(this.#tracker, this.edits?.paths ?? []) : undefined;
    const notes = [caveat, doubt && DOUBTS[doubt], coverage, ...this.proof.notes].filter((note) => note !== undefined);
    const isProof = this.proof.strands.some(({ builds }) => builds.some((one) => one.build === build));
    return { build, ok, isProof, failing: failing.map((one) => one.build), notes, deleted: this.edits?.deleted };
  }
}
