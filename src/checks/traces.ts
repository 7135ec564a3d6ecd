// What a run keeps of the files in play, so that a later one can tell what has become of its errors.

import { isCovered } from "../blame/first-seen.ts";
import type { Edit } from "../blame/model.ts";
import type { Rewrite } from "../blame/vanished.ts";
import { differencesIn } from "../edits/content.ts";
import { ABSENT } from "../edits/files.ts";
import { gitAt } from "../edits/git.ts";
import type { TreeState } from "../edits/working-tree.ts";
import { remembered } from "../remembered.ts";
import { sourceOf } from "./likely/sources.ts";
import type { RunError, RunRecord, Traces } from "./record.ts";
import type { TestReport } from "./runners/runner.ts";

const MAX_SOURCES = 20;
/** Of the edited files, the latest this many are compared. */
const MAX_REWRITES = 40;

const textOf = (home: string, file: string): string => Buffer.from(sourceOf(home, file), "latin1").toString();

interface Seen {
  home: string;
  tree: TreeState;
  edits: Edit[];
  errors: RunError[];
  report: TestReport | undefined;
  /** The check's runs before this one. */
  earlier: RunRecord[];
}

export function tracesOf({ home, tree, edits, errors, report, earlier }: Seen): Traces {
  const uncommitted = new Set(differencesIn(tree).map(({ path }) => path));
  const faulty = new Set(errors.map(({ fault }) => fault.file));
  // Git has the others.
  const kept = [...faulty].filter((file) => uncommitted.has(file)).slice(0, MAX_SOURCES);
  const sources = new Map(kept.map((file) => [file, textOf(home, file)]));
  if (!report) return { sources };
  const failedBefore = earlier.flatMap(({ faults }) => faults.flatMap(({ file, kind }) => (kind ? file : [])));
  const inPlay = new Set([...faulty, ...failedBefore, ...edits.map(({ path }) => path)]);
  const tests: NonNullable<Traces["tests"]> = new Map();
  for (const { file = "", name, status } of report.tests)
    if (inPlay.has(file)) remembered(tests, file, () => new Map()).set(name, status);
  return { sources, tests, isAbridged: report.unlisted !== undefined };
}

/** Whether a run would have had this file's tests, if there were any. */
export function wouldHave({ kind, hasGap, faults, output }: RunRecord, file: string): boolean {
  const isUnloaded = faults.some((fault) => fault.kind === "load" && isCovered([fault.file], file));
  const isAsked = kind === "whole" ? !output?.request.after : isCovered(output?.request.part?.covers, file);
  return kind !== "retry" && output?.traces?.tests !== undefined && isAsked && !hasGap && !isUnloaded;
}

/** Whether a subtest that a run does not list may have passed in it, as one of too many. */
export function mayBeUnlisted({ output }: RunRecord, file: string, test: string): boolean {
  const [parent = ""] = test.split("/");
  const { isAbridged = false, tests } = output?.traces ?? {};
  return isAbridged && parent !== test && (tests?.get(file)?.get(parent) ?? "skipped") !== "skipped";
}

/** Reads what files held at earlier times. Where git never had that, the file as it is committed has to do. */
export class Past {
  readonly #home: string;
  readonly #edits: Edit[];
  readonly #texts = new Map<string, Promise<string>>();

  constructor(home: string, edits: Edit[]) {
    this.#home = home;
    this.#edits = edits;
  }

  /** The files that have been edited after a time. `known` has what some of them held then. */
  since(time: number, known?: Map<string, string>): Promise<Rewrite[]> {
    const later = this.#edits.filter((edit) => edit.time > time);
    const firsts = new Map(later.toReversed().map((edit) => [edit.path, edit]));
    const rewriteOf = async (edit: Edit): Promise<Rewrite> => ({
      path: edit.path,
      before: known?.get(edit.path) ?? (await this.#textBefore(edit)),
      after: textOf(this.#home, edit.path),
    });
    return Promise.all([...firsts.values()].slice(0, MAX_REWRITES).map(rewriteOf));
  }

  #textBefore({ path, before }: Edit): Promise<string> {
    const read = async (): Promise<string> => {
      if (before === ABSENT) return "";
      const git = await gitAt(this.#home);
      const blob = (name: string): Promise<string[]> => git("cat-file", "blob", name);
      return (await blob(before.split(" ")[1] ?? "").catch(() => blob(`HEAD:${path}`))).join("");
    };
    return remembered(this.#texts, `${before} ${path}`, () => read().catch(() => ""));
  }
}
