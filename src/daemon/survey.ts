// How all worktrees of a repository stand. It starts no process: where no checker runs, it reads what one would.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Checker } from "../checker/checker.ts";
import { type Finish, readFinishes } from "../checker/finish-log.ts";
import { type CheckStatus, ownTasks, type Status, statusOf, type TaskStatus } from "../checker/status.ts";
import { checkoutOf, gitDirectoryOf, worktreesOf } from "../checkout.ts";
import { explain } from "../errors.ts";
import { type CheckerAddress, socketOf, statePathOf } from "./address.ts";
import { statusesOf } from "./client.ts";
import { hostsOf } from "./hosts.ts";

export const MAX_WORKTREES = 32;

export interface WorktreeStatus {
  path: string;
  branch?: string;
  checks: CheckStatus[];
  tasks: TaskStatus[];
  finishes: Finish[];
  problems: string[];
}

export interface RepositoryStatus {
  worktrees: WorktreeStatus[];
  more_worktrees?: number;
}

/** The state is that of a checker that may start at any moment. */
class Onlooker extends Checker {
  override save(): void {}
}

function branchOf(home: string): string | undefined {
  if (checkoutOf(home) !== home) return undefined;
  // A reftable keeps HEAD elsewhere, and leaves this name in the file.
  return /^ref: refs\/heads\/(?!\.invalid$)(.+)$/m.exec(readFileSync(join(gitDirectoryOf(home), "HEAD"), "utf8"))?.[1];
}

/** All hosts share a check's results, but only the one that ran it has its run and its words. */
function bestOfEach(checks: CheckStatus[]): CheckStatus[] {
  const worth = ({ run, state, note, errors }: CheckStatus): number =>
    run ? 3 : state === "waiting" ? 2 : Number(note !== undefined || errors.some(({ first }) => first[0]?.message));
  const best = new Map<string, CheckStatus>();
  for (const check of checks) if (worth(check) >= worth(best.get(check.name) ?? check)) best.set(check.name, check);
  return [...best.values()];
}

export class Survey {
  readonly #home: string;
  readonly #editor: string | undefined;
  /** By the socket of the checker that each stands in for. */
  readonly #onlookers = new Map<string, Onlooker>();

  /** `editor` is the caller's Neovim. Another's tasks show only while a checker follows them. */
  constructor(home: string, editor: string | undefined) {
    this.#home = home;
    this.#editor = editor;
  }

  /** The caller's own worktree comes first. */
  async take(): Promise<RepositoryStatus> {
    const others = worktreesOf(this.#home).filter((home) => home !== this.#home && existsSync(join(home, ".git")));
    const homes = [this.#home, ...others];
    const worktrees: WorktreeStatus[] = [];
    for (const home of homes.slice(0, MAX_WORKTREES)) worktrees.push(await this.#worktree(home));
    return { worktrees, more_worktrees: homes.length - worktrees.length || undefined };
  }

  async #worktree(home: string): Promise<WorktreeStatus> {
    const running = await statusesOf(home);
    const found = [...running.values()];
    const addresses: CheckerAddress[] = [
      ...(this.#editor === undefined ? [] : [{ home, editor: this.#editor }]),
      { home },
    ];
    for (const address of addresses) {
      const hasChecks = found.some(({ checks }) => checks.length > 0);
      if (running.has(socketOf(address))) this.#dismiss(address);
      else found.unshift(...(await this.#look(address, hasChecks)));
    }
    const tasks = new Map(
      found.flatMap((one) => one.tasks).map((task) => [`${task.host} ${task.id} ${task.name}`, task]),
    );
    return {
      path: home,
      branch: branchOf(home),
      checks: bestOfEach(found.flatMap(({ checks }) => checks)),
      tasks: [...tasks.values()],
      finishes: readFinishes(home),
      problems: [...new Set(found.flatMap(({ problem }) => problem ?? []))],
    };
  }

  async #look(address: CheckerAddress, isForTasks: boolean): Promise<Status[]> {
    try {
      const onlooker =
        this.#onlookers.get(socketOf(address)) ?? new Onlooker(address.home, hostsOf(address), statePathOf(address));
      this.#onlookers.set(socketOf(address), onlooker);
      return isForTasks && (await ownTasks(onlooker)).length === 0 ? [] : [await statusOf(onlooker)];
    } catch (error) {
      this.#dismiss(address);
      return [{ checks: [], tasks: [], problem: explain(error) }];
    }
  }

  #dismiss(address: CheckerAddress): void {
    this.#onlookers.get(socketOf(address))?.close();
    this.#onlookers.delete(socketOf(address));
  }
}
