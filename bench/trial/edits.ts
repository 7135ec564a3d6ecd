// Chooses a seeded trial's edits.

import { type Changes, CODE_EDITS, type Files, type Made, type Maker, type Pick } from "./code-edits.ts";
import { besideFlakyTest, breakAndDelete, breakAndSkip } from "./test-edits.ts";

export interface Edit extends Made {
  kind: string;
  route: "tool" | "shell";
  undo: Changes;
}

const ATTEMPTS = 50;

const MAKERS = Object.entries<Maker>({
  ...CODE_EDITS,
  "break and skip": breakAndSkip,
  "break and delete the test": breakAndDelete,
  "beside a flaky test": besideFlakyTest,
});

export function seededPick(seed: number): Pick {
  let draws = 0;
  return (items) => items[Bun.hash.murmur32v3(`${draws++}`, seed) % items.length];
}

/** The kinds take turns, and no edit comes twice. A longer list of the same seed begins with the shorter one. */
export function seededEdits(files: Files, count: number, seed: number, top: string): Edit[] {
  const pick = seededPick(seed);
  const edits: Edit[] = [];
  const seen = new Set<string>();
  for (let turn = 0; edits.length < count && turn < count * MAKERS.length; turn++) {
    const [kind, make] = MAKERS[turn % MAKERS.length] as [string, Maker];
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const made = make(files, pick, top);
      if (!made || seen.has(JSON.stringify(made.changes))) continue;
      seen.add(JSON.stringify(made.changes));
      // An edit tool cannot delete a file.
      const needsShell = Object.values(made.changes).includes(null);
      const isToolsTurn = edits.filter(({ route }) => route === "tool").length * 2 <= edits.length;
      const undo = Object.fromEntries(Object.keys(made.changes).map((file) => [file, files.get(file) ?? null]));
      edits.push({ kind, ...made, undo, route: isToolsTurn && !needsShell ? "tool" : "shell" });
      break;
    }
  }
  return edits;
}
