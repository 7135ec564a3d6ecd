import { UserError } from "../errors.ts";
import { quote } from "../output/budget.ts";
import { Pattern, type Span } from "../output/pattern.ts";
import { common, type Format } from "./formats.ts";
import { PRESET_NAMES, PRESETS, type Preset } from "./presets.ts";

/** Finds a marker in a line without escape sequences. */
export type Finder = (line: string) => Span | undefined;

/** A preset or a set of markers, ready for the cutter. */
export interface Rules extends Pick<Preset, "steps" | "startless" | "duration"> {
  preset?: string;
  start?: Finder;
  end?: Finder;
  trailer?: Finder;
  fail?: Finder;
  pass?: Finder;
  formats: Format[];
  /** False only if none of many lines matters, which spares looking at each. */
  concerns(block: string): boolean;
}

export interface Markers {
  preset?: string;
  start?: string;
  end?: string;
  fail?: string;
  regex?: boolean;
}

const MAX_MARKER = 2000;
const MIN_SAFE_LINE = 200;

function anyOf(patterns: (RegExp | undefined)[]): RegExp {
  return new RegExp(patterns.flatMap((pattern) => (pattern ? `(?:${pattern.source})` : [])).join("|"), "m");
}

// A repeat that spans a whole line makes a pattern quadratic on a line that is megabytes long.
function bounded(pattern: RegExp): RegExp {
  return new RegExp(
    pattern.source.replace(/(\.|\\S|\\d|\]| )([*+])/g, (_, atom, n) => `${atom}{${n === "+" ? 1 : 0},500}`),
    "m",
  );
}

function regexFinder(source: RegExp): Finder {
  const pattern = bounded(source);
  return (line) => {
    const match = pattern.exec(line);
    return match ? { start: match.index, end: match.index + match[0].length } : undefined;
  };
}

function presetRules(name: string): Rules {
  const preset = PRESET_NAMES.includes(name) ? PRESETS[name] : undefined;
  if (!preset) throw new UserError(`There is no preset ${quote(name)}. The presets are ${PRESET_NAMES.join(", ")}.`);
  const { start, end, trailer, fail, pass, duration } = preset;
  const any = bounded(anyOf([start, end, trailer, fail, pass, duration]));
  return {
    ...preset,
    preset: name,
    start: start && regexFinder(start),
    end: end && regexFinder(end),
    trailer: trailer && regexFinder(trailer),
    fail: regexFinder(fail),
    pass: regexFinder(pass),
    duration: duration && bounded(duration),
    concerns: (block) => any.test(block),
  };
}

function markerFinder(marker: string, role: string, regex: boolean): Finder {
  if (marker.trim() === "") throw new UserError(`The ${role} marker is empty. Give the text that the watcher prints.`);
  if (marker.length > MAX_MARKER || /[\r\n]/.test(marker)) {
    throw new UserError(`The ${role} marker must be a part of one line, of at most ${MAX_MARKER} characters.`);
  }
  if (!regex) {
    return (line) => {
      const start = line.indexOf(marker);
      return start < 0 ? undefined : { start, end: start + marker.length };
    };
  }
  const pattern = new Pattern(marker, `The ${role} marker`);
  if (pattern.safeLength < MIN_SAFE_LINE) {
    throw new UserError(
      `The ${role} marker could take too long to match. Leave out its lookaround and backreferences.`,
    );
  }
  return (line) => {
    let offset = 0;
    for (const state of line.split("\r")) {
      const span = pattern.find(state);
      if (span) return { start: offset + span.start, end: offset + span.end };
      offset += state.length + 1;
    }
    return undefined;
  };
}

/** The rules that were asked for, or undefined if the watcher is to be recognised from its output. */
export function makeRules({ preset, start, end, fail, regex = false }: Markers): Rules | undefined {
  const base = preset === undefined ? undefined : presetRules(preset.trim().toLowerCase());
  const [starts, ends, fails] = Object.entries({ start, end, fail }).map(([role, marker]) =>
    marker === undefined ? undefined : markerFinder(marker, role, regex),
  );
  if (!starts && !ends && !fails) return base;
  if (base && fails && !starts && !ends) {
    return {
      ...base,
      fail: (line) => fails(line) ?? base.fail?.(line),
      concerns: (block) => regex || fails(block) !== undefined || base.concerns(block),
    };
  }
  if (!starts || !ends) {
    const missing = starts ? "end marker is" : ends ? "start marker is" : "start marker and the end marker are";
    throw new UserError(`The ${missing} missing. Give both, or no markers at all.`);
  }
  const finders = [starts, ends, fails].filter((finder) => finder !== undefined);
  return {
    preset: base?.preset,
    start: starts,
    end: ends,
    fail: fails ?? base?.fail,
    pass: fails ? ends : base?.pass,
    formats: base?.formats ?? common,
    concerns: (block) => regex || finders.some((finder) => finder(block)) || (base?.concerns(block) ?? false),
  };
}

/** Tells a watcher by its output. */
export class Recogniser {
  readonly #signatures = Object.entries(PRESETS).map(([name, { signature, start, end }]) => ({
    name,
    pattern: bounded(signature ?? anyOf([start, end])),
  }));
  readonly #any = anyOf(this.#signatures.map(({ pattern }) => pattern));

  concerns(block: string): boolean {
    return this.#any.test(block);
  }

  recognise(line: string): Rules | undefined {
    const found = this.concerns(line) ? this.#signatures.find(({ pattern }) => pattern.test(line)) : undefined;
    return found && presetRules(found.name);
  }
}
