import { type AST, RegExpParser, visitRegExpAST } from "@eslint-community/regexpp";

// JavaScript's \s. The linear engine's has only ASCII.
const SPACE = String.raw`\t-\r \u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff`;
const NOT_SPACE = String.raw`\x00-\x08\x0e-\x1f!-\u009f\u00a1-\u167f\u1681-\u1fff\u200b-\u2027\u202a-\u202e\u2030-\u205e\u2060-\u2fff\u3001-\ufefe\uff00-\u{10ffff}`;

/** The pattern with \s, \S and the dot written out, so that both engines mean the same by them. */
export function spelledOut(source: string): string {
  const sets: AST.CharacterSet[] = [];
  const pattern = new RegExpParser().parsePattern(source, 0, source.length, { unicode: false });
  visitRegExpAST(pattern, { onCharacterSetEnter: (node) => void sets.push(node) });
  return sets.reduceRight((text, node) => {
    const members =
      node.kind === "any"
        ? String.raw`^\n\r\u2028\u2029`
        : node.kind === "space"
          ? node.negate
            ? NOT_SPACE
            : SPACE
          : undefined;
    if (members === undefined) return text;
    return (
      text.slice(0, node.start) +
      (node.parent.type === "CharacterClass" ? members : `[${members}]`) +
      text.slice(node.end)
    );
  }, source);
}
