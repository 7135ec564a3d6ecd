// One run of a check: between two looks at the files, from a request to a record that belongs to their content.

import { rmSync } from "node:fs";
import { resolve } from "node:path";
import { isCovered } from "../blame/first-seen.ts";
import { differencesIn } from "../edits/content.ts";
import { matcherOf } from "../edits/pathspec.ts";
import type { TreeState } from "../edits/working-tree.ts";
import { explain } from "../errors.ts";
import type { Environment } from "../tasks/environment.ts";
import { type Anatomy, anatomyOf } from "./anatomy.ts";
import type { CheckSet } from "./check-set.ts";
import type { Conclusion } from "./conclude.ts";
import type { Check } from "./config.ts";
import { chooseMeans } from "./confine/choose.ts";
import { type Aftermath, type Confined, confine } from "./confine/confine.ts";
import { despiteRefusals } from "./confine/ruling.ts";
import { type Exit, environmentFor, execute } from "./execute.ts";
import { concludeWithRest, type Work, workFor } from "./follow-up.ts";
import { hidesOthers } from "./hidden-errors.ts";
import { commandOf, historyOf } from "./history.ts";
import { withPhonyTargets } from "./idleness.ts";
import { cureForProgram } from "./mishaps.ts";
import { noteWrites, type UnderWay, writesBetween } from "./outputs.ts";
import { idOf } from "./plan.ts";
import { type BuildUse, type Fingerprint, isWholeResult, type RunRecord, type RunRequest } from "./record.ts";
import { timesIn, withReports } from "./reports.ts";
import type { TestReport } from "./runners/runner.ts";
import { foreignNote } from "./runners/worktrees.ts";
import { names, type Rewrite, Safeguard } from "./safeguard.ts";
import { cacheFolder, scratchFolder } from "./state-folder.ts";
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
  aftermath?: Aftermath;
  mayHideOthers?: boolean;
  builds?: BuildUse;
}

export class Run {
  readonly #checks: CheckSet;
  readonly #life = new AbortController();
  /** Why it was given up: its files have changed, or it is no longer needed. */
  #given: "void" | "cancelled" | undefined;
  /** What confinement has seen of it so far. */
  #inspect: () => Aftermath | undefined = () => undefined;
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

  /** Tells of any file whether confinement has seen it write that so far. */
  writesSoFar(): (path: string) => boolean {
    try {
      const aftermath = this.#inspect();
      return (path) => aftermath?.wrote(path) === true;
    } catch {
      // Its log is gone, which its end will report.
      return () => false;
    }
  }

  /** Adds its record to the check's history. It throws if the files cannot be read. */
  async perform(): Promise<void> {
    const { place, underWay } = this.#checks;
    const before = await place.snapshot();
    const { order, signal } = this;
    const entry = { check: order.check.name, at: before.lookedAt, signal, writesSoFar: () => this.writesSoFar() };
    underWay.add(entry);
    await this.#performFrom(before, entry).finally(() => underWay.delete(entry));
  }

  async #performFrom(before: TreeState, entry: UnderWay): Promise<void> {
    const checks = this.#checks;
    const { check, env, request, isFirst } = this.order;
    this.basis = { fingerprint: await checks.fingerprintAt(before, check, env), at: before.lookedAt };
    entry.content = this.basis.fingerprint.content;
    const work = await workFor(checks.place.home, this.order, checks.isQuick(check));
    const safeguard = new Safeguard(checks.place.home, check, before, checks.store.results);
    const performed: Performed = work ? await this.#attempt(work, safeguard) : { conclusion: { end: "unfit" } };
    const after = await checks.place.snapshot();
    const { report, aftermath } = performed;
    const rewrite = aftermath && safeguard.rewriteBy(aftermath, after, checks.place.ledger, !isFirst);
    const record = await this.#recordOf(performed, rewrite, before, after);
    if (rewrite && !isFirst) checks.addRewrite(rewrite);
    checks.store.add(check, record, report && request.kind === "whole" ? timesIn(report) : undefined);
    // It may have shown that some files are outputs.
    await checks.update(after);
    await tellEditor(checks.place, record, resolve(checks.place.home, (work ?? check).dir));
  }

  async #attempt(work: Work, safeguard: Safeguard): Promise<Performed> {
    const anatomy = await anatomyOf(this.#checks.place.home, work);
    if (anatomy.foreignPackage) {
      const install = anatomy.installation ? `\`${anatomy.installation.line}\`` : "its package manager";
      const cure = `Give this worktree a node_modules of its own, which is no link, with ${install}.`;
      return { conclusion: { end: "unfit", note: foreignNote(anatomy.foreignPackage), cure } };
    }
    return this.#execute(work, anatomy, safeguard).catch((error: unknown): Performed => {
      const { installation } = anatomy;
      const sought = this.order.check.cmd[0]?.includes("/") ? "checkout" : "PATH";
      const mayBringIt = installation?.isMissing && installation.programs === sought;
      const cure = mayBringIt ? cureForProgram(installation) : undefined;
      return { conclusion: { end: "unfit", note: `It could not be run. ${explain(error)}`, cure } };
    });
  }

  async #execute(work: Work, anatomy: Anatomy, safeguard: Safeguard): Promise<Performed> {
    const { place } = this.#checks;
    const { home } = place;
    const { check, request, env: callers, isRerun, isLowPriority } = this.order;
    const { cmd, dir, only } = work;
    const scratch = scratchFolder(home);
    let confined: Confined | undefined;
    let aftermath: Aftermath | undefined;
    try {
      const env = withPhonyTargets({ ...environmentFor(callers), ...work.env }, anatomy, scratch);
      const setting = { home, scratch, only, isRerun: isRerun || request.kind === "retry" };
      const { invocation: reporting, read } = withReports({ cmd, cwd: resolve(home, dir), env }, anatomy, setting);
      const { name, allow = [] } = check;
      const folders = { checkout: home, cache: cacheFolder(home, commandOf(check)), writable: [scratch] };
      const shield = { work: safeguard.toShield, since: this.basis?.at, outputs: safeguard.written };
      const { runs } = this.#checks.guideOf(check);
      const seen = runs.filter((run) => isWholeResult(run) && run.output?.attempts);
      const previous = (seen.findLast(({ end }) => end === "passed") ?? seen[0])?.output?.attempts;
      confined = await confine(reporting, { name, allow, previous, ...shield, ...folders }, () =>
        chooseMeans(env, home),
      );
      this.#inspect = () => confined?.inspect([]);
      await safeguard.keepCopies(confined.isShielded);
      const { invocation } = confined;
      const whole = cmd === check.cmd ? anatomy : await anatomyOf(home, check);
      const { OldBuilds } = await import("./old-builds.ts");
      const oldBuilds = new OldBuilds(place, anatomy.steps, whole.makes);
      const exit = await execute(place, { name, cmd, invocation, isLowPriority }, this.signal, (id) => {
        this.task = { id, startedAt: Date.now() };
      });
      const report = exit.code === undefined ? undefined : read(exit.lines);
      aftermath = confined.inspect(exit.lines);
      const last = runs.findLast(isWholeResult);
      const mayLackPackages = !last || last.faults.some(({ kind }) => kind === "load");
      const concluded = await concludeWithRest({ home, request, anatomy, exit, report, mayLackPackages }, check);
      const conclusion = oldBuilds.despite(despiteRefusals(name, concluded, exit, aftermath), report);
      const { errors = [] } = conclusion;
      const mayHideOthers = errors.length > 0 && hidesOthers(errors, anatomy, exit.lines, report);
      const builds = request.kind === "whole" && !request.after ? oldBuilds.useBy(report) : undefined;
      return { exit, report, aftermath, conclusion, mayHideOthers, builds };
    } finally {
      this.#inspect = () => aftermath;
      confined?.close();
      rmSync(scratch, { recursive: true, force: true });
    }
  }

  async #recordOf(
    performed: Performed,
    rewrite: Rewrite | undefined,
    before: TreeState,
    after: TreeState,
  ): Promise<RunRecord> {
    const checks = this.#checks;
    const { check, env, request, isFirst } = this.order;
    const { exit, report, aftermath } = performed;
    const { place, store } = checks;
    // What it has rewritten, or tried to, is somebody's work.
    const wrote = (path: string): boolean | undefined => !rewrite?.paths.includes(path) && aftermath?.wrote(path);
    const writes = await writesBetween(place, before, after, wrote);
    const terms = { since: before.lookedAt, showsTouches: isFirst && exit?.code !== undefined };
    const written = store.change((results) => noteWrites(place, results, historyOf(results, check), writes, terms));
    // Both are worked out now, without the files that have turned out to be outputs.
    const fingerprint = await checks.fingerprintAt(before, check, env);
    const last = await checks.fingerprintAt(after, check, env);
    const disturbed = written.filter(matcherOf(check.paths));
    if (fingerprint.content !== last.content && disturbed.length === 0) disturbed.push(...writes.changed);
    const conclusion = this.#despite(performed.conclusion, rewrite, disturbed);
    const { end, tests, hasGap, errors = [], warnings = [], ...said } = conclusion;
    const times = report && timesIn(report);
    const { part, after: begun } = request;
    const hasHad = (file: string): boolean =>
      times?.has(file) || errors.some(({ fault }) => isCovered([fault.file], file));
    const matches = matcherOf(check.paths);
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
      ranOtherCode: report?.ranOtherCode || undefined,
      builds: performed.builds,
      isCommitted: !differencesIn(before).some(({ path }) => matches(path)) || undefined,
      isFirst: isFirst || undefined,
      output: {
        request,
        taskId: exit?.taskId,
        exitCode: begun?.output?.exitCode ?? exit?.code,
        errors,
        warnings,
        traces,
        attempts: aftermath?.attempts,
        mayHideOthers: performed.mayHideOthers || begun?.output?.mayHideOthers,
        ...said,
      },
    };
  }

  /** The conclusion, as far as it holds after what has happened to the files. */
  #despite(conclusion: Conclusion, rewrite: Rewrite | undefined, disturbed: string[]): Conclusion {
    if (rewrite && (!rewrite.isSlight || this.order.isFirst))
      return { end: "unfit", note: `${rewrite.note} ${rewrite.cure}` };
    if (this.#given === "cancelled") return { end: "cancelled" };
    // Why the command could not do its work says more than what changed meanwhile.
    const isHopeless = this.order.request.kind === "whole" && ["unfit", "killed"].includes(conclusion.end);
    if (!this.#given && (isHopeless || disturbed.length === 0)) return conclusion;
    const note = `The content changed during two runs in a row, the last time in ${names(disturbed)}. Check again.`;
    return { ...conclusion, end: "void", note };
  }
}
