// One verdict on all tasks and checks of a checkout.

import { join, relative } from "node:path";
import type { Reported } from "../blame/reported.ts";
import { type Counted, type Finding, overall } from "../blame/result.ts";
import { editsIn } from "../blame/timeline.ts";
import { entryOf, hasUnheld } from "../blame/unreported.ts";
import { realPath } from "../checkout.ts";
import { coverageOf, withCoverage } from "../checks/coverage.ts";
import { enable } from "../checks/enable.ts";
import { oldWarnings } from "../checks/old-warnings.ts";
import type { Terms } from "../checks/query.ts";
import { Query } from "../checks/query.ts";
import { causeOf, onePerCause } from "../diagnostics/causes.ts";
import type { Diagnostic } from "../diagnostics/diagnostics.ts";
import { isError } from "../diagnostics/diagnostics.ts";
import { failureExcerpt } from "../diagnostics/excerpt.ts";
import { rebased } from "../diagnostics/rebase.ts";
import { isMarkdown } from "../edits/files.ts";
import { NamedFiles } from "../edits/named-files.ts";
import { isListed } from "../edits/working-tree.ts";
import { UserError } from "../errors.ts";
import { optionalUrl } from "../tasks/http.ts";
import type { Checker } from "./checker.ts";
import { evaluate } from "./evaluate.ts";
import type { Report, Row } from "./report.ts";
import type { CheckRequest, EnableRequest } from "./request.ts";
import { LATE } from "./sync-edits.ts";

// A look at the working tree gets this long, even where the call may not wait.
const LOOK_MS = 10_000;

const rank = ({ ok, state, gap }: Finding): number =>
  ok === false ? 0 : state === "building" || gap ? 1 : state === "exited" ? 4 : ok ? 2 : 3;

function rowOf(finding: Finding, { stored: { ledger }, checks, home }: Checker, cwd: string): Row {
  const { id, name, check, state, ok, exitCode, note, gap, reused, isRefused, tests, isPartial, flaky } = finding;
  const errors = finding.errors();
  const seen = new Map(
    errors.map((error) => [error.diagnostic && causeOf(error.diagnostic), entryOf(ledger, error)?.arrival.endedAt]),
  );
  const old = oldWarnings(checks, check, finding.diagnostics);
  const diagnostics = onePerCause(finding.diagnostics.filter((one) => !old.has(one)));
  // An error that the ledger does not have yet is the newest of all.
  const times = diagnostics.map((one) => (isError(one) ? (seen.get(causeOf(one)) ?? Date.now()) : 0));
  const dated = rebased(diagnostics, home, cwd).map((one, index): [number, Diagnostic] => [times[index] ?? 0, one]);
  const placeless = errors.flatMap(({ diagnostic, test, message }) =>
    diagnostic || !message ? [] : [test, message].filter(Boolean).join(": "),
  );
  return {
    ...{ id, name, check, state, ok, exitCode, reused, isRefused, tests, isPartial, flaky },
    note: [note, finding.cure].filter(Boolean).join(" ") || undefined,
    lastLines: placeless.length > 0 ? failureExcerpt(placeless) : finding.lastLines,
    gap: gap?.kind === "missed" ? { ...gap, file: relative(cwd, join(home, gap.file)) } : gap,
    diagnostics: dated.sort(([a], [b]) => b - a),
    oldWarnings: old.size > 0 ? rebased([...old], home, cwd) : undefined,
  };
}

/** Errors are new if the latest edit brought them, or if an agent that is still at work did. */
function hasNew({ stored: { ledger }, edits }: Checker, finding: Finding): boolean {
  const errors = finding.errors();
  const cameWithLatest = (error: Reported): boolean => {
    const arrival = entryOf(ledger, error)?.arrival;
    return arrival?.after !== undefined && arrival.readUntil >= (editsIn(edits, arrival.paths).at(-1)?.time ?? 0);
  };
  const working = errors.length === 0 ? [] : [...ledger.agents].filter(([, agent]) => !agent.isResting);
  return errors.some(cameWithLatest) || working.some(([id]) => hasUnheld(ledger, id, errors));
}

function reportOf(
  checker: Checker,
  request: CheckRequest,
  findings: Finding[],
  edits: Counted[],
  named: string[],
): Report {
  const { home, blindness, stored } = checker;
  const cwd = realPath(request.cwd);
  const counted = edits
    .filter(({ path }) => !isMarkdown(path) || named.includes(path))
    .map(({ path, time }) => ({ path, time, isCommitted: stored.tree && !isListed(stored.tree, path) }));
  const { ok, unchecked } = overall(findings, counted, blindness !== undefined);
  const rows = findings
    .filter(({ ok, state, gap, note }) => ok !== null || state !== "standing" || gap || note)
    .sort((a, b) => rank(a) - rank(b))
    .map((finding) => rowOf(finding, checker, cwd));
  // With no pass at all, every file that differs from HEAD would be listed.
  const hasPass = findings.some(({ passedAt }) => passedAt !== undefined);
  const listed = unchecked.filter((path) => hasPass || named.includes(path)).reverse();
  return { ok, rows, unchecked: listed.map((path) => relative(cwd, join(home, path))), blindness };
}

/** A file that no check covers holds no commit up, and one that is not staged as it was checked does. */
async function forCommit(checker: Checker, report: Report, findings: Finding[], index: string): Promise<Report> {
  const { unstagedIn } = await import("../checks/staged.ts");
  const unstaged = await unstagedIn(checker.checks, findings, index);
  const { ok } = overall(findings, [], checker.blindness !== undefined);
  return { ...report, unstaged, ok: ok && unstaged.length > 0 ? null : ok };
}

/** `earlier` is what a call that has turned checks on adds, and when that began. */
export async function answerCheck(
  checker: Checker,
  request: CheckRequest,
  signal: AbortSignal,
  earlier = { askedAt: Date.now(), findings: [] as Finding[] },
): Promise<Report> {
  const { home, checks } = checker;
  const { changed, timeoutMs, checksTimeoutMs = timeoutMs, own, env, rerun, isEager } = request;
  const { askedAt } = earlier;
  const deadline = askedAt + timeoutMs;
  const url = optionalUrl(request.url, "url");
  const named = changed.map((path) => relative(home, realPath(path)));
  const lookUntil = (): number => Math.max(deadline, Date.now() + LOOK_MS);
  for (const id of own) checker.watchers.adopted.add(id);
  const late: Report = { ok: null, rows: [], unchecked: [], blindness: LATE };
  if (!(await checker.refresh(lookUntil(), named))) return late;
  if (checks.problem) throw new UserError(checks.problem);

  // A named file counts from its change time, even if its content is as it was.
  const edits = (): Counted[] => {
    const saved = changed.map((path, index) => ({
      path: named[index] ?? path,
      time: new NamedFiles([path], home).time(),
    }));
    return [...checker.edits, ...saved].sort((a, b) => a.time - b.time);
  };
  const reach = changed.length > 0 || url || checks.on.length > 0 ? "all" : "glance";
  const misspelt = new NamedFiles(changed, home).deleted.length > 0;
  const inquiry = { reach, edits: edits(), named, misspelt, url, deadline, strangersUntil: deadline } as const;
  const isQuick = (finding: Finding): boolean =>
    checks.on.some((one) => one.name === finding.check && checks.isQuick(one));
  const isDecisive = (finding: Finding): boolean =>
    isEager === true && finding.isPartial === true && hasNew(checker, finding);
  const terms: Terms = {
    occasion: "ask",
    env,
    askedAt,
    deadline: askedAt + checksTimeoutMs,
    retriesBefore: askedAt,
    isRerun: rerun,
    isEager,
    isOvertakenBy: (findings) => findings.some((one) => isDecisive(one) || (isQuick(one) && hasNew(checker, one))),
  };
  const { findings, isCurrent, withdraw } = await evaluate(checker, { inquiry, terms, isDecisive, lookUntil }, signal);
  if (findings.some(isDecisive)) withdraw();
  const all = [...earlier.findings, ...withCoverage(findings, await coverageOf(checks))];
  const ofTree = reportOf(checker, request, all, edits(), named);
  const { index } = request;
  const report = index && checks.on.length > 0 ? await forCommit(checker, ofTree, all, index) : ofTree;
  return isCurrent || report.ok === false ? report : { ...late, rows: report.rows };
}

export async function answerEnable(checker: Checker, request: EnableRequest, signal: AbortSignal): Promise<Report> {
  const { checks, scheduler } = checker;
  const askedAt = Date.now();
  const deadline = askedAt + (request.checksTimeoutMs ?? request.timeoutMs);
  const findings = await enable(checks, scheduler, request, deadline, signal);
  const { only, env } = request;
  if (only !== undefined) {
    const terms = {
      occasion: "ask",
      only,
      env,
      askedAt,
      deadline,
      retriesBefore: askedAt,
      isOvertakenBy: () => false,
    } as const;
    const query = new Query(checks, scheduler, terms);
    if (findings.length === 0) await query.wait(signal, () => {}).finally(() => query.leave(false));
    return reportOf(checker, request, findings.length > 0 ? findings : query.findings(), [], []);
  }
  return answerCheck(checker, request, signal, { askedAt, findings: findings.filter(({ isRefused }) => isRefused) });
}
