// The commands that list checks, and turn them on and off.

import { relative, resolve } from "node:path";
import process from "node:process";
import type { CheckState } from "../checker/checks/states.ts";
import type { Row } from "../checker/report.ts";
import { realPath } from "../checkout.ts";
import { type Check, DamagedChecks, readChecks, setAside, turnOff } from "../checks/config.ts";
import { type CheckerLink, refreshCheckers } from "../daemon/client.ts";
import { checkoutFor, checkStates, type Enabling, enableChecks } from "../daemon/requests.ts";
import { UserError } from "../errors.ts";
import { quote } from "../output/budget.ts";
import { shellLine } from "../output/shell.ts";
import { suggestChecks } from "../project/suggestions.ts";
import { indented, linesOf } from "./check.ts";
import { checkerFor, forChecks, usersHost } from "./hosts.ts";
import { duration, stateRow, widthOf, withLiveRows } from "./live-rows.ts";
import { MAX_SECONDS, type ShellFlags, signal } from "./options.ts";
import { complain, EXIT, oneLine, print, tell } from "./terminal.ts";

const MAX_SHOWN = 5;
const CONSENT = [
  "These commands will run this checkout's code as you, outside your client's sandbox, after an agent's edits.",
  "They do so in every worktree and on any branch that is checked out, a stranger's pull request too.",
  "`overseer-mcp checks off` ends that.",
];
const OCCASIONS: Record<string, string> = {
  edit: "runs after each edit",
  finish: "runs at each finish",
  ask: "runs only when asked",
};

async function linkFor(given: ShellFlags): Promise<CheckerLink> {
  const flags = forChecks(given);
  return checkerFor(await usersHost(flags, { visits: true, quiet: true }), flags);
}

const commandOf = ({ cmd, dir }: Pick<Check, "cmd" | "dir">): string =>
  oneLine(shellLine(cmd) + (dir === "." ? "" : `  (in ${dir})`));

const commandRows = (checks: Pick<Check, "name" | "cmd" | "dir">[]): string[] =>
  checks.map((check) => `  ${check.name.padEnd(widthOf(checks))}  ${commandOf(check)}`);

/** `ok` is null without a result for the files as they are. */
function rowJson({ name, cmd, dir, paths }: Pick<Check, "name" | "cmd" | "dir" | "paths">, state?: CheckState): object {
  const ok = state?.state === "passes" ? true : state?.state === "fails" ? false : null;
  return {
    name,
    cmd,
    dir,
    on: state !== undefined,
    ...(state && { ok, duration_ms: state.durationMs ?? null, when: state.when }),
    paths,
  };
}

export async function listChecksCommand(flags: ShellFlags): Promise<number> {
  const top = checkoutFor(process.cwd());
  const { checks } = readChecks(top);
  const [{ suggestions, problems, refused }, states] = await Promise.all([
    suggestChecks(top),
    checks.length > 0 ? linkFor(flags).then((link) => checkStates(link, true, signal)) : [],
  ]);
  const stateOf = ({ name }: Check): CheckState =>
    states.find((one) => one.name === name) ?? { name, state: "stale", when: "finish" };
  const others = suggestions.filter(
    (one) => !checks.some((on) => on.name === one.name || commandOf(on) === commandOf(one)),
  );
  for (const problem of problems) await complain(oneLine(problem));
  if (flags.json) {
    await print([
      JSON.stringify([...checks.map((check) => rowJson(check, stateOf(check))), ...others.map((one) => rowJson(one))]),
    ]);
    return EXIT.ok;
  }
  const onRows = checks.map(
    (check) => `  ${stateRow(stateOf(check), widthOf(checks))}  ${stateOf(check).when.padEnd(6)}  ${commandOf(check)}`,
  );
  const section = (heading: string, rows: string[]): string[] => (rows.length > 0 ? [heading, ...rows] : []);
  await print([
    ...section("On:", onRows),
    ...section("Suggested, for `overseer-mcp checks on`:", commandRows(others)),
    ...section(
      "Not suggested:",
      refused.map((reason) => `  ${oneLine(reason)}`),
    ),
  ]);
  if (checks.length + others.length === 0)
    await tell("No check is on, and none is suggested. Add one with: overseer-mcp checks add NAME -- COMMAND");
  return EXIT.ok;
}

function outcomeLines(
  { check, ok, note, lastLines, diagnostics, isRefused }: Row,
  state: CheckState | undefined,
): string[] {
  if (isRefused || !state) return [oneLine(`${check}: ${note}`), ...indented(lastLines)];
  const verdict = ok === null ? "has no verdict" : ok ? "passes" : "fails";
  const errors = diagnostics.filter(([, { severity }]) => severity === "error");
  return [
    oneLine(`${check}: on, ${verdict} (${duration(state.durationMs)}), ${OCCASIONS[state.when]}. ${note ?? ""}`.trim()),
    ...errors.slice(0, MAX_SHOWN).flatMap(([, diagnostic]) => linesOf(diagnostic).map((line) => `    ${line}`)),
    ...(errors.length > MAX_SHOWN ? [`    ${errors.length - MAX_SHOWN} more; \`overseer-mcp check\` has them.`] : []),
    ...indented(lastLines),
  ];
}

/** `all` has those that are on already too. */
async function turnOnAndShow(all: Check[], checks: Enabling["checks"], flags: ShellFlags): Promise<number> {
  const link = await linkFor(flags);
  await (flags.json ? tell(...commandRows(all), ...CONSENT) : print([...commandRows(all), "", ...CONSENT, ""]));
  const wanted = { cwd: process.cwd(), checks, only: all.map(({ name }) => name), timeoutMs: MAX_SECONDS * 1000 };
  const { rows } = await withLiveRows(link, enableChecks(link, wanted, signal));
  const states = await checkStates(link, false, signal);
  const outcomes = all.map((check) => {
    const row = rows.find((one) => one.check === check.name);
    return { check, row, state: row?.isRefused ? undefined : states.find(({ name }) => name === check.name) };
  });
  if (flags.json)
    await print([
      JSON.stringify(outcomes.map(({ check, row, state }) => ({ ...rowJson(check, state), note: row?.note }))),
    ]);
  else
    for (const { row, state } of outcomes)
      if (row) await (state ? print(outcomeLines(row, state)) : tell(...outcomeLines(row, state)));
  return outcomes.some(({ state }) => state) ? EXIT.ok : EXIT.failed;
}

export async function checksOnCommand(names: string[], flags: ShellFlags): Promise<number> {
  const top = checkoutFor(process.cwd());
  const { checks: on } = readChecks(top);
  const { suggestions, problems } = await suggestChecks(top);
  for (const problem of problems) await complain(oneLine(problem));
  // What the user has made of a suggestion stays as it is.
  const fresh = suggestions
    .filter((one) => !on.some((own) => own.name === one.name || commandOf(own) === commandOf(one)))
    .map((one) => ({ ...one }));
  const known = [...on, ...fresh];
  const unknown = names.find((name) => !known.some((check) => check.name === name));
  if (unknown !== undefined)
    throw new UserError(
      `No check ${quote(unknown)} is suggested. Those that are: ${fresh.map(({ name }) => name).join(", ") || "none"}.`,
    );
  const isAsked = ({ name }: Check): boolean => names.length === 0 || names.includes(name);
  if (!known.some(isAsked)) {
    await complain("this checkout's files suggest no check. Add one with: overseer-mcp checks add NAME -- COMMAND");
    return EXIT.failed;
  }
  return turnOnAndShow(
    known.filter(isAsked),
    fresh.filter(isAsked).map((check) => ({ check, isSuggested: true })),
    flags,
  );
}

export function checksAddCommand(
  name: string,
  cmd: string[],
  flags: ShellFlags & { cwd?: string; path?: string[]; when?: Check["when"] },
): Promise<number> {
  const top = checkoutFor(process.cwd());
  const dir = flags.cwd === undefined ? "." : relative(top, realPath(resolve(flags.cwd))) || ".";
  const check = { name, cmd, dir, paths: flags.path, when: flags.when };
  return turnOnAndShow([check], [{ check, isSuggested: false }], flags);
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
