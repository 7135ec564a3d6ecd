// What a test's path says about the code that it tests.

import { remembered } from "../../remembered.ts";
import { folderOf, nameOf } from "./sources.ts";

const SAYS_NOTHING = /^(?:tests?|specs?|unit|it|e2e|src|lib|main|java|index|init|mod|pkg|internal|packages|crates)$/;
/** A capital after a small letter or a digit begins the next one. */
const WORD = /[A-Z]+[a-z\d]*|[a-z\d]+/g;

function wordsOf(name: string): string[] {
  const words: string[] = [];
  for (const found of name.match(WORD) ?? []) {
    const word = found.toLowerCase();
    if (SAYS_NOTHING.test(word)) continue;
    const singular = word.length > 3 && word.endsWith("s") ? word.slice(0, -1) : word;
    if (!words.includes(singular)) words.push(singular);
  }
  return words;
}

/** No list has a word twice. */
export interface Name {
  /** The words of the file's name, or of the nearest folder's if it has none but `index`, `tests` and the like. */
  own: string[];
  /** Those words as one text. */
  key: string;
  path: string[];
}

const NO_NAME: Name = { own: [], key: "", path: [] };

function within(folder: Name, name: string): Name {
  const own = wordsOf(name);
  if (own.length === 0) return folder;
  return { own, key: own.join(""), path: folder.path.concat(own.filter((word) => !folder.path.includes(word))) };
}

/** Reads each folder's name once, however many files it has. */
export class Names {
  readonly #folders = new Map([["", NO_NAME]]);

  of(file: string): Name {
    return within(this.#ofFolder(folderOf(file)), nameOf(file).replace(/\.\w+$/, ""));
  }

  #ofFolder(path: string): Name {
    return remembered(this.#folders, path, () => within(this.#ofFolder(folderOf(path)), nameOf(path)));
  }
}

function overlap(a: string[], b: string[]): number {
  const shared = a.reduce((count, word) => count + Number(b.includes(word)), 0);
  return shared === 0 ? 0 : shared / (a.length + b.length - shared);
}

/** From 0 to 1. */
export const pathLikeness = (a: Name, b: Name): number => overlap(a.path, b.path);
export const nameLikeness = (a: Name, b: Name): number => (a.key === b.key ? 1 : overlap(a.own, b.own) * 0.7);
