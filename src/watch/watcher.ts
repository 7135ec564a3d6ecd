import { Tracker } from "../builds/tracker.ts";
import { hasCode } from "../errors.ts";
import { Capture, MIB } from "../output/capture.ts";
import { callersEnvironment, WATCH_DEFAULTS } from "../tasks/environment.ts";
import { GRACE_MS, type Task, type TaskHost } from "../tasks/host.ts";
import { shareMarkers } from "../tasks/marks.ts";
import { selectTask } from "../tasks/select.ts";
import { BackgroundWaits } from "./background.ts";
import type { Config } from "./config.ts";
import { LogFile } from "./log-file.ts";

export const MAX_LIVE_CHARS = 1_000_000;

/** The one task that the server watches. */
export class Watcher {
  readonly #own: Promise<Task> | undefined;
  #closed = false;
  readonly tracker: Tracker;
  readonly log: LogFile | undefined;
  /** A UTF-16 unit is at most three bytes. */
  readonly live = new Capture(0, 3 * MIB);
  readonly waits = new BackgroundWaits();
  readonly startedAt = Date.now();

  private constructor(host: TaskHost, { target, markers, rules, logFile }: Config, existing: Task | undefined) {
    this.log = logFile === undefined ? undefined : new LogFile(logFile);
    this.tracker = new Tracker(host, {
      rules,
      onOutput: (bytes) => {
        this.live.append(bytes);
        this.log?.write(bytes);
      },
    });
    this.#own = "cmd" in target ? this.#start(host, target) : undefined;
    const task = existing ?? this.#own;
    if (!task) return;
    void this.tracker.attach(task);
    // The tools report a task that cannot start, or a host that has gone.
    Promise.resolve(task)
      .then((started) => shareMarkers(host, started, markers))
      .catch(() => {});
  }

  /** Fails on a bad configuration. A command that cannot start is no such failure: the tools report it. */
  static async open(host: TaskHost, config: Config): Promise<Watcher> {
    const { target } = config;
    return new Watcher(host, config, "task" in target ? await selectTask(host, target.task) : undefined);
  }

  async close(): Promise<void> {
    const { host } = this.tracker;
    this.#closed = true;
    this.waits.close();
    // If this fails the editor is away, and ends the task itself when it sees the connection close.
    await this.#own?.then((task) => host.stop(task.id, "disposed", GRACE_MS)).catch(() => {});
    this.tracker.close();
    await host.close();
  }

  async #start(host: TaskHost, { cmd, ...options }: { cmd: string[]; cwd: string; terminal?: boolean }): Promise<Task> {
    for (;;) {
      try {
        const { started } = await host.start({
          source: { cmd },
          ...options,
          inherited: callersEnvironment(host),
          defaults: WATCH_DEFAULTS,
          duplicate: "start",
          attached: true,
        });
        if (!started) throw new Error("the host started nothing");
        return started;
      } catch (error) {
        if (!hasCode(error, "BUSY") || this.#closed) throw error;
      }
    }
  }
}
