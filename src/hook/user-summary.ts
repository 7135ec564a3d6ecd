// The one line for the user, when an agent that has edited is let go.

import type { Finding, Overall } from "../blame/result.ts";
import type { Item } from "../blame/unreported.ts";
import type { ChecksFile } from "../checks/config.ts";
import { clip, listSome } from "../output/budget.ts";
import { counted, type Told, type Wording } from "./agent-message.ts";

const MAX_LINE = 600;
const MAX_NAMES = 5;

/** Why a finding says nothing of the edits, if it was to be expected to. */
function whyUnchecked({ state, ok, gap, check, exitCode, note }: Finding): string | undefined {
  if (state === "building") return "still running";
  if (gap?.kind === "died" && ok !== false) return "has exited";
  if (gap?.kind === "missed") return "missed an edit";
  if (state === "exited" && exitCode) return "failed before the last edit";
  if (ok !== null) return undefined;
  return check !== undefined
    ? (note?.replace(/\.(?: Check again.*)?$/, "") ?? "no current result")
    : state === "fresh"
      ? "its output does not tell"
      : undefined;
}

function failureOf(own: Item<Told>[]): string {
  const others = own.filter(({ blame }) => blame === "old" || blame === "another's").length;
  if (!own.some(({ error }) => error.diagnostic)) return "";
  const whose =
    others === 0 ? "" : others === own.length ? ", not from these edits" : `, ${others} not from these edits`;
  return ` (${counted(own.length, "error")}${whose})`;
}

export function notChecked(cause: string): string {
  return `overseer-mcp: not checked: ${cause}.`;
}

/** What has been done to the checks after a time. */
export function changesSince(changes: ChecksFile["changes"], time: number): string[] {
  const latest = [...new Map(changes.filter(({ at }) => at > time).map(({ name, what }) => [name, what]))];
  return [...new Set(latest.map(([, what]) => what))].map(
    (kind) =>
      `checks ${kind}: ${listSome(
        latest.flatMap(([name, what]) => (what === kind ? name : [])),
        MAX_NAMES,
      )}`,
  );
}

export function usersLine(
  findings: Finding[],
  items: Item<Told>[],
  whole: Overall,
  wording: Wording,
  more: string[],
): string {
  const [passes, fails, unchecked]: [string[], string[], string[]] = [[], [], []];
  for (const finding of findings) {
    const name = finding.check ?? wording.brief(finding.name, 40);
    const own = items.filter(({ error }) => error.finding === finding);
    const cannotShow = own.length > 0 && own.every(({ error, blame }) => !error.diagnostic && blame === "old");
    const why = cannotShow ? "it failed before too, with no place" : whyUnchecked(finding);
    if (why) unchecked.push(`${name} (${why})`);
    else if (finding.ok === false) fails.push(name + failureOf(own));
    else if (finding.ok) passes.push(name);
  }
  const files = whole.unchecked.toReversed().map((path) => wording.brief(wording.path(path), 60));
  if (files.length > 0) unchecked.push(`${listSome(files, 3)} (no verdict since the edit)`);
  const parts = Object.entries({ "still fails": fails, passes, "not checked": unchecked }).flatMap(([label, names]) =>
    names.length > 0 ? `${label}: ${listSome(names, MAX_NAMES)}` : [],
  );
  const said = parts.length > 0 ? parts : ["not checked: no task has a verdict on the edits"];
  return `overseer-mcp: ${[clip(said.join("; "), MAX_LINE), ...more].join("; ")}.`.replace(/\p{Cc}+/gu, " ");
}
