// Tests that import a build which is older than its source say nothing of the edits since.

import { basename, join, relative } from "node:path";
import { isWithin } from "../checkout.ts";
import { changedAt } from "../edits/files.ts";
import { quote } from "../output/budget.ts";
import { shellLine } from "../output/shell.ts";
import { type Build, buildScriptOf, RUNNABLE, testedPackages, unmadeBuilds } from "../project/built/builds.ts";
import { importersOf } from "../project/built/importers.ts";
import type { Step } from "../project/commands/steps.ts";
import { type Folder, Tree } from "../project/folder.ts";
import { managerOf } from "../project/formats/package.ts";
import { isIgnored } from "../project/ignored.ts";
import type { Conclusion } from "./conclude.ts";
import { CODE } from "./likely/sources.ts";
import type { RunError } from "./record.ts";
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
  const built = filesUnder(output.path).filter((file) => RUNNABLE.test(file));
  const builtAt = built.reduce((last, file) => Math.max(last, changedAt(file, output.path)), 0);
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
  return {
    note: `Its tests import the build in ${quote(output.dir)}, which is older than ${quote(relative(project.tree.top.path, changed))}.`,
    cure: `Build it again${how}. If that finds nothing to do, delete the build first.`,
  };
}

/** The builds that are outdated as a run begins, and that its command does not make. */
export class OldBuilds {
  readonly #home: string;
  readonly #steps: Step[];
  readonly #edited: string[];
  readonly #builds: OldBuild[];

  constructor({ home, ledger }: Pick<Workplace, "home" | "ledger">, steps: Step[]) {
    this.#home = home;
    this.#steps = steps;
    this.#edited = [...new Set(ledger.edits.map(({ path }) => join(home, path)))];
    this.#builds = unmadeBuilds(steps).flatMap((build) => {
      const changed = changedSince(build, this.#edited);
      return changed ? { ...build, changed } : [];
    });
  }

  /** Those of these test files that import one. Where no runner has named any, they are found by their paths. */
  importersAmong(files: string[]): Map<string, Build> {
    if (this.#builds.length === 0) return new Map();
    const byPath = (): string[] =>
      testedPackages(this.#steps).flatMap(({ path }) =>
        filesUnder(path).filter((file) => CODE.test(file) && TEST.test(relative(path, file))),
      );
    return importersOf(this.#builds, files.length > 0 ? files.map((file) => join(this.#home, file)) : byPath());
  }

  /** A run's conclusion, without what rests on an old build. */
  despite(conclusion: Conclusion, report: TestReport | undefined): Conclusion {
    if (this.#builds.length === 0 || !["passed", "failed"].includes(conclusion.end)) return conclusion;
    const files = new Set(
      [...(report?.tests ?? []), ...(report?.loadFailures ?? [])].flatMap(({ file }) => file ?? []),
    );
    const importers = this.importersAmong([...files]);
    const used = this.#builds.filter((build) => [...importers.values()].includes(build));
    if (used.length === 0) return conclusion;
    const old = used.filter((build) => changedSince(build, this.#edited));
    // The agent may have built it halfway through the tests.
    if (!old[0])
      return { end: "void", note: "The build that its tests import was made anew while they ran. Check again." };
    const isSound = ({ fault, diagnostic }: RunError): boolean => {
      // Without a report, only a compiler's or a linter's error is known to be no test's.
      const isKnown = report ? fault.file !== "" : diagnostic?.code !== undefined;
      return isKnown && !importers.has(join(this.#home, fault.file));
    };
    const errors = (conclusion.errors ?? []).filter(isSound);
    if (errors.length === 0) return { end: "unfit", ...doubtOf(old[0], old) };
    return { ...conclusion, errors, hasGap: true, ...doubtOf(old[0], old) };
  }
}
