// One run of a check: between two looks at the files, from a request to a record that belongs to their content.

import { rmSync } from "node:fs";
import { resolve } from "node:path";
import { isCovered } from "../blame/first-seen.ts";
import { differencesIn } from "../edits/content.ts";
import { matcherOf } from "../edits/pathspec.ts";
import type { TreeState } from "../edits/working-tree.ts";
import { explain } from "../errors.ts";
import { listSome, quote } from "../output/budget.ts";
import type { Environment } from "../tasks/environment.ts";
import { type Anatomy, anatomyOf } from "./anatomy.ts";
import type { CheckSet } from "./check-set.ts";
import type { Conclusion } from "./conclude.ts";
import type { Check } from "./config.ts";
import { type Exit, environmentFor, execute } from "./execute.ts";
import { concludeWithRest, type Work, workFor } from "./follow-up.ts";
import { historyOf } from "./history.ts";
import { withPhonyTargets } from "./idleness.ts";
import { cureFor } from "./mishaps.ts";
import { noteWrites, type Writes, writesBetween } from "./outputs.ts";
import { idOf } from "./plan.ts";
import type { Fingerprint, RunRecord, RunRequest } from "./record.ts";
import { timesIn, withReports } from "./reports.ts";
import type { TestReport } from "./runners/runner.ts";
import { foreignNote } from "./runners/worktrees.ts";
import { scratchFolder } from "./state-folder.ts";
import { tellEditor } from "./tell-editor.ts";
import { tracesOf } from "./traces.ts";

export interface Order {
  check: Check;
  request: RunRequest;
  /** The caller's. */
  env: Environment;
  /** It is for `checks on` or `checks add`, and shows what the command does. */
  isFirst: boolean;
  isRerun: boolean;
  /** Nobody waits for it. */
  isLowPriority: boolean;
}

interface Performed {
  conclusion: Conclusion;
  exit?: Exit;
  report?: TestReport;
}

const names = (paths: string[]): string => listSome(paths.map(quote), 3);

export class Run {
  readonly #checks: CheckSet;
  readonly #life = new AbortController();
  /** Why it was given up: its files have changed, or it is no longer needed. */
  #given: "void" | "cancelled" | undefined;
  readonly order: Order;
  /** What it began on, once it has. */
  basis: { fingerprint: Fingerprint; at: number } | undefined;
  task: { id: number; startedAt: number } | undefined;

  constructor(checks: CheckSet, order: Order) {
    this.#checks = checks;
    this.order = order;
  }

  get signal(): AbortSignal {
    return this.#life.signal;
  }

  giveUp(as: "void" | "cancelled"): void {
    this.#given ??= as;
    this.#life.abort();
  }

  /** Adds its record to the check's history. It throws if the files cannot be read. */
  async perform(): Promise<void> {
    const { place, runStarts } = this.#checks;
    const before = await place.snapshot();
    runStarts.add(before.lookedAt);
    await this.#performFrom(before).finally(() => runStarts.delete(before.lookedAt));
  }

  async #performFrom(before: TreeState): Promise<void> {
    const checks = this.#checks;
    const { check, env, request } = this.order;
    this.basis = { fingerprint: await checks.fingerprintAt(before, check, env), at: before.lookedAt };
    const work = await workFor(checks.place.home, this.order, checks.isQuick(check));
    const performed = work ? await this.#attempt(work) : { conclusion: { end: "unfit" as const } };
    const after = await checks.place.snapshot();
    const record = await this.#recordOf(performed, before, after);
    const { report }: Performed = performed;
    checks.store.add(check, record, report && request.kind === "whole" ? timesIn(report) : undefined);
    // It may have shown that some files are outputs.
    await checks.update(after);
    await tellEditor(checks.place, record, resolve(checks.place.home, (work ?? check).dir));
  }

  async #attempt(work: Work): Promise<Performed> {
    const anatomy = await anatomyOf(this.#checks.place.home, work);
    if (anatomy.foreignPackage) {
      const install = anatomy.installation ? `\`${anatomy.installation.line}\`` : "its package manager";
      const cure = `Give this worktree a node_modules of its own, which is no link, with ${install}.`;
      return { conclusion: { end: "unfit", note: foreignNote(anatomy.foreignPackage), cure } };
    }
    return this.#execute(work, anatomy).catch((error: unknown): Performed => {
      const cure = anatomy.installation?.isMissing ? cureFor(anatomy.installation) : undefined;
      return { conclusion: { end: "unfit", note: `It could not be run. ${explain(error)}`, cure } };
    });
  }

  async #execute(work: Work, anatomy: Anatomy): Promise<Performed> {
    const { place } = this.#checks;
    const { home } = place;
    const { check, request, env: callers, isRerun, isLowPriority } = this.order;
    const { cmd, dir, only } = work;
    const scratch = scratchFolder(home);
    try {
      const env = withPhonyTargets({ ...environmentFor(callers), ...work.env }, anatomy, scratch);
      const setting = { home, scratch, only, isRerun: isRerun || request.kind === "retry" };
      const { invocation, read } = withReports({ cmd, cwd: resolve(home, dir), env }, anatomy, setting);
      const exit = await execute(place, { name: check.name, cmd, invocation, isLowPriority }, this.signal, (id) => {
        this.task = { id, startedAt: Date.now() };
      });
      const report = exit.code === undefined ? undefined : read(exit.lines);
      return { exit, report, conclusion: await concludeWithRest({ home, request, anatomy, exit, report }, check) };
    } finally {
      rmSync(scratch, { recursive: true, force: true });
    }
  }

  async #recordOf(performed: Performed, before: TreeState, after: TreeState): Promise<RunRecord> {
    const checks = this.#checks;
    const { check, env, request, isFirst } = this.order;
    const { exit, report } = performed;
    const { place, store } = checks;
    const writes = await writesBetween(place.home, before, after, place.ledger);
    const rewritten = this.#rewritten(writes);
    const written = store.change((results) =>
      noteWrites(place, results, historyOf(results, check), writes, { since: before.lookedAt, isFirst }),
    );
    // Both are worked out now, without the files that have turned out to be outputs.
    const fingerprint = await checks.fingerprintAt(before, check, env);
    const last = await checks.fingerprintAt(after, check, env);
    const disturbed = written.filter(matcherOf(check.paths));
    if (fingerprint.content !== last.content && disturbed.length === 0) disturbed.push(...writes.changed);
    const conclusion = this.#despite(performed.conclusion, rewritten, disturbed);
    const { end, tests, hasGap, errors = [], warnings = [], ...said } = conclusion;
    const times = report && timesIn(report);
    const { part, after: begun } = request;
    const hasHad = (file: string): boolean =>
      times?.has(file) || errors.some(({ fault }) => isCovered([fault.file], file));
    const matches = matcherOf(check.paths);
    const altered = writes.existing.filter((path) => writes.changed.includes(path) && disturbed.includes(path));
    const { runs: earlier } = store.historyOf(check);
    const traces = tracesOf({ home: place.home, tree: before, edits: place.ledger.edits, errors, report, earlier });
    return {
      check: check.name,
      kind: request.kind,
      part: part && idOf(part),
      covers: part?.only && tests && end !== "unfit" ? part.covers.filter(hasHad) : part?.covers,
      // A command that installs something would otherwise never have a result.
      fingerprint: { ...last, content: fingerprint.content },
      at: before.lookedAt,
      endedAt: Date.now(),
      ms: (exit?.ms ?? 0) + (begun?.ms ?? 0),
      end,
      faults: errors.map(({ fault }) => fault),
      tests,
      testsMs: times && [...times.values()].reduce((sum, ms) => sum + ms, 0),
      hasGap: hasGap || undefined,
      isCommitted: !differencesIn(before).some(({ path }) => matches(path)) || undefined,
      isFirst: isFirst || undefined,
      output: {
        request,
        taskId: exit?.taskId,
        exitCode: begun?.output?.exitCode ?? exit?.code,
        errors,
        warnings,
        altered,
        traces,
        ...said,
      },
    };
  }

  /** The source files that a first run has changed. What it writes again is an output, but a formatter finds nothing more to do. */
  #rewritten({ changed, others, untracked }: Writes): string[] {
    const { place, store } = this.#checks;
    const { check, isFirst } = this.order;
    if (!isFirst) return [];
    const isOwnWork = (path: string): boolean => !place.ledger.edits.findLast((edit) => edit.path === path)?.namedBy;
    const { runs } = store.historyOf(check);
    const suspects = runs.at(-1)?.isFirst ? (runs.at(-1)?.output?.altered ?? []) : [];
    return [
      ...changed.filter((path) => others.includes(path)),
      ...suspects.filter((path) => !untracked.includes(path)),
    ].filter(isOwnWork);
  }

  /** The conclusion, as far as it holds after what has happened to the files. */
  #despite(conclusion: Conclusion, rewritten: string[], disturbed: string[]): Conclusion {
    if (rewritten.length > 0) {
      const note = `It rewrote ${names(rewritten)}, which has not been undone. A check must only read the source.`;
      return { end: "unfit", note };
    }
    if (this.#given === "cancelled") return { end: "cancelled" };
    // Why the command could not do its work says more than what changed meanwhile.
    const isHopeless = this.order.request.kind === "whole" && ["unfit", "killed"].includes(conclusion.end);
    if (!this.#given && (isHopeless || disturbed.length === 0)) return conclusion;
    const note = `The content changed during two runs in a row, the last time in ${names(disturbed)}. Check again.`;
    return { ...conclusion, end: "void", note };
  }
}
