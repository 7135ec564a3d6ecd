import { fromFindings } from "../diagnostics/diagnostics.ts";
import { Places } from "../diagnostics/places.ts";
import { explain } from "../errors.ts";
import { Capture, MIB } from "../output/capture.ts";
import { screenLines } from "../output/clean.ts";
import { spent } from "../output/garbage.ts";
import { Bell, Scope } from "../scope.ts";
import { follow } from "../tasks/follow.ts";
import type { Ending, Task, TaskHost, Update } from "../tasks/host.ts";
import { ProcessTree } from "./evidence/processes.ts";
import { type SeenEdit, workersAt } from "./evidence/workers.ts";
import { type Assessment, assess, linesOf } from "./parse/assess.ts";
import type { Build } from "./parse/build.ts";
import { Cutter } from "./parse/cutter.ts";
import { GENERAL, makeRules, type Rules } from "./parse/rules.ts";
import type { Strand } from "./verdict/output.ts";
import { type Judged, probeStrands, strandsOf } from "./verdict/strands.ts";
import { NEVER, PAUSE_MS, pauseAfterTrailer, quietNeeded } from "./verdict/timing.ts";

const RECENT_BYTES = 16 * 1024;
// Twice this is what a journal holds.
const ALL_ERRORS_BYTES = 8 * MIB;
// A run that still prints after this long is a server's or a watcher's, whose whole log is not worth the memory.
const COMMAND_MS = 15 * 60_000;
const KEPT_EDITS = 20;

export type State = "starting" | "running" | "idle" | "exited";

/** Why no more builds are to be expected, unless the task starts again. */
export interface Exit extends Partial<Ending> {
  error?: string;
}

export interface TrackerOptions {
  /** The preset or the markers that the user chose. */
  rules?: Rules;
  /** A run that exits with no build of a known watcher is one build. */
  wholeRuns?: boolean;
  /** It is to know every error of a build, and so keeps more of its output. */
  allErrors?: boolean;
  /** Only its end is waited for, so its output may come late. */
  isPatient?: boolean;
  onOutput?(bytes: Buffer): void;
}

/** The markers of a VS Code task's problem matcher, unless its patterns are none that we can take. */
function matcherRules({ markers }: Task): Rules | undefined {
  try {
    const rules = markers && makeRules({ start: markers.start, end: markers.end, regex: true });
    return rules && { ...rules, startless: rules.startless ?? "first", matcher: true };
  } catch {
    return undefined;
  }
}

/** Follows one task, across its restarts, and keeps its latest builds. */
export class Tracker {
  readonly #scope = new Scope();
  readonly #options: TrackerOptions;
  #run = 0;
  /** All output of the run, and the last version before it. */
  #whole: { output: Capture; version: number } | undefined;
  /** The watchers that there were when the processes were last looked at for them. */
  #met = "";
  /** More output is waiting to be read, so the time since the last line is no silence. */
  #behind = false;
  /** The files of the latest edit, which help to tell what a path in the output means. */
  #edited: string[] = [];
  readonly host: TaskHost;
  readonly bell = new Bell();
  readonly recent = new Capture(0, RECENT_BYTES);
  cutter: Cutter;
  tree: ProcessTree | undefined;
  task: Task | undefined;
  /** The bytes of output read so far. */
  offset = 0;
  /** Rises with each update. */
  revision = 0;
  /** The latest run's, also after it has ended. */
  pid: number | undefined;
  /** When the run began. Output that was not recorded as it came has this time too. */
  runTime = 0;
  exit: Exit | undefined;
  /** The build of a command that has run to its end. */
  wholeRun: Build | undefined;
  /** The errors that the latest request of ours has found, of which the output has no word. */
  failedProbe: Build | undefined;
  /** It has read all that the task had printed when it began. */
  caughtUp = false;
  /** Bytes that left the journal before they were read. */
  missedBytes = 0;
  /** The latest edits that it has been told of, oldest first. */
  readonly edits: SeenEdit[] = [];

  constructor(host: TaskHost, options: TrackerOptions) {
    this.host = host;
    this.#options = options;
    this.cutter = new Cutter({ chosen: options.rules });
  }

  get builds(): Build[] {
    return this.cutter.builds;
  }

  get latest(): Build | undefined {
    return this.cutter.latest;
  }

  /** The end of the output, as a reader would see it. */
  get recentLines(): string[] {
    return screenLines(this.recent.last(RECENT_BYTES / 2));
  }

  get cwd(): string {
    return this.task?.cwd ?? ".";
  }

  /** The command lines of the task's processes, as they were last seen. */
  get commands(): string[] {
    return this.tree?.members.flatMap(({ command }) => command ?? []) ?? [];
  }

  get state(): State {
    if (this.exit) return "exited";
    return this.cutter.open ? "running" : this.latest ? "idle" : "starting";
  }

  /** When silence alone will next change something. */
  get undecidedUntil(): number {
    const { time, readers } = this.cutter;
    const ends = readers.flatMap(({ open }) => {
      if (open?.trailing) return open.lastOutputAt + pauseAfterTrailer(open);
      return open?.version === 0 ? open.lastOutputAt + quietNeeded(open, open.said) : [];
    });
    return Math.min(NEVER, ...[time + PAUSE_MS, ...ends].filter((at) => at > Date.now()));
  }

  /** Lets the silence up to now take effect, and an edit at `editAt`. */
  settle(editAt?: number): void {
    if (!this.caughtUp || this.#behind) return;
    this.cutter.settle(Date.now());
    if (editAt !== undefined) this.cutter.cutAt(editAt, Date.now());
  }

  assess(build: Build): Assessment {
    const cwds = [...new Set(this.tree?.members.flatMap(({ cwd }) => cwd ?? []))];
    const own = assess(build, this.cwd, { cwds, edited: this.#edited });
    const { findings } = build;
    return findings ? { ...own, ok: findings.conclusive ? false : own.ok, diagnostics: findings.diagnostics } : own;
  }

  /** A build's lines, or where it has none the end of the output. */
  linesOf(build: Build | undefined): string[] {
    return build?.output.size ? linesOf(build) : this.recentLines;
  }

  /** Takes note of an edit, and of what an unknown watcher is doing at that moment. */
  async noteEdit(time: number, paths: string[]): Promise<void> {
    if (paths.length > 0) this.#edited = paths;
    this.settle(time);
    if (this.edits.some((edit) => edit.time === time)) return;
    const edit: SeenEdit = { time };
    if (this.edits.push(edit) > KEPT_EDITS) this.edits.shift();
    const isSilent = (): boolean => this.cutter.readers.every(({ builds }) => (builds.at(-1)?.passedAt ?? 0) < time);
    if (this.cutter.rules || this.exit || !isSilent()) return;
    if ((await this.tree?.look().catch(() => false)) && isSilent())
      edit.workers = workersAt(this.tree, this.cutter, time);
  }

  /**
   * A problem matcher keeps only its latest result, which is this build's if it was set before the next one began.
   * True if the build did not have that yet.
   */
  async readFindings(build: Build): Promise<boolean> {
    const found = this.task && (await this.host.editor?.findings(this.task.id).catch(() => undefined));
    const next =
      this.builds.find(({ version }) => build.version > 0 && version > build.version)?.startOffset ??
      this.cutter.open?.offset;
    if (!found?.items.length || found.offset < build.endOffset || found.offset > (next ?? this.offset)) return false;
    const isNews = build.findings === undefined;
    build.findings = fromFindings(found, new Places(this.cwd));
    return isNews;
  }

  /** Builds that ended before `since` are taken at their word. */
  strands(since: number): Strand<Judged>[] {
    const { commands } = this;
    const surroundings = { cwd: this.cwd, commands, assess: (build: Build) => this.assess(build) };
    const probed =
      this.failedProbe && this.failedProbe.startedAt < since ? probeStrands(this.failedProbe, surroundings) : [];
    return [...strandsOf(this.cutter.readers, surroundings, since), ...probed];
  }

  /** Looks at the processes once for each watcher that shows up, and once more when that has said where it listens. */
  async meetProcesses(): Promise<void> {
    const watchers = [this.#run, ...this.cutter.readers.map(({ rules, address }) => `${rules.id} ${address}`)].join();
    if (watchers === this.#met || this.exit) return;
    this.#met = watchers;
    await this.tree?.look().catch(() => {});
  }

  /** Reads the task's current run from its start, and all that comes after. */
  async attach(pending: Task | Promise<Task>): Promise<void> {
    try {
      const task = await pending;
      const command = [task.cmd ?? []].flat().join(" ");
      this.task = task;
      this.pid = task.pid;
      this.tree = new ProcessTree(this.host, task.id);
      const endBytes = this.#endBytes;
      this.cutter = new Cutter({ chosen: this.#options.rules, fallback: matcherRules(task), command, endBytes });
      const updates = follow(this.host, task.id, task.run, { offset: 0 }, this.#scope.signal, this.#options.isPatient);
      for await (const update of updates) this.#take(update);
      this.exit = { ...this.exit, outcome: "disposed" };
    } catch (error) {
      this.exit = { error: this.#scope.signal.aborted ? "This watcher is no longer followed." : explain(error) };
    }
    this.caughtUp = true;
    this.revision++;
    this.bell.ring();
  }

  close(): void {
    this.#scope.close();
  }

  get #endBytes(): number | undefined {
    return this.#options.allErrors ? ALL_ERRORS_BYTES : undefined;
  }

  #take(update: Update): void {
    const { bytes, times, ending, task } = update;
    this.task = task;
    this.pid = task.pid ?? this.pid;
    if (update.run !== this.#run) this.#beginRun(update);
    else if (update.offset !== this.offset) {
      this.missedBytes += update.offset - this.offset;
      this.cutter.reset(update.offset);
    }
    this.runTime = update.runTime;
    this.offset = update.offset + bytes.length;
    this.recent.append(bytes);
    if ((times.at(-1) ?? 0) - update.runTime > COMMAND_MS) this.#whole?.output.shrink(MIB);
    this.#whole?.output.append(bytes);
    this.#options.onOutput?.(bytes);
    spent(bytes.length);
    for (let index = 0; index < times.length; index += 2) {
      this.cutter.feed(bytes.subarray(times[index - 2] ?? 0, times[index]), times[index + 1] ?? 0);
    }
    if (ending) this.cutter.settle(this.cutter.time + PAUSE_MS);
    if (ending?.outcome === "exited") this.#endRun(update.runTime, ending);
    const over = ending && ending.outcome !== "restarted" && update.run === task.run;
    this.exit = over || (task.error && !update.more) ? { ...ending, error: task.error } : undefined;
    this.#behind = update.more;
    this.caughtUp ||= !update.more && update.run === task.run;
    this.revision++;
    this.bell.ring();
  }

  #beginRun({ run, offset, runTime, task }: Update): void {
    this.cutter.reset(offset, runTime);
    // Output that the journal had dropped before the first page was a part of this run too.
    if (this.#run === 0 && task.dropped > task.runStart) this.cutter.reset(offset);
    this.#run = run;
    this.wholeRun = this.failedProbe = undefined;
    const version = this.builds.at(-1)?.version ?? 0;
    const endBytes = this.#endBytes ?? MIB;
    this.#whole = this.#options.wholeRuns ? { output: new Capture(endBytes, endBytes), version } : undefined;
  }

  #endRun(runTime: number, { exitCode, time }: Ending): void {
    const whole = this.#whole;
    this.#whole = undefined;
    if (!whole || exitCode === undefined) return;
    const own = this.builds.filter(
      ({ version, rules, ended }) => version > whole.version && rules !== GENERAL && ended,
    );
    // A watcher that has died leaves its builds as they were. So does a known tool's one run, if the exit code agrees.
    const agrees = own.length === 1 && (exitCode === 0 || own[0]?.said === false);
    if (agrees || own.some(({ rules }) => !rules.alsoOnce)) return;
    const build = this.cutter.draft(runTime, whole.output);
    Object.assign(build, { exitCode, completedAt: Math.max(runTime, time), ended: true });
    this.cutter.complete(build);
    this.wholeRun = build;
  }
}
