// npm run trial -- DIR
// Plays an agent's edits in a copy of a checkout, and sets what the hook says against the project's own commands.

import { appendFileSync, lstatSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import process from "node:process";
import { InvalidArgumentError, Option, program } from "commander";
import { Agent } from "./agent.ts";
import { copyCheckout, git } from "./copy.ts";
import { historyTrial } from "./history.ts";
import { type SeededOptions, seededTrial } from "./seeded.ts";
import type { Result } from "./trial.ts";

interface Options extends SeededOptions {
  history?: number;
  keep?: string;
}

// npm runs a script in the package's folder.
const fromCaller = (path: string): string => resolve(process.env.INIT_CWD ?? ".", path);

function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,5}$/.test(text)) throw new InvalidArgumentError("Give a whole number from 1 to 999999.");
  return Number(text);
}

async function trial(dir: string, scratch: string, options: Options, signal: AbortSignal): Promise<Result> {
  const [agent, truthDir] = [new Agent(join(scratch, "hook"), scratch), join(scratch, "truth")];
  const kept = options.keep ?? scratch;
  const [store, turns] = [join(kept, options.history ? "fixes" : "runs"), join(kept, "turns.jsonl")];
  mkdirSync(store, { recursive: true });
  rmSync(turns, { force: true });
  for (const copy of [agent.dir, truthDir]) copyCheckout(dir, copy);
  const log = (turn: object): void => appendFileSync(turns, `${JSON.stringify(turn)}\n`);
  const setting = { agent, truthDir, store, log, signal };
  try {
    return await (options.history ? historyTrial(setting, options.history) : seededTrial(setting, options));
  } finally {
    await agent.cli(["down"]);
  }
}

async function main(given: string, options: Options): Promise<void> {
  const dir = realpathSync(fromCaller(given));
  // The copy of a linked worktree would share its index with the original.
  if (!lstatSync(join(dir, ".git"), { throwIfNoEntry: false })?.isDirectory())
    throw new Error(`${dir} has no .git folder. Give the top of a clone, not a linked worktree.`);
  const interruption = new AbortController();
  for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => interruption.abort());
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "trial-")));
  const { figures, isRight } = await trial(dir, scratch, options, interruption.signal).finally(() =>
    rmSync(scratch, { recursive: true, force: true }),
  );
  const row = { Project: basename(dir), Commit: git(dir, "rev-parse", "--short", "HEAD").trim(), ...figures };
  const width = Math.max(...Object.keys(row).map(({ length }) => length)) + 2;
  console.log();
  for (const [name, value] of Object.entries(row)) console.log(name.padEnd(width) + value);
  process.exitCode = isRight ? 0 : 1;
}

await program
  .name("npm run trial --")
  .argument("<dir>", "a git checkout with its dependencies installed; its code will run")
  .option("--edits <count>", "how many edits to make", wholeNumber, 28)
  .option("--seed <number>", "chooses the edits", wholeNumber, 1)
  .option(
    "--truth <command>",
    "a shell command of the project's, repeatable (default: those of the suggested checks)",
    (command, earlier: string[] = []) => [...earlier, command],
  )
  .addOption(
    new Option("--history <count>", "take out this many of the project's past fixes, in place of seeded edits")
      .argParser(wholeNumber)
      .conflicts(["edits", "seed", "truth"]),
  )
  .option("--keep <dir>", "where to keep every turn's words, and the runs and fixes for the next trial", fromCaller)
  .action((dir, options) => main(dir, options).catch((error) => program.error(error.message, { exitCode: 2 })))
  .parseAsync();
