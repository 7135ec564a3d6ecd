import { Capture, MIB } from "../../output/capture.ts";
import { plain } from "../../output/clean.ts";
import { NEWLINE } from "../../output/journal.ts";
import { PAUSE_MS } from "../verdict/timing.ts";
import { Build } from "./build.ts";
import { type Channel, Channels, MAY_BEGIN_CHANNEL } from "./channels.ts";
import { type Line, Reader, type Shelf } from "./reader.ts";
import { GENERAL, Recogniser, type Rules } from "./rules.ts";
import { generalSigns } from "./signs.ts";

export const KEPT_BUILDS = 20;
// How many of a watcher's builds keep all of `endBytes`.
const ROOMY_BUILDS = 2;
// How much of an unfinished line is searched for a marker.
const UNFINISHED_WINDOW = 4096;

export interface CutterOptions {
  /** The preset or the markers that the user chose. */
  chosen?: Rules;
  /** What applies until a watcher is recognised, in place of the general rules. */
  fallback?: Rules;
  /** The task's command line, which may name a runner. */
  command?: string;
  /** How much the latest builds keep at either end of their output, where a MiB is too little. */
  endBytes?: number;
}

/**
 * Cuts a task's output into lines, and hands each to the reader of its watcher. It has no clock and does no I/O, and
 * how the bytes are split makes no difference.
 */
export class Cutter implements Shelf {
  readonly #options: CutterOptions;
  readonly #recogniser: Recogniser;
  /** The rules that apply before there is any output. */
  readonly #known: Rules | undefined;
  readonly #unfinished = new Capture(MIB, MIB);
  readonly #spare: Capture[] = [];
  /** For each channel, the reader that had the last line. */
  readonly #speaking = new Map<Channel, Reader>();
  #channels: Channels;
  #runTime: number | undefined;
  #version = 0;
  #time = 0;
  /** Bytes before the unfinished line. */
  #offset = 0;
  /** When a start marker showed in the unfinished line. */
  #startSeen: number | undefined;
  /** One for each watcher of the current run. */
  readers: Reader[] = [];
  /** The latest that have been complete, in that order. */
  readonly builds: Build[] = [];
  /** The newest of those that was not cut short. */
  latest: Build | undefined;
  /** The rules of the watcher that was recognised last, or the chosen ones. */
  rules: Rules | undefined;

  constructor(options: CutterOptions = {}) {
    this.#options = options;
    this.#recogniser = new Recogniser(options.chosen);
    this.#channels = this.#newChannels();
    this.#known = options.chosen ?? this.#recogniser.ofCommand(options.command ?? "") ?? options.fallback;
    this.rules = this.#known;
  }

  /** A build that has begun, and has not been complete. Its number is the next one, unless another watcher is quicker. */
  get open(): { version: number; startedAt: number; offset: number } | undefined {
    const build = this.readers.map(({ pending }) => pending).find(Boolean);
    return build && { version: this.#version + 1, startedAt: build.startedAt, offset: build.startOffset };
  }

  /** When output last came. */
  get time(): number {
    return this.#time;
  }

  /** Starts afresh at `offset`: in a new run that began at `runTime`, or without it after lost output. */
  reset(offset: number, runTime?: number): void {
    for (const reader of this.readers) reader.abandon();
    this.#unfinished.clear();
    this.#startSeen = undefined;
    this.#offset = offset;
    this.#runTime = runTime;
    // The same watchers go on after lost output, but nothing that they said before is known to hold.
    const kept = runTime === undefined ? this.readers : [];
    this.readers = [];
    this.#speaking.clear();
    for (const { rules, channel, address, major } of kept)
      Object.assign(this.#addReader(rules, channel), { address, major });
    if (runTime !== undefined) this.#channels = this.#newChannels();
  }

  feed(bytes: Buffer, time: number): void {
    this.settle(time);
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
    const starts = ({ start }: Rules): boolean => start?.(this.#peek()) !== undefined;
    if (this.#startSeen === undefined && this.rules && starts(this.rules)) this.#startSeen = time;
  }

  /** There has been no output up to `now`: a marker counts without its newline, and silence may end a build. */
  settle(now: number): void {
    if (now - this.#time >= PAUSE_MS && this.#unfinished.size > 0) {
      const text = this.#peek();
      const line = { text, whole: text };
      const reader = this.#speaking.get(this.#channels.root);
      const isMarker = reader?.owns(line) ?? new Reader(this.#firstRules, this.#channels.root, this, 0, 0).owns(line);
      const tells = (reader?.rules ?? this.#firstRules).kind === "server" && generalSigns(text, false) !== 0;
      if (isMarker || tells || reader?.open?.trailing || this.#recogniser.concerns(text)) this.#finishLine();
    }
    for (const reader of this.readers) reader.settle(now);
  }

  /** Output that came after an edit is the answer to that edit, also where it has no newline yet. */
  cutAt(time: number, now: number): void {
    if (this.#time >= time && now - this.#time >= PAUSE_MS && this.#peek().trim() !== "") {
      if (this.readers.every(({ rules }) => rules.kind === "server")) this.#finishLine();
    }
    for (const reader of this.readers) reader.cutAt(time);
  }

  /** A build that is no part of any watcher's output: a whole run, or a request of ours. */
  draft(startedAt: number, output?: Capture): Build {
    return new Build(GENERAL, this.#channels.root, "run", startedAt, output);
  }

  complete(build: Build): void {
    if (build.version > 0) return;
    build.version = ++this.#version;
    if (!build.superseded) this.latest = build;
    this.builds.push(build);
    if (this.#options.endBytes) this.#shrinkOlder();
    if (this.builds.length <= KEPT_BUILDS) return;
    const [expired] = this.builds.splice(this.builds[0] === this.latest ? 1 : 0, 1);
    const inUse = [
      ...this.readers.map(({ builds }) => builds),
      ...[...this.readers, ...this.builds].map(({ standing }) => standing),
    ]
      .flat()
      .some((other) => other === expired);
    if (expired && !inUse && this.#spare.length < 2) this.#spare.push(expired.output);
  }

  captureFor({ kind }: Rules): Capture | undefined {
    const { endBytes } = this.#options;
    // A server's log grows all the time, and is read again whenever it has.
    if (endBytes && kind !== "server") return new Capture(endBytes, endBytes);
    const capture = this.#spare.pop();
    capture?.clear();
    return capture;
  }

  get #firstRules(): Rules {
    return this.#known ?? GENERAL;
  }

  #shrinkOlder(): void {
    const roomy = [this, ...this.readers].flatMap(({ builds }) => builds.slice(-ROOMY_BUILDS));
    for (const build of this.builds) if (!roomy.includes(build)) build.output.shrink(MIB);
  }

  #newChannels(): Channels {
    const { chosen, command = "" } = this.#options;
    // A tag before one of the user's markers may be the tool's own, and its errors may lack it.
    const showsWatcher = (text: string): boolean =>
      !chosen?.marked &&
      (this.#recogniser.concerns(text) || (chosen !== GENERAL && chosen?.start?.(text) !== undefined));
    return new Channels(command, showsWatcher);
  }

  #addReader(rules: Rules, channel: Channel, runTime?: number): Reader {
    const reader = new Reader(rules, channel, this, this.#time, runTime);
    this.readers.push(reader);
    this.#speaking.set(channel, reader);
    return reader;
  }

  /** Two watchers may share a channel. Each has its own marker lines, and any other goes to one that is building. */
  #readerFor(channel: Channel, line: Line): Reader {
    const speaking = this.#speaking.get(channel) ?? this.#addReader(this.#firstRules, channel, this.#runTime);
    const present = this.readers.filter((reader) => reader.channel === channel);
    const owner =
      [speaking, ...present].find((reader) => reader.owns(line)) ?? this.#recognise(speaking, present, line);
    const building = present.find(({ open }) => open && open.rules.kind !== "server");
    const main = present.find(({ rules }) => !rules.beside);
    const reader =
      owner ?? (speaking.open ? speaking : (building ?? (speaking.rules.beside ? main : speaking) ?? speaking));
    this.#speaking.set(channel, reader);
    return reader;
  }

  #recognise(speaking: Reader, present: Reader[], { text }: Line): Reader | undefined {
    if (present.some(({ rules }) => rules.wraps)) return undefined;
    const rules = this.#recogniser.recognise(
      text,
      present.map(({ rules }) => rules.id),
    );
    if (!rules) return undefined;
    const known = present.find((reader) => reader.rules.id === rules.id);
    if (known) return known;
    if (!rules.beside) this.rules = rules;
    const isGuess = speaking.rules === GENERAL || speaking.rules === this.#options.fallback;
    const replaced = isGuess
      ? speaking
      : present.find((reader) => reader.rules.id === (rules.replaces ?? rules.formOf ?? ""));
    replaced?.adopt(rules);
    return replaced ?? this.#addReader(rules, speaking.channel, rules.beside ? undefined : this.#runTime);
  }

  #peek(): string {
    return plain(this.#unfinished.last(UNFINISHED_WINDOW));
  }

  #finishLine(): void {
    const line = this.#unfinished;
    this.#line(line.text(), line.size, (output) => output.absorb(line));
    line.clear();
    this.#startSeen = undefined;
  }

  #block(bytes: Buffer): void {
    if (bytes.length === 0) return;
    if (bytes.length > 2048 && this.#skim(bytes)) return;
    const middle = bytes.indexOf(NEWLINE, bytes.length >> 1) + 1;
    if (bytes.length > 4096 && middle < bytes.length && !this.#channels.any) {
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

  /** Takes many lines at once if none of them matters, as in most of a flood. */
  #skim(bytes: Buffer): boolean {
    const [reader, other] = this.readers;
    if (!reader || other || this.#channels.any) return false;
    const text = plain(bytes.toString());
    const isBuilding = reader.open?.start === "line" && reader.rules !== GENERAL;
    if (reader.concerns(text) || (!isBuilding && (this.#recogniser.concerns(text) || MAY_BEGIN_CHANNEL.test(text))))
      return false;
    reader.skim(this.#describe(text.slice(-80), "", bytes.length, (output) => output.append(bytes)));
    return true;
  }

  #describe(text: string, whole: string, size: number, write: Line["write"]): Line {
    const from = this.#offset;
    this.#offset += size;
    return { text, whole, time: this.#time, beganAt: this.#startSeen ?? this.#time, from, to: this.#offset, write };
  }

  #line(raw: string, size: number, write: Line["write"]): void {
    const whole = plain(raw.replace(/\r*\n$/, ""));
    const { channel, text } = this.#channels.split(whole.replace(/^\r+/, ""));
    const line = this.#describe(text, whole, size, write);
    this.#readerFor(channel, line).read(line);
  }
}
