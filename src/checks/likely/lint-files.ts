// Turns a linter's command into one for only the edited files among those that it covers.

import { posix } from "node:path";
import picomatch from "picomatch";
import { programName } from "../../project/commands/wrappers.ts";
import type { Command } from "./commands.ts";
import { LINTERS, type Linter } from "./linters.ts";
import { isWithin } from "./packages.ts";
import { quoted, type ShellWord, valuesOfWords } from "./shell-list.ts";

const MAX_FILES = 100;
const MAX_WILDCARDS = 4;

interface Arguments {
  /** With the subcommand. */
  options: ShellWord[];
  operands: ShellWord[];
}

function sortArguments(
  args: ShellWord[],
  { takesValue, flags, refuses, verbs, byDefault }: Linter,
): Arguments | undefined {
  const sorted: Arguments = { options: [], operands: [] };
  if (verbs && !verbs.test(args[0]?.value ?? "")) return undefined;
  for (const [index, word] of args.entries()) {
    const before = args[index - 1]?.value ?? "";
    const isOption = word.value.startsWith("-");
    if (word.value === "--" || refuses?.test(word.value.replace(/=.*/s, ""))) return undefined;
    if (isOption || takesValue.test(before) || (verbs && index === 0)) sorted.options.push(word);
    else if (/^-(?!-no-)[^=]*$/.test(before) && !flags.test(before) && !takesValue.test(args[index - 2]?.value ?? ""))
      return undefined;
    else sorted.operands.push(word);
  }
  if (sorted.operands.length === 0 && byDefault) sorted.operands.push(quoted(byDefault));
  return sorted;
}

/** How an operand takes in a file: by its name or a glob, or as one of a folder's. */
function reach({ text, value }: ShellWord, file: string, byPackages: boolean): "named" | "found" | undefined {
  const path = posix.normalize(value.replace(/^!/, "")).replace(/\/$/, "");
  if (byPackages) {
    const isBelow = path.endsWith("...") && isWithin(posix.dirname(path), file);
    return isBelow || path === posix.dirname(file) ? "found" : undefined;
  }
  if (path === file) return "named";
  if (isWithin(path, file)) return "found";
  if ((path.match(/\*+/g) ?? []).length > MAX_WILDCARDS) return undefined;
  // Where the shell expands a glob, `**` is only `*`.
  const glob = /['"]/.test(text) ? path : path.replaceAll("**", "*");
  return picomatch(glob)(file) ? "named" : undefined;
}

export interface LintOfFiles {
  words: ShellWord[];
  /** From the top of the checkout. Empty if none of the files is the linter's. */
  files: string[];
}

/** Undefined if the command is no linter's that can be given some files. `edited` must exist. */
export function lintOfFiles({ words, folder }: Command, edited: string[]): LintOfFiles | undefined {
  const [program, ...args] = words;
  const name = programName(program?.value ?? "");
  const linter = LINTERS.get(name);
  const sorted = linter && sortArguments(args, linter);
  if (!program || !linter || !sorted) return undefined;

  const options = valuesOfWords(sorted.options);
  const isCovered = (file: string): boolean => {
    const reaches = (isExclusion: boolean): (string | undefined)[] =>
      sorted.operands
        .filter(({ value }) => value.startsWith("!") === isExclusion)
        .map((one) => reach(one, file, name.startsWith("go")));
    if (reaches(true).some(Boolean)) return false;
    return (
      reaches(false).includes("named") || (reaches(false).includes("found") && linter.takes(file, folder, options))
    );
  };
  const inside = edited.filter((file) => isWithin(folder.dir, file)).map((file) => posix.relative(folder.dir, file));
  const files = inside.filter(isCovered).slice(-MAX_FILES);
  if (files.length === 0) return { words, files };
  const operands = linter.only(
    files.map((file) => file.replace(/^[-!@]/, "./$&")),
    folder,
    options,
  );
  return (
    operands && {
      words: [program, ...sorted.options, ...operands.map(quoted)],
      files: files.map((file) => posix.join(folder.dir, file)),
    }
  );
}
