import { type AST, RegExpParser } from "@eslint-community/regexpp";

/** For one starting place: how many ways a node can match, and the steps it takes to try them all. */
interface Cost {
  ways: number;
  steps: number;
}

function choice(alternatives: AST.Alternative[], length: number): Cost {
  const total = { ways: 0, steps: 0 };
  for (const { elements } of alternatives) {
    let ways = 1;
    for (const element of elements) {
      const next = cost(element, length);
      total.steps += ways * next.steps;
      ways *= next.ways;
    }
    total.ways += ways;
  }
  return total;
}

function cost(node: AST.Element, length: number): Cost {
  if (node.type === "Group" || node.type === "CapturingGroup") return choice(node.alternatives, length);
  if (node.type === "Backreference") return { ways: 1, steps: length + 1 };
  if (node.type === "Assertion" && "alternatives" in node) {
    return { ways: 1, steps: choice(node.alternatives, length).steps };
  }
  if (node.type !== "Quantifier") return { ways: 1, steps: 1 };
  const body = cost(node.element, length);
  const most = Math.min(node.max, node.min + length);
  const tries = body.ways === 1 ? most + 1 : 2 * body.ways ** most;
  return { ways: body.ways === 1 ? most - node.min + 1 : tries, steps: tries * (body.steps + 1) };
}

/** An upper bound on the steps that a backtracking engine takes on a line, as a function of its length. */
export function worstCase(source: string): (length: number) => number {
  const { alternatives } = new RegExpParser().parsePattern(source, 0, source.length, { unicode: false });
  const anchored = alternatives.every(({ elements: [first] }) => first?.type === "Assertion" && first.kind === "start");
  return (length) => (choice(alternatives, length).steps + 1) * (anchored ? 1 : length + 1);
}
