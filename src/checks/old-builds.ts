// Tests and type checks that import a build which is older than its source say nothing of the edits since.

import { existsSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { isWithin } from "../checkout.ts";
import { changedAt } from "../edits/files.ts";
import { quote } from "../output/budget.ts";
import { shellLine } from "../output/shell.ts";
import { type Build, buildScriptOf, isInBuild, RUNNABLE, runsTests, unmadeBuilds } from "../project/built/builds.ts";
import { importersOf } from "../project/built/importers.ts";
import { tsconfigOf } from "../project/commands/compilers.ts";
import type { Step } from "../project/commands/steps.ts";
import { type Folder, Tree } from "../project/folder.ts";
import { managerOf, packageAround } from "../project/formats/package.ts";
import { listsFile } from "../project/formats/tsconfig.ts";
import { isIgnored } from "../project/ignored.ts";
import { remembered } from "../remembered.ts";
import type { Conclusion } from "./conclude.ts";
import { CODE } from "./likely/sources.ts";
import type { BuildUse, RunError } from "./record.ts";
import type { TestReport, Unfitness } from "./runners/runner.ts";
import type { Workplace } from "./workplace.ts";

const TEST = /\.(?:test|spec)\.\w+$|(?:^|\/)(?:tests?|spec|__tests__)\//;
const NOT_SOURCE = /\.d\.[cm]?ts$|\.stories\.|__(?:mocks|fixtures|snapshots)__/;

/** A build, and a source file that has changed since it was made. */
interface OldBuild extends Build {
  changed: string;
}

/** The full paths of the files under a folder as it is now. */
function filesUnder(path: string): string[] {
  const walk = ({ path: here, names, children }: Folder): string[] => {
    const folders = new Set(children.map((child) => basename(child.path)));
    const inner = children.filter((child) => !/\/(?:node_modules|fixtures|\.[^/]*)$/.test(child.path));
    return [...names.filter((name) => !folders.has(name)).map((name) => join(here, name)), ...inner.flatMap(walk)];
  };
  return walk(new Tree(path).top);
}

/** `edited` are full paths, which bring in the files that have been deleted. */
function changedSince({ source, output }: Build, edited: string[]): string | undefined {
  const built = filesUnder(output.path).filter((file) => !file.endsWith(".tsbuildinfo"));
  const runnable = built.filter((file) => RUNNABLE.test(file));
  const builtAt = (runnable.length > 0 ? runnable : built).reduce(
    (last, file) => Math.max(last, changedAt(file, output.path)),
    0,
  );
  const hasTests = built.some((file) => TEST.test(relative(output.path, file)));
  const isSource = (path: string): boolean =>
    (CODE.test(path) || path.endsWith(".json")) && !NOT_SOURCE.test(path) && (hasTests || !TEST.test(path));
  return [...edited.filter((file) => isWithin(source.path, file)), ...filesUnder(source.path)].find(
    (file) =>
      isSource(relative(source.path, file)) && changedAt(file, source.path) >= builtAt && !isIgnored(source, file),
  );
}

/** The note names one, and the cure serves `all`. */
function doubtOf({ output, changed, project }: OldBuild, all: OldBuild[]): Unfitness {
  const script = buildScriptOf(all);
  const where = script?.folder.dir === "." ? "" : ` in ${quote(script?.folder.dir ?? "")}`;
  const how = script ? ` with \`${shellLine([managerOf(script.folder), "run", script.name])}\`${where}` : "";
  const state = existsSync(output.path) ? `older than ${quote(relative(project.tree.top.path, changed))}` : "missing";
  return {
    note: `Its files import the build in ${quote(output.dir)}, which is ${state}.`,
    cure: `Build it${how}. If that finds nothing to do, delete ${quote(output.dir)} first.`,
  };
}

function filesIn(report: TestReport | undefined): string[] {
  return [...new Set([...(report?.tests ?? []), ...(report?.loadFailures ?? [])].flatMap(({ file }) => file ?? []))];
}

/** Where no runner has named the test files, they are known by their paths. */
function testsOf(steps: Step[]): string[] {
  const projects = new Set(steps.filter(runsTests).flatMap(({ folder }) => packageAround(folder) ?? []));
  return [...projects].flatMap(({ path }) =>
    filesUnder(path).filter((file) => CODE.test(file) && TEST.test(relative(path, file))),
  );
}

/** A runner may collect a test's compiled copy beside the test itself. */
function withoutCopies(tests: string[], builds: Build[]): string[] {
  const stemOf = (file: string): string => basename(file).replace(CODE, "");
  const originals = new Set(tests.filter((file) => !isInBuild(builds, file)).map(stemOf));
  return tests.filter((file) => !isInBuild(builds, file) || !originals.has(stemOf(file)));
}

/** Without a report or a compiler's code, any error may be that of an import. */
const mayBeUnresolved = ({ fault, diagnostic }: RunError): boolean =>
  diagnostic?.code ? diagnostic.code === "TS2307" : fault.kind !== "test";

function compiledBy(step: Step, builds: Build[]): string[] {
  const config = tsconfigOf(step);
  if (!config) return [];
  const isTyped = config.compilerOptions?.checkJs ? CODE : /\.(?:[cm]?tsx?|vue)$/;
  return filesUnder(config.folder.path).filter(
    (file) => isTyped.test(file) && !isInBuild(builds, file) && listsFile(config, relative(config.folder.path, file)),
  );
}

/** The builds that a run may import and does not make, as they are when it begins. */
export class OldBuilds {
  readonly #home: string;
  readonly #steps: Step[];
  readonly #edited: string[];
  readonly #made: string[];
  readonly #builds: Build[];
  readonly #old: OldBuild[];
  /** By the number of builds. Of any two lists that are asked about, one holds the other. */
  readonly #walks = new Map<number, Map<string, Build>>();

  /** `made` has to be that of the whole check, as a part has the commands of a build without their script's name. */
  constructor({ home, ledger }: Pick<Workplace, "home" | "ledger">, steps: Step[], made: string[]) {
    this.#home = home;
    this.#steps = steps;
    this.#edited = [...new Set(ledger.edits.map(({ path }) => join(home, path)))];
    this.#made = made;
    this.#builds = unmadeBuilds(steps, this.#made);
    this.#old = this.#builds.flatMap((build) => {
      const changed = changedSince(build, this.#edited);
      return changed ? Object.assign(build, { changed }) : [];
    });
  }

  #importers(builds: Build[], tests: string[]): Map<string, Build> {
    if (builds.length === 0) return new Map();
    return remembered(this.#walks, builds.length, () => {
      const run =
        tests.length > 0
          ? withoutCopies(
              tests.map((file) => join(this.#home, file)),
              builds,
            )
          : testsOf(this.#steps);
      const compiled = this.#steps.flatMap((step) => compiledBy(step, this.#builds));
      return new Map([...importersOf(builds, run, "run"), ...importersOf(builds, compiled, "types")]);
    });
  }

  /** `tests` are the test files, where they are known. */
  isOneImported(tests: string[]): boolean {
    return this.#importers(this.#old, tests).size > 0;
  }

  /** Undefined if the run has nothing to do with any build. */
  useBy(report: TestReport | undefined): BuildUse | undefined {
    const imported = this.#importers(this.#builds, filesIn(report)).values();
    const reads = [...new Set([...imported].map(({ project }) => project.dir))];
    return reads.length + this.#made.length > 0 ? { makes: this.#made, reads } : undefined;
  }

  /** A run's conclusion, without what rests on an old build. */
  despite(conclusion: Conclusion, report: TestReport | undefined): Conclusion {
    if (!["passed", "failed"].includes(conclusion.end)) return conclusion;
    // A build that is missing cannot have been imported without an error.
    const mayHaveMissed = conclusion.errors?.some(mayBeUnresolved);
    const suspects = this.#old.filter(({ output }) => mayHaveMissed || existsSync(output.path));
    const importers = this.#importers(suspects, filesIn(report));
    const imported = new Set(importers.values());
    if (imported.size === 0) return conclusion;
    const old = this.#old.filter((build) => imported.has(build) && changedSince(build, this.#edited));
    // The agent may have built it halfway through the run.
    if (!old[0]) return { end: "void", note: "The build that it imports was made anew while it ran. Check again." };
    const isSound = ({ fault, diagnostic }: RunError): boolean => {
      // Without a report, only a compiler's or a linter's error is known to be no test's.
      const isKnown = report ? fault.file !== "" : diagnostic?.code !== undefined;
      return isKnown && !importers.has(join(this.#home, fault.file));
    };
    const errors = (conclusion.errors ?? []).filter(isSound);
    const doubt = { ...doubtOf(old[0], old), hadOldBuild: true };
    return errors.length === 0 ? { end: "unfit", ...doubt } : { ...conclusion, errors, hasGap: true, ...doubt };
  }
}
