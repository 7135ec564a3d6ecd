import { Capture, MIB } from "../output/capture.ts";
import { plain } from "../output/clean.ts";
import { NEWLINE } from "../output/journal.ts";
import type { Span } from "../output/pattern.ts";
import { Recogniser, type Rules } from "./rules.ts";

export interface Build {
  version: number;
  /** In ms. Where the watcher does not tell, the earliest time at which it can have started. */
  startedAt: number;
  completedAt: number;
  /** The watcher printed neither a start line nor a duration. */
  startUnknown: boolean;
  /** Bytes of output before it, and up to its end. */
  startOffset: number;
  endOffset: number;
  output: Capture;
  ok: boolean | null;
  superseded: boolean;
}

/** The output since the last start line, or since the last end line if `startedAt` is absent. */
interface Draft {
  startedAt?: number;
  offset: number;
  output: Capture;
  failed?: boolean;
  passed?: boolean;
  trailing?: boolean;
  durationMs?: number;
}

export const QUIET_MS = 150;
// How much of an unfinished line is searched for a marker.
const UNFINISHED_WINDOW = 4096;

const overlap = (a: Span, b: Span): boolean => a.start < b.end && b.start < a.end;
const length = (span: Span): number => span.end - span.start;

/** Cuts output into builds. It has no clock and does no I/O, and how the bytes are split makes no difference. */
export class Cutter {
  readonly #emit: (build: Build) => void;
  readonly #unfinished = new Capture(MIB, MIB);
  readonly #spare: Capture[] = [];
  #recogniser: Recogniser | undefined;
  #draft: Draft = { offset: 0, output: new Capture(MIB, MIB) };
  #version = 0;
  /** The start of the run, until its first build ends. */
  #runTime: number | undefined;
  #lastEnd = 0;
  #time = 0;
  /** Bytes before the unfinished line. */
  #offset = 0;
  /** When a start marker showed in the unfinished line. */
  #startSeen: number | undefined;
  rules: Rules | undefined;

  constructor(rules: Rules | undefined, emit: (build: Build) => void) {
    this.rules = rules;
    this.#emit = emit;
  }

  get open(): { version: number; startedAt: number; offset: number } | undefined {
    const { startedAt, offset } = this.#draft;
    return startedAt === undefined ? undefined : { version: this.#version + 1, startedAt, offset };
  }

  /** Whether `quiet` could change anything. */
  get undecided(): boolean {
    return this.#unfinished.size > 0 || this.#draft.trailing === true;
  }

  /** Starts afresh at `offset`: in a new run that began at `runTime`, or without it after lost output. */
  reset(offset: number, runTime?: number): void {
    if (this.open) this.#close(true);
    this.#unfinished.clear();
    this.#startSeen = undefined;
    this.#offset = offset;
    this.#runTime = runTime;
    this.#lastEnd = runTime ?? this.#lastEnd;
    this.#redraft();
  }

  /** Takes back the memory of a build that is no longer kept. */
  recycle(build: Build): void {
    if (this.#spare.length < 2) this.#spare.push(build.output);
  }

  feed(bytes: Buffer, time: number): void {
    if (time - this.#time >= QUIET_MS) this.quiet();
    this.#time = time;
    const firstEnd = bytes.indexOf(NEWLINE) + 1;
    const lastEnd = firstEnd && bytes.lastIndexOf(NEWLINE) + 1;
    if (firstEnd > 0) {
      this.#unfinished.append(bytes.subarray(0, firstEnd));
      this.#finishLine();
      this.#block(bytes.subarray(firstEnd, lastEnd));
    }
    if (lastEnd === bytes.length) return;
    this.#unfinished.append(bytes.subarray(lastEnd));
    if (this.#startSeen === undefined && this.rules?.start?.(this.#peek())) this.#startSeen = time;
  }

  /** The output has paused or ended: a marker counts without its newline, and a trailer closes its build. */
  quiet(): void {
    if (this.#unfinished.size > 0) {
      const text = this.#peek();
      const rules = this.#recognise(text);
      if (rules?.start?.(text) || rules?.end?.(text) || rules?.trailer?.(text) || this.#draft.trailing)
        this.#finishLine();
    }
    if (this.#draft.trailing) this.#close(false);
  }

  #peek(): string {
    return plain(this.#unfinished.last(UNFINISHED_WINDOW));
  }

  #recognise(text: string): Rules | undefined {
    if (this.rules) return this.rules;
    this.#recogniser ??= new Recogniser();
    this.rules = this.#recogniser.recognise(text);
    return this.rules;
  }

  #finishLine(): void {
    const line = this.#unfinished;
    this.#line(line.text(), line.size, (output) => output.absorb(line));
    line.clear();
    this.#startSeen = undefined;
  }

  #block(bytes: Buffer): void {
    if (bytes.length === 0) return;
    if ((this.rules ?? this.#recogniser)?.concerns(plain(bytes.toString())) === false) {
      this.#draft.output.append(bytes);
      this.#offset += bytes.length;
      return;
    }
    const middle = bytes.indexOf(NEWLINE, bytes.length >> 1) + 1;
    if (bytes.length > 2048 && middle < bytes.length) {
      this.#block(bytes.subarray(0, middle));
      this.#block(bytes.subarray(middle));
      return;
    }
    for (let start = 0; start < bytes.length; ) {
      const line = bytes.subarray(start, bytes.indexOf(NEWLINE, start) + 1);
      this.#line(line.toString(), line.length, (output) => output.append(line));
      start += line.length;
    }
  }

  #line(raw: string, size: number, write: (output: Capture) => void): void {
    const text = plain(raw.replace(/\r?\n$/, ""));
    const rules = this.#recognise(text);
    let start = rules?.start?.(text);
    let end = rules?.end?.(text);
    // Where one marker is a part of the other, the line is the longer one's.
    if (start && end && overlap(start, end) && length(start) !== length(end)) {
      if (length(start) > length(end)) end = undefined;
      else start = undefined;
    }
    const endsFirst = start !== undefined && end !== undefined && end.start < start.start;
    if (start && !endsFirst) this.#begin();
    this.#add(text, write);
    this.#offset += size;
    const startless = rules?.startless === "any" || (rules?.startless === "first" && this.#runTime !== undefined);
    if (end && (this.open || startless)) this.#close(false);
    else if (end) this.#redraft();
    if (endsFirst) {
      this.#begin();
      this.#add(text, write);
    }
  }

  #begin(): void {
    const draft = this.#draft;
    if (this.open && this.rules?.steps) {
      draft.trailing = false;
      return;
    }
    if (this.open) this.#close(!draft.trailing);
    this.#redraft();
    this.#draft.startedAt = this.#startSeen ?? this.#time;
  }

  #add(text: string, write: (output: Capture) => void): void {
    const { rules } = this;
    const draft = this.#draft;
    write(draft.output);
    if (!rules) return;
    draft.failed ||= rules.fail?.(text) !== undefined;
    draft.passed ||= rules.pass?.(text) !== undefined;
    draft.trailing ||=
      (draft.startedAt !== undefined || rules.startless === "any") && rules.trailer?.(text) !== undefined;
    const took = rules.duration?.exec(text)?.groups;
    if (took) draft.durationMs = Math.max(draft.durationMs ?? 0, took.ms ? Number(took.ms) : Number(took.s) * 1000);
  }

  #close(superseded: boolean): void {
    const { startedAt, durationMs, offset, output, failed, passed } = this.#draft;
    const inferred = Math.max(this.#lastEnd, Math.floor(this.#time - (durationMs ?? Number.POSITIVE_INFINITY)));
    const build: Build = {
      version: ++this.#version,
      startedAt: Math.min(startedAt ?? inferred, this.#time),
      completedAt: this.#time,
      startUnknown: (startedAt ?? durationMs ?? this.#runTime) === undefined,
      startOffset: offset,
      endOffset: this.#offset,
      output,
      ok: failed ? false : passed && !superseded ? true : null,
      superseded,
    };
    this.#lastEnd = this.#time;
    this.#runTime = undefined;
    this.#redraft(this.#spare.pop() ?? new Capture(MIB, MIB));
    this.#emit(build);
  }

  #redraft(output = this.#draft.output): void {
    output.clear();
    this.#draft = { offset: this.#offset, output };
  }
}
