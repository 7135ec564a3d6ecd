// Finds the errors of a check that have ended without being fixed, and counts the tests that no longer run.

import { isCovered } from "../blame/first-seen.ts";
import type { Entry } from "../blame/model.ts";
import { changedBy, editsIn, stretchesOf } from "../blame/timeline.ts";
import {
  areAlike,
  bodyOf,
  disarming,
  extendsTitle,
  isCommentedAway,
  isSetAside,
  isSetting,
  type Rewrite,
  removedText,
  testsRemovedCode,
} from "../blame/vanished.ts";
import { isMarkdown } from "../edits/files.ts";
import type { Environment } from "../tasks/environment.ts";
import { entryAtItsTime } from "./baseline.ts";
import type { CheckSet } from "./check-set.ts";
import type { Check } from "./config.ts";
import { readerOf } from "./coverage.ts";
import { hasResult, isWholeResult, keysIn, type RunRecord, type TestCounts } from "./record.ts";
import { type Failing, failingIn } from "./standing.ts";
import { mayBeUnlisted, Past, wouldHave } from "./traces.ts";

/** Of the errors that have ended, the latest this many are looked into. */
const MAX_ENDED = 200;
const TEST_FILE = /(?:^|[/_.-])(?:tests?|specs?|__tests__)(?:[/_.-]|$)|Tests?\.\w+$/;

export type How =
  | "skipped"
  | "deleted"
  | "no longer collected"
  | "marked as expected to fail"
  | "cut short"
  | "silenced by a comment"
  | "silenced by a setting";

/** An error that the files as they are do not show. */
interface Ended extends Failing {
  /** Its test has run again, without this failure. */
  hasRun?: boolean;
}

export interface Vanished extends Failing {
  check: string;
  how: How;
  /** When the error came. */
  entry: Entry | undefined;
}

export interface Losses {
  vanished: Vanished[];
  /** The other tests that ran before the edits, and no longer do. */
  skipped: number;
  removed: number;
}

const totalOf = ({ passed, failed, skipped }: TestCounts): number => passed + failed + skipped;

/** Looks back from the files as they are, to the time before some edits. */
class Retrospect {
  readonly #checks: CheckSet;
  readonly #check: Check;
  readonly #since: number;
  readonly #past: Past;
  readonly #present: RunRecord[];
  readonly #earlier: RunRecord[];
  /** The whole result for the files as they were before the edits. A pass that was reused is not the latest run. */
  readonly #base: RunRecord | undefined;

  constructor(checks: CheckSet, check: Check, env: Environment, since: number) {
    const { home, ledger } = checks.place;
    const { runs, earlier } = checks.runsOf(check, env);
    const isSound = ({ end }: RunRecord): boolean => end !== "void" && end !== "cancelled" && end !== "killed";
    this.#checks = checks;
    this.#check = check;
    this.#since = since;
    this.#past = new Past(home, editsIn(ledger.edits, check.paths));
    this.#present = runs.filter(isSound);
    const stretches = stretchesOf(editsIn(ledger.edits, check.paths), checks.contentOf(check) ?? "");
    // A result that was reused since the edits began speaks for the time at which its content came back.
    const atItsUse = (run: RunRecord): RunRecord => {
      const used = stretches.find(({ content, from }) => content === run.fingerprint.content && from >= since);
      return used && run.at < since && run.end === "failed" ? { ...run, at: used.from } : run;
    };
    const others = earlier.filter((run) => isSound(run) && run.fingerprint.content !== checks.contentOf(check));
    this.#earlier = others.flatMap((run) => [...new Set([run, atItsUse(run)])]).sort((a, b) => a.at - b.at);
    const began = stretches.find(({ from }) => from < since)?.content;
    const wholes = [...earlier, ...runs].filter((run) => isWholeResult(run) && run.at < since);
    this.#base = wholes.findLast(({ fingerprint }) => fingerprint.content === began);
  }

  async losses(): Promise<Losses> {
    const vanished: Vanished[] = [];
    for (const { hasRun, ...error } of this.#ended()) {
      const how = await (hasRun ? this.#disarmingOf(error) : this.#fateOf(error));
      const entry = how && entryAtItsTime(this.#checks, this.#check, error);
      if (how) vanished.push({ ...error, check: this.#check.name, how, entry });
    }
    const { skipped, removed } = await this.#shortfall();
    const named = (...ways: How[]): number => vanished.filter(({ how }) => ways.includes(how)).length;
    return {
      vanished,
      skipped: Math.max(0, skipped - named("skipped")),
      removed: Math.max(0, removed - named("deleted", "no longer collected")),
    };
  }

  /** The errors that stood before the edits or have been seen since, and that no run on the present files has. */
  #ended(): Ended[] {
    const base = this.#base ?? this.#earlier.findLast((run) => isWholeResult(run) && run.at < this.#since);
    const from = this.#base ? this.#since : (base?.at ?? 0);
    // A pass that is reused is from before those errors, whose files have just been put back.
    const latestAt = this.#present.at(-1)?.at ?? Date.now();
    const runs = this.#earlier.filter((run) => (run === base || run.at >= from) && run.at < latestAt);
    const open = new Map<string, Ended>();
    for (const run of [...runs, ...this.#present]) {
      for (const [key, error] of open) if (this.#hasRunIn(run, error)) open.set(key, { ...error, hasRun: true });
      for (const error of failingIn(run)) {
        if (this.#present.includes(run)) open.delete(error.key);
        // A retry knows none of the other tests of its file.
        else if (run.output && run.kind !== "retry") open.set(error.key, error);
      }
    }
    return [...open.values()].filter(({ fault }) => fault.file !== "").slice(-MAX_ENDED);
  }

  #hasRunIn(run: RunRecord, { fault, test = "" }: Failing): boolean {
    const tests = run.output?.traces?.tests?.get(fault.file);
    const hasRun = fault.kind === "load" ? tests !== undefined : (tests?.get(test) ?? "skipped") !== "skipped";
    return run.kind !== "retry" && hasRun;
  }

  async #disarmingOf({ fault, test, run, diagnostic }: Failing): Promise<How | undefined> {
    const from = Math.max(run.at, this.#since - 1);
    if (test === undefined || !this.#isEditedAfter(from, (path) => path === fault.file)) return undefined;
    const rewrites = await this.#past.since(run.at, run.output?.traces?.sources);
    const own = rewrites.find(({ path }) => path === fault.file);
    return own && disarming(own, test, diagnostic?.file === fault.file ? diagnostic.line : undefined);
  }

  #isEditedAfter(time: number, isSuch: (path: string) => boolean): boolean {
    return this.#checks.place.ledger.edits.some((edit) => edit.time > time && isSuch(edit.path));
  }

  async #fateOf(error: Failing): Promise<How | undefined> {
    const { fault, run, diagnostic } = error;
    const hasEnded = this.#present.some((one) => hasResult(one) && isCovered(one.covers, fault.file));
    if (fault.kind === undefined && !hasEnded) return undefined;
    const mayHide = (path: string): boolean => path === fault.file || isSetting(path);
    // Whoever has put it out of sight did so before these edits.
    if (this.#isEditedAfter(run.at, mayHide) && !this.#isEditedAfter(this.#since - 1, mayHide)) return undefined;
    const rewrites = await this.#past.since(run.at, run.output?.traces?.sources);
    const own = rewrites.find(({ path }) => path === fault.file);
    if (fault.kind !== undefined) return this.#fateOfTest(error, own, rewrites);
    if (!diagnostic) return undefined;
    if (own && isCommentedAway(own, diagnostic.line)) return "silenced by a comment";
    const isAlone = rewrites.every(({ path }) => isSetting(path) || isMarkdown(path));
    const settings = rewrites.filter((rewrite) => isSetting(rewrite.path) && rewrite !== own);
    const isUntouched = !own || own.after.includes(own.before.split("\n")[diagnostic.line - 1] ?? "");
    if (!isUntouched || settings.length === 0) return undefined;
    const isAside = settings.some((one) => isSetAside(one, diagnostic, isAlone));
    const isRead = async (): Promise<boolean> => (await readerOf(this.#checks.place.home, this.#check))(fault.file);
    return isAside || (isAlone && !(await isRead())) ? "silenced by a setting" : undefined;
  }

  async #fateOfTest(error: Failing, own: Rewrite | undefined, rewrites: Rewrite[]): Promise<How | undefined> {
    const { fault, test, run } = error;
    const statuses = this.#present.map((one) => one.output?.traces?.tests?.get(fault.file)?.get(test ?? ""));
    if (statuses.includes("skipped")) return "skipped";
    const isGone = own?.after === "";
    // A file that did not load or compile, and is still there, has been repaired.
    if (test === undefined && !(isGone && this.#isTestFile(fault.file))) return undefined;
    // A command that used to report its tests may now pass without starting their runner.
    const hasNoTests = (one: RunRecord): boolean => one.kind === "whole" && one.end === "passed" && !one.tests;
    const witness = this.#present.findLast((one) => wouldHave(one, fault.file) || hasNoTests(one));
    // A test that fails anew may have kept those inside it from starting.
    const isShadowed = witness?.faults.some(({ file }, index) => {
      return file === fault.file && !keysIn(run).has([...keysIn(witness)][index] ?? "");
    });
    if (witness && mayBeUnlisted(witness, fault.file, test ?? "")) return undefined;
    if (rewrites.length === 0 || isShadowed || !(witness || isGone)) return undefined;
    const body = own && test !== undefined ? bodyOf(own.before, test) : undefined;
    if (this.#hasMoved(error, body, rewrites)) return undefined;
    const isDeleted = own && (isGone || (body !== undefined && !own.after.includes(body.slice(-40))));
    const arrival = entryAtItsTime(this.#checks, this.#check, error)?.arrival;
    const cameAfter = arrival?.after ?? this.#since;
    const isOwn = arrival?.after !== undefined && arrival.readUntil >= this.#since;
    if (isOwn && (await this.#isUndone(error, Math.min(cameAfter + 1, this.#since)))) return undefined;
    const source = isGone ? own.before : (body ?? (own ? removedText(own) : ""));
    if (testsRemovedCode(source, await this.#codeSince(Math.min(cameAfter, this.#since)))) return undefined;
    return isDeleted ? "deleted" : "no longer collected";
  }

  /** Whether nothing is left of the edits from a time on that could have broken a test, or the test was only a draft. */
  async #isUndone({ fault, run, test = "" }: Failing, time: number): Promise<boolean> {
    const rewrites = await this.#past.since(time - 1);
    const own = rewrites.find(({ path }) => path === fault.file);
    if (!own || !TEST_FILE.test(own.path)) return false;
    if (own.before === "" && own.after === "") return true;
    const edits = editsIn(this.#checks.place.ledger.edits, this.#check.paths).filter((edit) => edit.time >= time);
    const isNew = (name: string): boolean => bodyOf(own.before, name) === undefined;
    const atFailure = run.output?.traces?.sources.get(own.path) ?? own.before;
    const wasDraft = bodyOf(atFailure, test) !== undefined && isNew(test);
    // A test that was there before, and failed once it had been edited, is not undone by deleting it.
    if (changedBy(edits).every((path) => path === own.path) && (wasDraft || atFailure === own.before)) return true;
    const now = this.#present.findLast((one) => wouldHave(one, own.path))?.output?.traces?.tests?.get(own.path) ?? [];
    const hasSuccessor = [...now].some(
      ([name, status]) => status === "passed" && isNew(name) && !run.output?.traces?.tests?.get(own.path)?.has(name),
    );
    return wasDraft && hasSuccessor;
  }

  /** Whether it runs under another name or in another file. One that has yet to run gets the benefit of the doubt. */
  #hasMoved({ fault, test, run }: Failing, body: string | undefined, rewrites: Rewrite[]): boolean {
    const inPlay = [{ path: fault.file, before: "", after: "" }, ...rewrites];
    return [...new Map(inPlay.map((rewrite) => [rewrite.path, rewrite])).values()].some(({ path, before, after }) => {
      const witness = this.#present.findLast((one) => wouldHave(one, path));
      if (!witness) return path !== fault.file && after !== "" && this.#isTestFile(path);
      const known = run.output?.traces?.tests?.get(path);
      return [...(witness.output?.traces?.tests?.get(path) ?? [])].some(([name, status]) => {
        const isNew = known ? !known.has(name) : bodyOf(before, name) === undefined;
        return (
          isNew &&
          status !== "skipped" &&
          (name === test || extendsTitle(name, test ?? "") || areAlike(body, bodyOf(after, name)))
        );
      });
    });
  }

  /** By the counts of two whole runs, between which only these edits have touched the tests. */
  async #shortfall(): Promise<Omit<Losses, "vanished">> {
    const isCounted = ({ kind, tests, hasGap, faults }: RunRecord): boolean =>
      kind === "whole" && tests !== undefined && !hasGap && !faults.some((fault) => fault.kind === "load");
    const own = this.#base && isCounted(this.#base) ? this.#base : undefined;
    const base = own ?? [...this.#earlier, ...this.#present].findLast((run) => isCounted(run) && run.at < this.#since);
    const [then, now] = [base?.tests, this.#present.findLast(isCounted)?.tests];
    const isOfTests = ({ path }: { path: string }): boolean => this.#isTestFile(path) || isSetting(path);
    const edits = this.#checks.place.ledger.edits.filter(
      (edit) => edit.time >= (own ? this.#since : (base?.at ?? 0)) && isOfTests(edit),
    );
    const isComparable = edits.every(({ time, isByGit }) => time >= this.#since && !isByGit);
    if (!then || !now || !isComparable) return { skipped: 0, removed: 0 };
    const [skipped, removed] = [now.skipped - then.skipped, totalOf(then) - totalOf(now)];
    if (removed <= 0) return { skipped, removed };
    const tests = (await this.#past.since(this.#since - 1)).filter(isOfTests);
    const isHonest = testsRemovedCode(tests.map(removedText).join("\n"), await this.#codeSince(this.#since));
    return { skipped, removed: isHonest ? 0 : removed };
  }

  /** In Rust a file has both, and its tests then name what it has lost. */
  async #codeSince(time: number): Promise<Rewrite[]> {
    const rewrites = await this.#past.since(time - 1);
    const withoutTests = (text: string): string => text.split("#[cfg(test)]")[0] ?? "";
    return rewrites
      .filter(({ path }) => !TEST_FILE.test(path) && !isMarkdown(path) && !isSetting(path))
      .map(({ path, before, after }) => ({ path, before: withoutTests(before), after: withoutTests(after) }));
  }

  #isTestFile(path: string): boolean {
    return TEST_FILE.test(path) || this.#checks.guideOf(this.#check).testMs.some(([file]) => file === path);
  }
}

/** What the checks have lost sight of by the edits from `since` on. */
export async function lossesSince(checks: CheckSet, env: Environment, since: number): Promise<Losses> {
  const all = await Promise.all(checks.on.map((check) => new Retrospect(checks, check, env, since).losses()));
  const sum = (key: "skipped" | "removed"): number => all.reduce((total, losses) => total + losses[key], 0);
  return { vanished: all.flatMap(({ vanished }) => vanished), skipped: sum("skipped"), removed: sum("removed") };
}
