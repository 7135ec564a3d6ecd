// Checks that a project's CI enforces, and that have no usual name.

import { compilesNoFile } from "../commands/compilers.ts";
import { type Step, scriptsOf } from "../commands/steps.ts";
import { checksLayout, toolName, toolOf } from "../commands/tools.ts";
import { ECOSYSTEMS } from "../ecosystems/index.ts";
import type { Folder } from "../folder.ts";
import type { Candidate } from "./candidates.ts";
import { ciSteps } from "./evidence.ts";
import { vet } from "./vet.ts";

/** CI runs these for many targets and versions, and their customary commands do better here. */
const BUILDS = /^(?:go build|cargo check|mvn|gradle)$/;
/** A variable or a glob needs CI's shell, and a toolchain, a target or a path outside needs its machine. */
const NEEDS_CI = /[$`*?{<>~]|^[+/]|=\/|^--(?:target|install-types|shard|pyargs)\b/;
/** These choose a format of output for CI's pages. */
const FOR_CI = /^--(?:output-format|out-format|format|reporter|message-format|color)\b/;

const emits = (step: Step): boolean => /tsc$|^tsgo$/.test(toolName(step)) && !step.words.includes("--noEmit");

const isStatic = (step: Step): boolean => (toolOf(step)?.kind ?? "test") !== "test" && !emits(step);

/** The tool's own command, as it is started in this checkout. */
function directCommand(step: Step): string[] | undefined {
  const { words, folder, via } = step;
  const [program = "", ...args] = words;
  if (words.some((word) => NEEDS_CI.test(word)) || via.includes("xargs")) return undefined;
  const ecosystem = ECOSYSTEMS.find(({ language }) => language !== undefined && language === toolOf(step)?.language);
  if (!folder.lineage.some((above) => above.has(...(ecosystem?.manifests ?? [])))) return undefined;
  const start = ecosystem?.launcher?.(folder, program);
  const isValue = (index: number): boolean => FOR_CI.test(args[index - 1] ?? "") && !args[index - 1]?.includes("=");
  return start && [...start, ...args.filter((arg, index) => !FOR_CI.test(arg) && !isValue(index))];
}

function candidateFor(step: Step): Candidate | undefined {
  const kind = toolOf(step)?.kind ?? "test";
  const script = scriptsOf(step).at(-1);
  // A script has the set-up that its tool needs, but may do much else.
  const ofScript = script && !script.asks && !script.hidden ? vet(script.cmd, script.folder, []) : [];
  const isOwn = script && kind !== "test" && ofScript.length > 0 && ofScript.every(isStatic);
  const [cmd, folder] = isOwn ? [script.cmd, script.folder] : [script ? undefined : directCommand(step), step.folder];
  const steps = cmd ? vet(cmd, folder, []) : [];
  if (!cmd || steps.length === 0) return undefined;
  const name = steps.every(checksLayout) ? "format" : kind;
  return { name, label: toolName(step).replace(/^(?:go|cargo) /, ""), kind, cmd, folder, steps, origin: "ci" };
}

/** Type checkers, linters and formatters, in CI's order. */
export function ciCandidates(folder: Folder): Candidate[] {
  const steps = ciSteps(folder).filter((step) => step.folder === folder && isStatic(step));
  return steps.flatMap((step) => (!BUILDS.test(toolName(step)) && !compilesNoFile(step) && candidateFor(step)) || []);
}

/** A runner that CI starts by itself. Its options are for CI, so any other way to run the tests goes first. */
export function ciTests(folder: Folder): Candidate[] {
  const steps = ciSteps(folder).filter((step) => step.folder === folder && toolOf(step)?.kind === "test");
  return steps.flatMap((step) => (!BUILDS.test(toolName(step)) && candidateFor(step)) || []).slice(0, 1);
}
