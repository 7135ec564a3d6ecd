import { MAX_LINE } from "../../diagnostics/diagnostics.ts";
import { ERROR_AT_PLACE } from "../../diagnostics/failure-lines.ts";
import type { Capture } from "../../output/capture.ts";
import type { Span } from "../../output/pattern.ts";
import { PAUSE_MS, pauseAfterTrailer, QUIET_MS, quietNeeded } from "../verdict/timing.ts";
import { linesOf } from "./assess.ts";
import { Build, SIGN, type Start } from "./build.ts";
import type { Channel } from "./channels.ts";
import { endedByAnswer, endedByProbe } from "./mending.ts";
import { Parts } from "./parts.ts";
import { GENERAL, type Rules } from "./rules.ts";
import { gistOf, ServerLog } from "./server-log.ts";
import { generalSigns, isRequestLog, MAY_HAVE_SIGN, requestIn } from "./signs.ts";

/** One line, or many that matter to no rule. */
export interface Line {
  /** Without escape sequences or the runner's prefix. */
  text: string;
  /** With the prefix, which may be a part of the user's marker. */
  whole: string;
  time: number;
  /** When its first bytes came. */
  beganAt: number;
  /** The task's bytes before it, and up to its end. */
  from: number;
  to: number;
  write(output: Capture): void;
}

/** What a reader needs of the cutter. */
export interface Shelf {
  /** Gives a build its number. */
  complete(build: Build): void;
  captureFor(rules: Rules): Capture | undefined;
}

const KEPT = 8;
const MAX_REQUESTS = 100;
// A line after this pause does not belong to a build that was already complete.
const NEW_BURST_MS = 1000;
// The lines before a late failure that go with it: Node prints the place above the message.
const LEAD_BYTES = 2000;

const ROLES = ["fail", "pass", "served", "alarm"] as const;
const ADDRESS = /Local: +(https?:\/\/\S{1,200})/;

const overlap = (a: Span, b: Span): boolean => a.start < b.end && b.start < a.end;
const length = (span: Span): number => span.end - span.start;

/** Cuts the lines of one watcher into builds. It has no clock, and does no I/O. */
export class Reader {
  readonly #shelf: Shelf;
  /** Output outside any build. For a watcher without start lines, it becomes the next one. */
  #loose: Build | undefined;
  /** The start of the run, until its first build has begun. */
  #runTime: number | undefined;
  #durationMs: number | undefined;
  readonly #parts = new Parts();
  readonly #log = new ServerLog();
  #lastText = "";
  readonly channel: Channel;
  /** The latest of this run, oldest first. Only the last can be open. */
  readonly builds: Build[] = [];
  /** Failed builds whose parts no later build has covered, and the errors in a server's log since its start. */
  standing: Build[] = [];
  /** It has said that the project has no more than one part. */
  hasOnePart = false;
  /** A start line and its end line have come apart, so the watcher holds no output back. */
  flushes = false;
  /** The shortest time from one build's end to the next, which no build has taken longer than. */
  shortestMs = Number.POSITIVE_INFINITY;
  /** The address that a dev server has printed. */
  address: string | undefined;
  /** Its major version, where that matters. */
  major: number | undefined;
  /** Files that a dev server has failed to compile, and is asked for again. */
  readonly suspects = new Set<string>();
  /** When it last printed anything but a repaint, or a line of a log of requests. */
  newsAt = 0;
  readonly bornAt: number;
  rules: Rules;

  /** `runTime` is absent where the start of the run was lost. */
  constructor(rules: Rules, channel: Channel, shelf: Shelf, time: number, runTime: number | undefined) {
    this.rules = rules;
    this.channel = channel;
    this.#shelf = shelf;
    this.#runTime = runTime;
    this.bornAt = runTime ?? time;
  }

  get open(): Build | undefined {
    const last = this.builds.at(-1);
    return last && !last.ended && !last.superseded ? last : undefined;
  }

  /** The open build of a known watcher, if it has not been complete yet. */
  get pending(): Build | undefined {
    const { open } = this;
    return open?.version === 0 && open.rules !== GENERAL ? open : undefined;
  }

  get lastStartedAt(): number {
    return this.builds.at(-1)?.startedAt ?? 0;
  }

  get lastOutputAt(): number {
    return Math.max(this.builds.at(-1)?.lastOutputAt ?? 0, this.stirredAt ?? 0);
  }

  /** It restarts a program, which has never been seen to finish by itself. */
  get keepsRunning(): boolean {
    return (
      this.rules.restarts === true &&
      !(this.rules.kind === "runner" && this.builds.some((build) => build.has(SIGN.pass)))
    );
  }

  /** It is a known server that has said how its start went. What it prints from then on is a log, and no build. */
  get isUp(): boolean {
    const isServer = this.rules !== GENERAL && (this.rules.kind === "server" || this.keepsRunning);
    return isServer && (this.builds.at(-1)?.said ?? null) !== null;
  }

  /** When it last printed outside a build. */
  get stirredAt(): number | undefined {
    return this.#loose?.lastOutputAt;
  }

  /** Whether the general rules have to see each line now. */
  get #listens(): boolean {
    return this.rules.kind !== "tool" || !this.open || this.open.start === "output";
  }

  /** The failures that a good answer may end. A jam is none of them. */
  get #mendable(): Build[] {
    const jams = this.rules.jammed ? this.standing : [];
    const all = [...new Set([...this.standing, ...this.builds])];
    return all.filter((build) => build.said === false && !build.mended && !jams.includes(build));
  }

  concerns(block: string): boolean {
    const awaitsAnswer = this.#mendable.some(({ failedRequests }) => failedRequests.size > 0);
    return awaitsAnswer || this.rules.concerns(block) || (this.#listens && MAY_HAVE_SIGN.test(block));
  }

  /** Whether a line is one of the watcher's own. */
  owns({ text, whole }: Pick<Line, "text" | "whole">): boolean {
    const { start, end, trailer, nothing, marked } = this.rules;
    return this.rules !== GENERAL && [start, end, trailer, nothing].some((find) => find?.(marked ? whole : text));
  }

  /** The watcher has been recognised. What it has printed so far is a part of its first build, if that has no start line. */
  adopt(rules: Rules): void {
    const wasGeneral = this.rules === GENERAL;
    const last = this.builds.at(-1);
    this.rules = rules;
    if (!wasGeneral && last) {
      // A further step of the same build follows.
      Object.assign(last, { rules, ended: last.said === false });
      return;
    }
    this.builds.length = 0;
    if (last?.start === "run") this.#runTime = last.startedAt;
    if (!last || !rules.startless) return;
    last.rules = rules;
    for (const text of linesOf(last)) last.signs |= this.#readOwn(last, text);
    if (last.version > 0 || rules.kind !== "tool") this.builds.push(last);
    else this.#loose = last;
    if (this.builds.length > 0) this.#runTime = undefined;
  }

  read(line: Line): void {
    const { rules } = this;
    const text = rules.marked ? line.whole : line.text;
    this.settle(line.time);
    let start = rules.start?.(text);
    let end = rules.end?.(text);
    // Where one marker is a part of the other, the line is the longer one's.
    if (start && end && overlap(start, end) && length(start) !== length(end)) {
      if (length(start) > length(end)) end = undefined;
      else start = undefined;
    }
    const endsFirst = start !== undefined && end !== undefined && end.start < start.start;
    if (start && !endsFirst) this.#begin(line);
    const nothing = rules.nothing?.(text) !== undefined;
    const trailer = rules.trailer?.(text) !== undefined;
    const mayBeStartless = rules.startless === "any" || (rules.startless === "first" && this.#runTime !== undefined);
    if (!this.open && (nothing || ((end || trailer) && mayBeStartless))) this.#promote(line);
    const build = this.#add(line, text);
    if (build === this.open && trailer) build.trailing = true;
    if (build === this.open && (end || nothing)) this.#end(build);
    if (endsFirst) {
      this.#begin(line);
      this.#add(line, text);
    }
  }

  /** Takes lines that concern no rule. */
  skim(line: Line): void {
    this.settle(line.time);
    this.#put(this.#target(line, 0), line, 0);
  }

  /** Completes a build that the silence up to `now` has ended. */
  settle(now: number): void {
    const { open } = this;
    if (!open) return;
    const silentMs = now - open.lastOutputAt;
    if (open.trailing && silentMs >= pauseAfterTrailer(open)) this.#end(open);
    // A server that compiles on request has no build under way, whatever it has printed.
    else if (
      (open.said !== null || open.isDoubtful || open.rules.onRequest) &&
      silentMs >= quietNeeded(open, open.said)
    )
      this.#shelf.complete(open);
    // The log of a server may never pause.
    else if (open.version === 0 && this.isUp && now - (open.spokeAt ?? now) >= QUIET_MS) this.#shelf.complete(open);
  }

  /** A request of ours at `time` has had a good response. */
  mendBefore(time: number, editAt: number): void {
    if (this.rules.onRequest) this.cutAt(time);
    for (const build of endedByProbe(this.#mendable, time, editAt)) this.#mend(build);
  }

  #mend(build: Build): void {
    build.mended = build.ended = true;
    if (build.isLogged) this.standing = this.standing.filter((other) => other !== build);
    this.#shelf.complete(build);
  }

  /** Opens a build for an error in the log, with the lines that came just before it. */
  #beginLogged(line: Line): Build {
    const { open } = this;
    const before = open ?? this.#loose;
    const leadFrom = line.time - PAUSE_MS;
    const isAllLead = before !== open && before !== undefined && before.startedAt >= leadFrom;
    const build = (isAllLead ? before : before?.splitAt(leadFrom)) ?? this.#draft("output", line);
    if (open) open.ended = true;
    build.isLogged = true;
    build.standing = this.standing.slice(1 - KEPT).map((old) => old.excerpt());
    this.standing = [...this.standing, build].slice(-KEPT);
    return this.#push(build);
  }

  /** For a watcher that has no start line of its own, output after an edit begins a new build. */
  cutAt(time: number): void {
    if (this.rules.startless !== "any") return;
    const [first] = this.builds;
    // The first thing that it says comes after the edit, and may be about the files before or after that.
    if (first?.start === "run" && first.startedAt < time && first.firstOutputAt >= time) {
      Object.assign(first, { start: "output", startedAt: first.firstOutputAt, interrupts: true });
    }
    if (this.rules.kind !== "server") return;
    const index = this.builds.findLastIndex((build) => build.startedAt < time);
    const build = this.builds[index];
    const later = build?.splitAt(time);
    if (!build || !later) return;
    // A build that had said when it began, and was still under way, goes on to speak of the old files.
    later.interrupts = build.said === null && build.start !== "output" && !this.rules.onRequest;
    later.ended = build.ended;
    build.ended = true;
    if (build.said !== null) this.#shelf.complete(build);
    this.builds.splice(index + 1, 0, later);
    if (later.ended) this.#shelf.complete(later);
  }

  /** The run has ended, or output was lost. */
  abandon(): void {
    const { open } = this;
    if (open?.trailing) this.#end(open);
    else if (open) this.#supersede(open);
  }

  #supersede(build: Build): void {
    // One that has failed, or has been answered with, has had its say.
    const told = build.version > 0 || (build.said !== null && build.rules.kind === "server");
    if (told) build.ended = true;
    else build.superseded = true;
    if (told || build.start === "line") this.#shelf.complete(build);
  }

  #draft(start: Start, line: Line): Build {
    const build = new Build(this.rules, this.channel, start, line.beganAt, this.#shelf.captureFor(this.rules));
    build.startOffset = line.from;
    return build;
  }

  #push(build: Build): Build {
    if (this.builds.push(build) > KEPT) this.builds.shift();
    this.#loose = this.#runTime = this.#durationMs = undefined;
    if (build.start !== "output") this.#log.begin(build);
    return build;
  }

  #begin(line: Line): void {
    const { open } = this;
    if (open && this.rules.steps && open.version === 0) {
      open.trailing = false;
      return;
    }
    this.abandon();
    this.standing = this.standing.filter(({ isLogged }) => !isLogged);
    this.#push(this.#draft("line", line));
  }

  /** Opens a build that has had no start line, with the output since the last one. */
  #promote(line: Line): Build {
    const build = this.#loose ?? this.#draft("output", line);
    if (this.#runTime !== undefined) Object.assign(build, { start: "run", startedAt: this.#runTime });
    return this.#push(build);
  }

  #end(build: Build): void {
    const before = this.builds.at(-2)?.completedAt ?? this.bornAt;
    build.ended = true;
    if (build.start !== "line" && this.#durationMs !== undefined) {
      build.start = "duration";
      build.startedAt = Math.min(build.completedAt, Math.max(before, Math.floor(build.completedAt - this.#durationMs)));
    }
    this.flushes ||= build.start === "line" && build.completedAt > build.startedAt + 1;
    this.shortestMs = Math.min(this.shortestMs, build.completedAt - before);
    if (this.rules.part) this.standing = this.#parts.after(build, this.standing);
    this.#shelf.complete(build);
  }

  #add(line: Line, text: string): Build {
    const { rules } = this;
    let signs = this.#listens && !rules.marked ? generalSigns(line.text, rules === GENERAL) : 0;
    if (rules.matcher) signs = generalSigns(line.text, false) & ~SIGN.alarm;
    if (rules.marked && !this.open && ERROR_AT_PLACE.test(line.text.slice(0, MAX_LINE))) signs |= SIGN.alarm;
    // A test may say that it listens, too.
    if (rules.kind === "runner" && !this.keepsRunning) signs &= ~SIGN.ready;
    signs = this.#log.weigh(rules, line.text, line.time, signs);
    const answer = rules.wraps || rules.onRequest ? requestIn(line.text) : undefined;
    if (answer && !answer.hasFailed) for (const over of endedByAnswer(this.#mendable, answer.request)) this.#mend(over);
    this.major ??= Number(rules.major?.exec(text)?.[1]) || undefined;
    if (rules.onRequest) this.address = ADDRESS.exec(text)?.[1] ?? this.address;
    if (rules.narrow?.onePart.test(text)) this.hasOnePart = true;
    const own = this.#ownSigns(text);
    const build = this.#target(line, signs | own);
    const failsLate = own & SIGN.fail || (signs & SIGN.alarm && !rules.marked);
    this.#put(build, line, build.late ? (failsLate ? SIGN.fail : 0) : signs | this.#readOwn(build, text, own));
    if (answer?.hasFailed && build.failedRequests.size < MAX_REQUESTS) build.failedRequests.add(answer.request);
    if (signs & SIGN.usual) build.usual.add(gistOf(line.text));
    if (rules.jammed?.from.test(text)) this.standing = [build];
    if (rules.jammed?.until.test(text)) this.standing = [];
    if (rules.jammed) build.standing = this.standing.filter((other) => other !== build);
    return build;
  }

  #ownSigns(text: string): number {
    return ROLES.reduce((signs, role) => (this.rules[role]?.(text) ? signs | SIGN[role] : signs), 0);
  }

  /** Notes what a line says in the watcher's own words, and returns its signs. */
  #readOwn(build: Build, text: string, signs = this.#ownSigns(text)): number {
    const took = this.rules.duration?.exec(text)?.groups;
    if (took) this.#durationMs = Math.max(this.#durationMs ?? 0, took.ms ? Number(took.ms) : Number(took.s) * 1000);
    if (this.rules.explanation?.(text)) build.isExplained = true;
    this.#parts.read(build, this.rules, text, signs);
    return signs;
  }

  #put(build: Build, line: Line, signs: number): void {
    build.note(line.time, signs);
    line.write(build.output);
    // Some tools repaint their last line while they are idle.
    const isRepaint = line.text === this.#lastText || line.text.trim() === "";
    const isNews = signs !== 0 || !(isRepaint || isRequestLog(line.text));
    this.#lastText = line.text;
    if (isNews) build.lastOutputAt = this.newsAt = line.time;
    if (build.ended) return;
    build.completedAt = line.time;
    build.endOffset = line.to;
  }

  /** Whether an error comes too late to be a part of a server's start, or of the error before it. */
  #isLoggedApart(last: Build, { time }: Line): boolean {
    const { start, isUp } = this.#log;
    if (!this.rules.wraps || !isUp || start?.said !== true || last.version === 0 || last.has(SIGN.fail)) return false;
    if (last.isLogged) return last.mended || time - last.alarmAt >= NEW_BURST_MS;
    return time - (start.upAt ?? time) >= PAUSE_MS;
  }

  /** The build that a line with these signs belongs to. */
  #target(line: Line, signs: number): Build {
    const { open, rules } = this;
    const last = this.builds.at(-1);
    const silentMs = line.time - (last?.lastOutputAt ?? 0);
    const anyTime = rules.startless === "any";
    const fails = (signs & (SIGN.fail | SIGN.alarm)) !== 0;
    if (fails && last && this.#isLoggedApart(last, line)) return this.#beginLogged(line);
    if (open) {
      const isOver = anyTime && open.version > 0 && open.said !== null && silentMs >= NEW_BURST_MS;
      if (!isOver) return open;
      open.ended = true;
    }
    const follows = last !== undefined && !last.superseded && (!anyTime || silentMs < PAUSE_MS);
    if (follows && last.late) return last;
    if (follows && fails) {
      last.late = true;
      last.output.append(Buffer.from(this.#loose?.output.last(LEAD_BYTES) ?? ""));
      this.#loose = undefined;
      return last;
    }
    const opensAtOnce =
      rules.kind !== "tool" && (this.#runTime === undefined ? anyTime && !rules.end : rules.startless);
    if (opensAtOnce || (anyTime && fails)) return this.#promote(line);
    // What directly follows an end line is not the beginning of the next build.
    const isTail =
      last !== undefined && this.#loose !== undefined && this.#loose.lastOutputAt - last.completedAt < PAUSE_MS;
    if (anyTime && isTail && line.time - last.completedAt >= PAUSE_MS) this.#loose = undefined;
    this.#loose ??= this.#draft("output", line);
    return this.#loose;
  }
}
