// What a test's path says about the code that it tests.

const SAYS_NOTHING = /^(?:tests?|specs?|unit|it|e2e|src|lib|main|java|index|init|mod|pkg|internal|packages|crates|)$/;

function wordsOf(path: string): string[] {
  const words = path
    .replace(/([a-z\d])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^a-z\d]+/);
  return words.filter((word) => !SAYS_NOTHING.test(word)).map((word) => word.replace(/(?<=...)s$/, ""));
}

export interface Name {
  /** The words of the file's name, or of the nearest folder's if it has none but `index`, `tests` and the like. */
  own: string[];
  path: Set<string>;
}

export function nameOfFile(file: string): Name {
  const parts = file
    .replace(/\.\w+$/, "")
    .split("/")
    .map(wordsOf);
  return { own: parts.findLast((words) => words.length > 0) ?? [], path: new Set(parts.flat()) };
}

function overlap(a: Iterable<string>, b: Set<string>): number {
  const all = new Set(a);
  const shared = [...all].filter((word) => b.has(word)).length;
  return shared === 0 ? 0 : shared / (all.size + b.size - shared);
}

/** From 0 to 1. */
export const pathLikeness = (a: Name, b: Name): number => overlap(a.path, b.path);
export const nameLikeness = (a: Name, b: Name): number =>
  a.own.join("") === b.own.join("") ? 1 : overlap(a.own, new Set(b.own)) * 0.7;
