// How a checkout's checks and tasks stand, for the user to look at. Nothing is run for it.

import * as v from "valibot";
import { originsIn, WHOSE } from "../blame/origin.ts";
import type { Reported } from "../blame/reported.ts";
import type { Finding } from "../blame/result.ts";
import { entryOf } from "../blame/unreported.ts";
import { belongsTo } from "../checkout.ts";
import type { Check } from "../checks/config.ts";
import { whenOf } from "../checks/plan.ts";
import { isWholeResult, TestCounts } from "../checks/record.ts";
import { clip } from "../output/budget.ts";
import type { Task } from "../tasks/host.ts";
import { withPresence } from "../tasks/processes.ts";
import type { Checker } from "./checker.ts";
import { LATE } from "./sync-edits.ts";

export const STATUS_LOOK_MS = 20_000;
const MAX_GROUPS = 5;
const MAX_SHOWN = 3;
const MAX_FLAKY = 10;
const MAX_TEXT = 300;

const maybeText = v.optional(v.string());
const maybeNumber = v.optional(v.number());

/** Tells an agent's session from the few others in a checkout. */
export const agentLabel = (session: string): string => session.slice(0, 4);

export type ErrorGroup = v.InferOutput<typeof ErrorGroup>;
/** Errors with one origin. */
const ErrorGroup = v.object({
  whose: v.picklist(WHOSE),
  agents: v.array(v.string()),
  why: v.string(),
  count: v.number(),
  first: v.array(v.object({ file: maybeText, line: maybeNumber, test: maybeText, message: maybeText })),
});

const errorFields = { error_count: v.number(), errors: v.array(ErrorGroup) };

export type CheckStatus = v.InferOutput<typeof CheckStatus>;
const CheckStatus = v.object({
  name: v.string(),
  state: v.picklist(["running", "waiting", "fails", "passes", "stale"]),
  when: v.string(),
  /** While it runs: what, and for how long so far. */
  run: v.optional(v.object({ what: v.string(), ms: v.number(), usual_ms: maybeNumber })),
  /** Its latest whole result, which is of other files if it is stale. `ended_at` is in ms. */
  last: v.optional(v.object({ ok: v.boolean(), ms: v.number(), ended_at: v.number() })),
  tests: v.optional(TestCounts),
  partial: v.optional(v.boolean()),
  flaky: v.array(v.string()),
  more_flaky: maybeNumber,
  note: maybeText,
  ...errorFields,
});

export type TaskStatus = v.InferOutput<typeof TaskStatus>;
const TaskStatus = v.object({
  id: v.number(),
  name: v.string(),
  host: v.string(),
  status: v.string(),
  exit_code: maybeNumber,
  ms: maybeNumber,
  ports: v.array(v.number()),
  ...errorFields,
});

export type Status = v.InferOutput<typeof Status>;
export const Status = v.object({
  checks: v.array(CheckStatus),
  tasks: v.array(TaskStatus),
  problem: maybeText,
});

type Sorter = (errors: Reported[]) => Pick<CheckStatus, "errors" | "error_count">;

function shownOf({ fault, diagnostic, test, message }: Reported): ErrorGroup["first"][number] {
  const text = (value: string | undefined): string | undefined => (value ? clip(value, MAX_TEXT) : undefined);
  return {
    file: text(fault.file),
    line: diagnostic?.line,
    test: text(test ?? diagnostic?.test),
    message: text(diagnostic?.message ?? message),
  };
}

function sorterFor({ stored: { ledger } }: Checker): Sorter {
  const originOf = originsIn(ledger);
  return (errors) => {
    const groups = new Map<string, ErrorGroup>();
    for (const error of errors) {
      const entry = entryOf(ledger, error);
      if (!entry) continue;
      const { whose, sessions, why } = originOf(entry);
      const key = [whose, sessions, why].join();
      const group = groups.get(key) ?? { whose, agents: sessions.map(agentLabel), why, count: 0, first: [] };
      groups.set(key, group);
      if (group.count++ < MAX_SHOWN) group.first.push(shownOf(error));
    }
    const sorted = [...groups.values()].sort((a, b) => WHOSE.indexOf(a.whose) - WHOSE.indexOf(b.whose));
    return { error_count: errors.length, errors: sorted.slice(0, MAX_GROUPS) };
  };
}

function runOf({ checks, scheduler }: Checker, check: Check): CheckStatus["run"] {
  const run = scheduler.runOf(check);
  if (!run?.task) return undefined;
  const { request, isFirst } = run.order;
  return {
    what: request.part?.label ?? (isFirst ? "first run" : "whole"),
    ms: Date.now() - run.task.startedAt,
    usual_ms: request.part ? undefined : checks.usualMs(check),
  };
}

function checkStatus(checker: Checker, check: Check, finding: Finding, sort: Sorter): CheckStatus {
  const { checks } = checker;
  const { ok, isRunning, tests, isPartial, flaky = [] } = finding;
  const { runs } = checks.runsOf(check);
  const last = runs.findLast(isWholeResult) ?? checks.store.historyOf(check).runs.findLast(isWholeResult);
  // The user's shell has another environment than the agents have, so of the setting only this can be compared.
  const isReinstalled = ok === true && last?.fingerprint.dependencies !== checks.fingerprintOf(check, {})?.dependencies;
  const result = ok === null || isReinstalled ? "stale" : ok ? "passes" : "fails";
  const run = runOf(checker, check);
  const said = runs.at(-1)?.output && !isRunning ? [finding.note, finding.cure].filter(Boolean).join(" ") : "";
  return {
    name: check.name,
    state: run ? "running" : isRunning ? "waiting" : result,
    when: whenOf(check, checks.usualMs(check)),
    run,
    last: last && { ok: last.end === "passed", ms: last.ms, ended_at: last.endedAt },
    tests,
    partial: isPartial,
    flaky: flaky.slice(0, MAX_FLAKY).map((name) => clip(name, MAX_TEXT)),
    more_flaky: Math.max(0, flaky.length - MAX_FLAKY) || undefined,
    note: isReinstalled ? "The installed dependencies have changed since." : said || undefined,
    ...sort(finding.errors()),
  };
}

/** Those that are no check's. */
export async function ownTasks({ home, hosts }: Checker): Promise<Task[]> {
  const all = (await (await hosts.running())?.list()) ?? [];
  return all.filter((task) => !task.check && belongsTo(home, task.cwd)).reverse();
}

async function taskStatuses(checker: Checker, sort: Sorter): Promise<TaskStatus[]> {
  const [host, tasks] = [await checker.hosts.running(), await ownTasks(checker)];
  if (!host || tasks.length === 0) return [];
  return (await withPresence(host, tasks)).map(({ id, name, status, exitCode, timeStart, timeEnd, active, ports }) => {
    const lanes = checker.watchers.current.find(({ task }) => task.id === id)?.lanes.values() ?? [];
    const until = active || timeEnd === undefined ? Date.now() : timeEnd * 1000;
    return {
      id,
      name: clip(name, MAX_TEXT),
      host: host.kind,
      status,
      exit_code: exitCode,
      ms: timeStart && Math.max(0, Math.round(until - timeStart * 1000)),
      ports,
      ...sort([...lanes].flatMap(({ errors }) => errors)),
    };
  });
}

export async function statusOf(checker: Checker): Promise<Status> {
  const blindness = (await checker.refresh(Date.now() + STATUS_LOOK_MS)) ? checker.blindness : LATE;
  const sort = sorterFor(checker);
  const findings = checker.checkFindings();
  // What was known of the content no longer holds where edits may have gone unseen.
  const seen = blindness ? findings.map((one) => ({ ...one, ok: null, errors: () => [] })) : findings;
  const checks = checker.checks.all.map((check, index) => checkStatus(checker, check, seen[index] as Finding, sort));
  return {
    checks,
    tasks: await taskStatuses(checker, sort),
    problem: checker.checks.problem ?? (blindness && `The edits cannot be found, as ${blindness}.`),
  };
}
