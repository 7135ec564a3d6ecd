// Finds where a test is defined, for a failure whose output names no place.

import { readFileSync, statSync } from "node:fs";
import type { Place } from "./place.ts";

const MAX_FILES = 1000;
const MAX_BYTES = 512 * 1024;
const MAX_NAMESAKES = 100;
// Rust keeps its tests beside the code.
const MAY_HAVE_TESTS = /(?:test|spec).*\.(?:[cm]?[jt]sx?|py|go|java|kt|rb|c|cc|cpp)$|\.rs$/i;
const DEFINITION = /\b(?:func|fn|def|void|class|mod) (\w+)|\b(?:it|test|describe)(?:\.\w+)?\((["'`])(.{1,200}?)\2,/;

/** None for a file that is too large, or cannot be read. */
export function linesIn(path: string): string[] {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= MAX_BYTES ? readFileSync(path, "utf8").split("\n") : [];
  } catch {
    return [];
  }
}

/** The titles or the identifiers that a test's full name is made of, from the outermost. */
function stepsOf(test: string): string[] {
  if (/ [>›] /.test(test)) return test.split(/ [>›] /);
  return /\s/.test(test.replace(/\[.*/, "")) ? [test] : test.replace(/[[(/].*/, "").split(/::|[.#]/);
}

export class Definitions {
  /** By the name of a function, or the title of a test or a suite. */
  readonly #named = new Map<string, Place[]>();

  /** The paths count from `root`. */
  constructor(root: string, paths: string[]) {
    for (const file of paths.filter((path) => MAY_HAVE_TESTS.test(path)).slice(0, MAX_FILES)) {
      for (const [index, text] of linesIn(`${root}/${file}`).entries()) {
        const [, identifier, , title] = DEFINITION.exec(text) ?? [];
        const name = identifier ?? title;
        if (name === undefined) continue;
        const known = this.#named.get(name) ?? [];
        known.push({ file, line: index + 1 });
        this.#named.set(name, known);
      }
    }
  }

  /** The place of a test, or of its suite if its own title is computed. There is none where two would fit. */
  find(test: string, inFile?: string): Place | undefined {
    let found: Place[] = [];
    for (const step of stepsOf(test)) {
      const named = (this.#named.get(step) ?? []).filter(({ file }) => !inFile || file === inFile);
      if (named.length > MAX_NAMESAKES) continue;
      const inside = found.flatMap(
        (suite) => named.find(({ file, line }) => file === suite.file && line > suite.line) ?? [],
      );
      // A suite's name may be a folder's or a module's, and then says nothing of the file.
      if (named.length > 0) found = inside.length > 0 ? [...new Set(inside)] : named;
    }
    return found.length === 1 ? found[0] : undefined;
  }
}
