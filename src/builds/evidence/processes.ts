import { setTimeout as sleep } from "node:timers/promises";
import { unlessBusy } from "../../errors.ts";
import type { Member, TaskHost } from "../../tasks/host.ts";

// A tree that only polls uses less of a core than this.
const BUSY_SHARE = 0.2;
const WINDOW_MS = 130;
const STALE_MS = 600;
// A line reaches us a little after the next step has begun, and a process's age is known only to a tick.
const STEP_SLACK_MS = 40;
// While a busy host launches a task it reads no lines, so any step may have begun after the first of them.
const LAUNCH_MS = 1500;
const SCRIPT_OF_STEPS = /^\S*sh -c .*(?:;|&&)/;
// A shell's command line, the banner of npm, yarn or bun, or the argument of a watcher.
const NAMES_STEPS = /^(?:\S*sh -c|[>$]) .*(?:;|&&)| && /;
const WAITS = /^(?:sleep|cat|tail|head|stat|find|inotifywait|fswatch|entr|(?:ba|da|z)?sh)$/;
const STARTS_OTHERS = /^(?:sleep|inotifywait|fswatch|entr|xargs|make|(?:ba|da|z)?sh)$/;
const SHORT_SLEEP = /^\S*sleep \d(?:\.\d+)?$/;

interface Sample {
  time: number;
  members: Member[];
}

/** What a task's process tree says: whether it is still working, what runs in it, and what listens. */
export class ProcessTree {
  readonly #host: TaskHost;
  readonly #id: number;
  #last: Sample = { time: 0, members: [] };

  constructor(host: TaskHost, id: number) {
    this.#host = host;
    this.#id = id;
  }

  /** As they were last seen. */
  get members(): Member[] {
    return this.#last.members;
  }

  get ports(): number[] {
    return this.members.flatMap(({ ports }) => ports);
  }

  /** False if the editor did not answer. */
  async look(): Promise<boolean> {
    const found = await unlessBusy(this.#host.processes([this.#id], true));
    if (found) this.#last = { time: Date.now(), members: found.get(this.#id)?.members ?? [] };
    return found !== undefined;
  }

  /** Watches the tree for a moment. */
  async isIdle(signal: AbortSignal): Promise<boolean> {
    if (Date.now() - this.#last.time > STALE_MS && !(await this.look())) return false;
    const before = this.#last;
    if (before.members.length === 0) return true;
    await sleep(Math.max(0, before.time + WINDOW_MS - Date.now()), undefined, { signal });
    if (!(await this.look())) return false;
    const cpuMs = ({ members }: Sample): number => members.reduce((sum, member) => sum + member.cpuMs, 0);
    // On a crowded machine a process that wants to run may get little time.
    const waitsToRun = this.members.some(
      ({ pid, active }) => active && before.members.some((old) => old.pid === pid && old.active),
    );
    return !waitsToRun && cpuMs(this.#last) - cpuMs(before) < (this.#last.time - before.time) * BUSY_SHARE;
  }

  /** Those that were started at `time` or later. */
  startedSince(time: number): Member[] {
    return this.members.filter(({ ageMs }) => ageMs !== undefined && this.#last.time - ageMs >= time);
  }

  /** Whether a further step of a script began at `time` or later, and is still going: it may be asleep, and yet fail. */
  hasStepSince(time: number): boolean {
    const script = this.members.findIndex(({ command = "" }) => SCRIPT_OF_STEPS.test(command));
    const isLaunching = this.startedSince(time - LAUNCH_MS).length === this.members.length;
    const steps = isLaunching && script >= 0 ? this.members.slice(script + 1) : this.startedSince(time - STEP_SLACK_MS);
    const later = this.startedSince(time + WINDOW_MS);
    const isPause = (member: Member): boolean => SHORT_SLEEP.test(member.command ?? "") && !later.includes(member);
    return (
      steps.every(({ ports }) => ports.length === 0) &&
      steps.some((member) => !WAITS.test(member.name) || isPause(member))
    );
  }

  /**
   * bash turns into the last step of its script, so that step looks as old as the first. This is true if a script is
   * named in `texts` or in a process's arguments, no shell runs one, and work that began since `time` goes on.
   */
  mayBeAtLastStep(texts: string[], time: number): boolean {
    const commands = this.members.map(({ command = "" }) => command);
    const recent = this.startedSince(time);
    return (
      [...texts, ...commands].some((text) => NAMES_STEPS.test(text)) &&
      !commands.some((command) => SCRIPT_OF_STEPS.test(command)) &&
      recent.every(({ ports }) => ports.length === 0) &&
      recent.some((member) => this.workers.includes(member))
    );
  }

  /** Processes that do some work, and do not only wait for an edit. */
  get workers(): Member[] {
    return this.members.filter(({ name, ports }) => !WAITS.test(name) && ports.length === 0);
  }

  runs(program: RegExp | undefined): boolean {
    return this.members.some(({ command = "" }) => program?.test(command));
  }

  /** Whether a process from before `time` does more than start others, so that the output may be its own. */
  hasPrinterFrom(time: number): boolean {
    const later = this.startedSince(time);
    return this.members.some((member) => !later.includes(member) && !STARTS_OTHERS.test(member.name));
  }

  /** A port of a process that started after `time`. */
  portSince(time: number): number | undefined {
    return this.startedSince(time).flatMap(({ ports }) => ports)[0];
  }
}
