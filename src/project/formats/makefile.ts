// Asking make for its targets would run the file's `$(shell …)`. So this reads the text, and takes every branch.

import type { Folder } from "../folder.ts";

const MAX_INCLUDES = 200;
const MAX_EXPANSIONS = 20_000;
const MAX_NESTING = 20;
const MAX_TEXT = 1024 * 1024;
const BUILT_IN = { MAKE: "make", CC: "cc", CXX: "c++", RM: "rm -f", CURDIR: ".", PWD: "." };

const ASSIGNMENT = /^(?:(?:export|override) +)*([^\s:=#+?!]+)\s*(:{0,3}|[+?!])=\s*(.*)$/;
const CONDITIONAL = /^(?:ifn?eq|ifn?def|else|endif)\b/;

export interface Rule {
  prerequisites: string[];
  recipe: string[];
  /** From a `## comment` on its line or above it. */
  desc?: string;
}

/** The index of the bracket that closes the one at `open`. */
function closing(text: string, open: number): number {
  const [opener, closer] = text[open] === "(" ? "()" : "{}";
  for (let index = open, depth = 0; index < text.length; index++) {
    if (text[index] === opener) depth++;
    else if (text[index] === closer && --depth === 0) return index;
  }
  return text.length;
}

export class Makefile {
  readonly rules = new Map<string, Rule>();
  readonly #variables = new Map(Object.entries(BUILT_IN));
  readonly #folder: Folder;
  readonly #files = new Set<string>();
  #expansions = 0;

  constructor(folder: Folder, file: string) {
    this.#folder = folder;
    this.#read(file);
  }

  /** A target's recipe as the shell gets it, as far as the text tells. */
  recipeOf(target: string): string[] {
    const { recipe = [], prerequisites = [] } = this.rules.get(target) ?? {};
    const automatic = { "@": target, "<": prerequisites[0] ?? "", "^": prerequisites.join(" ") };
    for (const [name, value] of Object.entries(automatic)) this.#variables.set(name, value);
    return recipe.flatMap((line) => this.#expand(line).split("\n"));
  }

  /** The shell of its recipes, with the options that it gets. */
  get shell(): string[] {
    return this.#words("$(SHELL) $(.SHELLFLAGS)");
  }

  #read(file: string): void {
    if (this.#files.has(file) || !this.#folder.at(file)) return;
    if (this.#files.size > MAX_INCLUDES) throw new Error(`it includes over ${MAX_INCLUDES} files, which is the limit`);
    this.#files.add(file);
    const lines = (this.#folder.text(file) ?? "").replace(/\\\n[ \t]*/g, " ").split("\n");
    let current: Rule[] = [];
    for (let index = 0; index < lines.length; index++) {
      const raw = lines[index] ?? "";
      const line = raw.replace(/(?<!\\)#.*/, "").trim();
      const defined = /^(?:(?:export|override) +)*define +([^\s=:]+)/.exec(line)?.[1];
      if (raw.startsWith("\t") && current.length > 0) for (const rule of current) rule.recipe.push(raw.slice(1));
      else if (defined) {
        const start = index + 1;
        while (index < lines.length && lines[index]?.trim() !== "endef") index++;
        this.#variables.set(defined, lines.slice(start, index).join("\n"));
      } else if (line !== "" && !CONDITIONAL.test(line)) {
        const desc = /## *(\S.*)/.exec(raw)?.[1] ?? /^## *(\w.*)/.exec(lines[index - 1] ?? "")?.[1];
        current = this.#statement(line, desc?.trim());
      }
    }
  }

  /** Returns the rules that the line opens. */
  #statement(line: string, desc: string | undefined): Rule[] {
    if (this.#assign(line)) return [];
    const included = /^[-s]?include\s+(.*)/.exec(line)?.[1];
    for (const file of included ? this.#words(included) : []) this.#read(file);
    const [head = "", ...inline] = line.split(";");
    const [, targets, rest = ""] = (!included && /^([^:]+)::?(.*)$/s.exec(this.#expand(head))) || [];
    // A variable for one target counts for all here, which errs towards seeing too much.
    if (targets === undefined || this.#assign(rest.trim())) return [];
    return this.#words(targets).map((target) => {
      const rule = this.rules.get(target) ?? { prerequisites: [], recipe: [] };
      rule.prerequisites = rule.prerequisites.concat(rest.split(/[\s|]+/).filter(Boolean));
      if (inline.length > 0) rule.recipe.push(inline.join(";"));
      rule.desc ??= desc;
      this.rules.set(target, rule);
      return rule;
    });
  }

  #assign(line: string): boolean {
    const [, name, operator = "", value = ""] = ASSIGNMENT.exec(line) ?? [];
    if (name === undefined) return false;
    const old = this.#variables.get(name);
    if (operator === "+") this.#variables.set(name, `${old ?? ""} ${value}`);
    else if (operator.startsWith(":")) this.#variables.set(name, this.#expand(value).replaceAll("$", "$$$$"));
    else if (operator !== "?" || old === undefined) this.#variables.set(name, operator === "!" ? "" : value);
    return true;
  }

  #words(text: string): string[] {
    return this.#expand(text).split(/\s+/).filter(Boolean);
  }

  #expand(text: string, nesting = 0): string {
    if (nesting === 0) this.#expansions = 0;
    let result = "";
    let from = 0;
    for (let at = text.indexOf("$"); at >= 0; at = text.indexOf("$", from)) {
      const isBracketed = /[({]/.test(text[at + 1] ?? "");
      const end = isBracketed ? closing(text, at + 1) : at + 1;
      const reference = isBracketed ? text.slice(at + 2, end) : (text[end] ?? "");
      result += text.slice(from, at) + (reference === "$" ? "$" : this.#value(reference, nesting + 1));
      if (result.length > MAX_TEXT) throw new Error("a variable grows past 1 MiB, which is the limit");
      from = end + 1;
    }
    return result + text.slice(from);
  }

  #value(reference: string, nesting: number): string {
    if (nesting > MAX_NESTING) return "";
    if (++this.#expansions > MAX_EXPANSIONS)
      throw new Error(`a line uses variables over ${MAX_EXPANSIONS} times, which is the limit`);
    const [, name = "", args] = /^([a-z-]+)\s+(.*)$/s.exec(reference) ?? [];
    const expand = (text = ""): string => this.#expand(text, nesting);
    if (args === undefined) return expand(this.#variables.get(expand(reference)));
    if (name === "shell") return /^(?:which|command -v) (\S+)/.exec(args)?.[1] ?? "";
    const [first = "", ...rest] = expand(args).split(",");
    if (name === "call") return [expand(this.#variables.get(first.trim())), ...rest].join(" ");
    if (name === "foreach") return rest.slice(1).join(",");
    if (name === "if") return rest.join(" ");
    return /^(?:or|strip|abspath|realpath|wildcard)$/.test(name) ? first : "";
  }
}
