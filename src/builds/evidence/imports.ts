// Finds which of a web project's files name another. A dev server keeps that to itself.

import { readdir, readFile, stat } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";

export const MAX_SOURCES = 5000;
const MAX_FOLDERS = 5000;
const MAX_BYTES = 512 * 1024;
const SOURCE = /\.(?:[cm]?[jt]sx?|vue|svelte|mdx|css|s[ac]ss|less|styl|html)$/;
const SKIPPED = /^\.|^(?:node_modules|dist|build|out|coverage|vendor|target|venv)$/;
// A string is matched too, so that the `/*` of a glob begins no comment.
const STRING_OR_COMMENT = /(["'])[^"'\n]{0,500}\1|\/\*[\s\S]*?(?:\*\/|$)|<!--[\s\S]*?(?:-->|$)|(?<![:(])\/\/.*/g;
const REFERENCE =
  /(?:\b(?:from|import|require|URL|use|forward)\s{0,20}\(?\s{0,20}["']|\b(?:src|href)=["']|\burl\(["']?)([^"'()\s?#]{1,500})/g;

/** A place where one file names another. */
export interface Reference {
  /** The full path of the file that it stands in. */
  file: string;
  line: number;
  /** As it is written, without a query. */
  specifier: string;
}

export interface Sources {
  files: string[];
  references: Reference[];
  /** No limit was met. */
  isWhole: boolean;
}

export function referencesIn(file: string, source: string): Reference[] {
  const code = source.replace(STRING_OR_COMMENT, (text, quote) => (quote ? text : text.replace(/[^\n]+/g, "")));
  return code
    .split("\n")
    .flatMap((text, index) =>
      [...text.matchAll(REFERENCE)].map(([, specifier = ""]) => ({ file, line: index + 1, specifier })),
    );
}

export async function readReferences(file: string): Promise<Reference[]> {
  try {
    return (await stat(file)).size > MAX_BYTES ? [] : referencesIn(file, await readFile(file, "utf8"));
  } catch {
    return [];
  }
}

export async function readSources(home: string, signal: AbortSignal): Promise<Sources> {
  const [folders, files, references]: [string[], string[], Reference[][]] = [[home], [], []];
  for (const [index, folder] of folders.entries()) {
    if (index >= MAX_FOLDERS || files.length > MAX_SOURCES)
      return { files, references: references.flat(), isWhole: false };
    signal.throwIfAborted();
    for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
      const path = join(folder, entry.name);
      if (entry.isDirectory() && !SKIPPED.test(entry.name)) folders.push(path);
      if (!entry.isFile() || !SOURCE.test(entry.name) || files.length > MAX_SOURCES) continue;
      files.push(path);
      references.push(await readReferences(path));
    }
  }
  return { files, references: references.flat(), isWhole: files.length <= MAX_SOURCES };
}

const stemOf = (path: string): string =>
  path.replace(/(?:\/index)?\.(?:[cm]?[jt]sx?|vue|svelte|json|s[ac]ss|less)$/, "");

/** The files that a specifier can mean as it is written. None for an alias or a package. */
export function pathsOf({ file, specifier }: Reference, home: string): string[] {
  if (specifier.startsWith("/")) return [join(home, specifier), join(home, "public", specifier)];
  return specifier.startsWith(".") ? [resolve(dirname(file), specifier)] : [];
}

/** Whether a reference may mean this file: with or without its extension, and through an alias such as `@/`. */
export function mayMean(reference: Reference, home: string, target: string): boolean {
  const paths = pathsOf(reference, home);
  const stem = stemOf(target);
  if (paths.length > 0) return paths.some((path) => stemOf(path) === stem);
  const tail = stemOf(reference.specifier.replace(/^[^/]*\/|^[@~#$]/, ""));
  return tail !== "" && stem.endsWith(`/${tail}`);
}
