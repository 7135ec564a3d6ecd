// Cuts the parts that are about one failing test out of a runner's output.

import { anyOf, caught, type Fields, pattern } from "./patterns.ts";
import type { Runner } from "./tools/runners.ts";

export interface Section {
  runner: Runner;
  fields: Fields;
  lines: string[];
}

interface Head {
  runner: Runner;
  index: number;
  fields: Fields;
}

const MAX_NAME_LINES = 12;

function headsOf(lines: string[], runners: Runner[]): Head[] {
  if (runners.length === 0) return [];
  const anyHead = anyOf("", ...runners.map(({ head }) => head));
  const heads: Head[] = [];
  for (const [index, line] of lines.entries()) {
    const runner = line !== "" && anyHead.test(line) && runners.find(({ head }) => head.test(line));
    if (runner) heads.push({ runner, index, fields: caught(runner.head.exec(line)?.groups) });
  }
  return heads;
}

/** An unknown runner may list its failures first, and then head each report with the bare name. */
function guessedHeads(lines: string[], runners: Runner[]): Head[] {
  const heads = headsOf(lines, runners).filter(({ fields }) => /\p{L}/u.test(fields.test ?? ""));
  if (heads.length === 0) return heads;
  // A remark may follow the name in the list.
  const byName = new Map(heads.map((head) => [head.fields.test?.replace(/ (?:Error|Rejected) .*/, ""), head]));
  const repeats = lines.flatMap((line, index): Head[] => {
    const head = byName.get(line.trim());
    return head && index > head.index ? [{ runner: head.runner, index, fields: { test: line.trim() } }] : [];
  });
  return [...heads, ...repeats].sort((a, b) => a.index - b.index);
}

/** Adds to each head what the nearest line on one side of it says. */
function addContext(heads: Head[], lines: string[], side: "above" | "below"): void {
  const step = side === "above" ? 1 : -1;
  const seen = new Map<Runner, { next: number; fields?: Fields }>();
  for (const head of side === "above" ? heads : [...heads].reverse()) {
    const context = head.runner[side];
    if (!context) continue;
    const state = seen.get(head.runner) ?? { next: side === "above" ? 0 : lines.length - 1 };
    for (; state.next !== head.index; state.next += step)
      state.fields = context.exec(lines[state.next] ?? "")?.groups ?? state.fields;
    seen.set(head.runner, state);
    head.fields = { ...caught(state.fields), ...head.fields };
  }
}

/** The range of a head's section, between the heads around it. */
function rangeOf({ runner, index }: Head, lines: string[], free: number, nextHead: number): [number, number] {
  const isInside = (at: number): boolean => at >= free && at < nextHead && !runner.ends.test(lines[at] ?? "");
  let [from, to] = runner.follows ? [index, index] : [index + 1, index + 1];
  if (runner.follows) while (isInside(from - 1)) from--;
  else while (isInside(to)) to++;
  return [from, to];
}

/** Moves the rest of a name from the section to `test`. Without its colon, the head was only an item of a list. */
function unwrapped({ runner, fields, lines }: Section): Section | undefined {
  const steps = [fields.test ?? "", ...lines.slice(0, MAX_NAME_LINES)];
  const last = steps.findIndex((step) => step.endsWith(":") || step === "");
  if (!steps[last]) return undefined;
  const name = steps.slice(0, last + 1).map((step) => step.trim());
  return { runner, fields: { ...fields, test: name.join(" > ").slice(0, -1) }, lines: lines.slice(last) };
}

function failedNames({ failed }: Runner, lines: string[]): Set<string | undefined> {
  return new Set(lines.flatMap((line) => failed?.exec(line)?.groups?.test ?? []));
}

/** `rest` has the lines that are in no section, with one blank line for each gap. */
export function sectionsOf(lines: string[], runners: Runner[]): { sections: Section[]; rest: string[] } {
  const text = lines.join("\n");
  const likely = runners.filter(({ when }) => !when || pattern(when.source, `${when.flags}m`).test(text));
  const known = likely.filter(({ guess }) => !guess);
  const guesses = likely.filter(({ guess }) => guess);
  const sure = headsOf(lines, known);
  const heads = sure.length > 0 ? sure : guessedHeads(lines, guesses);
  addContext(heads, lines, "above");
  addContext(heads, lines, "below");
  const failed = new Map(
    [...new Set(heads.map(({ runner }) => runner))].map((one) => [one, one.failed && failedNames(one, lines)]),
  );
  const sections: Section[] = [];
  const rest: string[] = [];
  let sharing: Head[] = [];
  let free = 0;
  for (const [at, head] of heads.entries()) {
    const { runner, index } = head;
    const nextHead = heads[at + 1]?.index ?? lines.length;
    const [from, to] = rangeOf(head, lines, free, nextHead);
    const own = lines.slice(from, to);
    const section = runner.wraps ? unwrapped({ ...head, lines: own }) : { ...head, lines: own };
    // What a test that passed has printed may still be why another failed.
    if (!section || failed.get(runner)?.has(head.fields.test) === false) continue;
    for (let line = free; line < Math.min(from, index); line++) rest.push(lines[line] ?? "");
    rest.push("");
    free = Math.max(to, index + 1);
    if (runner.shares && nextHead === index + 1 && nextHead < lines.length) sharing.push(head);
    else {
      for (const { fields } of sharing) sections.push({ ...section, fields });
      sections.push(section);
      sharing = [];
    }
  }
  return { sections, rest: rest.concat(lines.slice(free)) };
}
