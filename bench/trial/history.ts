// The history trial: how soon an agent hears that it has taken out one of the project's past fixes.

import { readFileSync } from "node:fs";
import { loadavg } from "node:os";
import { join } from "node:path";
import { figure } from "../measure.ts";
import type { Agent, Finish } from "./agent.ts";
import { type Changes, CODE_EDITS } from "./code-edits.ts";
import { git } from "./copy.ts";
import { type Edit, seededPick } from "./edits.ts";
import { type Fix, findFixes, runWith, runWithout } from "./fixes.ts";
import { type Break, type Harmless, historySummary, isFalsePass, type Word } from "./history-score.ts";
import { outcomeOf } from "./score.ts";
import type { Result, Setting } from "./trial.ts";

const COMMENTS = 3;
const CHECK = /^Check "([^"]+)"/m;

type HarmlessEdit = Pick<Harmless, "edit"> & { title: string; changes: Changes; undo: Changes };

/** One call makes the whole edit, so that no error comes from half of it. */
const routeOf = (changes: Changes): Edit["route"] => (Object.keys(changes).length === 1 ? "tool" : "shell");

const seconds = (ms: number): string => figure(ms / 1000, "s");

/** The agent goes on, to its finish and then idle, only for as long as it has heard nothing. */
async function listen(agent: Agent, changes: Changes): Promise<Finish & { word?: Word }> {
  await agent.prompt();
  const start = performance.now();
  const word = async (at: Word["at"], text: string): Promise<Word> => {
    const [ms, check] = [performance.now() - start, CHECK.exec(text)?.[1]];
    const isPartial = (await agent.checks()).some(({ name, partial }) => name === check && partial);
    return { at, ms, text, check, isPartial };
  };
  const [context = ""] = await agent.edit(changes, routeOf(changes));
  if (CHECK.test(context)) return { word: await word("edit", context) };
  const finish = await agent.finish();
  const text = finish.reason ?? (await agent.idle());
  return { ...finish, word: text === undefined ? undefined : await word(finish.reason ? "finish" : "late", text) };
}

async function playBreak({ agent, truthDir, log, signal }: Setting, fix: Fix, suiteMs: number): Promise<Break> {
  const heard = await listen(agent, fix.changes);
  const undo = await agent.turn(fix.undo, routeOf(fix.undo));
  // Straight after the word, so that both have the same load.
  const alone = await runWithout(fix, truthDir, signal);
  const isUndoQuiet = outcomeOf("harmless", undo) !== "false alarm";
  const played = { ...heard, aloneMs: alone.ms, suiteMs, isUndoQuiet, load: loadavg()[0] ?? 0 };
  log({ commit: fix.commit, files: Object.keys(fix.changes), command: fix.command, ...played, undo });
  const { word } = heard;
  const told = word ? `${word.check}, ${word.at}, ${seconds(word.ms)}` : "never told";
  console.log(`${fix.commit} ${told}; alone ${seconds(alone.ms)}: ${fix.subject}`);
  return played;
}

/** Comments go in files that fixes have changed, since tests are known to reach those. */
function harmlessEdits(dir: string, fixes: Fix[]): HarmlessEdit[] {
  const sources = new Set(fixes.flatMap(({ changes }) => Object.keys(changes).slice(0, 1)));
  const make = (edit: Harmless["edit"], file: string): HarmlessEdit[] => {
    const text = readFileSync(join(dir, file), "utf8");
    const made = CODE_EDITS[edit](new Map([[file, text]]), seededPick(1), dir);
    return made ? [{ edit, ...made, undo: { [file]: text } }] : [];
  };
  const readme = git(dir, "ls-files", "README.md", "README.rst").split("\n").filter(Boolean);
  const comments = [...sources].flatMap((file) => make("comment", file));
  return [...comments.slice(0, COMMENTS), ...readme.flatMap((file) => make("prose", file))];
}

/** The whole run that the finish leaves going is not waited for: the undo ends it. */
async function playHarmless({ agent, log }: Setting, { edit, title, changes, undo }: HarmlessEdit): Promise<Harmless> {
  await agent.prompt();
  const [context] = await agent.edit(changes, "tool");
  const start = performance.now();
  const finish = await agent.finish();
  const finishMs = performance.now() - start;
  const undone = await agent.turn(undo, "tool");
  const isQuiet = !context && !finish.reason && outcomeOf("harmless", undone) !== "false alarm";
  const played = { edit, ...finish, finishMs, isQuiet, load: loadavg()[0] ?? 0 };
  log({ title, context, ...played, undo: undone });
  console.log(`${isQuiet ? "quiet" : "false alarm"}, finish ${seconds(finishMs)} (${edit}) ${title}`);
  return played;
}

export async function historyTrial(setting: Setting, count: number): Promise<Result> {
  const { agent, truthDir, store, signal } = setting;
  const fixes = await findFixes(truthDir, count, store, signal);
  if (!fixes[0]) throw new Error("No commit was found whose fix can be taken out, and whose tests then fail.");
  // Fills the build's caches, as `checks on` does in the other copy.
  await runWith(fixes[0], truthDir, signal);
  const suites = (await agent.turnChecksOn()).filter(({ tests }) => tests);
  const suiteMs = suites.reduce((total, { duration_ms }) => total + (duration_ms ?? 0), 0);
  const [breaks, harmless]: [Break[], Harmless[]] = [[], []];
  for (const fix of fixes) breaks.push(await playBreak(setting, fix, suiteMs));
  for (const edit of harmlessEdits(truthDir, fixes)) {
    signal.throwIfAborted();
    harmless.push(await playHarmless(setting, edit));
  }
  const isRight =
    breaks.every((one) => one.word && one.isUndoQuiet && !isFalsePass(one)) && harmless.every(({ isQuiet }) => isQuiet);
  return { figures: historySummary(breaks, harmless), isRight };
}
