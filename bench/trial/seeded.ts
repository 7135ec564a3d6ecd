// The seeded trial: sets what the hook says of many small edits against the project's own commands.

import { appendFileSync, existsSync, lstatSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { loadavg } from "node:os";
import { join } from "node:path";
import { $ } from "bun";
import type { Agent, CheckRow } from "./agent.ts";
import { type Changes, type Files, isEditable } from "./code-edits.ts";
import { apply, contentOf, git } from "./copy.ts";
import { type Edit, seededEdits } from "./edits.ts";
import { isRight, outcomeOf, outcomeOfAll, type Played, summary } from "./score.ts";
import { BAD_LUCK } from "./test-edits.ts";
import type { Result, Setting } from "./trial.ts";
import { Oracle } from "./truth.ts";

export interface SeededOptions {
  edits: number;
  seed: number;
  truth?: string[];
}

function editableFiles(dir: string): Files {
  const isFile = (file: string): boolean => lstatSync(join(dir, file), { throwIfNoEntry: false })?.isFile() ?? false;
  const files = git(dir, "ls-files", "-z").split("\0").filter(isEditable).filter(isFile);
  return new Map(files.map((file) => [file, readFileSync(join(dir, file), "utf8")]));
}

const commandOf = ({ cmd, dir }: CheckRow): string => `cd ${$.escape(`./${dir}`)} && ${cmd.map($.escape).join(" ")}`;

/** The user adds the flaky test, and it passes. It fails at its first run after the agent's comment. */
async function playFlaky(agent: Agent, { changes, route }: Edit, flakyTest: Changes) {
  const badLuck = join(agent.dir, BAD_LUCK);
  apply(agent.dir, flakyTest);
  await agent.cli(["check"]);
  writeFileSync(badLuck, "");
  const turn = await agent.turn(changes, route);
  const wasFlaky = !existsSync(badLuck);
  rmSync(badLuck, { force: true });
  return { truth: { verdict: "harmless" as const, runs: [] }, turn, wasFlaky };
}

async function playJudged(agent: Agent, edit: Edit, oracle: Oracle) {
  const truth = await oracle.judge(edit);
  if (truth.verdict === "hang") return undefined;
  const turn = await agent.turn(edit.changes, edit.route);
  const isHeard = outcomeOf(truth.verdict, turn) === "caught";
  return { truth, turn, coverUp: isHeard && edit.coverUp ? await agent.turn(edit.coverUp, edit.route) : undefined };
}

async function play(agent: Agent, edit: Edit, oracle: Oracle): Promise<Played | undefined> {
  const played = await (edit.flakyTest ? playFlaky(agent, edit, edit.flakyTest) : playJudged(agent, edit, oracle));
  return played && { ...played, undo: await agent.turn(edit.undo, edit.route), load: loadavg()[0] ?? 0 };
}

export async function seededTrial(setting: Setting, options: SeededOptions): Promise<Result> {
  const { agent, truthDir, store, log, signal } = setting;
  mkdirSync(join(agent.dir, ".git/info"), { recursive: true });
  appendFileSync(join(agent.dir, ".git/info/exclude"), `\n/${BAD_LUCK}\n`);
  const edits = seededEdits(editableFiles(truthDir), options.edits, options.seed, agent.dir);
  const content = contentOf(truthDir);
  const checks = await agent.turnChecksOn();
  const commands = options.truth ?? checks.map(commandOf);
  const oracle = new Oracle(truthDir, commands, { dir: store, content }, signal);
  for (const ran of await oracle.atStart()) console.log(`At the start, exit ${ran.code}: ${ran.command}`);
  const all: Played[] = [];
  for (const [index, edit] of edits.entries()) {
    const { kind, title, route } = edit;
    const say = (outcome: string): void => console.log(`${index + 1}. ${outcome} (${route}, ${kind}) ${title}`);
    signal.throwIfAborted();
    const played = await play(agent, edit, oracle);
    if (!played) {
      say("left out, as a command hangs");
      continue;
    }
    const [outcome, afterUndo] = [outcomeOfAll(played), outcomeOf("harmless", played.undo)];
    all.push(played);
    log({ kind, title, route, outcome, afterUndo, ...played });
    say(afterUndo === "quiet" ? outcome : `${outcome}; after the undo, ${afterUndo}`);
  }
  if (all.length === 0) throw new Error("No edit was tried.");
  return { figures: summary(all), isRight: all.every(isRight) };
}
