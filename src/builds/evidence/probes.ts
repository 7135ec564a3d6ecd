import { basename } from "node:path";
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
import { devServerOf, type ProbeResult } from "./dev-server.ts";
import { LISTENING_MS, NOTICE_MS, noteListeners, restartsProgram } from "./listeners.ts";
import { compilationIssues } from "./next.ts";
import { request, serversFor } from "./requests.ts";

const RETRY_MS = 250;
// By then an open page has loaded again, or a server has read its new configuration.
const RELOAD_MS = 2500;
const SLOW_RELOAD_MS = 7000;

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
  /** The first request has yet to be made. */
  #isDue = false;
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

  /** The server has yet to answer a request that the caller did not ask for. */
  get isAsking(): boolean {
    return this.#pending && serversFor(this.#tracker, this.#edited).length > 0;
  }

  get state(): Evidence["probe"] {
    return this.#pending ? "pending" : this.isUrlSilent || this.#isDue ? "unanswered" : undefined;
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
    const asks = this.#url !== undefined || serversFor(this.#tracker, this.#edited).length > 0;
    const dueAt = Math.max(
      this.#triedAt + RETRY_MS,
      asks ? requestTime(readers, since, this.#edited) : listenTime(this.#tracker, since),
    );
    this.#isDue = asks && !this.#url && this.#triedAt === 0 && now < dueAt && dueAt !== NEVER;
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

  async #findListener(since: number): Promise<ProbeResult | undefined> {
    const { tree } = this.#tracker;
    const port = (await tree?.look()) ? tree?.portSince(since) : undefined;
    // What it logged on its way up is then no failure.
    if (port !== undefined && this.#tracker.cutter.readers.some(({ open }) => open?.has(SIGN.noise)))
      await noteListeners(this.#tracker, NEVER);
    return port === undefined
      ? undefined
      : { ok: true, lines: [`A new process listens on port ${port}`], notes: [ONLY_STARTED] };
  }

  #keep(outcome: ProbeResult, askedAt: number, editAt: number): void {
    const { ok, notes, isComplete } = outcome;
    const tracker = this.#tracker;
    this.#build = probeBuild(tracker, outcome, askedAt);
    this.notes = notes;
    if (ok !== null) tracker.failedProbe = this.#build.findings && this.#build;
    // A server may print no word of its recovery.
    for (const reader of tracker.cutter.readers) if (ok || isComplete) reader.mendBefore(askedAt, ok ? editAt : 0);
  }
}

/** An outcome, in the form in which the judge and the replies take any evidence. */
function probeBuild({ cutter }: Tracker, { ok, lines, diagnostics }: ProbeResult, askedAt: number): Build {
  const build = cutter.draft(askedAt);
  build.completedAt = build.lastOutputAt = Date.now();
  build.note(build.completedAt, ok === null ? 0 : ok ? SIGN.success : SIGN.fail);
  build.output.append(Buffer.from(`${lines.join("\n")}\n`));
  build.ended = true;
  if (diagnostics?.length) build.findings = { diagnostics, conclusive: true };
  return build;
}

/**
 * The errors that Next.js has before any edit, so that those are not taken for an edit's. Its first answer is slow, too.
 * Undefined where there is no such server to ask, as yet.
 */
export function firstProbe(tracker: Tracker, signal: AbortSignal): Promise<Build | undefined> | undefined {
  const reader = tracker.cutter.readers.find(({ rules }) => rules.id === "next");
  const server = reader && devServerOf(tracker, reader);
  const askedAt = Date.now();
  return (
    server &&
    compilationIssues(server, signal).then((outcome) => (outcome ? probeBuild(tracker, outcome, askedAt) : undefined))
  );
}

/** When a server that compiles on request is sure to answer from the new files. */
function noticeTime({ rules, builds }: Reader, since: number, edited: string[]): number {
  const isRestarting =
    edited.some((path) => rules.config?.test(basename(path))) && !builds.some(({ passedAt = 0 }) => passedAt >= since);
  // An error in the browser shows again only when the page has run, and a pass before that would take it for mended.
  const unmended = builds.filter(({ mended }) => !mended);
  const hasThrown =
    unmended.some((build) => build.hasThrown) && unmended.every(({ failedRequests }) => failedRequests.size === 0);
  if (!hasThrown) return since + (isRestarting ? RELOAD_MS : NOTICE_MS);
  // Each line that it prints may be a step of the page's reload.
  return Math.min(Math.max(since, builds.at(-1)?.completedAt ?? 0) + RELOAD_MS, since + SLOW_RELOAD_MS);
}

/** A server that restarts must be done with that first, or the old process would answer. */
function requestTime(readers: Reader[], since: number, edited: string[]): number {
  const times = readers.map((reader) => {
    const { rules, builds } = reader;
    const last = builds.findLast(({ isLogged }) => !isLogged) ?? builds[0];
    if (!last || isRunnersOwn(reader, readers)) return 0;
    if (rules.onRequest) return noticeTime(reader, since, edited);
    if (last.startedAt < since) return since + (rules.beside ? NOTICE_MS : DOUBT_MS);
    if (last.ended) return last.startedAt;
    return rules.kind === "tool" ? NEVER : Math.min(last.lastOutputAt + NOTICE_MS, last.startedAt + DOUBT_MS);
  });
  return Math.max(since + SETTLE_MS, ...(readers.some(({ builds }) => builds.length > 0) ? times : [since + DOUBT_MS]));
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
