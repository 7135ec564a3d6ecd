// The words of an edit that a test of it may hold too.

import { GitError, gitAt } from "../../edits/git.ts";
import { CODE, nameOf, PROSE, sourceOf } from "./sources.ts";

const MAX_WORDS = 300;
const MAX_LINE = 400;
const CONTEXT_LINES = 4;
const WORD = /[A-Za-z_]\w{2,60}/g;
const DEFINITIONS = [
  /\b(?:def|class|function\*?|fn|struct|enum|trait|interface|type|func(?: \([^)]*\))?|impl(?:<.*>)?(?: \w+ for)?) (\w+)/,
  /^(?:export )?(?:const|let|var) (\w+)|^(\w+)(?:: .*)? = /,
  /^\s*(?:const|let) (\w+).*=>/,
  /^\s*(?:[\w<>[\],.?@]+ )*#?(?!(?:if|for|while|switch|catch|return|synchronized)\b)(\w+)(?:<.*>)?\((?:.*\).*\{|)$/,
];
const WEIGHTS = { changed: 1, near: 0.4, enclosing: 3, outer: 1.5, fileName: 2, defined: 0.5 };

/** A changed stretch of a file: its first line as the file is now, from 1, and its old and new text. */
interface Hunk {
  line: number;
  lines: string[];
}

const definedIn = (line: string): string | undefined =>
  DEFINITIONS.map((pattern) => pattern.exec(line.slice(0, MAX_LINE))?.slice(1).find(Boolean)).find(Boolean);
const indentOf = (line: string): number => line.search(/\S/);

/** The names of the definitions around a line, from the innermost. */
function enclosing(lines: string[], { line, lines: changed }: Hunk): string[] {
  const names: string[] = [];
  let indent = indentOf(changed.find((text) => text.trim() !== "") ?? "") + 1;
  for (let index = Math.min(line, lines.length) - 1; index >= 0 && indent > 0; index--) {
    const text = lines[index] ?? "";
    if (indentOf(text) < 0 || indentOf(text) >= indent || /^\s*(?:[)\]}{]|where\b)/.test(text)) continue;
    indent = indentOf(text);
    const name = definedIn(text);
    if (name) names.push(name);
  }
  return names;
}

async function hunksOf(home: string, files: string[]): Promise<Map<string, Hunk[]>> {
  const hunks = new Map<string, Hunk[]>();
  const options = ["-U0", "--no-ext-diff", "--no-textconv", "--no-prefix", "--ignore-submodules"];
  let patch = "";
  try {
    const git = await gitAt(home);
    patch = (await git("diff-index", ...options, "HEAD", "--", ...files.map((file) => `:(literal)${file}`))).join("");
  } catch (error) {
    // A repository may have no commit yet. The other signals remain.
    if (!(error instanceof GitError)) throw error;
  }
  for (const section of patch.split(/^diff --git /m)) {
    const [head = "", ...bodies] = section.split(/^@@ -[\d,]+ \+/m);
    const file = /^\+\+\+ (?!\/dev\/null)([^\t\n]+)/m.exec(head)?.[1] ?? /^--- ([^\t\n]+)/m.exec(head)?.[1] ?? "";
    const linesOf = (body: string): string[] =>
      body
        .split("\n")
        .slice(1)
        .map((text) => text.slice(1, MAX_LINE));
    hunks.set(
      file,
      bodies.map((body) => ({ line: Number.parseInt(body, 10), lines: linesOf(body) })),
    );
  }
  return hunks;
}

/** Each word with its weight, the 300 heaviest at most. */
export async function changedWords(home: string, edited: string[]): Promise<Map<string, number>> {
  const weights = new Map<string, number>();
  const add = (word: string, weight: number): void => void weights.set(word, Math.max(weight, weights.get(word) ?? 0));
  const files = edited.filter((file) => !PROSE.test(file));
  const hunks = files.length > 0 ? await hunksOf(home, files) : new Map<string, Hunk[]>();
  for (const file of files) {
    const lines = CODE.test(file) ? sourceOf(home, file).split("\n") : [];
    for (const word of nameOf(file)
      .replace(/\.\w+$/, "")
      .match(WORD) ?? [])
      add(word, WEIGHTS.fileName);
    // It is new, or its edit is committed.
    if (!hunks.has(file)) for (const name of lines.flatMap((line) => definedIn(line) ?? [])) add(name, WEIGHTS.defined);
    for (const hunk of hunks.get(file)?.slice(0, MAX_WORDS) ?? []) {
      const code = hunk.lines.filter((line) => !/^\s*(?:\/\/|\/?\*|# )/.test(line));
      const around = lines.slice(Math.max(0, hunk.line - 1 - CONTEXT_LINES), hunk.line + CONTEXT_LINES);
      for (const word of [...around, ...hunk.lines].join(" ").match(WORD) ?? []) add(word, WEIGHTS.near);
      for (const word of code.join(" ").match(WORD) ?? []) add(word, WEIGHTS.changed);
      for (const name of code.flatMap((line) => definedIn(line) ?? [])) add(name, WEIGHTS.enclosing);
      for (const [depth, name] of enclosing(lines, hunk).entries())
        add(name, depth === 0 ? WEIGHTS.enclosing : WEIGHTS.outer);
    }
  }
  return new Map([...weights].sort(([, a], [, b]) => b - a).slice(0, MAX_WORDS));
}
