// Turns what one start of a JavaScript runner says into results, with paths from the top of the checkout.

import { relative, resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { isWithin, realPath } from "../../../checkout.ts";
import { worded } from "../../../diagnostics/diagnostics.ts";
import { ownFrame } from "../../../diagnostics/frames.ts";
import { MAX_LINE } from "../../../diagnostics/patterns.ts";
import type { Place } from "../../../diagnostics/place.ts";
import { Places } from "../../../diagnostics/places.ts";
import { type Report, readReport, readThrown } from "../../../diagnostics/report.ts";
import { shellLine } from "../../../output/shell.ts";
import { remembered } from "../../../remembered.ts";
import { withoutNumber } from "../report-files.ts";
import type { Failure, RunSetting, TestReport, TestResult } from "../runner.ts";
import { otherWorktreesIn } from "../worktrees.ts";

/** Of later failures only the first line is read, since nobody is shown that many. */
const MAX_EXPLAINED = 2000;
const BABEL_SYNTAX_ERROR = /^\s*SyntaxError: (\/[^:]+): .* \((\d+):(\d+)\)$/;
/** Its path counts from Vite's root. */
const VITE_SYNTAX_ERROR = /^At file: \/?([^:]+):(\d+):(\d+)$/m;
/** ts-jest passes on the compiler's words. */
const TYPE_ERROR = /^\s*(\S+):(\d+):(\d+) - error (TS\d+: .*)/;
const UNWRITTEN_SNAPSHOT = /^\s*New snapshot was not written|Snapshot creation is disabled in CI/m;

/** A failure as a runner gives it. */
export interface Thrown {
  /** A full path, or one from the runner's directory. */
  file?: string;
  /** What was thrown, and its stack. */
  error?: string;
  /** Other lines may come before what was thrown. */
  isOutput?: boolean;
  /** Where the test is defined. */
  line?: number;
}

export class Results {
  /** The runner's directory. */
  cwd: string;
  readonly #report: TestReport;
  readonly #home: string;
  readonly #places: Places;
  readonly #others: string[];
  readonly #named: Map<string, Set<string> | undefined>;
  readonly #updateCommand: string[];
  readonly #paths = new Map<string, string | undefined>();
  #explained = 0;

  /** `updateCommand` with a test file after it writes that file's snapshots. */
  constructor({ home, cwd, only = [] }: RunSetting, report: TestReport, updateCommand: string[] = []) {
    this.cwd = cwd;
    this.#report = report;
    this.#home = realPath(home);
    this.#places = new Places(this.#home);
    this.#others = otherWorktreesIn(home);
    this.#named = new Map(only.map(({ file, names }) => [file, names && new Set(names.map(withoutNumber))]));
    this.#updateCommand = updateCommand;
  }

  addTest({ name, status, ms }: TestResult, thrown: Thrown): void {
    const file = this.#pathOf(thrown.file);
    if (file === undefined) return;
    // Runners call a test skipped when our own pattern has left it out.
    if (status === "skipped" && this.#named.get(file)?.has(name) === false) return;
    const test: TestResult = { file, name, status, ms };
    if (status === "failed") test.failure = this.#failureOf(thrown, file);
    this.#report.tests.push(test);
  }

  addLoadFailure(thrown: Thrown): void {
    const file = this.#pathOf(thrown.file);
    if (file === undefined) return;
    const failure = this.#failureOf(thrown, file);
    this.#report.loadFailures.push({ ...failure, file: thrown.file ? file : (failure.place?.file ?? file) });
  }

  addTime(path: string, ms: number): void {
    const file = this.#pathOf(path);
    if (file === undefined) return;
    this.#report.fileMs ??= new Map();
    this.#report.fileMs.set(file, (this.#report.fileMs.get(file) ?? 0) + ms);
  }

  /** Undefined for a file of another worktree. With no file, it is the runner's directory. */
  #pathOf(path = "."): string | undefined {
    return remembered(this.#paths, path, () => {
      const given = resolve(this.cwd, path);
      const full = isWithin(this.#home, given) ? given : realPath(given);
      return this.#others.some((top) => isWithin(top, full)) ? undefined : relative(this.#home, full) || ".";
    });
  }

  #failureOf({ error = "", isOutput, line }: Thrown, file: string): Failure {
    const text = stripVTControlCharacters(error);
    const all = text.split("\n", ++this.#explained > MAX_EXPLAINED ? 1 : undefined);
    const lines = all.map((one) => one.slice(0, MAX_LINE).trimEnd());
    const read = this.#typeError(lines) ?? (isOutput ? readThrown : readReport)(lines, this.#places);
    const found = this.#syntaxPlace(read.message, text) ?? read.place ?? ownFrame(lines, this.#places);
    const definition = line ? { file, line } : undefined;
    const place = found && this.#places.isInProject(found.file) ? found : definition;
    const fault = { place: place ?? { file, line: 1 }, message: read.message ?? "It failed.", notes: read.notes };
    if (UNWRITTEN_SNAPSHOT.test(text)) return { place, message: this.#snapshotAdvice(file) };
    const { message, detail } = worded(fault, this.#places);
    return { place, message, detail };
  }

  #typeError(lines: string[]): Report | undefined {
    const [, path, line, column, message] = TYPE_ERROR.exec(lines.find(Boolean) ?? "") ?? [];
    const file = path && this.#places.own(resolve(this.cwd, path));
    return file ? { place: { file, line: Number(line), column: Number(column) }, message, notes: [] } : undefined;
  }

  /** Both count columns from 0. */
  #syntaxPlace(message = "", text = ""): Place | undefined {
    const [, path, line, column] = BABEL_SYNTAX_ERROR.exec(message) ?? VITE_SYNTAX_ERROR.exec(text) ?? [];
    const file = path && this.#places.own(resolve(this.cwd, path));
    return file ? { file, line: Number(line), column: Number(column) + 1 } : undefined;
  }

  #snapshotAdvice(file: string): string {
    const command = shellLine([...this.#updateCommand, relative(this.cwd, resolve(this.#home, file))]);
    const folder = this.#pathOf();
    const where = folder === "." ? "" : ` in ${folder}`;
    return `Its snapshot is new, and a check runs with CI=1, which writes none. To write it, run \`${command}\`${where}.`;
  }
}
