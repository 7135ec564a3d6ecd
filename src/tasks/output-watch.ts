import { isCrash } from "../diagnostics/failure-lines.ts";
import type { Pattern } from "../output/pattern.ts";
import { Urls } from "../output/urls.ts";
import type { Scope } from "../scope.ts";
import type { WaitEnd } from "./condition.ts";
import { follow, LineFollower } from "./follow.ts";
import type { Task, TaskHost, Update } from "./host.ts";
import { ScreenReader } from "./view.ts";

export interface OutputOptions {
  waitFor?: Pattern;
  failOn?: Pattern;
  /** Lines up to this number are not tested. Earlier runs never are. */
  after: number;
  /** Start at this byte, so that a prompt that was already there is not tested. */
  offset?: number;
  /** Lines that were just typed. Where the first lines are only these, they are a terminal's echo, and not tested. */
  echo?: string[];
  /** A crash on a line after this one fails the wait, unless the task exits at once. */
  crashesAfter?: number;
  urls?: Urls;
  /** Go on until a task that is being stopped has written its last line. */
  drain?: boolean;
  /** Sees each line that is tested, up to the one that ends the wait. */
  onLines?: (first: number, lines: string[], missed: number) => Promise<void>;
}

// The rest of a line often follows at once, and `^5$` must not match the first half of "50".
const UNFINISHED_DELAY_MS = 25;
// A crash that takes the whole task with it is reported as the exit, with its code.
const CRASH_GRACE_MS = 500;
const UNFINISHED_BYTES = 64 * 1024;

/** The three conditions that a run's output decides. They share one follower, which keeps them in order. */
export class OutputWatch {
  readonly #options: OutputOptions;
  readonly #after: number;
  readonly #follower: LineFollower;
  readonly #matchEndsIt: boolean;
  readonly #screen = new ScreenReader();
  #oldRows: Set<string> | undefined;
  #cancelUnfinished: (() => void) | undefined;
  readonly line: { result: WaitEnd | undefined } = { result: undefined };
  readonly failure: { result: WaitEnd | undefined } = { result: undefined };
  readonly exit: { result: WaitEnd | undefined } = { result: undefined };
  /** The first line of a crash. */
  crash: WaitEnd["match"];
  readonly urls: Urls;
  /** As it was last seen. */
  task: Task;
  /** Lines that the journal dropped before they could be tested. */
  missed = 0;
  /** The lines that were there when the wait began have been tested. */
  caughtUp = false;

  /** `matchEndsIt` is false where the wait has other conditions, so that a failure after the match still counts. */
  constructor(task: Task, options: OutputOptions, matchEndsIt: boolean) {
    this.task = task;
    this.urls = options.urls ?? new Urls();
    this.#options = options;
    this.#matchEndsIt = matchEndsIt;
    this.#after = Math.max(options.after, task.runStart);
    this.#follower = new LineFollower(this.#after);
  }

  /** Follows the run until it decides the wait. `step` runs each piece of work that can change a condition. */
  async follow(host: TaskHost, scope: Scope, step: (work: () => void) => void): Promise<void> {
    const { id, run, end } = this.task;
    const { offset } = this.#options;
    const from = offset === undefined ? { line: this.#after } : { offset };
    for await (const update of follow(host, id, run, from, scope.signal)) {
      const knewCrash = this.crash !== undefined;
      await this.#take(update);
      await this.#testScreen(host, update);
      if (this.#decided || this.exit.result) return;
      if (this.crash && !knewCrash) scope.after(CRASH_GRACE_MS, () => step(() => this.#failByCrash()));
      if (this.#follower.reader.hasUnfinished) {
        this.#cancelUnfinished ??= scope.after(UNFINISHED_DELAY_MS, () => step(() => this.testUnfinished()));
      }
      step(() => {
        this.caughtUp ||= update.offset + update.bytes.length >= end.offset;
      });
    }
    this.exit.result = { waited: "disposed" };
  }

  /** Tests a last line that has no newline yet, such as a prompt. */
  testUnfinished(): void {
    this.#cancelUnfinished = undefined;
    const text = this.#follower.reader.peek(UNFINISHED_BYTES);
    const number = Math.min(this.#follower.line, this.task.end.line) + 1;
    if (text === "" || number <= this.#after || this.#decided) return;
    const { matched, failed } = this.#test(number, [text]);
    if (matched || failed) this.urls.scan([text]);
    this.line.result ??= matched;
    this.failure.result = failed;
  }

  /** A full-screen program has rows, and no lines. After input, only rows that it has changed count. */
  async #testScreen(host: TaskHost, { task, offset, bytes, run }: Update): Promise<void> {
    const { waitFor, failOn, offset: inputAt } = this.#options;
    if (task.screenOffset === undefined || run !== task.run || this.#decided || !(waitFor || failOn)) return;
    this.#oldRows ??= new Set(inputAt === undefined ? [] : await this.#screen.rows(host, task, inputAt));
    const rows = (await this.#screen.rows(host, task, offset + bytes.length)) ?? [];
    this.urls.scan(rows);
    const tested = rows.filter((row) => !this.#oldRows?.has(row)).map((row) => this.#test(task.end.line + 1, [row]));
    this.failure.result ??= tested.find(({ failed }) => failed)?.failed;
    this.line.result ??= tested.find(({ matched }) => matched)?.matched;
  }

  #failByCrash(): void {
    if (!this.exit.result) this.failure.result ??= { waited: "failed", match: this.crash };
  }

  get #decided(): boolean {
    return this.failure.result !== undefined || (this.#matchEndsIt && this.line.result !== undefined);
  }

  async #take(update: Update): Promise<void> {
    this.task = update.task;
    const { first, lines, missed } = this.#follower.push(update);
    this.missed += missed;
    this.urls.scan(lines);
    if (lines.length > 0) {
      this.#cancelUnfinished?.();
      this.#cancelUnfinished = undefined;
    }
    const { matched, failed, tested } = this.#test(first, lines);
    const { crashesAfter = Number.POSITIVE_INFINITY } = this.#options;
    const at = this.crash ? -1 : tested.findIndex((text, index) => first + index > crashesAfter && isCrash(text));
    if (at >= 0 && first + at !== matched?.match?.number)
      this.crash = { number: first + at, text: tested[at]?.trimEnd() ?? "" };
    await this.#options.onLines?.(first, tested, missed);
    this.line.result ??= matched;
    this.failure.result ??= failed;
    if (this.#decided) return;
    const { ending } = update;
    if (ending && (!this.#options.drain || ending.total !== undefined)) {
      this.testUnfinished();
      this.exit.result = { waited: ending.outcome, exitCode: ending.exitCode };
    } else if (update.task.error && !update.more) this.failure.result = { waited: "failed" };
  }

  /** On a line that both patterns match, the failure wins. */
  #test(first: number, lines: string[]): { matched?: WaitEnd; failed?: WaitEnd; tested: string[] } {
    const { waitFor, failOn, echo, after } = this.#options;
    let matched = this.line.result;
    if (!waitFor && !failOn) return { tested: lines };
    for (let index = 0; index < lines.length; index++) {
      const text = lines[index] ?? "";
      const number = first + index;
      if (echo && echo[number - after - 1]?.trim() === text.trim()) continue;
      if (failOn?.matches(text)) {
        const failed: WaitEnd = { waited: "failed", match: { number, text: text.trimEnd() } };
        return { failed, tested: lines.slice(0, index + 1) };
      }
      if (matched || !waitFor?.matches(text)) continue;
      matched = { waited: "matched", match: { number, text: text.trimEnd() } };
      if (this.#matchEndsIt) return { matched, tested: lines.slice(0, index + 1) };
    }
    return { matched, tested: lines };
  }
}
