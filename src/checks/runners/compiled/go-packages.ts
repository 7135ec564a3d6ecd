// Knows which file of a Go package defines which test.

import { readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { realPath } from "../../../checkout.ts";
import type { Place } from "../../../diagnostics/place.ts";
import { linesOf } from "../report-files.ts";

const DEFINITION = /^func ((?:Test|Example|Fuzz|Benchmark)[^\s(]*)\(/;

/** Its paths are from the top of the checkout. */
export interface GoPackage {
  folder: string;
  testFiles: string[];
}

/** The tests that these files define, by name. A file that has gone defines none. */
export function definitionsIn(home: string, files: string[]): Map<string, Place> {
  const found = new Map<string, Place>();
  for (const file of files) {
    let source = "";
    try {
      source = readFileSync(join(home, file), "utf8");
    } catch {}
    for (const [index, text] of source.split("\n").entries()) {
      const name = DEFINITION.exec(text)?.[1];
      if (name && name !== "TestMain") found.set(name, { file, line: index + 1 });
    }
  }
  return found;
}

/** By import path, from what the shim has had `go list` write. */
export function listedPackages(path: string, home: string): Map<string, GoPackage> {
  const top = realPath(home);
  const packages = new Map<string, GoPackage>();
  for (const line of linesOf(path)) {
    const [importPath = "", full, ...names] = line.split("\t");
    const folder = full ? relative(top, realPath(full)) || "." : ".";
    packages.set(importPath, { folder, testFiles: names.map((name) => join(folder, name)) });
  }
  return packages;
}
