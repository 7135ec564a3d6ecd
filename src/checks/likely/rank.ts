// Orders test files by how likely the edits are to have broken them.

import { changedWords } from "./changed-words.ts";
import { Imports, moduleOf } from "./imports.ts";
import { Names, nameLikeness, pathLikeness } from "./names.ts";
import type { Clues } from "./part.ts";
import { SharedWords } from "./shared-words.ts";
import { CODE, folderOf, nameOf, PROSE, sourceOf } from "./sources.ts";

const MAX_EDITED = 50;
const MAX_READ = 20_000;
/** How much of a file's nearness to the edit is left for a file that imports it. */
const DECAY = 0.5;
/** Tests inside source files are mere examples if they are under this share of the suite's time, and then count as much. */
const EXAMPLES_SHARE = 0.05;
export const WEIGHTS = { failed: 20, edited: 10, mention: 3, name: 1, path: 1, user: 1, imports: 1, words: 2 };
const SIGNALS = Object.keys(WEIGHTS) as (keyof typeof WEIGHTS)[];

export interface Ranked {
  file: string;
  score: number;
  signals: Record<keyof typeof WEIGHTS, number>;
}

/** Reads the tests and all that they import. Returns the files that import each module. */
function readFrom(
  { home, files }: Clues,
  tests: string[],
  onText: (file: string, text: string) => void,
): Map<string, string[]> {
  const imports = new Imports(home, files);
  const importers = new Map<string, string[]>();
  const reached = new Set(tests);
  let read = 0;
  for (const file of reached) {
    if (++read > MAX_READ) break;
    const text = sourceOf(home, file);
    onText(file, text);
    for (const module of imports.of(file, text)) {
      const known = importers.get(module);
      if (known) known.push(file);
      else {
        importers.set(module, [file]);
        for (const one of imports.filesOf(module)) reached.add(one);
      }
    }
  }
  return importers;
}

/** 1 for the edited files, and less for each import that lies between. */
function nearnessTo(edited: string[], importers: Map<string, string[]>): Map<string, number> {
  const nearness = new Map(edited.map((file) => [file, 1]));
  for (const [file, near] of nearness) {
    for (const importer of importers.get(moduleOf(file)) ?? []) {
      if (!nearness.has(importer)) nearness.set(importer, near * DECAY);
    }
  }
  return nearness;
}

/** A module with doctests is as near to an edit of itself as can be, and yet seldom has the test that fails. */
function examplesAmong({ runners, testMs }: Clues): Set<string> {
  const inSource = [...testMs].filter(([file]) => !runners.some((runner) => runner.isTestFile(file)));
  const timeOf = (some: [string, number][]): number => some.reduce((sum, [, ms]) => sum + ms, 0);
  return new Set(timeOf(inSource) < EXAMPLES_SHARE * timeOf([...testMs]) ? inSource.map(([file]) => file) : []);
}

/** The tests that have anything to do with the edits or have just failed, the likeliest first. `onText` gets all that they load. */
export async function rankTests(clues: Clues, tests: string[], onText?: (text: string) => void): Promise<Ranked[]> {
  const edited = clues.edited.slice(-MAX_EDITED);
  const changed = edited.filter((file) => !PROSE.test(file));
  const dataNames = edited.filter((file) => !CODE.test(file)).map(nameOf);
  const words = new SharedWords(await changedWords(clues.home, changed));
  const mentioning = new Set<string>();
  const read: string[] = [];
  const importers = readFrom(clues, tests, (file, text) => {
    read.push(file);
    onText?.(text);
    words.add(file, text);
    if (dataNames.some((name) => text.includes(name))) mentioning.add(file);
  });
  // Code that names an edited data file stands in for it.
  const nearness = nearnessTo(
    [...changed, ...[...mentioning].filter(() => changed.some((file) => !CODE.test(file)))],
    importers,
  );
  const shared = words.scores(tests);

  // The code that uses what was edited has tests of its own.
  const isTest = new Set(tests);
  const folders = new Set(changed.map(folderOf));
  const sources = read.filter((file) => !isTest.has(file) && !changed.includes(file));
  const names = new Names();
  const users = new Map<string, number>();
  for (const [file, score] of words.scores(sources)) {
    const near = Math.max(nearness.get(file) ?? 0, folders.has(folderOf(file)) ? DECAY : 0);
    if (near === 0) continue;
    const { key } = names.of(file);
    users.set(key, Math.max(users.get(key) ?? 0, (near / DECAY) * (0.2 + 0.8 * score)));
  }

  const changedNames = changed.map((file) => names.of(file));
  const failed = new Set(clues.failed);
  const examples = examplesAmong(clues);
  const ranked = tests.map((file) => {
    const name = names.of(file);
    const signals = {
      failed: Number(failed.has(file)),
      edited: Number(edited.includes(file)),
      mention: Number(mentioning.has(file)),
      name: Math.max(0, ...changedNames.map((other) => nameLikeness(name, other))),
      path: Math.max(0, ...changedNames.map((other) => pathLikeness(name, other))),
      user: users.get(name.key) ?? 0,
      imports: Math.min(1, (nearness.get(file) ?? 0) / DECAY),
      words: shared.get(file) ?? 0,
    };
    const score = SIGNALS.reduce((sum, signal) => sum + signals[signal] * WEIGHTS[signal], 0);
    return { file, score: examples.has(file) && !failed.has(file) ? score * EXAMPLES_SHARE : score, signals };
  });
  return ranked.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
}
