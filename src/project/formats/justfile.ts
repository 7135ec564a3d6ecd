import { dirname, join } from "node:path";
import type { Parameter } from "../ecosystem.ts";
import type { Folder } from "../folder.ts";

const MAX_IMPORTS = 200;
const STRING = String.raw`'[^']*'|"(?:\\.|[^"\\])*"|\x60[^\x60]*\x60`;
const HEADER = new RegExp(String.raw`^@?([A-Za-z_][\w-]*)((?:\s(?:${STRING}|[^:'"\x60])*)?):(?!=)(.*)$`);
const PARAMETER = new RegExp(String.raw`([+*]?)\$?([\w-]+)(?:\s*=\s*(${STRING}|\([^)]*\)|\S+))?`, "g");
const OTHER_SYSTEM = /\[(?!.*\b(?:unix|linux|macos)\b).*\bwindows\b/;

export interface Recipe {
  params: Parameter[];
  dependencies: string[];
  body: string[];
  desc?: string;
  isPrivate: boolean;
  /** It asks before it runs. */
  confirms: boolean;
}

export interface Justfile {
  recipes: Map<string, Recipe>;
  aliases: Map<string, string>;
  /** Those whose value is a plain string. */
  variables: Map<string, string>;
  /** The words of `set shell`. */
  shell?: string[];
}

const literal = (text: string | undefined): string | undefined =>
  /^(?:'([^']*)'|"([^"\\]*)")$/
    .exec(text ?? "")
    ?.slice(1)
    .join("");

/** `above` are the attributes and the comment before the recipe. */
function recipe([, name = "", params = "", dependencies = ""]: string[], above: string[]): Recipe {
  const attributes = above.filter((line) => line.startsWith("[")).join(" ");
  const comment = above.findLast((line) => line.startsWith("#"))?.replace(/^#+\s*/, "");
  return {
    params: [...params.matchAll(PARAMETER)].map(([, variadic, param = "", fallback]) => ({
      name: param,
      required: fallback === undefined && variadic !== "*",
      list: variadic !== "",
      default: literal(fallback),
    })),
    dependencies: [...dependencies.replace(/#.*/, "").matchAll(/\(\s*([\w-]+)[^)]*\)|([\w:-]+)/g)].map(
      ([, called, plain]) => called ?? plain ?? "",
    ),
    body: [],
    desc: /\bdoc\(\s*['"](.*?)['"]\s*\)/.exec(attributes)?.[1] ?? comment,
    isPrivate: name.startsWith("_") || /[[,]\s*private\b/.test(attributes),
    confirms: /[[,]\s*confirm\b/.test(attributes),
  };
}

/** Reads a justfile and those that it imports. `just --dump` would need just, and is a program run. */
export function readJustfile(folder: Folder, first: string): Justfile {
  const justfile: Justfile = { recipes: new Map(), aliases: new Map(), variables: new Map() };
  const files = new Set([first]);
  for (const file of files) {
    const text = (folder.text(file) ?? "")
      .replace(/^(\S.*:= *)('''|"""|```)[\s\S]*?\2/gm, "$1()")
      .replace(/\\\n[ \t]*/g, " ");
    let current: Recipe | undefined;
    let above: string[] = [];
    for (const line of text.split("\n").map((raw) => raw.trimEnd())) {
      if (/^\s/.test(line)) current?.body.push(line.trim());
      else if (line !== "") current = undefined;
      const header = HEADER.exec(line);
      const [, keyword, name, value = ""] = /^(?:(alias|export|set) +)?([\w-]+) *:= *(.*)$/.exec(line) ?? [];
      const imported = literal(/^import\?? +(.*)/.exec(line)?.[1]);
      if (keyword === "set" && name === "shell") justfile.shell = value.match(/[\w-]+/g) ?? [];
      else if (name)
        (keyword === "alias" ? justfile.aliases : justfile.variables).set(
          name,
          keyword === "alias" ? value : (literal(value) ?? ""),
        );
      else if (imported) {
        const path = join(dirname(file), imported);
        if (files.size > MAX_IMPORTS) throw new Error(`it imports over ${MAX_IMPORTS} files, which is the limit`);
        if (folder.at(path)) files.add(path);
      } else if (header && !above.some((one) => one.startsWith("[") && OTHER_SYSTEM.test(one))) {
        current = recipe(header, above);
        justfile.recipes.set(header[1] ?? "", current);
      }
      above = /^(?:\[|#(?!!))/.test(line) ? [...above.slice(-10), line] : [];
    }
  }
  return justfile;
}
