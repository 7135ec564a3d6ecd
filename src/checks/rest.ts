// The steps of a check that its failure has kept from running, as in `lint && test` or `pnpm -r test`.

import { relative } from "node:path";
import { shellWord } from "../output/shell.ts";
import type { Step } from "../project/commands/steps.ts";
import { isGlue, toolOf } from "../project/commands/tools.ts";
import type { Check } from "./config.ts";
import { canBeLeftOut } from "./likely/assemble.ts";
import { type Command, commandsOf } from "./likely/commands.ts";
import { isWithin } from "./likely/packages.ts";
import { REST_CODES, type Rest, type RunError } from "./record.ts";
import type { TestReport, TestRunner } from "./runners/runner.ts";

const NAMED_AS_CHECK = /(?:^|[^a-z])(?:lint|check|typecheck|types|tests?)(?![a-z])/i;
const NAMED_AS_BUILD = /build|compile|generate|^(?:esbuild|rollup|tsup|tsdown|webpack|babel|swc)\b/;
const REPORTS_COVERAGE = /cover|^report\b/;

export interface Failure {
  home: string;
  check: Pick<Check, "cmd" | "dir">;
  runners: TestRunner[];
  report: TestReport | undefined;
  errors: RunError[];
}

/** The program with its first argument, and the package script that it stands in, unless that is the usual outermost. */
function namesOf({ words, env }: Command): string {
  const script = env.npm_lifecycle_event === "test" ? "" : (env.npm_lifecycle_event ?? "");
  return [...words.slice(0, 2).map(({ value }) => value), script].join(" ");
}

/** What a failed run shows of how far it came. */
class Progress {
  readonly #failure: Failure;
  readonly #work: Command[];
  readonly #reported = new Set<Command>();

  constructor(failure: Failure, commands: Command[]) {
    this.#failure = failure;
    this.#work = commands.filter(({ steps }) => !steps.every(isGlue));
    const { tests = [], loadFailures = [], gap } = failure.report ?? {};
    // A workspace's runner ends the packages that are under way when one fails.
    const sure = gap === undefined ? tests : tests.filter(({ status }) => status === "failed");
    const testing = this.#work.filter(({ steps }) => steps.some((step) => this.#startsRunner(step)));
    const nearestFirst = testing.toSorted((a, b) => b.folder.lineage.length - a.folder.lineage.length);
    for (const file of new Set([...sure, ...loadFailures].map((one) => one.file ?? ""))) {
      const command = nearestFirst.find(({ folder }) => isWithin(folder.dir, file)) ?? testing[0];
      if (command) this.#reported.add(command);
    }
  }

  /** It judges the code, and makes nothing that another needs. */
  isCheck(command: Command): boolean {
    if (!this.#work.includes(command)) return false;
    const isKnown = command.steps.some((step) => toolOf(step) !== undefined);
    return canBeLeftOut(command, this.#failure.runners) || (!isKnown && NAMED_AS_CHECK.test(namesOf(command)));
  }

  /** Tests have run after it. */
  hasPassed(command: Command, commands: Command[]): boolean {
    const later = commands.slice(commands.indexOf(command) + 1);
    return later.some((one) => this.#reported.has(one) && isWithin(command.owner.dir, one.owner.dir));
  }

  hasBegun(command: Command): boolean {
    const { dir } = command.owner;
    const own = this.#work.filter(({ owner }) => isWithin(dir, owner.dir));
    const hasError = this.#failure.errors.some(({ fault }) => fault.file !== "" && isWithin(dir, fault.file));
    return this.#reported.has(command) || (own[0] === command && (own.length === this.#work.length || hasError));
  }

  /** It could not be taken apart, and its last tool may not have been reached. */
  isCutShort(command: Command): boolean {
    const tools = command.steps.filter((step) => step.counts && (toolOf(step) || this.#startsRunner(step)));
    const last = tools.at(-1);
    if (!last || tools.length === 1) return false;
    const files = this.#failure.report?.tests.map(({ file }) => file ?? "") ?? [];
    const isReported = (step: Step): boolean => files.some((file) => isWithin(step.folder.dir, file));
    return !this.#startsRunner(last) || !tools.filter((step) => this.#startsRunner(step)).every(isReported);
  }

  isWork(command: Command): boolean {
    return this.#work.includes(command) && !REPORTS_COVERAGE.test(namesOf(command));
  }

  #startsRunner(step: Step): boolean {
    return this.#failure.runners.some((runner) => runner.isStartedBy(step));
  }
}

function lineOf({ wrappers, words, folder, env }: Command, home: string): string {
  const { PATH = "", ...others } = env;
  const variables = Object.entries(others).map(([name, value]) => `${name}=${shellWord(value ?? "")}`);
  const exports = [`PATH=${shellWord(PATH)}"$PATH"`, ...variables].join(" ");
  const text = [...wrappers, ...words].map((word) => word.text).join(" ");
  return `(cd ${shellWord(`./${relative(home, folder.path)}`)} && export ${exports} && ${text})`;
}

/** Undefined if the failed run has done all of its work. */
export function restOf(failure: Failure): Rest | undefined {
  const { home, check } = failure;
  // With an empty PATH, a command's own has just the folders that its package manager adds.
  const commands = commandsOf({ home, check, env: {} });
  const progress = new Progress(failure, commands);
  const open = commands.filter((command) => !progress.hasPassed(command, commands));
  const missed = open.filter((command) => progress.isWork(command) && !progress.hasBegun(command));
  const isCutShort = open.some((command) => progress.isCutShort(command));
  if (missed.length === 0) return isCutShort ? { isAll: false } : undefined;

  // The user has agreed to any other step only as one that follows a pass.
  const mayRun = (command: Command): boolean =>
    !missed.includes(command) ||
    progress.isCheck(command) ||
    command.steps.every((step) => toolOf(step) || isGlue(step)) ||
    NAMED_AS_BUILD.test(namesOf(command));
  const barrier = open.findIndex((command) => !mayRun(command));
  const allowed = barrier < 0 ? open : open.slice(0, barrier);
  const isJudge = (command: Command): boolean => progress.isCheck(command) || command === open.at(-1);
  const end = allowed.findLastIndex((command) => missed.includes(command) && isJudge(command));
  const lines = allowed.slice(0, end + 1).flatMap((command) => {
    if (!isJudge(command)) return `${lineOf(command, home)} || exit ${REST_CODES.stopped}`;
    return missed.includes(command) ? `${lineOf(command, home)} || code=1` : [];
  });
  const isAll = !isCutShort && missed.every((command) => allowed.slice(0, end + 1).includes(command));
  const script = [`code=${REST_CODES.passed}`, ...lines, "exit $code"].join("\n");
  return { isAll, cmd: lines.length > 0 ? ["sh", "-c", script] : undefined };
}
