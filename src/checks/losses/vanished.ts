// Finds the errors of a check that have ended without being fixed.

import { isCovered } from "../../blame/first-seen.ts";
import type { Entry } from "../../blame/model.ts";
import { changedBy, editsIn } from "../../blame/timeline.ts";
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
} from "../../blame/vanished.ts";
import { isMarkdown } from "../../edits/files.ts";
import { entryAtItsTime } from "../baseline.ts";
import { readerOf } from "../coverage.ts";
import { hasResult, isWholeResult, keysIn, type RunRecord } from "../record.ts";
import { type Failing, failingIn } from "../standing.ts";
import { mayBeUnlisted, wouldHave } from "../traces.ts";
import { type Retrospect, TEST_FILE } from "./retrospect.ts";

/** Of the errors that have ended, the latest this many are looked into. */
const MAX_ENDED = 200;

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

export async function vanishedIn(view: Retrospect): Promise<Vanished[]> {
  const vanished: Vanished[] = [];
  for (const { hasRun, ...error } of endedIn(view)) {
    const how = await (hasRun ? disarmingOf(view, error) : fateOf(view, error));
    const entry = how && entryAtItsTime(view.checks, view.check, error);
    if (how) vanished.push({ ...error, check: view.check.name, how, entry });
  }
  return vanished;
}

/** The errors that stood before the edits or have been seen since, and that no run on the present files has. */
function endedIn(view: Retrospect): Ended[] {
  const base = view.base ?? view.earlier.findLast((run) => isWholeResult(run) && run.at < view.since);
  const from = view.base ? view.since : (base?.at ?? 0);
  // A pass that is reused is from before those errors, whose files have just been put back.
  const latestAt = view.present.at(-1)?.at ?? Date.now();
  const runs = view.earlier.filter((run) => (run === base || run.at >= from) && run.at < latestAt);
  const open = new Map<string, Ended>();
  for (const run of [...runs, ...view.present]) {
    for (const [key, error] of open) if (hasRunIn(run, error)) open.set(key, { ...error, hasRun: true });
    for (const error of failingIn(run)) {
      if (view.present.includes(run)) open.delete(error.key);
      // A retry knows none of the other tests of its file.
      else if (run.output && run.kind !== "retry") open.set(error.key, error);
    }
  }
  return [...open.values()].filter(({ fault }) => fault.file !== "").slice(-MAX_ENDED);
}

function hasRunIn(run: RunRecord, { fault, test = "" }: Failing): boolean {
  const tests = run.output?.traces?.tests?.get(fault.file);
  const hasRun = fault.kind === "load" ? tests !== undefined : (tests?.get(test) ?? "skipped") !== "skipped";
  return run.kind !== "retry" && hasRun;
}

async function disarmingOf(view: Retrospect, { fault, test, run, diagnostic }: Failing): Promise<How | undefined> {
  const from = Math.max(run.at, view.since - 1);
  if (test === undefined || !view.isEditedAfter(from, (path) => path === fault.file)) return undefined;
  const rewrites = await view.past.since(run.at, run.output?.traces?.sources);
  const own = rewrites.find(({ path }) => path === fault.file);
  return own && disarming(own, test, diagnostic?.file === fault.file ? diagnostic.line : undefined);
}

async function fateOf(view: Retrospect, error: Failing): Promise<How | undefined> {
  const { fault, run, diagnostic } = error;
  const hasEnded = view.present.some((one) => hasResult(one) && isCovered(one.covers, fault.file));
  if (fault.kind === undefined && !hasEnded) return undefined;
  const mayHide = (path: string): boolean => path === fault.file || isSetting(path);
  // Whoever has put it out of sight did so before these edits.
  if (view.isEditedAfter(run.at, mayHide) && !view.isEditedAfter(view.since - 1, mayHide)) return undefined;
  const rewrites = await view.past.since(run.at, run.output?.traces?.sources);
  const own = rewrites.find(({ path }) => path === fault.file);
  if (fault.kind !== undefined) return fateOfTest(view, error, own, rewrites);
  if (!diagnostic) return undefined;
  if (own && isCommentedAway(own, diagnostic.line)) return "silenced by a comment";
  const isAlone = rewrites.every(({ path }) => isSetting(path) || isMarkdown(path));
  const settings = rewrites.filter((rewrite) => isSetting(rewrite.path) && rewrite !== own);
  const isUntouched = !own || own.after.includes(own.before.split("\n")[diagnostic.line - 1] ?? "");
  if (!isUntouched || settings.length === 0) return undefined;
  const isAside = settings.some((one) => isSetAside(one, diagnostic, isAlone));
  const isRead = async (): Promise<boolean> => (await readerOf(view.checks.place.home, view.check))(fault.file);
  return isAside || (isAlone && !(await isRead())) ? "silenced by a setting" : undefined;
}

async function fateOfTest(
  view: Retrospect,
  error: Failing,
  own: Rewrite | undefined,
  rewrites: Rewrite[],
): Promise<How | undefined> {
  const { fault, test, run } = error;
  const statuses = view.present.map((one) => one.output?.traces?.tests?.get(fault.file)?.get(test ?? ""));
  if (statuses.includes("skipped")) return "skipped";
  const isGone = own?.after === "";
  // A file that did not load or compile, and is still there, has been repaired.
  if (test === undefined && !(isGone && view.isTestFile(fault.file))) return undefined;
  // A command that used to report its tests may now pass without starting their runner.
  const hasNoTests = (one: RunRecord): boolean => one.kind === "whole" && one.end === "passed" && !one.tests;
  const witness = view.present.findLast((one) => wouldHave(one, fault.file) || hasNoTests(one));
  // A test that fails anew may have kept those inside it from starting.
  const isShadowed = witness?.faults.some(({ file }, index) => {
    return file === fault.file && !keysIn(run).has([...keysIn(witness)][index] ?? "");
  });
  if (witness && mayBeUnlisted(witness, fault.file, test ?? "")) return undefined;
  if (rewrites.length === 0 || isShadowed || !(witness || isGone)) return undefined;
  const body = own && test !== undefined ? bodyOf(own.before, test) : undefined;
  if (hasMoved(view, error, body, rewrites)) return undefined;
  const isDeleted = own && (isGone || (body !== undefined && !own.after.includes(body.slice(-40))));
  const arrival = entryAtItsTime(view.checks, view.check, error)?.arrival;
  const cameAfter = arrival?.after ?? view.since;
  const isOwn = arrival?.after !== undefined && arrival.readUntil >= view.since;
  if (isOwn && (await isUndone(view, error, Math.min(cameAfter + 1, view.since)))) return undefined;
  const source = isGone ? own.before : (body ?? (own ? removedText(own) : ""));
  if (testsRemovedCode(source, await view.codeSince(Math.min(cameAfter, view.since)))) return undefined;
  return isDeleted ? "deleted" : "no longer collected";
}

/** Whether nothing is left of the edits from a time on that could have broken a test, or the test was only a draft. */
async function isUndone(view: Retrospect, { fault, run, test = "" }: Failing, time: number): Promise<boolean> {
  const rewrites = await view.past.since(time - 1);
  const own = rewrites.find(({ path }) => path === fault.file);
  if (!own || !TEST_FILE.test(own.path)) return false;
  if (own.before === "" && own.after === "") return true;
  const edits = editsIn(view.checks.place.ledger.edits, view.check.paths).filter((edit) => edit.time >= time);
  const isNew = (name: string): boolean => bodyOf(own.before, name) === undefined;
  const atFailure = run.output?.traces?.sources.get(own.path) ?? own.before;
  const wasDraft = bodyOf(atFailure, test) !== undefined && isNew(test);
  // A test that was there before, and failed once it had been edited, is not undone by deleting it.
  if (changedBy(edits).every((path) => path === own.path) && (wasDraft || atFailure === own.before)) return true;
  const now = view.present.findLast((one) => wouldHave(one, own.path))?.output?.traces?.tests?.get(own.path) ?? [];
  const hasSuccessor = [...now].some(
    ([name, status]) => status === "passed" && isNew(name) && !run.output?.traces?.tests?.get(own.path)?.has(name),
  );
  return wasDraft && hasSuccessor;
}

/** Whether it runs under another name or in another file. One that has yet to run gets the benefit of the doubt. */
function hasMoved(
  view: Retrospect,
  { fault, test, run }: Failing,
  body: string | undefined,
  rewrites: Rewrite[],
): boolean {
  const inPlay = [{ path: fault.file, before: "", after: "" }, ...rewrites];
  return [...new Map(inPlay.map((rewrite) => [rewrite.path, rewrite])).values()].some(({ path, before, after }) => {
    const witness = view.present.findLast((one) => wouldHave(one, path));
    if (!witness) return path !== fault.file && after !== "" && view.isTestFile(path);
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
