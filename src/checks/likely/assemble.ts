// Makes a part's command out of some of a check's commands, with whatever they need before them.

import { relative } from "node:path";
import { shellWord } from "../../output/shell.ts";
import type { Step } from "../../project/commands/steps.ts";
import { toolName, toolOf } from "../../project/commands/tools.ts";
import type { TestRunner } from "../runners/runner.ts";
import type { Command } from "./commands.ts";
import { dependenciesOf, isWithin } from "./packages.ts";
import type { Part } from "./part.ts";
import type { ShellWord } from "./shell-list.ts";

const ONLY_REPORTS =
  /^(?:(?:echo|printf|true|:|tsd|attw|publint|knip|stylelint|lockfile-lint|report|check-coverage|cover) |coverage (?:report|html|xml) |ruff format |black |isort |gofmt |cargo fmt )/;

/** Whether a step makes nothing that a later one may need. A TypeScript compiler emits unless it is told not to. */
export function onlyLooks(step: Step): boolean {
  const name = toolName(step);
  if (/tsc$|^tsgo$/.test(name)) return step.words.includes("--noEmit");
  if (name === "go build") return step.words.includes("/dev/null");
  const kind = toolOf(step)?.kind;
  return kind ? kind !== "test" : ONLY_REPORTS.test(`${step.words.join(" ")} `);
}

export function canBeLeftOut({ steps }: Command, runners: TestRunner[]): boolean {
  const isTest = (step: Step): boolean =>
    // Maven's phases build too.
    toolName(step) !== "mvn" && (toolOf(step)?.kind === "test" || runners.some((one) => one.isStartedBy(step)));
  return steps.length > 0 && steps.every((step) => onlyLooks(step) || isTest(step));
}

function line({ wrappers, folder, env }: Command, words: ShellWord[], from: Command): string {
  const text = [...wrappers, ...words].map((word) => word.text).join(" ");
  const variables = Object.entries(env).filter(([name, value]) => value !== from.env[name]);
  const exports = variables.map(([name, value]) => `export ${name}=${shellWord(value ?? "")} && `).join("");
  const move = folder === from.folder ? "" : `cd ${shellWord(`./${relative(from.folder.path, folder.path)}`)} && `;
  return move || exports ? `(${move}${exports}${text})` : text;
}

/** How to run one of the commands, with these words in place of its own. Undefined if it cannot run without the rest. */
export function assemble(
  commands: Command[],
  chosen: Command,
  runners: TestRunner[],
  words = chosen.words,
): Pick<Part, "cmd" | "dir" | "env"> | undefined {
  const index = commands.indexOf(chosen);
  const serves = ({ owner }: Command): boolean =>
    isWithin(owner.dir, chosen.owner.dir) ||
    isWithin(chosen.owner.dir, owner.dir) ||
    dependenciesOf(chosen.owner).has(owner);
  const isNeeded = (command: Command): boolean => serves(command) && !canBeLeftOut(command, runners);
  const before = commands.slice(0, index).filter(isNeeded);
  // What comes after may clean up what came before, and the whole command may count on that.
  if (before.length > 0 && commands.slice(index + 1).some(isNeeded)) return undefined;
  const lines = [...before.map((command) => line(command, command.words, chosen)), line(chosen, words, chosen)];
  return { cmd: ["sh", "-c", lines.join(" && ")], dir: chosen.folder.dir, env: chosen.env };
}
