// Cuts the ranked test files into parts, by their recorded times.

import type { Step } from "../../project/commands/steps.ts";
import { isGlue } from "../../project/commands/tools.ts";
import type { TestRunner } from "../runners/runner.ts";
import { assemble, onlyLooks } from "./assemble.ts";
import type { Command } from "./commands.ts";
import { isOfAnotherPackage } from "./concerns.ts";
import { isWithin } from "./packages.ts";
import { type Clues, type Part, testFilesLabel } from "./part.ts";
import { type Ranked, rankTests } from "./rank.ts";

const FIRST_MS = 1500;
const TOTAL_MS = 6000;
/** The limits of the wide parts. Their tests run again in the whole, so they may add only this share to that. */
const WIDE = { ms: 45_000, share: 0.35, files: 200, firstShare: 0.2 };
/** The likeliest file runs even if it takes this long. */
const SLOW_FILE_MS = 30_000;
/** What a test file is taken to cost where nothing is recorded. */
const UNKNOWN_MS = 500;
const MAX_FIRST_FILES = 4;
const MAX_FILES = 40;
/** Each part pays for its runner's start. */
const MAX_PARTS = 4;
/** Of the best score. A file below it is not in the first part. */
const FIRST_SHARE = 0.6;
/** Of the whole run's time. Parts that take more save too little. */
const WHOLE_SHARE = 0.5;
/** They would remember the part's pass as the whole's, or fail it for its coverage. */
const JUDGES_THE_WHOLE = /^(?:turbo|nx|lerna|lage|moon|nyc|c8)$/;

const PACKAGE_MANAGER = /^(?:p?npm|yarn)$/;
/** How the variables begin that a package manager gives a script. */
const MANAGERS_VARIABLES = ["npm_", "INIT_CWD"];

const startsRunner = (step: Step, runners: TestRunner[]): boolean => runners.some((one) => one.isStartedBy(step));

/** Whether a command that was not taken apart may run with only some tests. */
function mayBeNarrowed({ steps }: Command, runners: TestRunner[]): boolean {
  const fromRunner = steps.slice(steps.findIndex((step) => startsRunner(step, runners)));
  // A make target that is a file would be up to date afterwards.
  const remembers = (by: Step["via"][number]): boolean =>
    typeof by === "string" ? JUDGES_THE_WHOLE.test(by) : by.desc === "wireit" || (by.cmd[0] === "make" && !!by.hidden);
  return fromRunner.every((step) => {
    if (startsRunner(step, runners)) return !step.via.some(remembers);
    if (isGlue(step)) return !/^(?:touch|cp|mv|ln|tee)$/.test(step.words[0] ?? "");
    return onlyLooks(step) && !/cover|report/.test(step.words.slice(0, 2).join(" "));
  });
}

export function testFiles({ files, testMs, hasGap, edited, runners, steps }: Clues): string[] {
  const folders = [...new Set(steps.filter((step) => startsRunner(step, runners)).map(({ folder }) => folder.dir))];
  const isTest = (file: string): boolean =>
    runners.some((runner) => runner.isTestFile(file)) && folders.some((folder) => isWithin(folder, file));
  // A file that no run has had is new, or else is one that the command leaves out.
  const isNew = (file: string): boolean => (testMs.size === 0 || hasGap || edited.includes(file)) && isTest(file);
  return files.filter((file) => testMs.has(file) || isNew(file));
}

/** A file's share of the run's time beyond the tests' own is taken for its loading. */
function timer({ testMs, wholeMs = 0 }: Clues): (file: string) => number {
  const recorded = [...testMs.values()].reduce((sum, ms) => sum + ms, 0);
  const loading = Math.min(UNKNOWN_MS, Math.max(0, wholeMs - recorded) / Math.max(1, testMs.size));
  return (file) => (testMs.get(file) ?? UNKNOWN_MS) + loading;
}

/** The groups of files to run one after another. */
export function cut(ranked: Ranked[], msOf: (file: string) => number, wholeMs = Number.POSITIVE_INFINITY): string[][] {
  const total = Math.min(TOTAL_MS, wholeMs * WHOLE_SHARE);
  const [first, second]: [string[], string[]] = [[], []];
  let [spent, firstScore] = [0, 0];
  for (const { file, score } of ranked) {
    const ms = msOf(file);
    if (spent + ms > total || first.length + second.length === MAX_FILES) continue;
    spent += ms;
    const isClose = score >= firstScore * FIRST_SHARE && spent <= FIRST_MS && first.length < MAX_FIRST_FILES;
    if (first.length === 0) firstScore = score;
    (first.length === 0 || isClose ? first : second).push(file);
  }
  // The quick ones get their chance before a best file that takes longer than all of them may.
  const best = ranked.slice(0, 1).map(({ file }) => file);
  const slow = best.filter((file) => msOf(file) > total && msOf(file) <= Math.min(SLOW_FILE_MS, wholeMs * WHOLE_SHARE));
  return [first, slow.length > 0 ? slow : second].filter((files) => files.length > 0);
}

/** The likeliest of the files that the other parts have left. A short group goes first, as a report comes only at its end. */
export function cutWide(ranked: Ranked[], msOf: (file: string) => number, wholeMs = 0): string[][] {
  const total = Math.min(WIDE.ms, wholeMs * WIDE.share);
  const [first, second]: [string[], string[]] = [[], []];
  let spent = 0;
  for (const { file } of ranked) {
    if (spent + msOf(file) > total || first.length + second.length === WIDE.files) continue;
    (spent < total * WIDE.firstShare ? first : second).push(file);
    spent += msOf(file);
  }
  return [first, second].filter((files) => files.length > 0);
}

/** The commands that may run a test file: those with its runner, in the nearest folder around it. */
function commandsFor(file: string, commands: Command[], runners: TestRunner[]): Command[] {
  const byCustom = runners.filter((runner) => runner.isTestFile(file));
  const fitting = byCustom.length > 0 ? byCustom : runners;
  const depthOf = ({ steps }: Command): number => {
    const around = steps.filter((step) => startsRunner(step, fitting) && isWithin(step.folder.dir, file));
    return Math.max(-1, ...around.map(({ folder }) => folder.lineage.length));
  };
  const withRunner = commands.filter(({ steps }) => steps.some((step) => startsRunner(step, fitting)));
  const deepest = Math.max(...withRunner.map(depthOf));
  return withRunner.filter((command) => depthOf(command) === deepest);
}

/** The parts that run just these test files, one for each command that can be made to. */
export function partsFor(
  { check, steps, runners }: Pick<Clues, "check" | "steps" | "runners">,
  commands: Command[],
  files: string[],
  skipsManager = false,
): Part[] {
  const byCommand = new Map<Command, string[]>();
  for (const file of files) {
    for (const command of commandsFor(file, commands, runners))
      byCommand.set(command, [...(byCommand.get(command) ?? []), file]);
  }
  // Where nothing would be left out, the user's own command is the surest.
  const isAll = commands.length === 1 && steps.every(({ via }) => !via.some((by) => JUDGES_THE_WHOLE.test(String(by))));
  return [...byCommand].flatMap(([command, own]): Part[] => {
    if (!mayBeNarrowed(command, runners)) return [];
    const run = isAll && !skipsManager ? check : assemble(commands, command, runners);
    const label = testFilesLabel(own.length);
    return run ? [{ ...run, only: own.map((file) => ({ file })), covers: own, label }] : [];
  });
}

export async function testParts(clues: Clues, commands: Command[]): Promise<Part[]> {
  const { runners, edited, failed } = clues;
  if (runners.length === 0) return [];
  const isAside = (step: Step): boolean => edited.every((file) => isOfAnotherPackage(step, file));
  const aside = clues.steps.filter((step) => startsRunner(step, runners) && isAside(step));
  const isWanted = (file: string): boolean =>
    failed.includes(file) || !aside.some(({ folder }) => isWithin(folder.dir, file));
  // A package manager takes up to a second to start, which may be as long as the tests take.
  let skipsManager = PACKAGE_MANAGER.test(clues.check.cmd[0] ?? "");
  const ranked = await rankTests(clues, testFiles(clues).filter(isWanted), (text) => {
    skipsManager &&= !MANAGERS_VARIABLES.some((name) => text.includes(name));
  });

  const msOf = timer(clues);
  const groups = cut(ranked, msOf, clues.wholeMs);
  const parts = groups.flatMap((files) => partsFor(clues, commands, files, skipsManager)).slice(0, MAX_PARTS);
  const covered = new Set(parts.flatMap(({ covers }) => covers));
  const left = ranked.filter(({ file }) => !covered.has(file));
  const wide = cutWide(left, msOf, clues.wholeMs)
    .flatMap((files) => partsFor(clues, commands, files, skipsManager))
    .slice(0, MAX_PARTS);
  return [...parts, ...wide.map((part) => ({ ...part, isWide: true }))];
}
