// npm run trial -- DIR
// Makes seeded edits in a copy of a checkout, and sets what the hook says against the project's own commands.

import { appendFileSync, lstatSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import process from "node:process";
import { $ } from "bun";
import { InvalidArgumentError, program } from "commander";
import { Agent } from "./agent.ts";
import { copyCheckout, git } from "./copy.ts";
import { type Edit, isEditable, seededEdits } from "./edits.ts";
import { outcomeOf, type Played, summary } from "./score.ts";
import { Oracle } from "./truth.ts";

interface Options {
  edits: number;
  seed: number;
  truth?: string[];
  keep?: string;
}

// npm runs a script in the package's folder.
const fromCaller = (path: string): string => resolve(process.env.INIT_CWD ?? ".", path);

function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,5}$/.test(text)) throw new InvalidArgumentError("Give a whole number from 1 to 999999.");
  return Number(text);
}

function editsFor(dir: string, { edits, seed }: Options): Edit[] {
  const isFile = (file: string): boolean => lstatSync(join(dir, file), { throwIfNoEntry: false })?.isFile() ?? false;
  const files = git(dir, "ls-files", "-z").split("\0").filter(isEditable).filter(isFile);
  return seededEdits(new Map(files.map((file) => [file, readFileSync(join(dir, file), "utf8")])), edits, seed);
}

async function commandsOfChecks(agent: Agent): Promise<string[]> {
  const rows: { cmd: string[]; dir: string }[] = JSON.parse((await agent.cli(["checks", "--json"])).stdout);
  return rows.map(({ cmd, dir }) => `cd ${$.escape(`./${dir}`)} && ${cmd.map($.escape).join(" ")}`);
}

async function play(edits: Edit[], agent: Agent, oracle: Oracle, log: string, signal: AbortSignal): Promise<Played[]> {
  const all: Played[] = [];
  for (const [index, { kind, title, route, ...edit }] of edits.entries()) {
    const truth = await oracle.judge({ kind, title, route, ...edit }).catch((error) => {
      if (!signal.aborted) throw error;
    });
    if (!truth) break;
    const say = (outcome: string): void => console.log(`${index + 1}. ${outcome} (${route}, ${kind}) ${title}`);
    if (truth.verdict === "hang") {
      say("left out, as a command hangs");
      continue;
    }
    const turn = await agent.turn(edit.changes, route);
    const undo = await agent.turn(edit.undo, route, turn.reason !== undefined);
    const played = { truth, turn, undo, load: loadavg()[0] ?? 0 };
    const [outcome, afterUndo] = [outcomeOf(truth.verdict, turn), outcomeOf("harmless", undo)];
    all.push(played);
    appendFileSync(log, `${JSON.stringify({ kind, title, route, outcome, afterUndo, ...played })}\n`);
    say(afterUndo === "quiet" ? outcome : `${outcome}; after the undo, ${afterUndo}`);
    if (signal.aborted) break;
  }
  return all;
}

async function trial(dir: string, scratch: string, options: Options, signal: AbortSignal): Promise<Played[]> {
  const [ours, theirs] = [join(scratch, "hook"), join(scratch, "truth")];
  const kept = options.keep ?? scratch;
  const store = { dir: join(kept, "runs"), content: git(dir, "rev-parse", "HEAD") + git(dir, "diff", "HEAD") };
  const log = join(kept, "turns.jsonl");
  mkdirSync(store.dir, { recursive: true });
  rmSync(log, { force: true });
  for (const copy of [ours, theirs]) copyCheckout(dir, copy);
  const agent = new Agent(ours, scratch);
  try {
    const { code, stdout, stderr } = await agent.cli(["checks", "on"]);
    console.log(stdout + stderr);
    if (code !== 0) throw new Error("No check was turned on, so there is nothing to try.");
    const oracle = new Oracle(theirs, options.truth ?? (await commandsOfChecks(agent)), store, signal);
    for (const ran of await oracle.atStart()) console.log(`At the start, exit ${ran.code}: ${ran.command}`);
    return await play(editsFor(dir, options), agent, oracle, log, signal);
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
  const all = await trial(dir, scratch, options, interruption.signal).finally(() =>
    rmSync(scratch, { recursive: true, force: true }),
  );
  if (all.length === 0) throw new Error("No edit was tried.");
  const row = { Project: basename(dir), Commit: git(dir, "rev-parse", "--short", "HEAD").trim(), ...summary(all) };
  console.log();
  for (const [name, value] of Object.entries(row)) console.log(name.padEnd(22) + value);
  const isRight = ({ truth, turn, undo }: Played): boolean =>
    ["caught", "quiet"].includes(outcomeOf(truth.verdict, turn)) && outcomeOf("harmless", undo) === "quiet";
  process.exitCode = all.every(isRight) ? 0 : 1;
}

await program
  .name("npm run trial --")
  .argument("<dir>", "a git checkout with its dependencies installed; its code will run")
  .option("--edits <count>", "how many edits to make", wholeNumber, 22)
  .option("--seed <number>", "chooses the edits", wholeNumber, 1)
  .option(
    "--truth <command>",
    "a shell command of the project's, repeatable (default: those of the suggested checks)",
    (command, earlier: string[] = []) => [...earlier, command],
  )
  .option("--keep <dir>", "where to keep every turn's words, and the commands' runs for the next trial", fromCaller)
  .action((dir, options) => main(dir, options).catch((error) => program.error(error.message, { exitCode: 2 })))
  .parseAsync();
