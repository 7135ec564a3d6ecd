import type { Diagnosis } from "../../diagnostics/diagnostics.ts";
import { Capture, MIB } from "../../output/capture.ts";
import type { Channel } from "./channels.ts";
import type { Rules } from "./rules.ts";

/** What a line can show, as bits. */
export const SIGN = {
  // The word of a preset or a marker.
  fail: 1,
  pass: 2,
  served: 4,
  // The word of the general rules.
  alarm: 8,
  success: 16,
  ready: 32,
  /** An error as a program starts, which is a failure unless it comes up. */
  noise: 64,
  /** An error that it also logged when it first came up. */
  usual: 128,
  /** With an alarm: the code has failed as it ran, which a check that it compiles cannot clear. */
  runtime: 256,
} as const;

/**
 * How a build's start is known: it is the start of the `run`, a start `line`, or worked out from a `duration`. With
 * `output` it is not known, and the time is that of the first line.
 */
export type Start = "run" | "line" | "duration" | "output";

/** Output that arrived together. */
interface Burst {
  time: number;
  /** The bytes of the build before it. */
  offset: number;
  signs: number;
}

const BURST_MS = 20;
const MAX_BURSTS = 1000;

/** One build of one watcher. It can still fail after its end line, so it stays open to change. */
export class Build {
  #bursts: Burst[] = [];
  /** Counted from 1 over all watchers of the task, and 0 until the build has first been complete. */
  version = 0;
  rules: Rules;
  /** The runner's prefix, as it stands before each line. */
  readonly channel: Channel;
  readonly output: Capture;
  start: Start;
  /** In ms. */
  startedAt: number;
  completedAt: number;
  lastOutputAt: number;
  /** Its end line has come. A build without one is complete when its output goes quiet. */
  ended = false;
  /** It has had a last line that more output may follow. */
  trailing = false;
  /** It has had a line of `Preset.explanation`. */
  isExplained = false;
  /** A second start line cut it short. */
  superseded = false;
  /** A failure followed its end line, and the lines from there on are a part of it. */
  late = false;
  /** It began at an edit that came in the middle of another build, and may be the rest of that one. */
  interrupts = false;
  /** It is an error in the log of a server that was up, and no work of its watcher. */
  isLogged = false;
  /** The requests that failed in it, and have not been answered well since. */
  readonly failedRequests = new Set<string>();
  /** The gists of its errors that are usual. */
  readonly usual = new Set<string>();
  /** A good response has come since it failed, of which the output has no word. */
  mended = false;
  /** Of a build that is a whole run. */
  exitCode: number | undefined;
  /** What a problem matcher in the editor has found in it. */
  findings: Diagnosis | undefined;
  signs = 0;
  /** The task's bytes before it, and up to its end. */
  startOffset = 0;
  endOffset = 0;
  /** Which parts of the project it built, for a tool that builds only those that changed, and whether each failed. */
  readonly parts = new Map<string, boolean>();
  /** A file of its errors has been seen to exist, so its absence means that it was deleted. */
  sawFiles = false;
  /** How many reports it holds, for such a tool whose parts have no names. */
  reports = 0;
  /** The earlier failures of its watcher that still stood when it ended, each with only the parts that did. */
  standing: Build[] = [];
  /** It is what stands of the build that has its version. */
  isExcerpt = false;

  constructor(rules: Rules, channel: Channel, start: Start, time: number, output = new Capture(MIB, MIB)) {
    this.rules = rules;
    this.channel = channel;
    this.output = output;
    this.start = start;
    this.startedAt = this.completedAt = this.lastOutputAt = time;
  }

  /** Notes what the output that is about to be added shows. */
  note(time: number, signs: number): void {
    const last = this.#bursts.at(-1);
    if (last && time - last.time < BURST_MS) last.signs |= signs;
    else this.#bursts.push({ time, offset: this.output.size, signs });
    if (this.#bursts.length > MAX_BURSTS) {
      const [first, ...merged] = this.#bursts.splice(0, MAX_BURSTS / 2);
      if (first) this.#bursts.unshift({ ...first, signs: signsOf([first, ...merged]) });
    }
    this.signs |= signs;
  }

  has(signs: number): boolean {
    return (this.signs & signs) !== 0;
  }

  get firstOutputAt(): number {
    return this.#bursts[0]?.time ?? this.startedAt;
  }

  /** When it first showed anything. */
  get spokeAt(): number | undefined {
    return this.#bursts.find(({ signs }) => signs !== 0)?.time;
  }

  /** When it last spoke of success. */
  get passedAt(): number | undefined {
    return this.#bursts.findLast(({ signs }) => signs & (SIGN.pass | SIGN.success))?.time;
  }

  /** When it first showed a failure. */
  get failedAt(): number | undefined {
    return this.#bursts.find(({ signs }) => signs & (SIGN.fail | SIGN.alarm | SIGN.noise))?.time;
  }

  /** When it last showed an error. */
  get alarmAt(): number {
    return this.#bursts.findLast(({ signs }) => signs & SIGN.alarm)?.time ?? this.startedAt;
  }

  /** When it first showed that its server is up. */
  get upAt(): number | undefined {
    const { kind, end } = this.rules;
    const up = kind === "server" && end ? SIGN.pass : SIGN.ready;
    return this.has(up) ? (this.#bursts.find(({ signs }) => signs & up)?.time ?? this.startedAt) : undefined;
  }

  /** Code has failed in it after its server was up, and nothing has shown since that this is over. */
  get hasThrown(): boolean {
    return !this.mended && (this.isLogged || this.has(SIGN.runtime));
  }

  /** It has not said that it is up, and nothing in it rules that out. */
  get mayComeUp(): boolean {
    return this.said !== true && !this.has(SIGN.fail | SIGN.alarm);
  }

  /** Its errors are those of a program that came up all the same, and it is not known to be a server. */
  get isDoubtful(): boolean {
    return this.rules.id === undefined && this.has(SIGN.noise) && this.has(SIGN.ready);
  }

  /** What its lines say, before any place in them is looked at. */
  get said(): boolean | null {
    const { kind, pass, served } = this.rules;
    if (this.exitCode !== undefined) return this.exitCode === 0;
    // A test may log an error and pass, so the word of a tool that has had its say counts for more.
    const isUnfinished = kind === "runner" && !this.has(SIGN.pass);
    const alarmCounts = kind === "server" || isUnfinished || (!this.ended && this.start === "output");
    const isAlarming = this.has(SIGN.alarm) || (this.has(SIGN.noise) && this.upAt === undefined);
    if (this.has(SIGN.fail) || (alarmCounts && isAlarming)) return false;
    if (this.superseded || this.isDoubtful) return null;
    if (isUnfinished || (kind === "runner" && !this.ended)) return this.has(SIGN.ready) || null;
    if (!pass && (kind === "server" || this.rules.matcher)) return this.has(SIGN.success | SIGN.ready) || null;
    return (this.has(SIGN.pass) && (!served || this.has(SIGN.served))) || null;
  }

  /** A copy that outlasts this build, and stays as it is. With `parts`, it has only those, which failed in `lines`. */
  excerpt(parts: string[] = [], lines?: string[]): Build {
    if (this.isExcerpt && !lines) return this;
    const { version, completedAt, lastOutputAt, signs, startOffset, endOffset, sawFiles } = this;
    const copy = new Build(this.rules, this.channel, this.start, this.startedAt, this.output.blank());
    Object.assign(copy, { version, completedAt, lastOutputAt, signs, startOffset, endOffset, sawFiles });
    copy.ended = copy.isExcerpt = true;
    copy.isLogged = this.isLogged;
    copy.#bursts = [...this.#bursts];
    copy.output.append(Buffer.from(lines?.join("\n") ?? this.output.text()));
    for (const name of parts) copy.parts.set(name, true);
    return copy;
  }

  /** Moves what arrived from `time` on into a build of its own. Undefined unless there is output on both sides. */
  splitAt(time: number): Build | undefined {
    const index = this.#bursts.findIndex((burst) => burst.time >= time);
    const first = this.#bursts[index];
    if (index < 1 || !first) return undefined;
    const later = new Build(this.rules, this.channel, "output", first.time, this.output.splitAt(first.offset));
    later.#bursts = this.#bursts.splice(index).map((burst) => ({ ...burst, offset: burst.offset - first.offset }));
    later.signs = signsOf(later.#bursts);
    later.completedAt = later.lastOutputAt = this.lastOutputAt;
    later.startOffset = later.endOffset = this.endOffset;
    this.signs = signsOf(this.#bursts);
    for (const request of later.has(SIGN.alarm) ? this.failedRequests : []) later.failedRequests.add(request);
    this.completedAt = this.lastOutputAt = this.#bursts.at(-1)?.time ?? this.startedAt;
    return later;
  }
}

function signsOf(bursts: Burst[]): number {
  return bursts.reduce((all, { signs }) => all | signs, 0);
}
