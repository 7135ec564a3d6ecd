import type { Step } from "../commands/steps.ts";
import { checksLayout, operands, toolName, toolOf } from "../commands/tools.ts";
import { ECOSYSTEMS } from "../ecosystems/index.ts";
import type { Folder } from "../folder.ts";
import type { Candidate } from "./candidates.ts";

const signature = (step: Step): string =>
  JSON.stringify([step.folder.dir, toolName(step), operands(step), checksLayout(step)]);

const isMember = (folder: Folder, root: Folder): boolean =>
  folder.ancestors.includes(root) && ECOSYSTEMS.some(({ members }) => members?.(root).includes(folder));

/** A test runner's configuration at the root may keep it from the members. */
function staysAtRoot({ folder }: Step): boolean {
  const configs = folder.names.filter((name) => /^(?:vitest|jest)\.config\./.test(name));
  return configs.some((name) => !/\b(?:projects|workspace)\b/.test(folder.text(name) ?? ""));
}

function reachesDown(root: Step, step: Step): boolean {
  const tool = toolOf(root);
  if (!tool?.descends || toolName(root) !== toolName(step) || !isMember(step.folder, root.folder)) return false;
  return operands(root).length === 0 && !(tool.kind === "test" && staysAtRoot(root));
}

/** The project's own way to run a tool makes the customary one needless, whatever its arguments. */
function replacesCustom(own: Step, custom: Step): boolean {
  const checksTypeScript = (step: Step): boolean => toolOf(step)?.kind === "types" && toolOf(step)?.language === "js";
  if (checksLayout(custom) && !checksLayout(own)) return false;
  if (!checksTypeScript(own) || !checksTypeScript(custom))
    return own.folder === custom.folder && toolName(own) === toolName(custom);
  return own.folder === custom.folder || isMember(custom.folder, own.folder);
}

/** A compiler inside a test script usually builds one part, and is no check of the types. */
function onlyBuilds({ name }: Candidate, step: Step): boolean {
  return name === "test" && toolOf(step)?.kind === "types" && operands(step).length > 0;
}

/** Leaves out each candidate that runs nothing but what earlier ones do. */
export function distinct(candidates: Candidate[]): Candidate[] {
  const signatures = new Set<string>();
  const builds = new Set<string>();
  const ownSteps = new Map<Folder, Step[]>();
  const kept: Candidate[] = [];
  for (const candidate of candidates) {
    const isScript = candidate.origin === "script";
    // A justfile and a Makefile side by side are two ways to the same check.
    const twins = kept.filter(({ name, folder }) => isScript && name === candidate.name && folder === candidate.folder);
    const isCovered = (step: Step): boolean =>
      signatures.has(signature(step)) ||
      twins.some(({ steps }) => steps.some((own) => toolOf(own) && replacesCustom(own, step))) ||
      step.folder.lineage
        .flatMap((folder) => ownSteps.get(folder) ?? [])
        .some((own) => reachesDown(own, step) || (!isScript && replacesCustom(own, step)));
    const steps = candidate.steps.filter((step) => step.counts);
    if (steps.every((step) => isCovered(step) || (isScript && builds.has(signature(step))))) continue;
    kept.push(candidate);
    for (const step of steps) {
      (onlyBuilds(candidate, step) ? builds : signatures).add(signature(step));
      if (onlyBuilds(candidate, step)) continue;
      if (!(isScript || candidate.origin === "ci") || !toolOf(step)) continue;
      ownSteps.set(step.folder, [...(ownSteps.get(step.folder) ?? []), step]);
    }
  }
  return kept;
}
