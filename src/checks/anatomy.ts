// What a command is made of, once its scripts are looked through.

import type { Step } from "../project/commands/steps.ts";
import type { Installation } from "../project/installation.ts";
import { foreignPackageFrom } from "./foreign-packages.ts";
import type { TestRunner } from "./runners/runner.ts";

export interface Anatomy {
  /** Without those that only prepare or report. Empty if there is too much to look through. */
  steps: Step[];
  /** The known runners that those start. */
  runners: TestRunner[];
  /** Those that it may start in a way that does not show, or whose caches it uses. */
  kin: TestRunner[];
  /** It also runs a known linter or compiler, whose errors no runner reports. */
  hasOtherTools: boolean;
  /** The script throws away the exit code of such a tool. */
  hasMutedTool: boolean;
  /** It throws away every exit code that could say something. */
  cannotFail: boolean;
  compilesNothing: boolean;
  /** It runs a script that has nothing but `echo` and the like. */
  onlyPrints: boolean;
  /** The folders of the packages that it builds, each with those inside it. */
  makes: string[];
  installation?: Installation;
  /** The folder of a package in another worktree, to which its imports would lead. */
  foreignPackage?: string;
}

const isScript = (way: Step["via"][number]): boolean => typeof way !== "string";

/** It is read anew for each run, since an edit may change any script. */
export async function anatomyOf(home: string, { cmd, dir }: { cmd: string[]; dir: string }): Promise<Anatomy> {
  // Most runs of the program need none of the parsers.
  const [
    { stepsOf },
    { canFail, isGlue, isUtility, toolOf },
    { compilesNoFile },
    { builtBy },
    { Tree },
    { installationOf },
    { RUNNERS },
  ] = await Promise.all([
    import("../project/commands/steps.ts"),
    import("../project/commands/tools.ts"),
    import("../project/commands/compilers.ts"),
    import("../project/built/builds.ts"),
    import("../project/folder.ts"),
    import("../project/installation.ts"),
    import("./runners/index.ts"),
  ]);
  const folder = new Tree(home).top.at(dir);
  const all = folder?.attempt(".", () => stepsOf(cmd, folder)) ?? [];
  const steps = all.filter((step) => !isGlue(step));
  const runners = RUNNERS.filter((runner) => steps.some((step) => runner.isStartedBy(step)));
  const others = steps.filter((step) => ["lint", "types"].includes(toolOf(step)?.kind ?? ""));
  const importing = steps.filter((step) => {
    const tool = toolOf(step);
    return tool ? tool.language === "js" && tool.kind !== "lint" : /^(?:node|tsx|bun)$/.test(step.words[0] ?? "");
  });
  const foreignPackage = foreignPackageFrom(
    home,
    importing.map((step) => step.folder.path),
  );
  return {
    steps,
    foreignPackage,
    makes: builtBy(all),
    installation: folder && installationOf(cmd, folder, steps),
    runners,
    kin: RUNNERS.filter((runner) => !runners.includes(runner) && steps.some((step) => runner.isKinOf?.(step))),
    hasOtherTools: others.length > 0,
    hasMutedTool: others.some(({ muted }) => muted),
    cannotFail: steps.some((step) => step.muted && !isUtility(step)) && !all.some(canFail),
    onlyPrints: steps.length === 0 && !all.some(canFail) && all.some(({ via }) => via.some(isScript)),
    compilesNothing: steps.length > 0 && steps.every(compilesNoFile),
  };
}
