// The commands that list checks, and turn them on and off.

import { relative, resolve } from "node:path";
import process from "node:process";
import type { Row } from "../checker/report.ts";
import { realPath } from "../checkout.ts";
import {
  type Check,
  DamagedChecks,
  ensureRoom,
  isSameCheck,
  named,
  readChecks,
  setAside,
  turnOff,
} from "../checks/config.ts";
import type { Choice } from "../checks/confine/choose.ts";
import { type Definition, SAVED_FILE } from "../checks/saved/format.ts";
import { changedIn, noteSeen } from "../checks/saved/offers.ts";
import type { CheckState } from "../checks/states.ts";
import { suggestChecks } from "../checks/suggestions.ts";
import { socketsOf } from "../daemon/address.ts";
import { type CheckerLink, refreshCheckers } from "../daemon/client.ts";
import { checkoutFor, checkStates, type Enabling, enableChecks } from "../daemon/requests.ts";
import { UserError } from "../errors.ts";
import { quote } from "../output/budget.ts";
import { shellLine } from "../output/shell.ts";
import { indented, linesOf } from "./check.ts";
import { type AllowFlags, allowedIn, confinementJson, consentTo, meansHere } from "./checks-allow.ts";
import { checkerFor, forChecks, usersHost } from "./hosts.ts";
import { duration, stateRow, widthOf, withLiveRows } from "./live-rows.ts";
import { MAX_SECONDS, type ShellFlags, signal } from "./options.ts";
import { complain, EXIT, oneLine, print, tell } from "./terminal.ts";

const MAX_SHOWN = 5;

/** How a check will run from now on. */
function scheduleOf({ when }: Check, state: CheckState): string {
  if (state.when !== "finish") return state.when === "edit" ? "runs after each edit" : "runs only when asked";
  const whole = "at each finish, and in the background if the finish cannot wait for it";
  if (when !== undefined || !state.hasTestFiles) return `runs ${whole}`;
  return `runs its likely tests after each edit, and all of them ${whole}`;
}

async function linkFor(given: ShellFlags): Promise<CheckerLink> {
  const flags = forChecks(given);
  return checkerFor(await usersHost(flags, { visits: true, quiet: true }), flags);
}

const commandOf = ({ cmd, dir }: Pick<Check, "cmd" | "dir">): string =>
  oneLine(shellLine(cmd) + (dir === "." ? "" : `  (in ${dir})`));

const allowedOf = ({ allow }: Check): string => (allow ? oneLine(`  (allowed: ${shellLine(allow)})`) : "");

const commandRows = (checks: Pick<Check, "name" | "cmd" | "dir">[]): string[] =>
  checks.map((check) => `  ${check.name.padEnd(widthOf(checks))}  ${commandOf(check)}`);

/** `ok` is null without a result for the files as they are. */
function rowJson(
  check: Pick<Check, "name" | "cmd" | "dir" | "paths" | "allow">,
  choice: Choice,
  state?: CheckState,
): object {
  const { name, cmd, dir, paths } = check;
  return {
    name,
    cmd,
    dir,
    on: state !== undefined,
    ...(state && { ok: state.ok ?? null, duration_ms: state.durationMs ?? null, when: state.when }),
    paths,
    tests: state?.tests,
    partial: state?.isPartial,
    ...confinementJson(check, choice),
  };
}

/** A check of the user's own may be the one that is missing. */
async function tellUntested(
  untested: string | undefined,
  on: Check[],
  suggestions: Pick<Check, "cmd" | "dir">[],
): Promise<void> {
  const isOwn = (check: Check): boolean => !suggestions.some((one) => commandOf(one) === commandOf(check));
  if (untested && !on.some(isOwn)) await tell(oneLine(untested));
}

/** A saved check with all its terms, since any of them may be what has changed. */
function termsOf(check: Definition): string {
  const { paths = [], when } = check;
  const flags = [...(when ? ["--when", when] : []), ...paths.flatMap((spec) => ["--path", spec])];
  return `${commandOf(check)}  ${oneLine(shellLine(flags))}`.trimEnd();
}

const changeRows = (changed: Definition[], on: Check[]): string[] =>
  changed.flatMap((saved) => [
    `  ${saved.name}`,
    `    yours  ${termsOf(named({ checks: on }, saved.name))}`,
    `    saved  ${termsOf(saved)}`,
  ]);

export async function listChecksCommand(flags: ShellFlags): Promise<number> {
  const top = checkoutFor(process.cwd());
  const { checks } = readChecks(top);
  const askStates = async (): Promise<CheckState[]> => checkStates(await linkFor(flags), true, signal);
  // With none on, a checker may still be giving one its first run.
  const [{ suggestions, problems, refused, untested, isSaved }, states] = await Promise.all([
    suggestChecks(top),
    checks.length > 0 ? askStates() : socketsOf(top).length > 0 ? askStates().catch(() => []) : [],
  ]);
  const stateOf = ({ name }: Check): CheckState =>
    states.find((one) => one.name === name) ?? { name, state: "stale", when: "finish" };
  const trials = states
    .flatMap(({ trial }) => trial ?? [])
    .filter(({ name }) => !checks.some((on) => on.name === name));
  const others = suggestions.filter(
    (one) => ![...checks, ...trials].some((on) => on.name === one.name || commandOf(on) === commandOf(one)),
  );
  const changed = isSaved ? changedIn(suggestions, checks) : [];
  for (const problem of problems) await complain(oneLine(problem));
  if (flags.json) {
    const choice = await meansHere(top);
    const savedAs = ({ name }: Check): Definition | undefined => changed.find((one) => one.name === name);
    const own = checks.map((check) => ({ ...rowJson(check, choice, stateOf(check)), saved: savedAs(check) }));
    const tried = trials.map((check) => ({ ...rowJson(check, choice), first_run: true }));
    await print([JSON.stringify([...own, ...tried, ...others.map((one) => rowJson(one, choice))])]);
    return EXIT.ok;
  }
  const onRows = checks.map(
    (check) =>
      `  ${stateRow(stateOf(check), widthOf(checks))}  ${stateOf(check).when.padEnd(6)}  ${commandOf(check)}${allowedOf(check)}`,
  );
  const section = (heading: string, rows: string[]): string[] => (rows.length > 0 ? [heading, ...rows] : []);
  await print([
    ...section("On:", onRows),
    ...section(
      "Being turned on, with a first run:",
      trials.map((check) => `  ${stateRow(stateOf(check), widthOf(trials))}  ${commandOf(check)}`),
    ),
    ...section(`Suggested${isSaved ? ` by ${SAVED_FILE}` : ""}, for \`overseer-mcp checks on\`:`, commandRows(others)),
    ...section(`Different in ${SAVED_FILE}, for \`overseer-mcp checks on NAME\`:`, changeRows(changed, checks)),
    ...section(
      "Not suggested:",
      refused.map((reason) => `  ${oneLine(reason)}`),
    ),
  ]);
  if (isSaved && problems.length > 0) await tell(`Nothing is suggested until ${SAVED_FILE} is corrected.`);
  else if (checks.length + trials.length + others.length === 0)
    await tell(
      "No check is on, and none is suggested: no tests were found. Add one with: overseer-mcp checks add NAME -- COMMAND",
    );
  else await tellUntested(untested, checks, suggestions);
  return EXIT.ok;
}

function outcomeLines(
  check: Check,
  { ok, note, lastLines, diagnostics, isRefused }: Row,
  state: CheckState | undefined,
): string[] {
  if (isRefused || !state) return [oneLine(`${check.name}: ${note}`), ...indented(lastLines)];
  const verdict = ok === null ? "has no verdict" : ok ? "passes" : "fails";
  const errors = diagnostics.filter(([, { severity }]) => severity === "error");
  const time = state.durationMs === undefined ? "" : ` (${duration(state.durationMs)})`;
  return [
    oneLine(`${check.name}: on, ${verdict}${time}, ${scheduleOf(check, state)}. ${note ?? ""}`.trim()),
    ...errors.slice(0, MAX_SHOWN).flatMap(([, diagnostic]) => linesOf(diagnostic).map((line) => `    ${line}`)),
    ...(errors.length > MAX_SHOWN ? [`    ${errors.length - MAX_SHOWN} more; \`overseer-mcp check\` has them.`] : []),
    ...indented(lastLines),
  ];
}

interface Tried {
  check: Check;
  row?: Row;
  /** Absent if it is not on. */
  state?: CheckState;
}

/** One that is on already runs only if its result is stale. */
async function tryOne(link: CheckerLink, check: Check, fresh: Enabling["checks"]): Promise<Tried> {
  const wanted = { cwd: process.cwd(), timeoutMs: MAX_SECONDS * 1000 };
  const checks = fresh.filter((one) => one.check === check);
  const { rows } = await withLiveRows(link, enableChecks(link, { ...wanted, checks, only: check.name }, signal));
  const row = rows.find((one) => one.check === check.name);
  const state = (await checkStates(link, false, signal)).find(({ name }) => name === check.name);
  const isKept = readChecks(process.cwd()).checks.some((one) => one.name === check.name && isSameCheck(one, check));
  if (!row || row.isRefused) return { check, row };
  const note = "Another `checks add` has put its own command under this name.";
  return isKept ? { check, row, state: state && { ...state, ok: row.ok } } : { check, row: { ...row, note } };
}

/** `all` has those that are on already too. Each result is printed as it comes. */
async function turnOnAndShow(all: Check[], fresh: Enabling["checks"], flags: ShellFlags): Promise<Tried[]> {
  const link = await linkFor(flags);
  await ensureRoom(
    checkoutFor(process.cwd()),
    all.map(({ name }) => name),
  );
  const choice = await meansHere(checkoutFor(process.cwd()));
  const consent = consentTo(all, choice);
  await (flags.json ? tell(...commandRows(all), ...consent) : print([...commandRows(all), "", ...consent, ""]));
  const results: Tried[] = [];
  for (const check of all) {
    const { row, state } = await tryOne(link, check, fresh);
    results.push({ check, row, state });
    if (row && !flags.json)
      await (state ? print(outcomeLines(check, row, state)) : tell(...outcomeLines(check, row, state)));
  }
  if (flags.json)
    await print([
      JSON.stringify(results.map(({ check, row, state }) => ({ ...rowJson(check, choice, state), note: row?.note }))),
    ]);
  return results;
}

const isOn = ({ state }: Tried): boolean => state !== undefined;

export async function checksOnCommand(names: string[], flags: ShellFlags & AllowFlags): Promise<number> {
  const top = checkoutFor(process.cwd());
  const allow = allowedIn(flags.allow, top);
  const isAsked = ({ name }: Check): boolean => names.length === 0 || names.includes(name);
  const widened = (one: Check): Check =>
    allow && isAsked(one) ? { ...one, allow: [...new Set([...(one.allow ?? []), ...allow])] } : one;
  const { checks: stored } = readChecks(top);
  const on = stored.map(widened);
  const { suggestions, problems, untested, isSaved } = await suggestChecks(top);
  if (isSaved && problems.length > 0) throw new UserError(oneLine(problems.join(" ")));
  for (const problem of problems) await complain(oneLine(problem));
  const changed = isSaved ? changedIn(suggestions, on) : [];
  // What the user has made of a suggestion stays as it is, unless they name a check of which another form is saved.
  const taken = changed.filter(({ name }) => names.includes(name));
  const fresh = suggestions
    .filter(
      (one) => taken.includes(one) || !on.some((own) => own.name === one.name || commandOf(own) === commandOf(one)),
    )
    .map((one) => ({ ...one, allow }));
  const known = [...on.filter((own) => !taken.some(({ name }) => name === own.name)), ...fresh];
  const unknown = names.find((name) => !known.some((check) => check.name === name));
  if (unknown !== undefined)
    throw new UserError(
      `No check ${quote(unknown)} is suggested. Those that are: ${fresh.map(({ name }) => name).join(", ") || "none"}.`,
    );
  if (!known.some(isAsked)) {
    await complain(
      "this checkout's files suggest no check, and no tests were found. Add one with: overseer-mcp checks add NAME -- COMMAND",
    );
    return EXIT.failed;
  }
  const results = await turnOnAndShow(
    known.filter(isAsked),
    known.filter((check) => isAsked(check) && !stored.includes(check)).map((check) => ({ check, isSuggested: true })),
    flags,
  );
  if (isSaved) await noteSeen(top, suggestions);
  if (names.length === 0 && changed.length > 0) {
    const different = changed.map(({ name }) => name).join(", ");
    await complain(`${SAVED_FILE} has another form of ${different}. \`overseer-mcp checks\` shows how to take it.`);
  }
  if (names.length === 0) await tellUntested(untested, on, suggestions);
  return (names.length > 0 ? results.every(isOn) : results.some(isOn)) ? EXIT.ok : EXIT.failed;
}

export async function checksAddCommand(
  name: string,
  cmd: string[],
  flags: ShellFlags & AllowFlags & { cwd?: string; path?: string[]; when?: Check["when"] },
): Promise<number> {
  const top = checkoutFor(process.cwd());
  const dir = flags.cwd === undefined ? "." : relative(top, realPath(resolve(flags.cwd))) || ".";
  const check = { name, cmd, dir, paths: flags.path, when: flags.when, allow: allowedIn(flags.allow, top) };
  const old = readChecks(top).checks.find((one) => one.name === name && commandOf(one) !== commandOf(check));
  const results = await turnOnAndShow([check], [{ check, isSuggested: false }], flags);
  if (old && results.every(isOn)) await tell(`It replaces \`${commandOf(old)}\`, which no longer runs.`);
  return results.every(isOn) ? EXIT.ok : EXIT.failed;
}

export async function checksOffCommand(names: string[], flags: ShellFlags): Promise<number> {
  const top = checkoutFor(process.cwd());
  const off = await turnOff(top, names).catch(async (error: unknown) => {
    if (!(error instanceof DamagedChecks) || names.length > 0) throw error;
    await complain(`the damaged file of checks is kept as ${oneLine(setAside(top))}`);
    return turnOff(top, names);
  });
  await refreshCheckers(top);
  await (flags.json
    ? print([JSON.stringify({ off })])
    : tell(off.length > 0 ? `Turned off: ${off.join(", ")}.` : "No check was on."));
  return EXIT.ok;
}
