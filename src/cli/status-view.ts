// The lines of `status`. Words carry all that it says, and colour only repeats them.

import { homedir } from "node:os";
import type { Finish } from "../checker/finish-log.ts";
import type { CheckStatus, ErrorGroup, TaskStatus } from "../checker/status.ts";
import type { RepositoryStatus, WorktreeStatus } from "../daemon/survey.ts";
import { counted } from "../hook/agent-message.ts";
import { sliceWhole } from "../output/budget.ts";
import { type Colour, oneLine, paint } from "./terminal.ts";

const MAX_NAME = 22;
const MAX_ERROR_ROWS = 2;
const MAX_NOTE_ROWS = 4;
const STATES = {
  running: "cyan",
  waiting: "yellow",
  stale: "yellow",
  stopped: "yellow",
  passes: "green",
  ended: "green",
  fails: "red",
  failed: "red",
} satisfies Record<string, Colour>;
const TASK_STATES: Record<string, keyof typeof STATES> = {
  PENDING: "waiting",
  RUNNING: "running",
  SUCCESS: "ended",
  FAILURE: "failed",
  CANCELED: "stopped",
};

function span(ms: number): string {
  const seconds = Math.max(0, ms) / 1000;
  if (seconds < 120) return `${seconds.toFixed(seconds < 9.95 ? 1 : 0)} s`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)} min`;
  return seconds < 48 * 3600 ? `${Math.floor(seconds / 3600)} h` : `${Math.floor(seconds / 86_400)} d`;
}

const cut = (text: string, width: number): string =>
  text.length > width ? `${sliceWhole(text, 0, width - 1)}…` : text;

/** At most `max` rows, broken at spaces where there are any. */
function wrap(text: string, width: number, max: number): string[] {
  if (text.length <= width || max === 1) return [cut(text, width)];
  const space = text.lastIndexOf(" ", width);
  const row = sliceWhole(text, 0, space > width / 2 ? space : width);
  return [row, ...wrap(text.slice(row.length).trimStart(), width, max - 1)];
}

function ownerOf({ whose, agents }: ErrorGroup): string {
  const named = `agent ${agents.join(" or ")}`;
  if (whose === "unknown") return agents.length > 0 ? `maybe from ${named}` : "of unknown origin";
  return { agent: `from ${named}`, user: "from no agent", old: "from before" }[whose];
}

function errorText({ file, line, test, message }: ErrorGroup["first"][number]): string {
  const place = line === undefined ? file : `${file}:${line}`;
  return [place, test, message].filter(Boolean).join(": ") || "It failed, and named no file.";
}

const idOf = ({ id, name }: TaskStatus): string => `${id} ${oneLine(name)}`;

export class StatusView {
  readonly #columns: number;
  readonly #now: number;
  #nameWidth = 0;

  constructor(columns: number, now: number) {
    this.#columns = columns;
    this.#now = now;
  }

  lines({ worktrees, more_worktrees }: RepositoryStatus): string[] {
    const names = worktrees.flatMap(({ checks, tasks }) => [...checks.map(({ name }) => name), ...tasks.map(idOf)]);
    this.#nameWidth = Math.min(MAX_NAME, Math.max(0, ...names.map(({ length }) => length)));
    const sections = worktrees.map((one) => this.#worktree(one));
    if (more_worktrees) sections.push([`And ${more_worktrees} more. Run status in one to see it.`]);
    return sections.flatMap((section, index) => (index > 0 ? ["", ...section] : section));
  }

  #worktree({ path, branch, checks, tasks, finishes, problems }: WorktreeStatus): string[] {
    const short = `${path}/`.startsWith(`${homedir()}/`) ? `~${path.slice(homedir().length)}` : path;
    const isEmpty = checks.length + tasks.length + problems.length === 0;
    return [
      ...this.#text(0, branch ? `${short} (${branch})` : short, 2),
      ...problems.flatMap((problem) => this.#text(2, problem, MAX_NOTE_ROWS)),
      ...(isEmpty
        ? this.#text(2, "No check is on, and there is no task. `overseer-mcp checks` suggests some.", 2)
        : []),
      ...checks.flatMap((check) => this.#check(check)),
      ...tasks.flatMap((task) => this.#task(task)),
      ...(finishes.length > 0 ? ["  Last finishes:"] : []),
      ...finishes.map((finish) => this.#finish(finish)),
    ];
  }

  #check(check: CheckStatus): string[] {
    const { name, state, run, last, tests, partial, flaky, more_flaky, note, when } = check;
    const counts = Object.entries(tests ?? {}).flatMap(([status, count]) => (count > 0 ? `${count} ${status}` : []));
    const ago = last && this.#ago(last.ended_at);
    const before = last ? `${last.ok ? "passed" : "failed"} ${ago}` : "has no result yet";
    const remarks = {
      running: [run?.what, run?.usual_ms && `usually ${span(run.usual_ms)}`],
      waiting: [before],
      stale: [before, when === "ask" && "runs only when asked"],
      passes: [ago, ...counts],
      fails: [partial ? "in its likely part" : ago, ...counts],
    }[state];
    const isCurrent = (state === "passes" || state === "fails") && !partial;
    const flakyNames = flaky.join(", ") + (more_flaky ? ` and ${more_flaky} more` : "");
    return [
      this.#row(name, state, run?.ms ?? (isCurrent ? last?.ms : undefined), remarks),
      ...(note ? this.#text(4, note, MAX_NOTE_ROWS) : []),
      ...this.#errors(check),
      ...(flakyNames ? this.#text(4, `flaky: ${flakyNames}`, MAX_NOTE_ROWS) : []),
    ];
  }

  #task(task: TaskStatus): string[] {
    const { status, ms, ports, exit_code, host } = task;
    const remarks = [
      ports.length > 0 && `port ${ports.join(" and ")}`,
      exit_code && `exit code ${exit_code}`,
      host === "nvim" && "in Neovim",
    ];
    return [this.#row(idOf(task), TASK_STATES[status] ?? "stopped", ms, remarks), ...this.#errors(task)];
  }

  #errors({ errors, error_count }: Pick<CheckStatus, "errors" | "error_count">): string[] {
    const others = errors.reduce((rest, { count }) => rest - count, error_count);
    const groups = errors.flatMap((group) => {
      // Old errors are the least news, and the most numerous.
      const shown = group.first.slice(0, group.whose === "old" ? 1 : undefined);
      return [
        ...this.#text(4, `${counted(group.count, "error")} ${ownerOf(group)}: ${group.why}`, MAX_ERROR_ROWS),
        ...shown.flatMap((error) => this.#text(6, errorText(error), MAX_ERROR_ROWS)),
      ];
    });
    return [...groups, ...(others > 0 ? this.#text(4, `${others} more, which \`overseer-mcp check\` lists`, 1) : [])];
  }

  #finish({ at, agent, outcome, waited_ms }: Finish): string {
    const waited = `waited ${span(waited_ms)}`;
    return cut(`    ${this.#ago(at).padEnd(11)}  agent ${agent}  ${outcome.padEnd(10)}  ${waited}`, this.#columns);
  }

  #ago(time: number): string {
    const ms = this.#now - time;
    return ms < 10_000 ? "just now" : `${span(ms)} ago`;
  }

  #row(name: string, state: keyof typeof STATES, ms: number | undefined, remarks: unknown[]): string {
    const head = `  ${cut(name, this.#nameWidth).padEnd(this.#nameWidth)}  `;
    const time = (ms === undefined ? "" : span(ms)).padStart(7);
    const rest = `${" ".repeat(7 - state.length)}  ${time}  ${oneLine(remarks.filter(Boolean).join(", "))}`;
    const room = this.#columns - head.length - state.length;
    return head + paint(STATES[state], state) + cut(rest.trimEnd(), room);
  }

  /** Its later rows are indented further. */
  #text(indent: number, text: string, maxRows: number): string[] {
    const rows = wrap(oneLine(text), this.#columns - indent - 2, maxRows);
    return rows.map((row, index) => " ".repeat(indent + (index > 0 ? 2 : 0)) + row);
  }
}
