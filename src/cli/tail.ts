import { UserError } from "../errors.ts";
import { optionalPattern } from "../output/pattern.ts";
import { runsAgain } from "../tasks/follow.ts";
import type { Task, TaskHost } from "../tasks/host.ts";
import { observe, type Reading, read, tail } from "../tasks/observe.ts";
import { checkPort } from "../tasks/port.ts";
import type { Row } from "../tasks/read.ts";
import { rowText, statusFields } from "../tasks/report.ts";
import type { Observation } from "../tasks/results.ts";
import { selectTask } from "../tasks/select.ts";
import { type Conditions, isWaiting, wait } from "../tasks/wait.ts";
import { waitExitCode } from "./ending.ts";
import { usersHost } from "./hosts.ts";
import { conditions, type ShellFlags, signal, type WaitFlags } from "./options.ts";
import { tailAll } from "./tail-all.ts";
import { complain, EXIT, print } from "./terminal.ts";

export interface TailFlags extends ShellFlags, WaitFlags {
  lines?: number;
  follow?: boolean;
  since?: number;
  grep?: string;
  wait?: boolean;
  all?: boolean;
}

const DEFAULT_LINES = 10;
const ALL = Number.POSITIVE_INFINITY;

function reportGap(lines: number | undefined): Promise<void> | undefined {
  return lines ? complain(`${lines} lines had left the journal, and are missing here`) : undefined;
}

async function show(seen: Observation, json: boolean | undefined): Promise<void> {
  const lines = seen.block.rows.map(rowText);
  if (seen.note) await complain(seen.note);
  await reportGap(seen.block.dropped || seen.wait?.missed);
  await print(json ? [JSON.stringify({ id: seen.task.id, ...statusFields(seen), lines })] : lines);
}

/** Waits in silence, and then shows the lines up to the one that ended the wait. */
async function waitThenShow(
  host: TaskHost,
  task: Task,
  reading: Reading,
  wanted: Conditions,
  json?: boolean,
): Promise<number> {
  const waited = await wait(host, task, { ...wanted, after: reading.after ?? 0 }, signal);
  const last = reading.grep ? undefined : waited.match?.number;
  const after = Math.max(reading.after ?? task.runStart, (last ?? 0) - reading.count);
  const asItIs = last === undefined || (reading.view && waited.task.screenOffset !== undefined);
  const upToMatch = asItIs ? reading : { ...reading, view: false, after, forward: true, count: last - after };
  const seen = await observe(host, task, upToMatch, waited, wanted);
  await show(seen, json);
  return waitExitCode(seen.task, waited, wanted);
}

async function follow(
  host: TaskHost,
  first: Task,
  reading: Reading,
  wanted: Conditions,
  json?: boolean,
): Promise<number> {
  const { grep } = reading;
  const emit = (rows: Row[]): Promise<void> =>
    print(rows.map((row) => (json ? JSON.stringify({ line: row.number, text: row.text }) : rowText(row))));
  const backlog = await read(host, first, reading);
  await reportGap(backlog.dropped);
  // An unfinished line is printed when it is finished.
  await emit(backlog.rows.filter((row) => row.number <= first.end.line));
  let shown = Math.max(first.end.line, reading.after ?? 0);

  const onLines = async (number: number, lines: string[], missed: number): Promise<void> => {
    await reportGap(Math.min(missed, Math.max(0, number - 1 - shown)));
    const rows = lines.map((text, index) => ({ number: number + index, text: text.trimEnd(), matched: grep && true }));
    const fresh = rows.filter((row) => row.number > shown && (!grep || grep.matches(row.text)));
    shown = Math.max(shown, number + lines.length - 1);
    await emit(fresh);
  };

  const deadline = Date.now() + (wanted.timeoutMs ?? ALL);
  // A condition is also tested on the lines that were there already.
  let after = isWaiting(wanted) ? (reading.after ?? 0) : shown;
  for (let task = first; ; task = { ...task, run: task.run + 1 }, after = shown) {
    const timeoutMs = deadline === ALL ? undefined : Math.max(0, deadline - Date.now());
    const waited = await wait(host, task, { ...wanted, timeoutMs, after, onLines, drain: true }, signal);
    if (waited.match) await onLines(waited.match.number, [waited.match.text], 0);
    if (waited.waited === "restarted" && !wanted.waitFor && (await runsAgain(host, task))) {
      await complain(`task ${task.id} was restarted`);
      continue;
    }
    const seen = {
      task: waited.task,
      disposed: waited.waited === "disposed",
      block: { rows: [], omitted: 0 },
      wait: waited,
    };
    if (json) await print([JSON.stringify({ id: task.id, ...statusFields(seen) })]);
    return waitExitCode(seen.task, waited, wanted);
  }
}

export async function tailCommand(selector: string | undefined, flags: TailFlags): Promise<number> {
  const wanted = conditions(flags);
  const grep = optionalPattern(flags.grep, "--grep");
  const count = flags.lines ?? (flags.since !== undefined || grep ? ALL : DEFAULT_LINES);
  const view = !flags.follow && [flags.lines, flags.since, grep].every((given) => given === undefined);
  const reading = { after: flags.since, forward: false, count, maxBytes: ALL, grep, view };
  if (flags.all && (selector !== undefined || flags.wait || flags.since !== undefined || isWaiting(wanted))) {
    throw new UserError("--all goes with -f, -n, --grep, --timeout and --json, and with no task. Leave the rest out.");
  }
  const host = await usersHost(flags);
  if (flags.all) return tailAll(host, reading, { ...flags, timeoutMs: wanted.timeoutMs });
  const task = await selectTask(host, selector);
  await checkPort(host, task, wanted.port);
  if (flags.follow) return follow(host, task, reading, wanted, flags.json);
  if (flags.wait || isWaiting(wanted)) return waitThenShow(host, task, reading, wanted, flags.json);
  const seen = await tail(host, task, reading, {}, signal);
  await show(seen, flags.json);
  return seen.block.matches === 0 ? EXIT.failed : EXIT.ok;
}
