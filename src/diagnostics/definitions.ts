// Finds where a test is defined, for a failure whose output names no place.

import { readFileSync, statSync } from "node:fs";

const MAX_FILES = 1000;
const MAX_BYTES = 512 * 1024;
// Rust keeps its tests beside the code.
const MAY_HAVE_TESTS = /(?:test|spec).*\.(?:[cm]?[jt]sx?|py|go|java|kt|rb|c|cc|cpp)$|\.rs$/i;
const DEFINITION = /\b(?:func|fn|def|void) (\w+)\(|\b(?:it|test)(?:\.\w+)?\((["'`])(.{1,200}?)\2,/;

export interface Definition {
  path: string;
  line: number;
}

function linesIn(path: string): string[] {
  try {
    return statSync(path).size > MAX_BYTES ? [] : readFileSync(path, "utf8").split("\n");
  } catch {
    return [];
  }
}

/** By the name of a function or the title of a test. The paths count from `root`. */
export function definitionsIn(root: string, paths: string[]): Map<string, Definition[]> {
  const found = new Map<string, Definition[]>();
  for (const path of paths.filter((file) => MAY_HAVE_TESTS.test(file)).slice(0, MAX_FILES)) {
    for (const [index, text] of linesIn(`${root}/${path}`).entries()) {
      const match = DEFINITION.exec(text);
      const name = match?.[1] ?? match?.[3];
      if (name) found.get(name)?.push({ path, line: index + 1 }) ?? found.set(name, [{ path, line: index + 1 }]);
    }
  }
  return found;
}
