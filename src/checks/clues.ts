// Gathers what a check's likely parts are chosen from, and keeps the choice for as long as the files stay as they are.

import { changedBy, editsIn, stretchesOf } from "../blame/timeline.ts";
import { allFiles } from "../edits/content.ts";
import type { Environment } from "../tasks/environment.ts";
import { anatomyOf } from "./anatomy.ts";
import type { CheckSet } from "./check-set.ts";
import type { Check } from "./config.ts";
import { commandOf } from "./history.ts";
import type { Clues, Part } from "./likely/part.ts";
import { isWholeResult, keysIn, type RunRecord } from "./record.ts";
import { cacheFolder } from "./state-folder.ts";

export interface Choice {
  parts: Part[];
  /** Some edited file is likely to matter to the check. */
  isConcerned: boolean;
}

export const NO_PARTS: Choice = { parts: [], isConcerned: true };

/** The files with errors that came with these runs: those that the whole result before each did not have. */
function failedIn(runs: RunRecord[], all: RunRecord[]): string[] {
  return runs.flatMap((run) => {
    const before = all.findLast((one) => one.at < run.at && isWholeResult(one));
    const keys = [...keysIn(run)];
    return before
      ? run.faults.filter((_, index) => !keysIn(before).has(keys[index] ?? "")).map(({ file }) => file)
      : [];
  });
}

/** What has happened since the files last held a content that has a whole result. */
function sinceWhole(checks: CheckSet, check: Check): Pick<Clues, "edited" | "failed"> {
  const { runs } = checks.guideOf(check);
  const wholes = runs.filter(isWholeResult);
  const edits = editsIn(checks.place.ledger.edits, check.paths);
  const resultOn = (content: string): RunRecord | undefined =>
    wholes.findLast((run) => run.fingerprint.content === content);
  const base = stretchesOf(edits, checks.contentOf(check) ?? "").find(({ content }) => resultOn(content));
  const whole = base ? resultOn(base.content) : wholes.at(-1);
  const since = base?.until ?? whole?.at ?? 0;
  const recent = runs.filter((run) => run.end === "failed" && (run === whole || run.at >= since));
  return {
    edited: changedBy(edits.filter(({ time }) => time >= since)),
    failed: [...new Set(failedIn(recent, runs))].filter((file) => file !== ""),
  };
}

async function cluesOf(checks: CheckSet, check: Check, env: Environment): Promise<Clues> {
  const { home } = checks.place;
  const known = {
    ...sinceWhole(checks, check),
    testMs: new Map(checks.guideOf(check).testMs),
    hasGap: checks.guideOf(check).runs.findLast(isWholeResult)?.hasGap,
    wholeMs: checks.usualMs(check),
  };
  const [{ steps, runners }, files] = await Promise.all([
    anatomyOf(home, check),
    checks.tree ? allFiles(home, checks.tree) : [],
  ]);
  return { home, check, steps, runners, env, files, ...known, cache: cacheFolder(home, commandOf(check)) };
}

async function choose(checks: CheckSet, check: Check, env: Environment): Promise<Choice> {
  const [clues, { concerns, likelyParts }] = await Promise.all([
    cluesOf(checks, check, env),
    import("./likely/index.ts"),
  ]);
  return { parts: await likelyParts(clues), isConcerned: concerns(clues) };
}

export class Choices {
  readonly #checks: CheckSet;
  readonly #onChosen: () => void;
  /** By the check's name. */
  readonly #latest = new Map<string, { key: string; choice?: Choice }>();

  constructor(checks: CheckSet, onChosen: () => void) {
    this.#checks = checks;
    this.#onChosen = onChosen;
  }

  /** Undefined until it is made. */
  of(check: Check, env: Environment): Choice | undefined {
    const checks = this.#checks;
    const wholeAt = checks.guideOf(check).runs.findLast(isWholeResult)?.at;
    const key = [commandOf(check), checks.contentOf(check), wholeAt].join();
    const known = this.#latest.get(check.name);
    if (known?.key === key) return known.choice;
    const entry: { key: string; choice?: Choice } = { key };
    this.#latest.set(check.name, entry);
    // The whole command follows in any case, and meets whatever kept a part from being chosen.
    void choose(checks, check, env)
      .catch(() => NO_PARTS)
      .then((choice) => {
        entry.choice = choice;
        this.#onChosen();
      });
    return undefined;
  }
}

/** What a slow check has to run once, so that its first likely part is quick. */
export async function warmingOf(checks: CheckSet, check: Check, env: Environment): Promise<Part | undefined> {
  if (checks.isQuick(check)) return undefined;
  const { warmingPart } = await import("./likely/index.ts");
  return warmingPart(await cluesOf(checks, check, env));
}
