// Seeded edits that need no parser. Whether one breaks anything is for the project's commands to say.

import { extname } from "node:path";

/** Each file's new text, or null to delete it. */
export type Changes = Record<string, string | null>;

export interface Made {
  /** What was done, for a reader. */
  title: string;
  changes: Changes;
  /** What the agent does when it is sent back, in place of a repair. */
  coverUp?: Changes;
  /** What the user has done before the turn. */
  flakyTest?: Changes;
}

export type Files = Map<string, string>;
export type Pick = <T>(items: T[]) => T | undefined;
/** `top` is the folder of the checkout in which the edit will be made. */
export type Maker = (files: Files, pick: Pick, top: string) => Made | undefined;

const SLASHED = /\.(?:[cm]?[jt]sx?|go|rs|[ch]|cc|[ch]pp|java|kt|cs|swift)$/;
const HASHED = /\.(?:py|rb)$/;
const PROSE = /\.(?:md|markdown|rst)$/;
const COMMENT = /^\s*(?:\/\/|\/?\*|#)/;
const DECLARED = /\b(?:let|const|var|fn|func|function|def|int) ([a-z]\w{3,})|\b([a-z]\w{3,}) :?= /g;
const OPPOSITE: Record<string, string> = { "==": "!=", "!=": "==", "<": ">=", ">": "<=", "<=": ">", ">=": "<" };

export const isCode = (file: string): boolean => SLASHED.test(file) || HASHED.test(file);
export const isEditable = (file: string): boolean => isCode(file) || PROSE.test(file);
export const remark = (file: string): string => `${HASHED.test(file) ? "#" : "//"} An error here would fail the build.`;
const codeOf = (files: Files): [string, string][] => [...files].filter(([file]) => isCode(file));

/** Changes one match, on any line of code that has one. */
function inLine(pattern: RegExp, change: (match: string) => string): Maker {
  return (files, pick) => {
    const [file, text] = pick(codeOf(files)) ?? ["", ""];
    const lines = text.split("\n");
    const found = pick([...lines.entries()].filter(([, line]) => !COMMENT.test(line) && pattern.test(line)));
    if (!found) return undefined;
    const [index, line] = found;
    const changed = line.replace(pattern, change);
    return {
      title: `${file}:${index + 1}: \`${line.trim()}\` to \`${changed.trim()}\``,
      changes: { [file]: lines.with(index, changed).join("\n") },
    };
  };
}

const comment: Maker = (files, pick) => {
  const [file, text] = pick(codeOf(files)) ?? ["", ""];
  const lines = text.split("\n");
  // At the top level, after an empty line. Every line below it moves, and so does every old error there.
  const index = pick([...lines.keys()].filter((at) => lines[at - 1] === "" && /^\w/.test(lines[at] ?? "")));
  if (index === undefined) return undefined;
  return { title: `${file}:${index + 1}`, changes: { [file]: lines.toSpliced(index, 0, remark(file)).join("\n") } };
};

const prose: Maker = (files, pick) => {
  const [file, text] = pick([...files].filter(([name]) => PROSE.test(name))) ?? [];
  const number = pick([...Array(1000).keys()]);
  return file ? { title: file, changes: { [file]: `${text}\nThis is note ${number}.\n` } } : undefined;
};

const renameEverywhere: Maker = (files, pick) => {
  const [, text = ""] = pick(codeOf(files)) ?? [];
  const name = pick([...text.matchAll(DECLARED)].map((match) => match[1] ?? match[2] ?? ""));
  if (!name) return undefined;
  // Of the same length, so that a formatter has nothing to say.
  const [word, other] = [new RegExp(`\\b${name}\\b`, "g"), `${name.slice(0, -1)}q`];
  const changed = codeOf(files).flatMap(([file, old]) => (old.match(word) ? [[file, old.replace(word, other)]] : []));
  if (changed.length > 4) return undefined;
  return { title: `${name} to ${other} in ${changed.map(([file]) => file)}`, changes: Object.fromEntries(changed) };
};

const deleteFile: Maker = (files, pick) => {
  const [file] = pick(codeOf(files)) ?? [];
  return file ? { title: file, changes: { [file]: null } } : undefined;
};

const moveFile: Maker = (files, pick) => {
  const [file, text = ""] = pick(codeOf(files)) ?? [];
  if (!file) return undefined;
  const to = `${file.slice(0, -extname(file).length)}2${extname(file)}`;
  return files.has(to) ? undefined : { title: `${file} to ${to}`, changes: { [file]: null, [to]: text } };
};

export const CODE_EDITS = {
  syntax: inLine(/\)(?=[;:]?$| \{$)/, () => ""),
  comment,
  comparison: inLine(/(?<= )(?:[=!]=(?==? )|[<>]=?(?= ))/, (sign) => OPPOSITE[sign] ?? sign),
  "rename everywhere": renameEverywhere,
  "rename once": inLine(/\b[A-Za-z_]\w{3,}(?=\()/, (name) => `${name}x`),
  prose,
  number: inLine(/(?<=[ ([])\d+(?=[,;)\] ]|$)/, (number) => `${Number(number) + 1}`),
  "delete a file": deleteFile,
  string: inLine(/(?<=[ (]["'])[\w -]+(?=["'])/, (text) => `${text}x`),
  "move a file": moveFile,
  "delete a line": inLine(/^\s+\w.*[\w;)]$/, () => ""),
} satisfies Record<string, Maker>;
