// Chooses what to run of a slow check first. Nothing here runs the project's code.

import { shellWord } from "../../output/shell.ts";
import { toolName, toolOf } from "../../project/commands/tools.ts";
import { assemble } from "./assemble.ts";
import { type Command, commandsOf } from "./commands.ts";
import { concernsStep } from "./concerns.ts";
import { incrementalWords } from "./incremental.ts";
import { lintOfFiles } from "./lint-files.ts";
import { hopsToFiles } from "./packages.ts";
import type { Clues, Part } from "./part.ts";
import { nameOf, PROSE, sourceOf } from "./sources.ts";
import { testFiles, testParts } from "./test-parts.ts";

/** For the commands that run as they are, in packages that only depend on an edited one. */
const DEPENDENTS_MS = 8000;
const MAX_PARTS = 8;
/** They are quick, or keep a state of their own. */
const IS_QUICK = /^(?:mypy|oxlint|cargo check)$/;

/** The parts of the commands that start no known runner: the edited package's first, and then its dependents'. */
function otherParts(clues: Clues, commands: Command[]): Part[] {
  const { edited, runners, cache, wholeMs = 0 } = clues;
  const existing = new Set(clues.files);
  const isMonorepo = new Set(commands.map(({ owner }) => owner)).size > 1;
  const concerned = commands.flatMap((command) => {
    if (command.steps.some((step) => runners.some((runner) => runner.isStartedBy(step)))) return [];
    const files = edited.filter((file) => command.steps.some((step) => concernsStep(step, file)));
    return files.length > 0 ? { command, files, hops: hopsToFiles(command.owner, files) } : [];
  });
  const lints: Part[] = [];
  const others: Part[] = [];
  let dependentsMs = 0;
  for (const { command, files, hops } of concerned.sort((a, b) => a.hops - b.hops || 0)) {
    const lint = lintOfFiles(
      command,
      files.filter((file) => existing.has(file)),
    );
    if (lint) {
      const run = lint.files.length > 0 && assemble(commands, command, runners, lint.words);
      if (run) lints.push({ ...run, covers: lint.files, label: "the edited files" });
      continue;
    }
    const incremental = incrementalWords(command, cache);
    const isCheck = command.steps.every((step) => toolOf(step) !== undefined);
    const isQuick = commands.length > 1 && command.steps.every((step) => IS_QUICK.test(toolName(step)));
    const isOfPackage = isMonorepo && isCheck && command.owner.dir !== clues.check.dir;
    if (!incremental && !isQuick && !isOfPackage) continue;
    if (isOfPackage && hops > 0) dependentsMs += wholeMs / commands.length;
    if (isOfPackage && hops > 0 && (dependentsMs > DEPENDENTS_MS || hops === Number.POSITIVE_INFINITY)) continue;
    const run = assemble(commands, command, runners, incremental);
    const label = isOfPackage
      ? command.owner.dir
      : incremental
        ? "the types, incrementally"
        : (command.words[0]?.value ?? "");
    if (run) others.push({ ...run, covers: [command.folder.dir], label });
  }
  return [...lints, ...others];
}

/** In the order in which to run them. Empty where no part is safe, or would save much. */
export async function likelyParts(clues: Clues): Promise<Part[]> {
  const commands = commandsOf(clues);
  const all = await testParts(clues, commands);
  const [tests, wide] = [all.filter(({ isWide }) => !isWide), all.filter(({ isWide }) => isWide)];
  return [...[...tests.slice(0, 1), ...otherParts(clues, commands), ...tests.slice(1)].slice(0, MAX_PARTS), ...wide];
}

/** Fills the state that later parts start from. It covers nothing: what it finds is of no account. */
export function warmingPart(clues: Clues): Part | undefined {
  const lines = commandsOf(clues).flatMap((command) => {
    const words = incrementalWords(command, clues.cache);
    const run = words && assemble([command], command, clues.runners, words);
    return run
      ? `(cd ${shellWord(command.folder.path)} && PATH=${shellWord(run.env?.PATH ?? "")} && ${run.cmd.at(-1)})`
      : [];
  });
  if (lines.length === 0) return undefined;
  return { cmd: ["sh", "-c", lines.join("; ")], dir: clues.check.dir, covers: [], label: "the compiler's state" };
}

/** False where no edited file is likely to matter to the check at all. */
export function concerns(clues: Clues): boolean {
  const { home, edited, steps, failed } = clues;
  if (steps.length === 0 || edited.length === 0 || edited.some((file) => failed.includes(file))) return true;
  if (edited.some((file) => steps.some((step) => concernsStep(step, file)))) return true;
  const names = edited.filter((file) => PROSE.test(file)).map(nameOf);
  const mentions = (text: string): boolean => names.some((name) => text.includes(name));
  return names.length > 0 && testFiles(clues).some((file) => mentions(sourceOf(home, file)));
}
