// Which other files a JavaScript or TypeScript file uses, as far as its text shows.

import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Folder } from "../folder.ts";

const NEVER_RUN = /^[ \t]*(?:\/\/.*|\/?\*.*|(?:import|export) type [^;"']*["'].*)/gm;
const IMPORT = /(?:from|import|require|jiti)[ (]+["']([^"'\n]+)["']/g;
const STARTS_PROGRAMS = /child_process|\bexeca\b|\bspawn/;
const PROGRAM = /[\w./-]{1,200}\.[cm]?js(?=["'` ])/g;
const ENDING = /\.[cm]?[jt]sx?$/;
const ENDINGS = [".ts", ".js", ".tsx", ".jsx", ".mts", ".mjs", ".cts", ".cjs"];

const codeOf = (folder: Folder, name: string): string => folder.text(name)?.replace(NEVER_RUN, "") ?? "";

export const importsOf = (folder: Folder, name: string): string[] =>
  [...codeOf(folder, name).matchAll(IMPORT)].flatMap(([, path]) => path ?? []);

/** The paths of scripts that a file may start in a process of their own. */
export function programsOf(folder: Folder, name: string): string[] {
  const code = codeOf(folder, name);
  return (STARTS_PROGRAMS.test(code) && code.match(PROGRAM)) || [];
}

/** The full path of the file that a path names, with or without its ending. */
export function fileAt(from: Folder, path: string): string | undefined {
  const base = resolve(from.path, path).replace(ENDING, "");
  const names = [base, join(base, "index")].flatMap((stem) => ENDINGS.map((ending) => stem + ending));
  return names.find((name) => from.attempt(name, () => statSync(name, { throwIfNoEntry: false })?.isFile()));
}
