import { UserError } from "../../errors.ts";
import { quote } from "../../output/budget.ts";
import { Pattern, type Span } from "../../output/pattern.ts";
import type { Markers } from "../../tasks/host.ts";
import { PRESET_NAMES, PRESETS } from "./presets/index.ts";
import type { Preset } from "./presets/preset.ts";

/** Finds a marker in a line without escape sequences. */
export type Finder = (line: string) => Span | undefined;

const FOUND = ["start", "end", "trailer", "explanation", "nothing", "fail", "pass", "served", "alarm"] as const;
type Finders = Partial<Record<(typeof FOUND)[number], Finder>>;

/** A preset, a set of markers or the general rules, ready for a reader. */
export interface Rules extends Omit<Preset, keyof Finders | "kind">, Finders {
  kind: NonNullable<Preset["kind"]>;
  /** Its key in PRESETS. */
  id?: string;
  /** The name by which users know it. */
  preset?: string;
  /** With the user's markers, only the fail marker or an error at a place fails a build. */
  marked?: true;
  /** The markers are a problem matcher's, which has no word for success: the general rules give that. */
  matcher?: true;
  /** False only if none of many lines matters to these rules, which spares looking at each. */
  concerns(block: string): boolean;
}

/** A watcher says that it has seen an edit. */
const SAW_CHANGE =
  /\bchanges? detected|\bdetected (?:changes?|modified)|\bchanged, re|\bdue to changes|\bchange in \S+ re/i;

const MAX_MARKER = 2000;
const MIN_SAFE_LINE = 200;
const SHELL = /^\S*sh -\w*c /;
const LAUNCHERS = /^(?:(?:\w+=\S*|env|cross-env|exec|npx|bunx|pnpm|yarn) )*/;
/** How npm, pnpm, yarn and bun echo a script. */
const ECHOED = /^[>$] (.+)/;

function anyOf(patterns: (RegExp | undefined)[]): RegExp {
  // Groups may not share a name.
  const sources = patterns.flatMap((pattern) => pattern?.source.replace(/\(\?<\w+>/g, "(?:") ?? []);
  return new RegExp([...new Set(sources)].join("|") || "(?!)", "m");
}

function finder({ source, flags }: RegExp): Finder {
  const pattern = new RegExp(source, `${flags}m`);
  return (line) => {
    const match = pattern.exec(line);
    return match ? { start: match.index, end: match.index + match[0].length } : undefined;
  };
}

/** For a tool that nobody wrote a preset for. */
export const GENERAL: Rules = { kind: "server", start: finder(SAW_CHANGE), startless: "any", concerns: () => false };

const compiled = new Map<string, Rules>();

function presetRules(id: string, preset: Preset): Rules {
  const known = compiled.get(id);
  if (known) return known;
  const any = anyOf([
    ...FOUND.map((role) => preset[role]),
    preset.duration,
    preset.part,
    preset.reminder,
    preset.jammed?.until,
  ]);
  const finders: Finders = {};
  for (const role of FOUND) finders[role] = preset[role] && finder(preset[role]);
  const multiline = (pattern?: RegExp): RegExp | undefined => pattern && new RegExp(pattern.source, "m");
  const { start, end, trailer, explanation, nothing, fail, pass, served, alarm, ...rest } = preset;
  const rules: Rules = {
    ...rest,
    ...finders,
    id,
    preset: preset.beside ?? preset.formOf ?? id,
    kind: preset.kind ?? "tool",
    startless: preset.startless ?? (start ? undefined : "any"),
    duration: multiline(preset.duration),
    part: multiline(preset.part),
    reminder: multiline(preset.reminder),
    concerns: (block) => any.test(block),
  };
  compiled.set(id, rules);
  return rules;
}

function namedRules(name: string): Rules {
  const preset = PRESET_NAMES.includes(name) ? PRESETS[name] : undefined;
  if (!preset) throw new UserError(`There is no preset ${quote(name)}. The presets are ${PRESET_NAMES.join(", ")}.`);
  return presetRules(name, preset);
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
  const base = preset === undefined ? undefined : namedRules(preset.trim().toLowerCase());
  const [starts, ends, fails] = Object.entries({ start, end, fail }).map(([role, marker]) =>
    marker === undefined ? undefined : markerFinder(marker, role, regex),
  );
  const markers = [starts, ends, fails].filter((marker) => marker !== undefined);
  const concerns = (block: string): boolean =>
    regex || markers.some((marker) => marker(block)) || (base?.concerns(block) ?? false);
  if (markers.length === 0) return base;
  if (base && fails && !starts && !ends) return { ...base, fail: (line) => fails(line) ?? base.fail?.(line), concerns };
  if (!ends)
    throw new UserError("The end marker is missing. Give it, with or without a start marker, or no markers at all.");
  return {
    kind: "tool",
    marked: true,
    preset: base?.preset,
    start: starts,
    end: ends,
    startless: starts ? undefined : "any",
    fail: fails ?? base?.fail,
    pass: fails ? ends : base?.pass,
    formats: base?.formats,
    concerns,
  };
}

/** Tells a watcher by its output. */
export class Recogniser {
  readonly #signatures: { id: string; preset: Preset; pattern: RegExp }[];
  readonly #any: RegExp;

  /** Where the user has chosen a preset, it looks only for that one's plugins and other forms. */
  constructor(chosen: Rules | undefined) {
    const belongs = ({ beside, formOf }: Preset): boolean =>
      !chosen || (chosen.id !== undefined && (beside ?? formOf) === chosen.id);
    this.#signatures = Object.entries(PRESETS)
      .filter(([, preset]) => belongs(preset))
      .map(([id, preset]) => ({
        id,
        preset,
        pattern: anyOf(preset.signature ? [preset.signature] : [preset.start, preset.end]),
      }));
    this.#any = anyOf(this.#signatures.map(({ pattern }) => pattern));
  }

  /** The watcher that a command line ends in. Commands that run side by side share their output, so they name none. */
  ofCommand(command: string): Rules | undefined {
    const last = command.slice(0, MAX_MARKER).replace(SHELL, "").split(/&&|;/).at(-1) ?? "";
    if (/(?<![&>])&(?!&)|\|/.test(command)) return undefined;
    const program = last.trim().replace(LAUNCHERS, "");
    const found = this.#signatures.find(({ preset }) => preset.command?.test(program));
    return found && presetRules(found.id, found.preset);
  }

  concerns(block: string): boolean {
    return this.#any.test(block);
  }

  /** `present` has the presets that the channel has shown so far. */
  recognise(line: string, present: (string | undefined)[]): Rules | undefined {
    const script = present.some(Boolean) ? undefined : ECHOED.exec(line)?.[1];
    if (!this.concerns(line)) return script === undefined ? undefined : this.ofCommand(script);
    const found = this.#signatures.find(
      ({ preset: { beside }, pattern }) => (!beside || present.includes(beside)) && pattern.test(line),
    );
    return found && presetRules(found.id, found.preset);
  }
}
