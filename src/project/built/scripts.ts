// Which other files a JavaScript or TypeScript file uses, as far as its text shows.

import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Folder } from "../folder.ts";

const COMMENT = /^[ \t]*(?:\/\/|\/?\*).*/gm;
const ONLY_TYPES = /^[ \t]*(?:import|export) type [^;"']*["'].*/gm;
/** Any other string is matched too, so that nothing inside it is taken for an import. */
const IMPORT = /(?:from|import|require|jiti)[ (]+["']([^"'\n]+)["']|"[^"\n]*"|'[^'\n]*'|`[^`]*`/g;
const STARTS_PROGRAMS = /child_process|\bexeca\b|\bspawn/;
const PROGRAM = /[\w./-]{1,200}\.[cm]?js(?=["'` ])/g;
const ENDING = /\.[cm]?[jt]sx?$/;
const ENDINGS = [".ts", ".js", ".tsx", ".jsx", ".mts", ".mjs", ".cts", ".cjs"];

export const codeOf = (folder: Folder, name: string): string => folder.text(name)?.replace(COMMENT, "") ?? "";

export const withoutTypes = (code: string): string => code.replace(ONLY_TYPES, "");

export const importsIn = (code: string): string[] => [...code.matchAll(IMPORT)].flatMap(([, path]) => path ?? []);

export const importsOf = (folder: Folder, name: string): string[] => importsIn(withoutTypes(codeOf(folder, name)));

/** The paths of scripts that it may start in a process of their own. */
export const programsIn = (code: string): string[] => (STARTS_PROGRAMS.test(code) && code.match(PROGRAM)) || [];

/** The full path of the file that a path names, with or without its ending. */
export function fileAt(from: Folder, path: string): string | undefined {
  const base = resolve(from.path, path).replace(ENDING, "");
  const names = [base, join(base, "index")].flatMap((stem) => ENDINGS.map((ending) => stem + ending));
  return names.find((name) => from.attempt(name, () => statSync(name, { throwIfNoEntry: false })?.isFile()));
}
