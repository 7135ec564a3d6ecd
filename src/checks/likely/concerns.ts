// Whether edits are likely to matter to a command. Being wrong here only makes a failure come later.

import { posix } from "node:path";
import type { Step } from "../../project/commands/steps.ts";
import { isGlue, toolName, toolOf } from "../../project/commands/tools.ts";
import { membersOf, packageAround, rootOf } from "../../project/formats/package.ts";
import { dependenciesOf, isWithin } from "./packages.ts";
import { CODE, PROSE } from "./sources.ts";

const LANGUAGES: [tools: RegExp, files: RegExp][] = [
  [/^(?:go |golangci-lint$)/, /\.go$/],
  [/^cargo /, /\.rs$/],
  [/^(?:mypy|(?:based)?pyright|ruff .*|flake8|pylint|black)$/, /\.pyi?$/],
  [
    /^(?:eslint|biome|oxlint|prettier|xo|standard|(?:vue-)?tsc|tsgo|svelte-check)$/,
    /\.(?:[cm]?[jt]sx?|vue|svelte|astro)$/,
  ],
];
const READS_PROSE = /^(?:prettier|dprint|oxfmt|deno fmt|markdownlint.*|remark|cspell|codespell|typos)$/;

/** Whether a file is in another member of the step's workspace, one that the step's own does not depend on. */
export function isOfAnotherPackage({ folder, words }: Step, file: string): boolean {
  const own = packageAround(folder);
  if (!own || rootOf(own) === own || words.some((word) => word.includes(".."))) return false;
  const holders = membersOf(rootOf(own)).filter(({ dir }) => isWithin(dir, file));
  return holders.length > 0 && !isWithin(own.dir, file) && !holders.some((holder) => dependenciesOf(own).has(holder));
}

export function concernsStep(step: Step, file: string): boolean {
  if (isGlue(step) || isOfAnotherPackage(step, file)) return false;
  const name = toolName(step);
  const language = LANGUAGES.find(([tools]) => tools.test(name))?.[1];
  const isKnown = toolOf(step) !== undefined || language !== undefined;
  if (PROSE.test(file)) {
    const isNamed = step.words.some((word) => word.includes(posix.extname(file) || file) || word.includes("doctest"));
    return !isKnown || isNamed || READS_PROSE.test(name);
  }
  // Tests may run code of any language.
  return !language || toolOf(step)?.kind === "test" || !CODE.test(file) || language.test(file);
}
