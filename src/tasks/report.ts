import { clip, clipBytes } from "../output/budget.ts";
import type { Ended, Task } from "./host.ts";
import type { Presence } from "./processes.ts";
import type { Row } from "./read.ts";
import type { Observation, Started } from "./results.ts";

type Json = Record<string, unknown>;

const MAX_CHILDREN = 20;
const MAX_PIDS = 100;

function shortCommand(cmd: Task["cmd"]): Task["cmd"] {
  if (typeof cmd !== "object") return cmd && clip(cmd, 1000);
  const args = cmd.slice(0, 30).map((arg) => clipBytes(arg, 300));
  return cmd.length > args.length ? [...args, `[… ${cmd.length - args.length} arguments left out …]`] : args;
}

/** A list that is left out where it is empty. */
function some<T>(items: T[] | undefined): T[] | undefined {
  return items?.length ? items.slice(0, MAX_PIDS) : undefined;
}

function presenceJson({ ports, background }: Partial<Presence>): Json {
  const left = Math.max(0, (background?.length ?? 0) - MAX_PIDS);
  return { ports: ports?.length ? ports : undefined, background: some(background), more_background: left || undefined };
}

export function taskJson(task: Task & Partial<Presence>): Json {
  return {
    id: task.id,
    name: clip(task.name, 300),
    status: task.status,
    exit_code: task.exitCode,
    cmd: shortCommand(task.check?.cmd ?? task.cmd),
    cwd: task.cwd,
    time_start: task.timeStart,
    time_end: task.timeEnd,
    origin: task.owner === "user" ? "user" : "agent",
    parent_id: task.parentId,
    error: task.error && clip(task.error, 500),
    ...presenceJson(task),
    mine: task.owner === "self" || undefined,
    duplicate_of: task.duplicateOf,
    check: task.check?.name,
  };
}

/** The keys of the status line, in their order. */
export function statusFields({ task, disposed, block, wait, note }: Observation): Json {
  const match = wait?.match;
  const shown =
    match && block.rows.some((row) => (block.screen || row.number === match.number) && row.text.includes(match.text));
  return {
    status: disposed ? "DISPOSED" : task.status,
    exit_code: task.exitCode,
    total: task.end.line,
    from: block.rows[0]?.number,
    waited: wait?.waited,
    match: match?.number,
    match_text: match && !shown ? clipBytes(match.text, 300) : undefined,
    matches: block.matches,
    omitted: block.omitted || undefined,
    next: block.next,
    dropped: block.dropped || wait?.missed || undefined,
    error: task.error && clip(task.error, 500),
    note,
    redrawn: block.redrawn || undefined,
    screen: block.screen,
  };
}

export function statusLine(seen: Observation): string {
  const unseen = seen.wait?.urls.list().filter((url) => !seen.block.rows.some((row) => row.text.includes(url)));
  const fields = { ...statusFields(seen), urls: unseen?.slice(0, 2).join(" ") || undefined, alert: seen.alert };
  const show = (key: string, value: unknown): string =>
    key === "status" || key === "waited" ? `${key}=${value}` : `${key}=${JSON.stringify(value)}`;
  return Object.entries(fields)
    .flatMap(([key, value]) => (value === undefined ? [] : show(key, value)))
    .join(" ");
}

export function rowText({ number, text, matched }: Row): string {
  return matched === undefined ? text : `${number}${matched ? ":" : "-"}${text}`;
}

export function startedJson(started: Started): Json {
  const { task, children } = started;
  return {
    id: task.id,
    name: clip(task.name, 300),
    ...statusFields(started),
    lines: started.block.rows.map(rowText),
    urls: started.urls.length > 0 ? started.urls : undefined,
    already_running: started.alreadyRunning,
    duplicate_of: started.duplicateOf,
    children: children.length
      ? children.slice(0, MAX_CHILDREN).map(({ id, name, status, duplicateOf }) => ({
          id,
          name: clip(name, 100),
          status,
          duplicate_of: duplicateOf,
        }))
      : undefined,
    more_children: Math.max(0, children.length - MAX_CHILDREN) || undefined,
    ...(started.ended && endedJson(started.ended)),
    cwd: task.cwd,
    ...presenceJson(started.presence),
  };
}

export function endedJson({ survivors, killed, spared }: Ended): Json {
  const left = [survivors, killed, spared].reduce((sum, { length }) => sum + Math.max(0, length - MAX_PIDS), 0);
  return { survivors: some(survivors), killed: some(killed), spared: some(spared), more_processes: left || undefined };
}

export function observationText(seen: Observation): string {
  return [statusLine(seen), ...seen.block.rows.map(rowText)].join("\n");
}
