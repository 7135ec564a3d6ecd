import type { Step } from "../commands/steps.ts";
import { toolOf } from "../commands/tools.ts";
import type { Ecosystem, Kind, Script } from "../ecosystem.ts";
import { ECOSYSTEMS } from "../ecosystems/index.ts";
import type { Folder } from "../folder.ts";
import { testScript } from "./test-script.ts";
import { refusal, vet } from "./vet.ts";

export const KINDS: Kind[] = ["types", "lint", "test"];
const MANIFESTS = ECOSYSTEMS.flatMap(({ manifests = [] }) => manifests);

/** A command that is safe as a check. */
export interface Candidate {
  name: string;
  label: string;
  kind: Kind;
  cmd: string[];
  folder: Folder;
  /** Without those that only prepare or report. */
  steps: Step[];
  /** `script` is the project's own, `ci` is what its CI runs besides, and the others are customs. */
  origin: "script" | "ci" | "custom" | "partial";
}

/** A script such as `check` is as slow as the slowest thing that it runs. */
function kindOf(name: string, steps: Step[]): Kind {
  const kinds = steps.map((step) => toolOf(step)?.kind ?? "test");
  return KINDS.find((kind) => kind === name) ?? KINDS.findLast((kind) => kinds.includes(kind)) ?? "test";
}

/** A script named `types` or `tsc` may as well generate them. */
function generates(name: string, steps: Step[]): boolean {
  return /^(?:types|tsc)$/.test(name) && !steps.some(({ words }) => words.includes("--noEmit"));
}

function firstFit(scripts: Script[], refused: string[]): { script: Script; steps: Step[] } | undefined {
  for (const script of scripts) {
    const steps = vet(script.cmd, script.folder, refused);
    if (steps.length > 0 && !generates(script.name, steps)) return { script, steps };
  }
  return undefined;
}

function fromScripts(ecosystem: Ecosystem, folder: Folder, refused: string[]): Candidate[] {
  const scripts = ecosystem.usualNames && ecosystem.scripts?.(folder);
  if (!scripts?.size) return [];
  const isPart =
    ecosystem.recursive &&
    !folder.has(...MANIFESTS) &&
    folder.ancestors.some((above) => ecosystem.scripts?.(above).size);
  if (isPart) return [];
  return Object.entries(ecosystem.usualNames ?? {}).flatMap(([name, usual]): Candidate | [] => {
    const named = usual.flatMap((one) => scripts.get(one) ?? []).filter(({ asks }) => !asks);
    const found = name === "test" ? testScript(named, [...scripts.values()], refused) : firstFit(named, refused);
    if (!found) return [];
    const { script, steps } = found;
    return { name, label: ecosystem.name, kind: kindOf(name, steps), cmd: script.cmd, folder, steps, origin: "script" };
  });
}

/** The project's own scripts come first, as they have the options and the set-up that its tools need. */
export function scriptCandidates(folder: Folder, refused: string[]): Candidate[] {
  const all = ECOSYSTEMS.flatMap((ecosystem) => fromScripts(ecosystem, folder, refused));
  // `check` often only gathers the others.
  return all.sort((a, b) => Number(a.name === "check") - Number(b.name === "check"));
}

export function customCandidates(folder: Folder, refused: string[]): Candidate[] {
  const customs = ECOSYSTEMS.flatMap(({ customs }) => customs?.(folder) ?? []);
  return customs.flatMap(({ kind, name = kind, label, cmd, partial, flaw }) => {
    if (flaw) {
      refused.push(refusal(cmd, folder, flaw));
      return [];
    }
    const steps = vet(cmd, folder, refused);
    return steps.length > 0 ? { name, label, kind, cmd, folder, steps, origin: partial ? "partial" : "custom" } : [];
  });
}
