import { type AST, RegExpParser } from "@eslint-community/regexpp";

/** What a bound needs to know of a line. */
export interface Subject {
  length: number;
  /** For the pattern of one character: how many there are in the line, and the most in a row. */
  measure(source: string): { count: number; run: number };
}

/** Any line of this length, at its worst. */
export function anyLine(length: number): Subject {
  return { length, measure: () => ({ count: length, run: length }) };
}

export function thisLine(line: string, flags: string): Subject {
  const measure = (source: string): { count: number; run: number } => {
    const runs = (line.match(new RegExp(`(?:${source})+`, `g${flags}`)) ?? []).map(({ length }) => length);
    return { count: runs.reduce((a, b) => a + b, 0), run: runs.reduce((a, b) => Math.max(a, b), 0) };
  };
  return { length: line.length, measure };
}

/** The attempts that are under way: `paths` of them at each of `spread` different places. */
interface Attempts {
  paths: number;
  spread: number;
  steps: number;
}

const ONE: Attempts = { paths: 1, spread: 1, steps: 0 };

function isOneCharacter({ type }: AST.Element): boolean {
  return type === "Character" || type === "CharacterClass" || type === "CharacterSet";
}

function choice(alternatives: AST.Alternative[], before: Attempts, subject: Subject): Attempts {
  const after = alternatives.map(({ elements }) =>
    elements.reduce((attempts, element) => advance(element, attempts, subject), { ...before, steps: 0 }),
  );
  const steps = after.reduce((sum, attempts) => sum + attempts.steps, before.steps);
  const paths = after.reduce((sum, attempts) => sum + attempts.paths, 0);
  return { paths, spread: Math.max(...after.map(({ spread }) => spread)), steps };
}

function advance(node: AST.Element, before: Attempts, subject: Subject): Attempts {
  if (node.type === "Group" || node.type === "CapturingGroup") return choice(node.alternatives, before, subject);
  const ways = before.paths * before.spread;
  const costing = (each: number): Attempts => ({ ...before, steps: before.steps + ways * each });
  if (node.type === "Backreference") return costing(subject.length + 1);
  if (node.type === "Assertion" && "alternatives" in node) {
    // A lookbehind is matched from its end, so nothing that the line lacks cuts it short in this order.
    const seen = node.kind === "lookbehind" ? anyLine(subject.length) : subject;
    return costing(choice(node.alternatives, ONE, seen).steps);
  }
  if (node.type === "Assertion") return { ...costing(1), spread: node.kind === "start" ? 1 : before.spread };
  // Only as many of the different places go on as the line has such characters.
  if (node.type !== "Quantifier")
    return { ...costing(1), spread: Math.max(1, Math.min(before.spread, subject.measure(node.raw).count)) };
  const body = advance(node.element, ONE, subject);
  const bodyWays = body.paths * body.spread;
  const reach = isOneCharacter(node.element) ? subject.measure(node.element.raw).run : subject.length;
  const most = Math.min(node.max, node.min + reach);
  if (bodyWays === 1) return { ...costing((most + 1) * (body.steps + 1)), paths: ways, spread: most - node.min + 1 };
  const tries = 2 * bodyWays ** most;
  return { ...costing(tries * (body.steps + 1)), paths: ways * tries, spread: 1 };
}

/** An upper bound on the steps that a backtracking engine takes on a line. */
export function worstCase(source: string): (subject: Subject) => number {
  const { alternatives } = new RegExpParser().parsePattern(source, 0, source.length, { unicode: false });
  return (subject) => choice(alternatives, { ...ONE, spread: subject.length + 1 }, subject).steps + 1;
}
