// The requests for a verdict, on the caller's side.

import { join, relative } from "node:path";
import process from "node:process";
import * as v from "valibot";
import { Report } from "../checker/report.ts";
import { checkoutOf, realPath } from "../checkout.ts";
import { type Check, readChecks } from "../checks/config.ts";
import { CheckState } from "../checks/states.ts";
import { suggestChecks } from "../checks/suggestions.ts";
import { NamedFiles } from "../edits/named-files.ts";
import { UserError } from "../errors.ts";
import { quote } from "../output/budget.ts";
import { variablesOf } from "../tasks/environment.ts";
import type { TaskHost } from "../tasks/host.ts";
import type { LocalUrl } from "../tasks/http.ts";
import { tasksOf } from "../watchers/followed-tasks.ts";
import type { CheckerLink } from "./client.ts";

export interface Wanted {
  /** Where the caller is. */
  cwd: string;
  changed?: string[];
  url?: LocalUrl;
  timeoutMs: number;
  /** The limit for checks, where that is another. */
  checksTimeoutMs?: number;
  rerun?: boolean;
  /** It is answered as soon as a likely part has a new failure. */
  isEager?: boolean;
  /** The caller is a hook of `git commit`, and this is the full path of that commit's index. */
  index?: string;
}

export const NO_REPORT: Report = { ok: null, rows: [], unchecked: [] };

function requestOf({ cwd, changed = [], url, ...rest }: Wanted) {
  return {
    ...rest,
    cwd,
    changed: new NamedFiles(changed, cwd).paths,
    url: url?.href,
    own: [],
    env: variablesOf(process.env),
  };
}

/** The top of the checkout, for what only works in one. */
export function checkoutFor(cwd: string): string {
  const checkout = checkoutOf(cwd);
  if (checkout) return checkout;
  throw new UserError(`Checks need git, and ${quote(cwd)} is in no git checkout. Run git init there, or go to one.`);
}

/** What a caller is offered while no check is on. */
export async function suggestedFor(cwd: string): Promise<Report["suggested"]> {
  const top = checkoutOf(cwd);
  if (!top) return undefined;
  const { suggestions } = await suggestChecks(top);
  const offered = suggestions.map(({ name, cmd, dir }) => ({
    name,
    cmd,
    cwd: relative(realPath(cwd), join(top, dir)) || ".",
  }));
  return offered.length > 0 ? offered : undefined;
}

/** One verdict on the checkout. No checker is started where there is nothing for it to follow. */
export async function check(host: TaskHost, link: CheckerLink, wanted: Wanted, signal: AbortSignal): Promise<Report> {
  const { cwd } = wanted;
  const request = requestOf(wanted);
  if (readChecks(cwd).checks.length > 0) return link.ask("check", request, Report, signal);
  const tasks = await host.list();
  const own = checkoutOf(cwd) ? [] : tasks.filter(({ owner }) => owner === "self").map(({ id }) => id);
  const hasTasks = tasksOf(link.address.home, tasks, own).length > 0;
  const [report, suggested] = await Promise.all([
    hasTasks ? link.ask("check", { ...request, own }, Report, signal) : NO_REPORT,
    suggestedFor(cwd),
  ]);
  return { ...report, suggested };
}

export interface Enabling extends Wanted {
  checks: { check: Check; isSuggested: boolean }[];
  /** The answer is about this check alone. */
  only?: string;
}

/** Runs each check once, turns those on that are fit, and gives the verdict. */
export function enableChecks(
  link: CheckerLink,
  { checks, only, ...wanted }: Enabling,
  signal: AbortSignal,
): Promise<Report> {
  return link.ask("enable", { ...requestOf(wanted), checks, only }, Report, signal);
}

export function checkStates(link: CheckerLink, look: boolean, signal: AbortSignal): Promise<CheckState[]> {
  return link.ask("states", { look, env: variablesOf(process.env) }, v.array(CheckState), signal);
}
