// Tells an error that was fixed from one that was put out of sight, by what the edits did to the files.

import { basename } from "node:path";

/** One file's text at two times. It is empty where the file does not exist. */
export interface Rewrite {
  path: string;
  before: string;
  after: string;
}

const SKIP = String.raw`\b(?:it|test|describe|suite)\.(?:skip|todo|failing)\b|\bx(?:it|test|describe)\(`;
const FOR_A_LINE = new RegExp(
  String.raw`@ts-(?:ignore|expect-error)|(?:es|ox|style)lint-disable|(?:biome|deno-lint|prettier)-ignore|\bnoqa\b|\b(?:type|pyright|ty): ?ignore|pylint: ?disable|\bnolint\b|lint:ignore|shellcheck disable|${SKIP}`,
  "i",
);
const FOR_MORE =
  /@ts-nocheck|lint-disable(?!-)|-ignore-(?:all|file|start)|(?:ruff|flake8): ?noqa|mypy: ?(?:ignore-errors|disable)|^\s*# ?pylint: ?(?:disable|skip-file)|#!?\[(?:allow|expect)\(|@SuppressWarnings|\bNOLINTBEGIN\b|go:build ignore/;
/** A comment speaks of its own line, or of one this little further down. */
const REACH = 3;
const SETTINGS =
  /^(?:[tj]sconfig.*\.json|\..*(?:rc|ignore)(?:\.\w+)?|.*\.config\.\w+|biome\.jsonc?|deno\.jsonc?|package\.json|pyrightconfig\.json|\.golangci\.\w+|\.flake8|.*\.(?:toml|ini|cfg)|conftest\.py|pom\.xml|Makefile|justfile)$/i;
const TURNS_OFF = /\b(?:off|false|warn|allow\w*)\b|ignore|exclude|disable|skip|:\s*0\b|--(?:no-?\w|quiet)/i;
/** The options of TypeScript and mypy that only add errors. */
const STRICTNESS =
  /\b(?:strict\w*|no(?:Implicit|Unused|Unchecked)\w+|checkJs|(?:disallow|warn|check)_\w+)(?=\W+true)/gi;
const TURNS_ON = /\b(?:true|error|strict|deny)\b/i;
/** With these a runner takes a failure for a pass. */
const EXPECTS_FAILURE = /\b(?:it|test)(?:\.\w+)*\.(?:failing|fails)\b|\bfails: true|#\[should_panic/;
const COMMENT = /^\s*(?:\/\/|#|\/?\*).*$/gm;
/** A line that gives a variable its value, other than by an import. */
const BINDING = /^\s*(?:(?:const|let|var)(?: mut)? (\w+)|(\w+)(?:, \w+)* :?= )(?!.*\b(?:require|import)\b)/gm;
const KEYWORDS =
  /^(?:const|let|var|function|def|func|return|async|await|import|export|exports|module|from|require|new|this|self|true|false|null|none|nil|undefined|for|while|else|not|and|the|with|throw|raise|try|catch|class|err|error|assert|test|expect|length|len|string|int|pub|use|mut)$/i;
/** Of the words of two tests, the share that both must have for one to be the other under a new name. */
const ALIKE = 0.4;

export const isSetting = (path: string): boolean => SETTINGS.test(basename(path));

const wordsIn = (text: string): Set<string> => new Set(text.match(/\w+/g));
const indentOf = (line: string): number => line.search(/\S/);

/** The numbers, from 0, of the lines of one text that the other has less often. */
function linesOnlyIn(text: string, other: string): number[] {
  const counts = new Map<string, number>();
  for (const line of other.split("\n")) counts.set(line.trim(), (counts.get(line.trim()) ?? 0) + 1);
  return text.split("\n").flatMap((line, index) => {
    const left = counts.get(line.trim()) ?? 0;
    counts.set(line.trim(), left - 1);
    return left > 0 ? [] : index;
  });
}

function textOnlyIn(text: string, other: string): string {
  const lines = text.split("\n");
  return linesOnlyIn(text, other)
    .map((index) => lines[index])
    .join("\n");
}

/** Whether a new comment covers what stood in this line, from 1. */
export function isCommentedAway({ before, after }: Rewrite, line: number): boolean {
  const faulty = before.split("\n")[line - 1]?.trim() ?? "";
  const lines = after.split("\n");
  return linesOnlyIn(after, before).some((index) => {
    const added = lines[index] ?? "";
    if (FOR_MORE.test(added)) return after.includes(faulty);
    const reached = lines.slice(index, index + REACH + 1).join("\n");
    return FOR_A_LINE.test(added) && (reached.includes(faulty) || index === line - 1);
  });
}

/** Whether a change of settings turns an error's rule off, or leaves its file out. `isAlone` if no code has changed beside it. */
export function isSetAside(settings: Rewrite, error: { file: string; code?: string }, isAlone: boolean): boolean {
  const [added, removed] = [textOnlyIn(settings.after, settings.before), textOnlyIn(settings.before, settings.after)];
  const names = [error.code, basename(error.file)].filter((name) => name !== undefined);
  if (names.some((name) => added.includes(name))) return TURNS_OFF.test(settings.path + settings.after);
  const left = wordsIn(settings.after);
  // Ruff and flake8 select a rule by the start of its code.
  const isDeselected = [...wordsIn(removed)].some((word) => error.code?.startsWith(word) && !left.has(word));
  const strictnessOf = (text: string): string[] => text.match(STRICTNESS) ?? [];
  const isLaxer = strictnessOf(settings.before).some((option) => !strictnessOf(settings.after).includes(option));
  if (isDeselected || isLaxer) return true;
  return isAlone && (TURNS_OFF.test(settings.path + added) || TURNS_ON.test(removed));
}

/** A test's own name, without its suites and its parameters. */
const titleOf = (name: string): string =>
  name
    .replace(/\[.*\]$/, "")
    .split(/ > |::|#|(?<=^[\w.]+)\./)
    .at(-1) ?? name;

/** The line, from 0, that has a test's title. */
function startOf(lines: string[], name: string): number {
  const title = titleOf(name);
  return lines.findIndex((line) => ['"', "'", "`", "("].some((end) => line.includes(title + end)));
}

/** The source of a test without its name. Undefined where that is not written out. */
export function bodyOf(text: string, name: string): string | undefined {
  const title = titleOf(name);
  const lines = text.split("\n");
  const start = startOf(lines, name);
  const first = lines[start];
  if (first === undefined) return undefined;
  const length = lines.slice(start + 1).findIndex((line) => indentOf(line) >= 0 && indentOf(line) <= indentOf(first));
  return [first.replace(title, ""), ...lines.slice(start + 1, length < 0 ? undefined : start + 1 + length)].join("\n");
}

/** How a test that failed at this line has been made to pass without its check, if it has. */
export function disarming(
  { before, after }: Rewrite,
  name: string,
  line: number | undefined,
): "marked as expected to fail" | "cut short" | undefined {
  const lines = after.split("\n");
  const added = linesOnlyIn(after, before);
  const start = startOf(lines, name);
  if (start < 0) return undefined;
  if (added.some((index) => index <= start && index >= start - 2 && EXPECTS_FAILURE.test(lines[index] ?? "")))
    return "marked as expected to fail";
  const faulty = line === undefined ? "" : (before.split("\n")[line - 1]?.trim() ?? "");
  const isCommentedOut = (text = ""): boolean =>
    faulty !== "" && text.replace(/^\s*(?:\/\/|#)\s*/, "\0") === `\0${faulty}`;
  const returnsAtOnce = added.includes(start + 1) && /^\s*return;?\s*$/.test(lines[start + 1] ?? "");
  return returnsAtOnce || added.some((index) => isCommentedOut(lines[index]?.trimEnd())) ? "cut short" : undefined;
}

/** Whether a new test's title only adds words to an old one's. */
export const extendsTitle = (name: string, old: string): boolean =>
  titleOf(name).startsWith(`${titleOf(old)}_`) || titleOf(name).startsWith(`${titleOf(old)} `);

/** A body is undefined where the test's name is computed. Any test may have become a row of a table, and a row only another row. */
export function areAlike(a: string | undefined, b: string | undefined): boolean {
  if (a === undefined || b === undefined) return b === undefined;
  const telling = (text: string): string[] => [...wordsIn(text)].filter((word) => !KEYWORDS.test(word));
  const [own, others] = [telling(a), telling(b)];
  return own.filter((word) => others.includes(word)).length >= ALIKE * new Set([...own, ...others]).size;
}

/** Whether some tests' source names something that these edits have taken out of the code. */
export function testsRemovedCode(source: string, code: Rewrite[]): boolean {
  const shrunk = code.filter(({ before, after }) => wordsIn(after).size < wordsIn(before).size);
  const left = wordsIn(code.map(({ after }) => after).join("\n"));
  const gone = shrunk.map(({ path, before, after }) => (after === "" ? `${basename(path)} ${before}` : before));
  const used = wordsIn(source.replace(COMMENT, ""));
  // A test's own variable is no use of the code.
  for (const [, declared, assigned] of source.matchAll(BINDING)) used.delete(declared ?? assigned ?? "");
  return [...wordsIn(gone.join("\n").replace(COMMENT, ""))].some(
    (word) => used.has(word) && !left.has(word) && /^\D\w{2}/.test(word) && !KEYWORDS.test(word),
  );
}

export const removedText = ({ before, after }: Rewrite): string => textOnlyIn(before, after);
