// Tells a server's failures from the other things that it logs. Like the reader, it has no clock.

import { isCrash, lastDrawn, showsFailure } from "../../diagnostics/failure-lines.ts";
import { type Build, SIGN } from "./build.ts";
import { GENERAL, type Rules } from "./rules.ts";
import { requestIn } from "./signs.ts";

// A connection that is opened at the start fails this soon after the server is up.
const AFTER_UP_MS = 2000;
// Of a program that may never say that it is up, this much is its start.
const START_MS = 10_000;
const MAX_USUAL = 100;

/** No healthy start has these, though the program may catch them and go on. */
const FAULT =
  /\b(?:Syntax|Indentation|Reference|Name|Attribute|Type)Error\b(?!: fetch failed)|\b(?:build|compilation) failed|failed to compile/i;
const TALLY = /\b\d+ (?:errors?|failed|failing|failures?|fail)\b|\b(?:fail|failed|failures|errors)[:=]? ?\d+/gi;
// As when it cannot write its cache.
const WEBPACK_WARNING = /^<w> /;
const TRACEBACK = /^Traceback \(/;

/** A line without what differs from start to start, such as times and ids. */
export const gistOf = (text: string): string =>
  text
    .replace(/\b[\da-f]*\d[\da-f]*\b|\d+|\b[AP]M\b/gi, "")
    .replace(/\s+/g, " ")
    .trim();

/** A start that fails has its usual errors too, which are not the cause. */
export const isUsual = ({ usual }: Build, message: string): boolean =>
  usual.size > 0 && [...usual].some((gist) => gist.includes(gistOf(message)));

/** Whether the rules are those of a program that is meant to stay up. An unknown one may be. */
const mayServe = ({ kind, restarts, restartsWith }: Rules): boolean =>
  kind === "server" || restarts === true || restartsWith !== undefined;

const isGrave = (line: string): boolean => FAULT.test(line) || isCrash(line) || requestIn(line)?.hasFailed === true;

/**
 * Some servers log an error each time they start, and work. What the first start that came up has logged is usual, and
 * no failure from then on. Any other error is one.
 */
export class ServerLog {
  readonly #usual = new Set<string>();
  /** A start has come up, and has been followed by another. */
  #hasLearnt = false;
  #hasServed = false;
  /** The build of the latest start. */
  start: Build | undefined;

  get isUp(): boolean {
    return this.start?.upAt !== undefined;
  }

  /** The program starts, or starts again. */
  begin(build: Build): void {
    if (build === this.start) return;
    this.#hasLearnt ||= this.isUp && this.start?.said !== false;
    if (this.start && !this.#hasLearnt) this.#usual.clear();
    this.start = build;
    this.#hasServed = false;
  }

  /** The signs of a line, given those that the general rules see in it. */
  weigh(rules: Rules, text: string, time: number, signs: number): number {
    if (!mayServe(rules)) return signs;
    this.#hasServed ||= requestIn(text) !== undefined;
    if (signs !== SIGN.alarm) return signs;
    const line = lastDrawn(text);
    if (WEBPACK_WARNING.test(line)) return 0;
    if (rules.runtime?.test(line)) return SIGN.alarm | SIGN.runtime;
    if (isGrave(line)) return signs;
    const isKnown = rules !== GENERAL;
    // A program's count of failed jobs is its own business. Only a watcher that never tells how a script ended needs it.
    if (isKnown && !showsFailure(line.replace(TALLY, ""), false)) return rules.end || rules.onRequest ? 0 : SIGN.noise;
    // Every traceback begins alike, and the exception is on its last line.
    if (rules.onRequest || (this.isUp && TRACEBACK.test(line))) return signs;

    const gist = gistOf(line);
    const wasSeen = this.#usual.has(gist);
    if (isKnown && wasSeen && (this.#hasLearnt || this.isUp)) return SIGN.usual;
    if (!this.#isStarting(rules, time) || (this.#hasLearnt && !wasSeen)) return signs;
    if (this.#usual.size < MAX_USUAL) this.#usual.add(gist);
    return SIGN.noise;
  }

  #isStarting(rules: Rules, time: number): boolean {
    const { upAt, startedAt = time } = this.start ?? {};
    if (this.#hasServed) return false;
    if (upAt !== undefined) return time - upAt < AFTER_UP_MS;
    const saysWhenUp = rules.kind === "server" && rules.end !== undefined;
    return saysWhenUp || time - startedAt < START_MS;
  }
}
