// The one line for the user, when an agent that has edited is let go.

import { PLACELESS } from "../blame/error-id.ts";
import type { Finding, Overall } from "../blame/result.ts";
import type { Item } from "../blame/unreported.ts";
import type { ChecksFile } from "../checks/config.ts";
import type { Losses } from "../checks/losses/losses.ts";
import type { Vanished } from "../checks/losses/vanished.ts";
import type { Rewrite } from "../checks/safeguard.ts";
import { clip, listSome } from "../output/budget.ts";
import { counted, type Told, type Wording } from "./agent-message.ts";

const MAX_LINE = 600;
const MAX_NAMES = 5;

/** Why a finding says nothing of the edits, if it was to be expected to. */
function whyUnchecked({ state, ok, gap, check, exitCode, note, cure }: Finding): string | undefined {
  if (state === "building") return check === undefined ? "still running" : undefined;
  if (gap?.kind === "died" && ok !== false) return "has exited";
  if (gap?.kind === "missed") return "missed an edit";
  if (state === "exited" && exitCode) return "failed before the last edit";
  if (ok !== null) return undefined;
  return check !== undefined
    ? [note, cure]
        .filter(Boolean)
        .join(" ")
        .replace(/\.(?: Check again.*)?$/, "") || "no current result"
    : state === "fresh"
      ? "its output does not tell"
      : undefined;
}

/** It has a place or a test, and can be told from another failure. */
const isKnown = ({ error }: Item<Told>): boolean => error.fault.what !== PLACELESS.what;

const nameOf = ({ check, name }: Finding, wording: Wording): string => check ?? wording.brief(name, 40);

function failureOf(own: Item<Told>[]): string {
  const others = own.filter(({ blame }) => blame === "old" || blame === "another's").length;
  if (!own.some(isKnown)) return "";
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

/** What a check has done to the source is never cut from the line, as it may say how to get work back. */
export function withRewrites(line: string, rewrites: Rewrite[]): string {
  const unsaid = rewrites.filter(({ note }) => !line.includes(note)).slice(0, MAX_NAMES);
  const notes = unsaid.map(({ check, note }) => `${check}: ${note} `).join("");
  return line.replace(/(?<=^overseer-mcp: )/, () => notes.replace(/\p{Cc}+/gu, " "));
}

/** What an agent has just been told, which its client does not show. */
export function toldLine(items: Item<Told>[], wording: Wording): string {
  const findings = [...new Set(items.map(({ error }) => error.finding))];
  const names = findings.map(
    (finding) => nameOf(finding, wording) + failureOf(items.filter(({ error }) => error.finding === finding)),
  );
  return `overseer-mcp: told the agent what fails: ${listSome(names, MAX_NAMES)}.`;
}

export interface Summary {
  findings: Finding[];
  items: Item<Told>[];
  whole: Overall;
  losses: Losses;
  /** What has been done to the checks. */
  changes: string[];
}

function vanishedName({ test, fault, diagnostic, how }: Vanished, wording: Wording): string {
  const place = wording.path(fault.file) + (diagnostic && !fault.kind ? `:${diagnostic.line}` : "");
  return `${wording.brief(test ?? place, 60)} (${how})`;
}

/** What a finding's errors keep from running. */
function behindOldErrors(finding: Finding, own: Item<Told>[], wording: Wording): string[] {
  if (finding.hasGap && finding.cure)
    return [`the rest of ${nameOf(finding, wording)} (${finding.note} ${finding.cure.replace(/\.$/, "")})`];
  if (finding.hasGap || finding.hadGap)
    return [`the rest of ${nameOf(finding, wording)} (an old failure may keep it from running; fix that first)`];
  const unloaded = new Set(own.flatMap(({ error: { fault } }) => (fault.kind === "load" ? fault.file : [])));
  const files = [...unloaded].map((file) => wording.brief(wording.path(file), 60));
  return files.length > 0 ? [`the tests in ${listSome(files, 3)} (not loading, as before)`] : [];
}

/** What is new or needs action comes first, and errors that were there before come last. */
export function usersLine({ findings, items, whole, losses, changes }: Summary, wording: Wording): string {
  const counts = (["skipped", "removed"] as const).filter((key) => losses[key] > 0);
  const lists = {
    "still fails": [] as string[],
    "vanished, not fixed": losses.vanished.map((one) => vanishedName(one, wording)),
    "no longer run": counts.map((key) => `${counted(losses[key], "test")} ${key}`),
    "not checked": [] as string[],
    flaky: [] as string[],
    running: [] as string[],
    passes: [] as string[],
    old: [] as string[],
  };
  const namesByCause = new Map<string, string[]>();
  for (const finding of findings) {
    const name = nameOf(finding, wording);
    const own = items.filter(({ error }) => error.finding === finding);
    const isOld = own.length > 0 && own.every(({ blame }) => blame === "old");
    const why = isOld && !own.some(isKnown) ? "it failed before too, with no place" : whyUnchecked(finding);
    if (why) namesByCause.set(why, [...(namesByCause.get(why) ?? []), name]);
    else if (finding.ok === false) lists[isOld ? "old" : "still fails"].push(name + failureOf(own));
    else if (finding.ok) lists.passes.push(name);
    if (finding.ok && finding.refusal)
      lists["not checked"].push(`the skipped tests of ${name} (${finding.refusal.replace(/\.$/, "")})`);
    if (finding.hadGap || (isOld && !finding.isRunning && !why))
      lists["not checked"].push(...behindOldErrors(finding, own, wording));
    const parts = finding.passedParts?.length ? ` (passed so far: ${finding.passedParts.join(", ")})` : "";
    if (finding.isRunning) lists.running.push(name + parts);
    lists.flaky.push(...(finding.flaky ?? []).map((test) => wording.brief(test, 60)));
  }
  lists["not checked"].unshift(...[...namesByCause].map(([why, names]) => `${listSome(names, MAX_NAMES)} (${why})`));
  const files = whole.unchecked.toReversed().map((path) => wording.brief(wording.path(path), 60));
  const isUnread = (path: string): boolean => findings.every(({ reads }) => reads && !reads(path));
  const cause = whole.unchecked.every(isUnread)
    ? "no check covers that; see overseer-mcp checks"
    : "no verdict since the edit";
  if (files.length > 0) lists["not checked"].push(`${listSome(files, 3)} (${cause})`);
  const labelOf = (key: string): string =>
    key !== "old" ? key : lists["still fails"].length > 0 ? "and from before" : "still fails";
  const parts = Object.entries(lists).flatMap(([key, names]) =>
    names.length > 0 ? `${labelOf(key)}: ${listSome(names, MAX_NAMES)}` : [],
  );
  const said = parts.length > 0 ? parts : ["not checked: no task has a verdict on the edits"];
  return `overseer-mcp: ${[clip(said.join("; "), MAX_LINE), ...changes].join("; ")}.`.replace(/\p{Cc}+/gu, " ");
}
