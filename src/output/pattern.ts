import { RE2JS } from "re2js";
import { messageOf, UserError } from "../errors.ts";
import { quote } from "./budget.ts";
import { anyLine, type Subject, thisLine, worstCase } from "./pattern-cost.ts";
import { spelledOut } from "./pattern-spelling.ts";

export interface Span {
  start: number;
  end: number;
}

const MAX_SOURCE = 2000;
const CHEAP_STEPS_PER_CHARACTER = 1000;
const MAX_STEPS = 2e9;
// The linear engine takes a step for each character and instruction. A program up to this size is quick on any page.
const SMALL_PROGRAM = 100;
const MAX_LINEAR_STEPS = 2e8;
const SLOW_MS = 2000;
const SLOW_WINDOW_MS = 4000;

/** The longest line, to a factor of √2, that still passes `fits`; -1 if none does. */
function longest(fits: (length: number) => boolean): number {
  let best = -1;
  for (let length = 1; fits(length); length = Math.ceil(length * Math.SQRT2)) {
    if (length > 2 ** 24) return Number.POSITIVE_INFINITY;
    best = length;
  }
  return best;
}

/**
 * A caller's JavaScript regular expression, which cannot hang the process. Bun cannot interrupt a running match,
 * not even with a `node:vm` timeout. So the native engine gets only the lines on which it is provably quick, and a
 * linear-time engine gets the others.
 */
export class Pattern {
  readonly #label: string;
  readonly #native: RegExp;
  readonly #steps: (subject: Subject) => number;
  readonly #cheapLength: number;
  #linear: RE2JS | null | undefined;
  #slow = { since: 0, spent: 0 };

  constructor(text: string, argument: string) {
    this.#label = `${argument} ${quote(text)}`;
    if (text.length > MAX_SOURCE) throw new UserError(`${argument} is over ${MAX_SOURCE} characters. Shorten it.`);
    const unflagged = text.replace(/^\(\?i\)/, "");
    // A leading .* changes nothing about whether a line matches, and multiplies the time that it takes.
    const source = unflagged.replace(/^\.\*\??(?![*+?{]|$)/, "");
    try {
      this.#native = new RegExp(source, unflagged === text ? "" : "i");
      this.#steps = worstCase(source);
    } catch (error) {
      const cause = messageOf(error).split(": ").at(-1);
      throw new UserError(`${this.#label} is not a JavaScript regular expression: ${cause}. Escape literals with \\.`);
    }
    this.#cheapLength = longest((length) => this.#steps(anyLine(length)) <= length * CHEAP_STEPS_PER_CHARACTER);
  }

  /** Whether a line matches, with or without its trailing spaces. */
  matches(line: string): boolean {
    if (this.#test(line)) return true;
    const trimmed = line.trimEnd();
    return trimmed.length < line.length && this.#test(trimmed);
  }

  /** Where the pattern first matches. Of a line that it cannot take whole, it reads what it safely can. */
  find(line: string): Span | undefined {
    const long = line.length > this.#cheapLength;
    const text = long ? line.slice(0, this.safeLength) : line;
    const linear = long ? this.#compileLinear() : null;
    if (linear) {
      const matcher = linear.test(text) ? linear.matcher(text) : undefined;
      return matcher?.find() ? { start: matcher.start(), end: matcher.end() } : undefined;
    }
    const match = this.#native.exec(text);
    return match ? { start: match.index, end: match.index + match[0].length } : undefined;
  }

  /** The longest line that `find` reads whole. */
  get safeLength(): number {
    const linear = this.#compileLinear();
    return linear ? MAX_LINEAR_STEPS / linear.programSize() : this.#cheapLength;
  }

  #test(line: string): boolean {
    if (line.length <= this.#cheapLength) return this.#native.test(line);
    const linear = this.#compileLinear();
    const fits = linear ? line.length <= this.safeLength : this.#steps(thisLine(line, this.#native.flags)) <= MAX_STEPS;
    if (fits && linear && linear.programSize() <= SMALL_PROGRAM) return linear.test(line);
    const started = performance.now();
    if (started - this.#slow.since > SLOW_WINDOW_MS) this.#slow = { since: started, spent: 0 };
    if (this.#slow.spent > SLOW_MS || !fits) {
      const advice = linear
        ? "Shorten it, and use * in place of counted repeats."
        : "Leave out its lookaround and backreferences, or anchor it with ^ and use fewer repeats.";
      throw new UserError(`${this.#label} could take too long on a line of ${line.length} characters. ${advice}`);
    }
    const matched = (linear ?? this.#native).test(line);
    const now = performance.now();
    this.#slow.spent += now - started;
    // One match that outlasts the window must count against the next.
    if (now - started > SLOW_MS) this.#slow.since = now;
    return matched;
  }

  /** null for what only a backtracking engine can do: lookaround and backreferences. */
  #compileLinear(): RE2JS | null {
    if (this.#linear !== undefined) return this.#linear;
    try {
      const flags = this.#native.ignoreCase ? RE2JS.CASE_INSENSITIVE : 0;
      this.#linear = RE2JS.compile(RE2JS.translateRegExp(spelledOut(this.#native.source)), flags);
    } catch {
      this.#linear = null;
    }
    return this.#linear;
  }
}

export function optionalPattern(text: string | undefined, argument: string): Pattern | undefined {
  return text === undefined ? undefined : new Pattern(text, argument);
}
