import { Scope } from "../../scope.ts";
import type { LocalUrl } from "../../tasks/http.ts";
import { type Build, SIGN } from "../parse/build.ts";
import type { Reader } from "../parse/reader.ts";
import { GENERAL } from "../parse/rules.ts";
import type { Tracker } from "../tracker.ts";
import { ONLY_STARTED } from "../verdict/caveats.ts";
import type { Evidence } from "../verdict/judge.ts";
import type { Strand } from "../verdict/output.ts";
import { factsOf, isRunnersOwn, type Judged } from "../verdict/strands.ts";
import { DOUBT_MS, NEVER, SETTLE_MS } from "../verdict/timing.ts";
import type { ProcessTree } from "./processes.ts";
import { type Outcome, request, viteModules } from "./requests.ts";

// A server that compiles on request has noticed the edit by then. Before, it may answer from its cache.
export const NOTICE_MS = 600;
const RETRY_MS = 250;
// A program that has opened its port may still crash.
export const LISTENING_MS = 600;

/** Gathers, for one wait, the evidence that no output gives: a response, or a new process that listens. */
export class Probes {
  readonly #tracker: Tracker;
  readonly #url: LocalUrl | undefined;
  readonly #edited: string[];
  readonly #scope: Scope;
  #triedAt = 0;
  #build: Build | undefined;
  #failure: unknown;
  /** A request is under way. */
  #pending = false;
  notes: string[] = [];

  constructor(tracker: Tracker, url: LocalUrl | undefined, edited: string[], signal: AbortSignal) {
    this.#tracker = tracker;
    this.#url = url;
    this.#edited = edited;
    this.#scope = new Scope(signal);
  }

  get strands(): Strand<Judged>[] {
    if (this.#failure) throw this.#failure;
    const build = this.#build;
    return build
      ? [{ rules: GENERAL, builds: [factsOf(build, { ok: build.said })], passing: true, proof: true, trusted: true }]
      : [];
  }

  /** The latest result. */
  get build(): Build | undefined {
    return this.#build;
  }

  /** The caller's URL has not answered since the last build began. */
  get isUrlSilent(): boolean {
    return this.#url !== undefined && this.#build === undefined;
  }

  get state(): Evidence["probe"] {
    return this.#pending ? "pending" : this.isUrlSilent ? "unanswered" : undefined;
  }

  /** Begins to gather what is due by now, and returns when something will next be. */
  advance(since: number, now: number): number {
    const { readers } = this.#tracker.cutter;
    const restartedAt = Math.max(
      0,
      ...readers.flatMap(({ builds }) =>
        builds.filter(({ start }) => start === "line").map(({ startedAt }) => startedAt),
      ),
    );
    if (this.#build && this.#build.startedAt < Math.max(since, restartedAt)) this.#build = undefined;
    if (this.#build || this.#pending) return NEVER;
    const asks = this.#url !== undefined || viteModules(this.#tracker, this.#edited).length > 0;
    const dueAt = Math.max(
      this.#triedAt + RETRY_MS,
      asks ? requestTime(readers, since) : listenTime(this.#tracker, since),
    );
    if (now < dueAt) return dueAt;
    this.#pending = true;
    (asks
      ? request(this.#tracker, this.#url, { paths: this.#edited, time: since }, this.#scope.signal)
      : this.#findListener(Math.max(since, restartedAt - NOTICE_MS))
    )
      .then((outcome) => outcome && this.#keep(outcome, now, since))
      .catch((error: unknown) => {
        this.#failure = error;
      })
      .finally(() => {
        this.#pending = false;
        this.#triedAt = Date.now();
        this.#tracker.bell.ring();
      });
    return NEVER;
  }

  close(): void {
    this.#scope.close();
  }

  async #findListener(since: number): Promise<Outcome | undefined> {
    const { tree } = this.#tracker;
    const port = (await tree?.look()) ? tree?.portSince(since) : undefined;
    return port === undefined
      ? undefined
      : { ok: true, lines: [`A new process listens on port ${port}`], notes: [ONLY_STARTED] };
  }

  #keep({ ok, lines, notes }: Outcome, askedAt: number, editAt: number): void {
    const build = this.#tracker.cutter.draft(askedAt);
    build.completedAt = build.lastOutputAt = Date.now();
    build.note(build.completedAt, ok === null ? 0 : ok ? SIGN.success : SIGN.fail);
    build.output.append(Buffer.from(`${lines.join("\n")}\n`));
    build.ended = true;
    this.#build = build;
    this.notes = notes;
    // A server may print no word of its recovery.
    for (const reader of ok ? this.#tracker.cutter.readers : []) reader.mendBefore(askedAt, editAt);
  }
}

/** A server that restarts must be done with that first, or the old process would answer. */
function requestTime(readers: Reader[], since: number): number {
  const times = readers.map((reader) => {
    const { rules, builds } = reader;
    const last = builds.at(-1);
    if (!last || isRunnersOwn(reader, readers)) return 0;
    if (last.startedAt < since) return since + (rules.onRequest || rules.beside ? NOTICE_MS : DOUBT_MS);
    if (last.ended || rules.onRequest) return last.startedAt;
    return rules.kind === "tool" ? NEVER : Math.min(last.lastOutputAt + NOTICE_MS, last.startedAt + DOUBT_MS);
  });
  return Math.max(since + SETTLE_MS, ...(readers.some(({ builds }) => builds.length > 0) ? times : [since + DOUBT_MS]));
}

/** Whether a watcher ends its program at an edit and starts it anew, so that no run of it is meant to end. */
export function restartsProgram({ keepsRunning, rules }: Reader, tree: ProcessTree | undefined): boolean {
  return keepsRunning || (tree?.members ?? []).some(({ command = "" }) => rules.restartsWith?.test(command));
}

function listenTime({ cutter, tree }: Tracker, since: number): number {
  const restarted = cutter.readers.flatMap((reader) => {
    const { open, rules } = reader;
    const mayListen = restartsProgram(reader, tree) || (rules === GENERAL && open?.start === "line");
    return open && mayListen && open.startedAt >= since && !open.has(SIGN.fail | SIGN.alarm)
      ? open.startedAt + LISTENING_MS
      : [];
  });
  return Math.min(NEVER, ...restarted);
}
