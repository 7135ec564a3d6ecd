// A check's runs and files before some edits, beside those of now.

import { editsIn, stretchesOf } from "../../blame/timeline.ts";
import { isSetting, type Rewrite } from "../../blame/vanished.ts";
import { isMarkdown } from "../../edits/files.ts";
import type { Environment } from "../../tasks/environment.ts";
import type { CheckSet } from "../check-set.ts";
import type { Check } from "../config.ts";
import { isWholeResult, type RunRecord } from "../record.ts";
import { Past } from "../traces.ts";

export const TEST_FILE = /(?:^|[/_.-])(?:tests?|specs?|__tests__)(?:[/_.-]|$)|Tests?\.\w+$/;

/** Looks back from the files as they are, to the time before some edits. */
export class Retrospect {
  readonly checks: CheckSet;
  readonly check: Check;
  readonly since: number;
  readonly past: Past;
  readonly present: RunRecord[];
  readonly earlier: RunRecord[];
  /** The whole result for the files as they were before the edits. A pass that was reused is not the latest run. */
  readonly base: RunRecord | undefined;

  constructor(checks: CheckSet, check: Check, env: Environment, since: number) {
    const { home, ledger } = checks.place;
    const { runs, earlier } = checks.runsOf(check, env);
    const isSound = ({ end }: RunRecord): boolean => end !== "void" && end !== "cancelled" && end !== "killed";
    this.checks = checks;
    this.check = check;
    this.since = since;
    this.past = new Past(home, editsIn(ledger.edits, check.paths));
    this.present = runs.filter(isSound);
    const stretches = stretchesOf(editsIn(ledger.edits, check.paths), checks.contentOf(check) ?? "");
    // A result that was reused since the edits began speaks for the time at which its content came back.
    const atItsUse = (run: RunRecord): RunRecord => {
      const used = stretches.find(({ content, from }) => content === run.fingerprint.content && from >= since);
      return used && run.at < since && run.end === "failed" ? { ...run, at: used.from } : run;
    };
    const others = earlier.filter((run) => isSound(run) && run.fingerprint.content !== checks.contentOf(check));
    this.earlier = others.flatMap((run) => [...new Set([run, atItsUse(run)])]).sort((a, b) => a.at - b.at);
    const began = stretches.find(({ from }) => from < since)?.content;
    const wholes = [...earlier, ...runs].filter((run) => isWholeResult(run) && run.at < since);
    this.base = wholes.findLast(({ fingerprint }) => fingerprint.content === began);
  }

  isEditedAfter(time: number, isSuch: (path: string) => boolean): boolean {
    return this.checks.place.ledger.edits.some((edit) => edit.time > time && isSuch(edit.path));
  }

  /** In Rust a file has both, and its tests then name what it has lost. */
  async codeSince(time: number): Promise<Rewrite[]> {
    const rewrites = await this.past.since(time - 1);
    const withoutTests = (text: string): string => text.split("#[cfg(test)]")[0] ?? "";
    return rewrites
      .filter(({ path }) => !TEST_FILE.test(path) && !isMarkdown(path) && !isSetting(path))
      .map(({ path, before, after }) => ({ path, before: withoutTests(before), after: withoutTests(after) }));
  }

  isTestFile(path: string): boolean {
    return TEST_FILE.test(path) || this.checks.guideOf(this.check).testMs.some(([file]) => file === path);
  }
}
